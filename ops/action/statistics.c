/* ops/action/statistics.c: the actions on numbers: their moments, and a histogram. */
#include <math.h>

#include "engine/run/action.h"
#include "engine/run/stage.h"

static bool has_numbers(spill_ds *ds, const char *name)
{
    return sp_dataset_usable(ds) &&
           (ds->def.type->kind == SP_LONG || ds->def.type->kind == SP_DOUBLE ||
            sp_fail(&ds->ctx->env, SPILL_ERR_USAGE, "%s needs Long or Double, not %s", name,
                    ds->def.type->text));
}

static const double *as_doubles(const sp_batch *batch, double *room)
{
    if (batch->type->fields[0]->kind == SP_DOUBLE)
        return batch->columns[0].doubles;
    for (size_t i = 0; i < batch->rows; i++)
        room[i] = (double)batch->columns[0].longs[i];
    return room;
}

/* Starts as all zeroes. */
typedef struct moments {
    uint64_t count;
    double sum;
    double mean;
    double squares; /* the sum of the squared distances from the mean */
    double min;
    double max;
} moments;

/* Java's Math.min or Math.max: a NaN wins, and -0.0 is less than 0.0. */
static double extreme(double a, double b, bool least)
{
    if (isnan(a) || isnan(b))
        return NAN;
    return (sp_double_rank(a) < sp_double_rank(b)) == least ? a : b;
}

/* Combines two sets of moments by Chan's formula. The sum is left to the caller, which must add in
 * a fixed order. */
static void combine(moments *into, moments part)
{
    part.sum = into->sum;
    if (into->count == 0 || part.count == 0) {
        *into = into->count == 0 ? part : *into;
        return;
    }
    double gap = part.mean - into->mean;
    double share = (double)part.count / (double)(into->count + part.count);
    into->squares += part.squares + gap * gap * (double)into->count * share;
    into->mean += gap * share;
    into->count += part.count;
    into->min = extreme(into->min, part.min, true);
    into->max = extreme(into->max, part.max, false);
}

static bool add_batch(sp_task *task, const sp_batch *batch)
{
    moments *piece = task->state;
    double room[SP_BATCH_ROWS];
    room[0] = 0;
    const double *numbers = as_doubles(batch, room);
    double first = numbers[0];
    moments part = {batch->rows, piece->sum, .min = first, .max = first};
    double offsets = 0;
    for (size_t i = 0; i < batch->rows; i++) {
        double number = numbers[i];
        part.sum += number;
        offsets += number - first;
        if (SP_RARELY(!(number > part.min && number < part.max))) {
            part.min = extreme(part.min, number, true);
            part.max = extreme(part.max, number, false);
        }
    }
    part.mean = first + offsets / (double)batch->rows;
    for (size_t i = 0; i < batch->rows; i++)
        part.squares += (numbers[i] - part.mean) * (numbers[i] - part.mean);
    piece->sum = part.sum;
    combine(piece, part);
    return true;
}

/* Pieces are added in their order, so that the sum is the same with any number of threads. */
static bool add_piece(sp_task *task)
{
    moments *whole = task->arg;
    moments *piece = task->state;
    if (!sp_ok(task->env) || !task->env->wait_until_oldest(task->env))
        return false;
    whole->sum += piece->sum;
    combine(whole, *piece);
    *piece = (moments){0};
    return true;
}

static bool find_moments(sp_step *step, void *result, const void *arg)
{
    static const sp_sink sink = {sizeof(moments), .consume = add_batch, .end_piece = add_piece};
    (void)arg;
    return sp_stage_run(step->ds->ctx,
                        &(sp_stage){"stats", step, &sink, result, .end = step->pieces});
}

spill_status spill_stats(spill_ds *numbers, spill_statistics *stats)
{
    sp_digest key = {0};
    sp_digest_text(&key, "stats");
    *stats = (spill_statistics){0};
    moments all = {0};
    if (!has_numbers(numbers, "stats") ||
        sp_run_action(numbers, key, find_moments, &all, sizeof all, NULL) != SPILL_OK)
        return spill_check(numbers->ctx, NULL);
    if (all.count == 0) {
        *stats = (spill_statistics){.variance = NAN, .min = INFINITY, .max = -INFINITY};
        return SPILL_OK;
    }
    double count = (double)all.count;
    /* The sum gives the better mean in two cases. A sum of Longs is usually exact. And with
     * infinities, the running mean becomes NaN where the sum may not. */
    bool by_sum = numbers->def.type->kind == SP_LONG || !isfinite(all.mean);
    *stats = (spill_statistics){all.count,           all.sum, by_sum ? all.sum / count : all.mean,
                                all.squares / count, all.min, all.max};
    return SPILL_OK;
}

typedef struct histogram {
    const double *edges;
    size_t buckets;
    uint64_t *counts;
} histogram;

static bool count_batch(sp_task *task, const sp_batch *batch)
{
    histogram it = *(const histogram *)task->arg;
    uint64_t *counts = task->state;
    double room[SP_BATCH_ROWS];
    const double *numbers = as_doubles(batch, room);
    for (size_t i = 0; i < batch->rows; i++) {
        size_t bucket = 0;
        for (size_t span = it.buckets; span > 1; span -= span / 2)
            bucket += it.edges[bucket + span / 2] <= numbers[i] ? span / 2 : 0;
        counts[bucket] += numbers[i] >= it.edges[0] && numbers[i] <= it.edges[it.buckets];
    }
    return true;
}

static bool add_counts(sp_task *task)
{
    const histogram *it = task->arg;
    for (size_t i = 0; i < it->buckets; i++)
        __atomic_fetch_add(&it->counts[i], ((uint64_t *)task->state)[i], __ATOMIC_RELAXED);
    return true;
}

static bool fill_buckets(sp_step *step, void *counts, const void *arg)
{
    spill_ctx *ctx = step->ds->ctx;
    histogram it = *(const histogram *)arg;
    size_t bytes = it.buckets * sizeof *it.counts;
    sp_sink sink = {bytes, .consume = count_batch, .finish = add_counts};
    it.counts = counts;
    return sp_stage_run(ctx,
                        &(sp_stage){"histogram", step, &sink, &it,
                                    .set_aside_bytes = ctx->workers * bytes, .end = step->pieces});
}

static bool has_edges(sp_env *env, const double *edges, size_t buckets)
{
    if (buckets == 0)
        return sp_fail(env, SPILL_ERR_USAGE, "histogram needs at least two bucket edges");
    for (size_t i = 0; i < buckets; i++) {
        if (!(edges[i] <= edges[i + 1]))
            return sp_fail(env, SPILL_ERR_USAGE,
                           "histogram: the edges must rise, but %g follows %g", edges[i + 1],
                           edges[i]);
    }
    return true;
}

spill_status spill_histogram(spill_ds *numbers, const double *edges, size_t buckets,
                             uint64_t *counts)
{
    spill_ctx *ctx = numbers->ctx;
    size_t bytes = buckets * sizeof *counts;
    if (buckets > 0)
        memset(counts, 0, bytes);
    if (!has_numbers(numbers, "histogram") || !has_edges(&ctx->env, edges, buckets))
        return spill_check(ctx, NULL);
    sp_digest key = {0};
    sp_digest_add(&key, edges, (buckets + 1) * sizeof *edges);
    return sp_run_action(numbers, key, fill_buckets, counts, bytes,
                         &(histogram){edges, buckets, NULL});
}
