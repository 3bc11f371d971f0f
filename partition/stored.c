#include "partition/stored.h"

#include <assert.h>

#include "partition/rows.h"

sp_stored *sp_stored_open(sp_env *env, sp_store *store, size_t count)
{
    size_t most = SIZE_MAX / 2 / sizeof(sp_stored_piece);
    sp_stored *stored =
        sp_alloc(env, sizeof *stored + sp_min(count, most) * sizeof(sp_stored_piece));
    if (stored == NULL)
        return NULL;
    stored->references = 1;
    stored->store = sp_store_retain(store);
    stored->count = count;
    return stored;
}

sp_stored *sp_stored_temporary(sp_env *env, sp_scratch *scratch, size_t count)
{
    sp_store *store = sp_store_temporary(env, scratch);
    sp_stored *stored = store == NULL ? NULL : sp_stored_open(env, store, count);
    sp_store_release(env, store);
    return stored;
}

sp_stored *sp_stored_retain(sp_stored *stored)
{
    if (stored != NULL)
        stored->references++;
    return stored;
}

void sp_stored_release(sp_env *env, sp_stored *stored)
{
    if (stored != NULL && --stored->references == 0) {
        sp_store_release(env, stored->store);
        sp_free(env, stored);
    }
}

void sp_stored_put(sp_stored *stored, size_t piece, size_t partition, sp_sequence sequence)
{
    assert(piece < stored->count);
    sp_stored_piece *it = &stored->pieces[piece];
    if (it->present)
        return;
    it->partition = partition;
    it->sequence = sequence;
    it->present = true;
    stored->present_count++;
}

void sp_stored_locate(sp_env *env, const sp_stored *stored, size_t piece)
{
    if (env->error.status == SPILL_ERR_DAMAGED)
        sp_error_suffix(env, ", in piece %zu of %zu (partition %zu)", piece, stored->count,
                        stored->pieces[piece].partition);
}

typedef struct stored_stream {
    sp_stream stream;
    const sp_stored *stored;
    sp_row_reader *rows;
    size_t piece;
} stored_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    stored_stream *self = (stored_stream *)stream;
    self->piece = piece;
    if (!self->stored->pieces[piece].present)
        return sp_fail(stream->env, SPILL_ERR_DAMAGED, "%s lacks piece %zu of %zu",
                       self->stored->store->folder, piece, self->stored->count);
    sp_row_reader_start(self->rows, self->stored->store, self->stored->pieces[piece].sequence);
    return true;
}

static const sp_batch *next(sp_stream *stream)
{
    stored_stream *self = (stored_stream *)stream;
    const sp_batch *batch = sp_row_reader_next(self->rows);
    if (batch != NULL)
        sp_count(stream->env, SP_ROWS_IN, batch->rows);
    else
        sp_stored_locate(stream->env, self->stored, self->piece);
    return batch;
}

static void release(sp_stream *stream)
{
    sp_row_reader_free(((stored_stream *)stream)->rows);
}

sp_stream *sp_stored_stream(sp_env *env, const sp_stored *stored, const sp_type *type)
{
    static const sp_stream_methods methods = {.seek = seek, .next = next, .release = release};
    stored_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->stored = stored;
    self->rows = sp_row_reader_open(env, type);
    return sp_stream_ready(&self->stream);
}
