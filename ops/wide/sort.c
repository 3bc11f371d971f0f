/* ops/wide/sort.c: sort. Each piece merges an equal share of the ranks from the sorted runs.
 * ops/wide/external_sort.h explains the method.
 *
 * With fixed pieces, each boundary moves forward to the next new key, so that equal keys stay in
 * one partition.
 */
#include "formats/files/splits.h"
#include "ops/wide/external_sort.h"
#include "ops/wide/ordering.h"

typedef struct sort_stream {
    sp_stream stream;
    const sp_step *step;
    sp_merge_cursor *cursor;
    sp_sort_key_encoder *encoder;
    uint64_t first_rank;
    uint64_t end_rank;
    bool begun;
    bool ended;
} sort_stream;

static uint64_t start_of(const sp_step *step, size_t piece)
{
    return sp_share_start(((const sp_external_sort *)step->state)->size.rows, piece, step->pieces);
}

static bool seek(sp_stream *stream, size_t piece)
{
    sort_stream *self = (sort_stream *)stream;
    self->first_rank = start_of(self->step, piece);
    self->end_rank = start_of(self->step, piece + 1);
    self->begun = false;
    self->ended = self->first_rank == self->end_rank;
    return self->ended || sp_merge_cursor_start(self->cursor, piece);
}

/* The index of the merged item at which a piece that is due at this rank starts; or their count, if
 * it starts later. */
static size_t boundary(const sort_stream *self, const sp_merged *merged, uint64_t rank)
{
    size_t at = sp_clamp(rank, merged->rank, merged->rank + merged->count) - merged->rank;
    while ((self->step->needs & SP_FIXED_PIECES) && at < merged->count && !merged->new_keys[at])
        at++;
    return at;
}

static const sp_batch *next(sp_stream *stream)
{
    sort_stream *self = (sort_stream *)stream;
    sp_sort_key_encoder_clear(self->encoder);
    const sp_merged *merged = self->ended ? NULL : sp_merge_cursor_next(self->cursor);
    if (merged == NULL)
        return NULL;
    size_t first = self->begun ? 0 : boundary(self, merged, self->first_rank);
    size_t end = boundary(self, merged, self->end_rank);
    self->begun = first < end;
    self->ended = self->begun ? end < merged->count : merged->rank + first >= self->end_rank;
    sp_count(stream->env, SP_ROWS_IN, end - first);
    return sp_sort_key_decode(self->encoder, merged->keys + first, merged->values + first,
                              end - first);
}

static void release(sp_stream *stream)
{
    sort_stream *self = (sort_stream *)stream;
    sp_merge_cursor_free(self->cursor);
    sp_sort_key_encoder_free(self->encoder);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {.seek = seek, .next = next, .release = release};
    sort_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->step = step;
    self->cursor = sp_merge_cursor_open(env, ((const sp_external_sort *)step->state)->forecast);
    self->encoder = sp_sort_key_encoder_open(env, sp_ordering_of(step->ds));
    return sp_stream_ready(&self->stream);
}

/* Whether a piece can start after this item. It needs the item before its first too, to tell
 * whether its first key is new. */
static bool passes(const void *step, size_t piece, spill_str key, uint64_t rank)
{
    (void)key;
    return rank < start_of(step, piece);
}

static bool prepare(sp_step *step)
{
    if (!sp_external_sort_make_runs(step))
        return false;
    size_t pieces = sp_external_sort_pieces(step);
    if (step->needs & SP_FIXED_PIECES)
        pieces = sp_round_up(pieces, sp_filled_partitions(step->ds));
    return sp_external_sort_forecast(step, (sp_merge_starts){pieces, passes, step});
}

static size_t partition_of(const sp_step *step, size_t piece)
{
    return sp_filled_partition(step->ds, piece * sp_filled_partitions(step->ds) / step->pieces);
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    sp_ordering_identify(ds);
    return true;
}

spill_ds *spill_sort(spill_ds *ds, const spill_order *by, size_t by_count)
{
    static const sp_operator op = {.orders = true,
                                   .takes_partitions = true,
                                   .state_bytes = sizeof(sp_external_sort),
                                   .analyse = analyse,
                                   .plan = sp_external_sort_plan,
                                   .prepare = prepare,
                                   .partition_of = partition_of,
                                   .open = open_stream,
                                   .release = sp_external_sort_release,
                                   .describe = sp_ordering_describe};
    sp_sort_spec spec = {.limit = UINT64_MAX};
    if (!sp_ordering_make(ds, "sort", by, by_count, &spec.ordering))
        return ds->ctx->inert;
    return sp_dataset_make(ds->ctx, (sp_definition){&op, "sort", ds->def.type, {ds}, .args = &spec},
                           sizeof spec);
}
