/* Approximate counts and statistics. */
#include <math.h>
#include <unistd.h>

#include "tests/support/support.h"

static uint64_t distinct_in(spill_ds *ds, double relative_error)
{
    uint64_t count;
    assert_int_equal(spill_count_approx_distinct(ds, relative_error, &count), SPILL_OK);
    return count;
}

static void few_distinct_values_are_counted_exactly(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    for (int64_t count = 0; count <= 64; count += 8) {
        spill_ds *numbers = spill_range(ctx, 0, count, 1);
        assert_int_equal(distinct_in(spill_union(numbers, numbers), 0.05), count);
    }
    assert_int_equal(distinct_in(spill_empty(ctx, "String"), 0.05), 0);
    assert_int_equal(distinct_in(spill_select(spill_range(ctx, 0, 9, 1), "Unit", NULL, 0), 0.05),
                     1);
    assert_int_equal(distinct_in(spill_range(ctx, 0, 100000, 1), 0.0001), 100000);
    uint64_t count;
    spill_count_approx_distinct(spill_range(ctx, 0, 9, 1), 0, &count);
    assert_failed(ctx, SPILL_ERR_USAGE, "must be above 0");
    close_ok(ctx);
}

static void spread_over_keys(spill_call *call, const spill_row *in)
{
    int64_t n = spill_get_i64(in, 0);
    SPILL_EMIT(call, spill_i64(n % spill_get_i64(spill_params(call), 0)), spill_i64(n));
}

/* The root of the mean squared relative error over the keys. */
static double error_by_key(spill_options options, int64_t keys, int64_t each, double asked)
{
    spill_ctx *ctx = open_with(options, (sp_tuning){0});
    spill_ds *pairs =
        spill_map(spill_range(ctx, 0, keys * each, 1), spread_over_keys, "(Long, Long)",
                  &(spill_fn_options){.params = SPILL_VALUES(spill_i64(keys))});
    spill_cursor *cursor =
        spill_scan(spill_count_approx_distinct_by_key(spill_union(pairs, pairs), asked));
    int64_t squares = 0;
    int64_t rows = 0;
    for (const spill_row *row; (row = spill_next(cursor)) != NULL; rows++)
        squares += (spill_get_i64(row, 1) - each) * (spill_get_i64(row, 1) - each);
    close_ok(ctx);
    assert_int_equal(rows, keys);
    return sqrt((double)squares / (double)keys) / (double)each;
}

static void distinct_counts_have_the_error_asked_for_whatever_the_memory(void **state)
{
    (void)state;
    spill_options small = {.memory_bytes = 4 * SPILL_MIB, .threads = 2};
    spill_options large = {.memory_bytes = 256 * SPILL_MIB, .threads = 5};
    static const struct {
        int64_t keys, each;
        double asked;
    } cases[] = {{200000, 3, 0.001}, {200000, 3, 0.003}, {3000, 150, 0.04},
                 {200, 2500, 0.04},  {50, 20000, 0.02},  {12, 70000, 0.003}};
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        double error = error_by_key(small, cases[i].keys, cases[i].each, cases[i].asked);
        assert_true(error <= cases[i].asked);
        assert_true(error == error_by_key(large, cases[i].keys, cases[i].each, cases[i].asked));
    }
}

enum { PIECES = 200, PIECE_ROWS = 64, VALUES = 3 };

/* Slow, and clustered: pieces differ in what they keep, at random and along a trend. */
static void dawdle(spill_call *call, const spill_row *in)
{
    uint64_t n = (uint64_t)spill_get_i64(in, 0);
    uint64_t seed = n / PIECE_ROWS * 0x9E3779B97F4A7C15U;
    seed ^= seed >> 31;
    if (n % PIECE_ROWS == 0)
        usleep(300);
    if (n % PIECE_ROWS < random_below(&seed, 50) + n / PIECE_ROWS / 20)
        SPILL_EMIT(call, spill_i64((int64_t)(n % VALUES)));
}

typedef struct score {
    unsigned trials, covered, estimated;
} score;

static void judge(score *it, spill_estimate estimate, double truth)
{
    assert_true(estimate.low <= estimate.mean && estimate.mean <= estimate.high);
    if (estimate.confidence == 1 || isinf(estimate.high)) {
        assert_true(estimate.low <= truth && truth <= estimate.high);
        return;
    }
    it->trials++;
    it->covered += estimate.low <= truth && truth <= estimate.high;
    it->estimated += estimate.high - estimate.low < truth;
}

static void judge_values(score *it, spill_ds *estimates, const double *truths)
{
    spill_cursor *cursor = spill_scan(estimates);
    for (const spill_row *row; (row = spill_next(cursor)) != NULL;)
        judge(it,
              (spill_estimate){spill_get_f64(row, 1), spill_get_f64(row, 2), spill_get_f64(row, 3),
                               spill_get_f64(row, 4)},
              truths[spill_get_i64(row, 0)]);
}

/* How far a trial gets varies with the machine, but the bounds must hold wherever it stops. */
static void estimates_lie_within_their_bounds_as_often_as_they_claim(void **state)
{
    (void)state;
    spill_ctx *ctx =
        open_with((spill_options){0}, (sp_tuning){.piece_bytes = PIECE_ROWS * sizeof(int64_t)});
    spill_ds *ds =
        spill_flat_map(spill_range(ctx, 0, PIECES * PIECE_ROWS, 1), dawdle, "Long", NULL);
    double total = (double)count_of(ds);
    double truths[VALUES] = {0};
    spill_cursor *cursor = spill_scan(ds);
    for (const spill_row *row; (row = spill_next(cursor)) != NULL;)
        truths[spill_get_i64(row, 0)]++;

    score counts = {0};
    score values = {0};
    for (int i = 0; i < 5000 && (counts.trials < 200 || values.trials < 200 * VALUES); i++) {
        spill_estimate estimate;
        double seconds = 0.002 * (1 + i % 5);
        assert_int_equal(spill_count_approx(ds, seconds, 0.9, &estimate), SPILL_OK);
        judge(&counts, estimate, total);
        judge_values(&values, spill_count_by_value_approx(ds, seconds, 0.9), truths);
    }
    close_ok(ctx);
    for (const score *it = &counts; it != NULL; it = it == &counts ? &values : NULL) {
        /* Nine in ten, less five standard deviations. */
        assert_true(it->covered >= 0.79 * it->trials);
        assert_true(it->estimated > it->trials / 4);
    }
}

static void with_time_enough_a_count_is_exact_and_with_none_unbounded(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *words = spill_parallelize(
        ctx, "String", SPILL_VALUES(spill_cstr("a"), spill_cstr("b"), spill_cstr("a")), 5);
    spill_estimate estimate;
    spill_count_approx(words, INFINITY, 0.95, &estimate);
    assert_memory_equal(&estimate, (&(spill_estimate){3, 1, 3, 3}), sizeof estimate);
    spill_count_approx(spill_empty(ctx, "Long"), 0, 0.95, &estimate);
    assert_memory_equal(&estimate, (&(spill_estimate){0, 1, 0, 0}), sizeof estimate);
    spill_count_approx(spill_range(ctx, 0, INT64_MAX, 1), 0, 0.95, &estimate);
    assert_memory_equal(&estimate, (&(spill_estimate){0, 0.95, 0, INFINITY}), sizeof estimate);
    assert_writes_sorted(spill_count_by_value_approx(words, INFINITY, 0.95),
                         "a\t2.0\t1.0\t2.0\t2.0\nb\t1.0\t1.0\t1.0\t1.0\n");
    assert_writes(spill_count_by_value_approx(spill_empty(ctx, "Long"), 1, 0.95), "");
    spill_count_by_value_approx(words, 1, 1.5);
    assert_failed(ctx, SPILL_ERR_USAGE, "a confidence from 0 to 1");
    close_ok(ctx);
}

static spill_ds *doubles(spill_ctx *ctx, const double *numbers, size_t count, size_t partitions)
{
    spill_value values[16];
    for (size_t i = 0; i < count; i++)
        values[i] = spill_f64(numbers[i]);
    return spill_parallelize(ctx, "Double", (spill_values){values, count}, partitions);
}

static spill_statistics stats_of(spill_ds *ds)
{
    spill_statistics stats;
    assert_int_equal(spill_stats(ds, &stats), SPILL_OK);
    return stats;
}

static void statistics_are_stable_and_as_in_spark(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    int64_t far = 1000000000000;
    spill_statistics it = stats_of(spill_range(ctx, far, far + 1000001, 1));
    assert_int_equal(it.count, 1000001);
    assert_true(it.min == 1e12 && it.max == 1e12 + 1e6 && fabs(it.mean / (1e12 + 5e5) - 1) < 1e-12);
    assert_true(fabs(it.variance / (1e6 * (1e6 + 2) / 12) - 1) < 1e-9);

    assert_true(stats_of(doubles(ctx, (double[]){0.1, 0.2, 0.3}, 3, 1)).sum == 0.6000000000000001);
    it = stats_of(doubles(ctx, (double[]){0.1, 0.1, 0.1}, 3, 5));
    assert_true(it.mean == 0.1 && it.variance == 0);
    it = stats_of(doubles(ctx, (double[]){1, NAN, 2}, 3, 1));
    assert_true(isnan(it.sum) && isnan(it.mean) && isnan(it.min) && isnan(it.max));
    it = stats_of(spill_range(ctx, 0, 0, 1));
    assert_true(it.count == 0 && it.sum == 0 && it.mean == 0 && isnan(it.variance));
    assert_true(it.min == INFINITY && it.max == -INFINITY);
    spill_stats(spill_empty(ctx, "String"), &it);
    assert_failed(ctx, SPILL_ERR_USAGE, "stats needs Long or Double, not String");
    close_ok(ctx);
}

static void a_bucket_holds_its_lower_edge_and_the_last_both(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *ds = doubles(ctx, (double[]){0, 1, 2.5, 5, 7.5, 10, 10, NAN, INFINITY, -1}, 10, 3);
    uint64_t counts[4];
    spill_histogram(ds, (double[]){0, 2.5, 5, 7.5, 10}, 4, counts);
    assert_memory_equal(counts, ((uint64_t[]){2, 1, 1, 3}), sizeof counts);
    spill_histogram(ds, (double[]){-INFINITY, 0, 1, INFINITY}, 3, counts);
    assert_memory_equal(counts, ((uint64_t[]){1, 1, 7}), 3 * sizeof *counts);
    spill_histogram(spill_range(ctx, 0, 500000, 1), (double[]){3, 3}, 1, counts);
    assert_int_equal(counts[0], 1);
    spill_histogram(ds, (double[]){1}, 0, NULL);
    assert_failed(ctx, SPILL_ERR_USAGE, "two bucket edges");
    spill_histogram(ds, (double[]){2, 1}, 1, counts);
    assert_failed(ctx, SPILL_ERR_USAGE, "must rise");
    close_ok(ctx);
}

static void every_fault_is_reported_and_leaks_nothing(void **state)
{
    (void)state;
    atomic_int countdown = 0;
    for (int nth = 1; countdown <= 0; nth++) {
        countdown = nth;
        spill_ctx *ctx = open_with((spill_options){.threads = 2},
                                   (sp_tuning){.fault = fail_nth_call, .fault_arg = &countdown});
        spill_ds *ds = spill_range(ctx, 0, 50, 1);
        uint64_t distinct, values, bucket;
        spill_statistics stats;
        spill_estimate estimate;
        spill_count_approx_distinct(ds, 0.05, &distinct);
        spill_count(spill_count_by_value_approx(ds, INFINITY, 0.9), &values);
        spill_count_approx(ds, INFINITY, 0.9, &estimate);
        spill_stats(ds, &stats);
        spill_histogram(ds, (double[]){0, 99}, 1, &bucket);
        if (spill_close(ctx, NULL) == SPILL_OK)
            assert_true(distinct == 50 && values == 50 && estimate.mean == 50 &&
                        stats.count == 50 && bucket == 50);
        else
            assert_true(countdown <= 0 && bucket == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(few_distinct_values_are_counted_exactly),
        TEST(distinct_counts_have_the_error_asked_for_whatever_the_memory),
        TEST(estimates_lie_within_their_bounds_as_often_as_they_claim),
        TEST(with_time_enough_a_count_is_exact_and_with_none_unbounded),
        TEST(statistics_are_stable_and_as_in_spark),
        TEST(a_bucket_holds_its_lower_edge_and_the_last_both),
        TEST(every_fault_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
