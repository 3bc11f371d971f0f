/* ops/position/repartition.c: spreads the records evenly over a new number of partitions.
 *
 * It does not shuffle. It counts the input's rows, and makes each output piece an equal range of
 * them. So the order is kept, and more partitions need no more memory.
 */
#include "formats/files/splits.h"
#include "ops/position/range_reader.h"

typedef struct repartition_stream {
    sp_stream stream;
    const sp_step *step;
    sp_range_reader *reader;
} repartition_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    repartition_stream *self = (repartition_stream *)stream;
    uint64_t rows = sp_positions_rows((const sp_positions *)self->step->state);
    sp_range_reader_seek(self->reader, sp_share_start(rows, piece, self->step->pieces),
                         sp_share_start(rows, piece + 1, self->step->pieces));
    return true;
}

static const sp_batch *next(sp_stream *stream)
{
    sp_range_reader *reader = ((repartition_stream *)stream)->reader;
    size_t rows = sp_range_reader_ready(reader);
    return rows > 0 ? sp_range_reader_take(reader, rows) : NULL;
}

static void release(sp_stream *stream)
{
    sp_range_reader_free(((repartition_stream *)stream)->reader);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, .release = release};
    repartition_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->step = step;
    self->reader = sp_range_reader_open(env, (const sp_positions *)step->state);
    return sp_stream_ready(&self->stream);
}

static bool prepare(sp_step *step)
{
    if (!sp_positions_find((sp_positions *)step->state, step, 0))
        return false;
    sp_step_inherit(step);
    size_t partitions = step->ds->facts.partitions;
    step->pieces = sp_round_up(sp_max(step->pieces, 1), partitions);
    return true;
}

spill_ds *spill_repartition(spill_ds *ds, size_t partitions)
{
    static const sp_operator op = {.orders = true,
                                   .takes_partitions = true,
                                   .state_bytes = 2 * sizeof(sp_positions),
                                   .plan = sp_plan_fixed_pieces,
                                   .prepare = prepare,
                                   .partition_of = sp_partition_of_evenly,
                                   .open = open_stream,
                                   .release = sp_positions_release};
    if (!sp_dataset_usable(ds) || partitions == 0)
        return sp_dataset_refuse(ds->ctx, "repartition: the number of partitions must be positive");
    return sp_dataset_make(
        ds->ctx, (sp_definition){&op, "repartition", ds->def.type, {ds}, .partitions = partitions},
        0);
}
