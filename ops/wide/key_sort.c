#include "ops/wide/key_sort.h"

static size_t piece_of(sp_partitioning partitioning, spill_str key)
{
    return sp_run_of_hash(partitioning, __builtin_bswap64(sp_load64(key.ptr)));
}

static bool passes(const void *partitioning, size_t piece, spill_str key, uint64_t rank)
{
    (void)rank;
    return piece_of(*(const sp_partitioning *)partitioning, key) < piece;
}

bool sp_key_sort_prepare(sp_step *step)
{
    sp_partitioning *partitioning = &((sp_key_sort *)step->state)->partitioning;
    if (!sp_external_sort_make_runs(step))
        return false;
    /* The result has between half and all of the runs asked for, so ask for half as many again. */
    *partitioning = sp_partitioning_within(sp_filled_partitions(step->ds),
                                           sp_external_sort_pieces(step) * 3 / 2);
    if (step->needs & SP_FIXED_PIECES)
        partitioning->shift = (unsigned)sp_min(partitioning->shift, SP_PARTITION_SHIFT);
    return sp_external_sort_forecast(
        step, (sp_merge_starts){sp_run_count(*partitioning), passes, partitioning});
}

size_t sp_key_sort_partition_of(const sp_step *step, size_t piece)
{
    unsigned shift = ((const sp_key_sort *)step->state)->partitioning.shift;
    return sp_filled_partition(step->ds, piece << shift >> SP_PARTITION_SHIFT);
}

void sp_key_reader_open(sp_key_reader *reader, const sp_step *step, sp_env *env)
{
    const sp_key_sort *it = (const sp_key_sort *)step->state;
    reader->env = env;
    reader->partitioning = it->partitioning;
    reader->cursor = sp_merge_cursor_open(env, it->sort.forecast);
}

void sp_key_reader_close(sp_key_reader *reader)
{
    sp_merge_cursor_free(reader->cursor);
}

bool sp_key_reader_seek(sp_key_reader *reader, size_t piece)
{
    reader->piece = piece;
    reader->at = reader->end = 0;
    reader->ended = false;
    reader->ungrouper.from = NULL;
    return sp_merge_cursor_start(reader->cursor, piece);
}

/* The index of the first merged item that is in this piece or a later one; their count if none
 * is. */
static size_t boundary(const sp_key_reader *reader, size_t piece)
{
    const sp_merged *merged = reader->merged;
    if (piece_of(reader->partitioning, merged->keys[merged->count - 1]) < piece)
        return merged->count;
    size_t at = 0;
    while (piece_of(reader->partitioning, merged->keys[at]) < piece)
        at++;
    return at;
}

bool sp_key_reader_fill(sp_key_reader *reader)
{
    while (reader->at == reader->end) {
        if (reader->ended ||
            (reader->merged = sp_ungroup(&reader->ungrouper, reader->cursor)) == NULL)
            return false;
        reader->at = boundary(reader, reader->piece);
        reader->end = boundary(reader, reader->piece + 1);
        reader->ended = reader->end < reader->merged->count;
        sp_count(reader->env, SP_ROWS_IN, reader->end - reader->at);
    }
    return true;
}
