/* ops/position/repartition.c: once the input's rows are counted, each piece is an equal range of
 * them. So the partitions are even, the order stays, and their number costs no memory.
 */
#include "formats/files/splits.h"
#include "ops/position/positions.h"

typedef struct dealt_stream {
    sp_stream stream;
    const sp_step *step;
    sp_span *span;
} dealt_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    dealt_stream *self = (dealt_stream *)stream;
    uint64_t rows = sp_positions_rows((const sp_positions *)self->step->state);
    sp_span_seek(self->span, sp_share_start(rows, piece, self->step->pieces),
                 sp_share_start(rows, piece + 1, self->step->pieces));
    return true;
}

static const sp_batch *next(sp_stream *stream)
{
    sp_span *span = ((dealt_stream *)stream)->span;
    size_t rows = sp_span_ready(span);
    return rows > 0 ? sp_span_take(span, rows) : NULL;
}

static void release(sp_stream *stream)
{
    sp_span_free(((dealt_stream *)stream)->span);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, .release = release};
    dealt_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->step = step;
    self->span = sp_span_open(env, (const sp_positions *)step->state);
    return sp_stream_ready(&self->stream);
}

static bool prepare(sp_step *step)
{
    if (!sp_positions_find((sp_positions *)step->state, step, 0))
        return false;
    sp_step_follow(step);
    size_t partitions = step->ds->facts.partitions;
    step->pieces = sp_round_up(sp_max(step->pieces, 1), partitions);
    return true;
}

spill_ds *spill_repartition(spill_ds *ds, size_t partitions)
{
    static const sp_operator op = {.orders = true,
                                   .takes_partitions = true,
                                   .state_bytes = 2 * sizeof(sp_positions),
                                   .analyse = sp_analyse_positions,
                                   .plan = sp_plan_fixed_pieces,
                                   .prepare = prepare,
                                   .partition_of = sp_partition_of_equal_runs,
                                   .open = open_stream,
                                   .release = sp_positions_release};
    if (!sp_dataset_usable(ds) || partitions == 0)
        return sp_dataset_refuse(ds->ctx, "repartition: the number of partitions must be positive");
    return sp_dataset_make(
        ds->ctx, (sp_definition){&op, "repartition", ds->def.type, {ds}, .partitions = partitions},
        0);
}
