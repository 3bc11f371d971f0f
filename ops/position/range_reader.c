#include "ops/position/range_reader.h"

#include <assert.h>

struct sp_range_reader {
    sp_env *env;
    const sp_positions *positions;
    sp_stream *stream;
    uint64_t next;
    uint64_t end;

    const sp_batch *batch; /* has the rows from batch_start up to batch_end */
    uint64_t batch_start;
    uint64_t batch_end;
    uint64_t piece_end; /* 0 before the first piece */
    sp_batch slice;
    sp_column columns[];
};

sp_range_reader *sp_range_reader_open(sp_env *env, const sp_positions *positions)
{
    size_t width = positions->step->ds->def.type->width;
    sp_stream *stream = sp_step_open(positions->step, env);
    sp_range_reader *reader =
        stream == NULL ? NULL : sp_alloc(env, sizeof *reader + width * sizeof(sp_column));
    if (reader == NULL)
        sp_stream_free(stream);
    else
        *reader = (sp_range_reader){env, positions, .stream = stream};
    return reader;
}

void sp_range_reader_free(sp_range_reader *reader)
{
    if (reader != NULL) {
        sp_stream_free(reader->stream);
        sp_free(reader->env, reader);
    }
}

void sp_range_reader_seek(sp_range_reader *reader, uint64_t first, uint64_t end)
{
    assert(first <= end);
    reader->next = first;
    reader->end = end;
}

/* Starts the piece that has the next row, which is found by binary search. */
static bool seek_piece(sp_range_reader *reader)
{
    const uint64_t *starts = reader->positions->starts;
    size_t piece = 0;
    for (size_t end = reader->positions->step->pieces; end - piece > 1;) {
        size_t middle = piece + (end - piece) / 2;
        *(starts[middle] <= reader->next ? &piece : &end) = middle;
    }
    reader->batch_start = reader->batch_end = starts[piece];
    reader->piece_end = starts[piece + 1];
    return sp_stream_seek(reader->stream, piece);
}

/* Reads the piece to its end, since that is when a source checks that its file has not changed. */
static bool drain_piece(sp_range_reader *reader)
{
    while (reader->batch != NULL)
        reader->batch = sp_stream_next(reader->stream);
    reader->batch_start = reader->batch_end;
    return sp_ok(reader->env);
}

size_t sp_range_reader_ready(sp_range_reader *reader)
{
    if (reader->next == reader->piece_end && reader->batch_end == reader->piece_end &&
        !drain_piece(reader))
        return 0;
    if (reader->next == reader->end ||
        ((reader->next < reader->batch_start || reader->next >= reader->piece_end) &&
         !seek_piece(reader)))
        return 0;
    while (reader->next >= reader->batch_end) {
        if (!sp_keep_going(reader->env) || (reader->batch = sp_stream_next(reader->stream)) == NULL)
            return sp_fail(reader->env, SPILL_ERR_IO, "%s was changed while it was in use",
                           reader->positions->step->ds->def.name);
        reader->batch_start = reader->batch_end;
        reader->batch_end += reader->batch->rows;
    }
    return sp_min(reader->batch_end, reader->end) - reader->next;
}

const sp_batch *sp_range_reader_take(sp_range_reader *reader, size_t rows)
{
    assert(reader->next + rows <= sp_min(reader->batch_end, reader->end));
    reader->slice =
        sp_batch_slice(reader->batch, reader->next - reader->batch_start, rows, reader->columns);
    reader->next += rows;
    return &reader->slice;
}
