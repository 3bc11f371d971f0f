/* ops/source/range.c: evenly spaced Longs. */
#include <inttypes.h>

#include "engine/graph/step.h"
#include "ops/source/even_split.h"

typedef struct range_args {
    int64_t start;
    int64_t step;
    uint64_t count;
} range_args;

typedef struct range_stream {
    sp_stream stream;
    range_args numbers;
    sp_even_split split;
    uint64_t next;
    uint64_t end;
    sp_column column;
    sp_batch batch;
    int64_t longs[SP_BATCH_ROWS];
} range_stream;

static sp_even_split split_of(const sp_step *step)
{
    const spill_ds *ds = step->ds;
    return sp_even_split_plan(sp_step_env(step), ((const range_args *)ds->def.args)->count,
                              ds->facts.partitions);
}

static bool seek(sp_stream *stream, size_t piece)
{
    range_stream *self = (range_stream *)stream;
    self->next = sp_even_split_start(self->split, piece);
    self->end = sp_even_split_start(self->split, piece + 1);
    return true;
}

static const sp_batch *next(sp_stream *stream)
{
    range_stream *self = (range_stream *)stream;
    size_t rows = sp_min(self->end - self->next, stream->env->sizes.batch_rows);
    uint64_t step = (uint64_t)self->numbers.step;
    uint64_t number = (uint64_t)self->numbers.start + self->next * step;
    for (size_t i = 0; i < rows; i++, number += step)
        self->longs[i] = (int64_t)number;
    self->next += rows;
    self->batch.rows = rows;
    sp_count(stream->env, SP_ROWS_IN, rows);
    return rows > 0 ? &self->batch : NULL;
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {.seek = seek, .next = next};
    range_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->numbers = *(const range_args *)step->ds->def.args;
    self->split = split_of(step);
    self->column.longs = self->longs;
    self->batch = (sp_batch){.type = &sp_type_long, .columns = &self->column};
    return &self->stream;
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    const range_args *numbers = ds->def.args;
    sp_digest_add(&ds->facts.fingerprint.digest, numbers, sizeof *numbers);
    ds->facts.bytes = sp_min(numbers->count, INT64_MAX / 16) * 16;
    return true;
}

static bool prepare(sp_step *step)
{
    step->pieces = split_of(step).pieces;
    return true;
}

static void describe(const spill_ds *ds, sp_buffer *text)
{
    const range_args *numbers = ds->def.args;
    sp_buffer_printf(&ds->ctx->env, text, " of %" PRIu64 " from %" PRId64 " by %" PRId64,
                     numbers->count, numbers->start, numbers->step);
}

spill_ds *spill_range(spill_ctx *ctx, int64_t start, int64_t end, int64_t step)
{
    static const sp_operator op = {.takes_partitions = true,
                                   .analyse = analyse,
                                   .prepare = prepare,
                                   .partition_of = sp_partition_of_evenly,
                                   .open = open_stream,
                                   .describe = describe};
    if (step == 0)
        return sp_dataset_refuse(ctx, "range: the step cannot be 0");
    range_args numbers = {start, step, 0};
    if (step > 0 && start < end)
        numbers.count = sp_div_up((uint64_t)end - (uint64_t)start, (uint64_t)step);
    if (step < 0 && start > end)
        numbers.count = sp_div_up((uint64_t)start - (uint64_t)end, -(uint64_t)step);
    return sp_dataset_make(ctx, (sp_definition){&op, "range", &sp_type_long, .args = &numbers},
                           sizeof numbers);
}
