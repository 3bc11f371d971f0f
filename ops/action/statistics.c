/* ops/action/statistics.c: the actions on numbers: their moments, and a histogram.
 *
 * Moments must not depend on the memory or the threads. A small dataset is read in its fixed order,
 * with the arithmetic of Spark's StatCounter, so that an example gives Spark's digits. A large one
 * is read in any order, into sums that do not depend on it (base/sum.h).
 */
#include "ops/action/statistics.h"

#include <math.h>

#include "base/sum.h"
#include "engine/run/action.h"
#include "engine/run/contribute.h"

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

/* Java's Math.min or Math.max: a NaN wins, and -0.0 is less than 0.0. */
static double extreme(double a, double b, bool least)
{
    if (isnan(a) || isnan(b))
        return NAN;
    return (sp_double_rank(a) < sp_double_rank(b)) == least ? a : b;
}

/* What is known of some numbers. Starts as all zeroes. */
typedef struct moments {
    uint64_t count;
    double min;
    double max;

    /* If they are read in order. */
    double sum;
    double mean;
    double deviations; /* the sum of the squared distances from the mean */

    /* If they are read in any order. */
    sp_sum terms;
    sp_bins squares;
} moments;

SP_INLINE void count_number(moments *it, double number)
{
    if (SP_RARELY(!(number > it->min && number < it->max))) {
        it->min = it->count == 0 ? number : extreme(it->min, number, true);
        it->max = it->count == 0 ? number : extreme(it->max, number, false);
    }
    it->count++;
}

/* Welford's method. */
static bool add_in_order(sp_task *task, const sp_batch *batch)
{
    moments *piece = task->state;
    double room[SP_BATCH_ROWS];
    const double *numbers = as_doubles(batch, room);
    for (size_t i = 0; i < batch->rows; i++) {
        double gap = numbers[i] - piece->mean;
        count_number(piece, numbers[i]);
        piece->sum += numbers[i];
        piece->mean += gap / (double)piece->count;
        piece->deviations += gap * (numbers[i] - piece->mean);
    }
    return true;
}

static bool add_in_any_order(moments *piece, const sp_batch *batch, sp_bins *squares)
{
    double room[SP_BATCH_ROWS];
    const double *numbers = as_doubles(batch, room);
    /* A copy that the numbers cannot alias. */
    moments local = *piece;
    for (size_t i = 0; i < batch->rows; i++)
        count_number(&local, numbers[i]);
    *piece = local;
    sp_sum_add_with_squares(&piece->terms, squares, numbers, batch->rows);
    return true;
}

static bool add_terms(sp_task *task, const sp_batch *batch)
{
    return add_in_any_order(task->state, batch, NULL);
}

static bool add_terms_and_squares(sp_task *task, const sp_batch *batch)
{
    moments *piece = task->state;
    return add_in_any_order(piece, batch, &piece->squares);
}

/* Chan's formula. The mean is moved from the larger side, as that loses fewer digits. */
static void combine(moments *into, const moments *part)
{
    double ours = (double)into->count;
    double theirs = (double)part->count;
    double gap = part->mean - into->mean;
    if (theirs * 10 < ours || gap == 0)
        into->mean += gap * theirs / (ours + theirs);
    else if (ours * 10 < theirs)
        into->mean = part->mean - gap * ours / (ours + theirs);
    else
        into->mean = (into->mean * ours + part->mean * theirs) / (ours + theirs);
    into->deviations += part->deviations + gap * gap * ours * theirs / (ours + theirs);
    into->sum += part->sum;
    into->count += part->count;
    into->min = extreme(into->min, part->min, true);
    into->max = extreme(into->max, part->max, false);
    sp_sum_merge(&into->terms, &part->terms);
    sp_bins_merge(&into->squares, &part->squares);
}

typedef struct moments_stage {
    moments *whole;
    bool in_order;
    pthread_mutex_t lock;
} moments_stage;

static void add_moments(void *stage, const void *part)
{
    moments *whole = ((moments_stage *)stage)->whole;
    const moments *piece = part;
    if (whole->count == 0)
        *whole = *piece;
    else if (piece->count > 0)
        combine(whole, piece);
}

static bool add_piece(sp_task *task)
{
    moments_stage *stage = task->arg;
    if (!sp_ok(task->env) || (stage->in_order && !task->env->wait_until_oldest(task->env)))
        return false;
    pthread_mutex_lock(&stage->lock);
    sp_serial_begin(task->env);
    add_moments(stage, task->state);
    sp_serial_end(task->env);
    pthread_mutex_unlock(&stage->lock);
    *(moments *)task->state = (moments){0};
    return true;
}

static bool find_moments(sp_step *step, void *result, const void *arg)
{
    const sp_sink *sink = arg;
    moments_stage stage = {result, sink->consume == add_in_order, PTHREAD_MUTEX_INITIALIZER};
    sp_stage_totals totals = {{.is_by_piece = stage.in_order}, add_moments};
    sp_digest_number(&totals.form.fingerprint.digest, sink->consume == add_terms);
    return sp_stage_run_totals(
        &(sp_stage){"stats", step, sink, &stage, .end = step->pieces, .can_go_on = true}, totals);
}

/* Works out the sum, mean and deviations of numbers that were read in any order.
 *
 * Let the exact sum be n c + r, with c a Double near the mean. The deviations are then the squares
 * less n c c + 2 c r + r r / n. That cancels most digits, so it is subtracted in the bins. */
static void round_moments(moments *it)
{
    double n = (double)it->count;
    it->sum = sp_sum_round(&it->terms);
    double c = it->sum / n;
    if (!isfinite(c * n)) {
        it->mean = it->min == it->max ? it->min : c;
        it->deviations = it->min == it->max ? it->min - it->max : NAN;
        return;
    }
    sp_bins_add_products(&it->terms.rest, &n, &(double){-c}, 1);
    double r = sp_sum_round(&it->terms);
    double left[] = {n * c, fma(n, c, -(n * c)), r, r, r};
    double right[] = {-c, -c, -c, -c, -r / n};
    sp_bins_add_products(&it->squares, left, right, SP_LENGTH(left));
    it->mean = c + r / n;
    it->deviations = it->min == it->max ? 0 : fmax(sp_sum_round_parts(0, &it->squares), 0);
}

spill_status sp_stats(spill_ds *numbers, bool wants_variance, spill_statistics *stats)
{
    sp_digest key = {0};
    sp_digest_text(&key, wants_variance ? "stats" : "sum");
    *stats = (spill_statistics){0};
    /* Asking for the partitions analyses the dataset, which estimates its size. */
    if (!has_numbers(numbers, "stats") || spill_num_partitions(numbers, &(size_t){0}) != SPILL_OK)
        return spill_check(numbers->ctx, NULL);
    bool in_order = sp_dataset_is_small(numbers);
    sp_sink sink = {sizeof(moments),
                    .consume = in_order         ? add_in_order
                               : wants_variance ? add_terms_and_squares
                                                : add_terms,
                    .end_piece = add_piece};
    moments all;
    if (sp_run_action(numbers, SP_READ | SP_CONTRIBUTES | (in_order ? SP_FIXED_PIECES : 0), key,
                      find_moments, &all, sizeof all, &sink) != SPILL_OK)
        return spill_check(numbers->ctx, NULL);
    if (all.count == 0) {
        *stats = (spill_statistics){.variance = NAN, .min = INFINITY, .max = -INFINITY};
        return SPILL_OK;
    }
    if (!in_order)
        round_moments(&all);
    double count = (double)all.count;
    /* The sum gives the better mean in two cases. A sum of Longs is usually exact. And with
     * infinities, the running mean becomes NaN where the sum may not. */
    bool by_sum = numbers->def.type->kind == SP_LONG || !isfinite(all.mean);
    *stats = (spill_statistics){
        all.count, all.sum, by_sum ? all.sum / count : all.mean, all.deviations / count,
        all.min,   all.max};
    return SPILL_OK;
}

spill_status spill_stats(spill_ds *numbers, spill_statistics *stats)
{
    return sp_stats(numbers, true, stats);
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

static void add_buckets(void *total, const void *counts)
{
    const histogram *it = total;
    for (size_t i = 0; i < it->buckets; i++)
        __atomic_fetch_add(&it->counts[i], ((const uint64_t *)counts)[i], __ATOMIC_RELAXED);
}

static bool add_counts(sp_task *task)
{
    add_buckets(task->arg, task->state);
    return true;
}

static bool fill_buckets(sp_step *step, void *counts, const void *arg)
{
    histogram it = *(const histogram *)arg;
    size_t bytes = it.buckets * sizeof *it.counts;
    sp_sink sink = {bytes, .consume = count_batch, .finish = add_counts};
    it.counts = counts;
    sp_stage_totals totals = {.add = add_buckets};
    sp_digest_add(&totals.form.fingerprint.digest, it.edges, (it.buckets + 1) * sizeof *it.edges);
    return sp_stage_run_totals(
        &(sp_stage){"histogram", step, &sink, &it, .request = {bytes, bytes}, .end = step->pieces},
        totals);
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
    return sp_run_action(numbers, SP_READ | SP_CONTRIBUTES, key, fill_buckets, counts, bytes,
                         &(histogram){edges, buckets, NULL});
}
