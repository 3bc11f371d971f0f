/* ops/position/zip.c: pairs the records of two inputs by position. The output's pieces are those of
 * the input that has more of them, which is called the leader. */
#include "ops/narrow/view_stream.h"
#include "ops/position/range_reader.h"

typedef struct zip_stream {
    sp_stream stream;
    const sp_step *step;
    sp_range_reader *readers[2];
    sp_batch out;
    sp_column columns[];
} zip_stream;

static const sp_positions *leader_of(const sp_step *step)
{
    return (const sp_positions *)step->state + (step->inputs[1]->pieces > step->inputs[0]->pieces);
}

static bool seek(sp_stream *stream, size_t piece)
{
    zip_stream *self = (zip_stream *)stream;
    const uint64_t *starts = leader_of(self->step)->starts;
    for (size_t i = 0; i < 2; i++)
        sp_range_reader_seek(self->readers[i], starts[piece], starts[piece + 1]);
    return true;
}

static const sp_batch *next(sp_stream *stream)
{
    zip_stream *self = (zip_stream *)stream;
    size_t rows = sp_range_reader_ready(self->readers[0]);
    if (!sp_ok(stream->env) || (rows = sp_min(rows, sp_range_reader_ready(self->readers[1]))) == 0)
        return NULL;
    const sp_batch *first = sp_range_reader_take(self->readers[0], rows);
    sp_put_columns(&self->out, 0, first);
    sp_put_columns(&self->out, first->type->width, sp_range_reader_take(self->readers[1], rows));
    self->out.rows = rows;
    return &self->out;
}

static void release(sp_stream *stream)
{
    for (size_t i = 0; i < 2; i++)
        sp_range_reader_free(((zip_stream *)stream)->readers[i]);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, .release = release};
    const sp_type *type = step->ds->def.type;
    zip_stream *self =
        sp_stream_alloc(env, &methods, sizeof *self + type->width * sizeof(sp_column));
    if (self == NULL)
        return NULL;
    self->step = step;
    self->out = (sp_batch){type, 0, .columns = self->columns};
    for (size_t i = 0; i < 2 && sp_ok(env); i++)
        self->readers[i] = sp_range_reader_open(env, (const sp_positions *)step->state + i);
    return sp_stream_ready(&self->stream);
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    size_t second = ds->def.inputs[1]->facts.partitions;
    if (ds->facts.partitions != second)
        return sp_fail(&ds->ctx->env, SPILL_ERR_USAGE,
                       "zip: the datasets have unequal numbers of partitions: %zu and %zu",
                       ds->facts.partitions, second);
    return true;
}

static bool prepare(sp_step *step)
{
    sp_positions *sides = (sp_positions *)step->state;
    if (!sp_positions_find(&sides[0], step, 0) || !sp_positions_find(&sides[1], step, 1))
        return false;
    for (size_t partition = 0, start = 0; partition < step->ds->facts.partitions; partition++) {
        size_t first_end = sp_partition_start(&sides[0], partition + 1);
        size_t second_end = sp_partition_start(&sides[1], partition + 1);
        if (first_end != second_end)
            return sp_fail(sp_step_env(step), SPILL_ERR_DATA,
                           "zip: the datasets must have the same number of records in each "
                           "partition, but have %zu and %zu in partition %zu",
                           first_end - start, second_end - start, partition);
        start = first_end;
    }
    step->pieces = leader_of(step)->step->pieces;
    step->depth = 2;
    sp_demand_add(&step->demand, sp_buffers_request(sp_step_env(step)));
    return true;
}

static size_t partition_of(const sp_step *step, size_t piece)
{
    return sp_step_partition(leader_of(step)->step, piece);
}

spill_ds *spill_zip(spill_ds *first, spill_ds *second)
{
    static const sp_operator op = {.orders = true,
                                   .state_bytes = 2 * sizeof(sp_positions),
                                   .analyse = analyse,
                                   .plan = sp_plan_fixed_pieces,
                                   .prepare = prepare,
                                   .partition_of = partition_of,
                                   .open = open_stream,
                                   .release = sp_positions_release};
    if (!sp_datasets_usable(first, second))
        return first->ctx->inert;
    const sp_type *type = sp_pair_type(first->ctx, first->def.type, second->def.type);
    return sp_dataset_make(first->ctx, (sp_definition){&op, "zip", type, .inputs = {first, second}},
                           0);
}
