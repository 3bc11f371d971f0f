/* Sums of Doubles against an exact model, in any order and under any settings. */
#include <float.h>

#include "base/sum.h"
#include "tests/support/support.h"

enum { PLACES = 2200, LEAST_EXPONENT = -1074, TERMS_MAX = 40 };

#define assert_same_bits(actual, expected)                                                         \
    assert_int_equal(sp_load64(&(double){actual}), sp_load64(&(double){expected}))

/* Adds sign times the terms with one counter for each binary place. False if that is negative. */
static bool add_by_place(const double *terms, size_t count, int sign, int64_t *places)
{
    memset(places, 0, PLACES * sizeof *places);
    for (size_t i = 0; i < count; i++) {
        int exponent;
        uint64_t bits = (uint64_t)ldexp(frexp(fabs(terms[i]), &exponent), 53);
        for (; bits != 0; bits &= bits - 1)
            places[exponent - 53 + __builtin_ctzll(bits) - LEAST_EXPONENT] +=
                terms[i] < 0 ? -sign : sign;
    }
    for (size_t i = 0; i + 1 < PLACES; i++) {
        places[i + 1] += places[i] >> 1;
        places[i] &= 1;
    }
    return places[PLACES - 1] == 0;
}

/* The exact sum of finite terms, rounded to the nearest Double and in a tie to the even one. */
static double exact_sum(const double *terms, size_t count)
{
    int64_t places[PLACES];
    int sign = 1;
    while (!add_by_place(terms, count, sign, places))
        sign = -1;
    int at = PLACES - 1;
    int64_t bits = 0;
    for (; at >= 0 && bits >> 52 == 0; at--)
        bits = 2 * bits + places[at];
    int64_t odd_or_more = bits & 1;
    for (int i = 0; i < at; i++)
        odd_or_more |= places[i];
    bits += at >= 0 ? places[at] & odd_or_more : 0;
    return sign * ldexp((double)bits, at + 1 + LEAST_EXPONENT);
}

/* Shuffles the terms, deals them out to several sums, and merges those. */
static double shuffled_sum(double *terms, size_t count, uint64_t *seed)
{
    sp_sum parts[] = {SP_SUM_EMPTY, SP_SUM_EMPTY, SP_SUM_EMPTY};
    for (size_t left = count; left > 0; left--) {
        size_t pick = random_below(seed, left);
        double term = terms[pick];
        terms[pick] = terms[left - 1];
        terms[left - 1] = term;
        sp_sum_add(&parts[random_below(seed, SP_LENGTH(parts))], term);
    }
    sp_sum_merge(&parts[1], &parts[2]);
    sp_sum_merge(&parts[0], &parts[1]);
    return sp_sum_round(&parts[0]);
}

/* Some have few bits, which makes ties. */
static double random_term(uint64_t *seed, int least_exponent, unsigned spread)
{
    uint64_t bits = 1ULL << 52 | random_below(seed, 1 << 26) << 26 | random_below(seed, 1 << 26);
    bits &= ~0ULL << (random_below(seed, 2) ? random_below(seed, 53) : 0);
    double term = ldexp((double)bits, least_exponent + (int)random_below(seed, spread) - 52);
    return random_below(seed, 2) ? term : -term;
}

static void a_sum_is_correctly_rounded_and_ignores_the_order(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        /* With a spread of 76, every bit is within 128 places of the highest. */
        unsigned spread = round % 2 == 0 ? 76 : 400;
        int least = round % 10 == 0   ? LEAST_EXPONENT
                    : round % 10 == 2 ? 1024 - (int)spread
                                      : LEAST_EXPONENT + (int)random_below(&seed, 2098 - spread);
        double terms[TERMS_MAX];
        size_t count = 1 + random_below(&seed, TERMS_MAX);
        for (size_t i = 0; i < count; i++)
            terms[i] = i % 2 == 1 && random_below(&seed, 4) > 0 ? -terms[i - 1]
                                                                : random_term(&seed, least, spread);
        double expected =
            spread == 76 ? exact_sum(terms, count) : shuffled_sum(terms, count, &seed);
        sp_sum at_once = SP_SUM_EMPTY;
        sp_bins squares[2] = {0};
        sp_sum_add_with_squares(&at_once, &squares[0], terms, count);
        sp_bins_add_products(&squares[1], terms, terms, count);
        assert_same_bits(sp_sum_round(&at_once), expected);
        assert_memory_equal(&squares[0], &squares[1], sizeof *squares);
        for (int order = 0; order < 4; order++)
            assert_same_bits(shuffled_sum(terms, count, &seed), expected);
    }
}

static void the_special_values_add_as_in_ieee_754(void **state)
{
    (void)state;
    double cases[][4] = {
        {-0.0, -0.0, -0.0, -0.0},
        {-0.0, 0.0, -0.0, 0.0},
        {-1.5, 1.5, -0.0, 0.0},
        {INFINITY, 1, -DBL_MAX, INFINITY},
        {-INFINITY, DBL_MAX, DBL_MAX, -INFINITY},
        {INFINITY, -INFINITY, 1, NAN},
        {-NAN, 1, INFINITY, NAN},
        {DBL_MAX, DBL_MAX, -DBL_MAX, DBL_MAX},
        {DBL_MAX, 0x1p970, 0, INFINITY},
        {DBL_MAX, 0x1p970, -0x1p900, DBL_MAX},
        {DBL_MIN, -DBL_TRUE_MIN, -DBL_MIN, -DBL_TRUE_MIN},
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < 50 * SP_LENGTH(cases); i++) {
        double *it = cases[i % SP_LENGTH(cases)];
        assert_same_bits(shuffled_sum(it, 3, &seed), it[3]);
    }
}

enum { ROWS = 600000, KEYS = 3000 };

static double terms[ROWS];

/* Each key has ROWS / KEYS neighbouring terms, which come far apart. */
static void emit_term(spill_call *call, const spill_row *in)
{
    int64_t row = spill_get_i64(in, 0) * 7919 % ROWS;
    spill_accumulate(call, spill_opaque(call), spill_f64(terms[row]));
    SPILL_EMIT(call, spill_i64(row / (ROWS / KEYS)), spill_f64(terms[row]), spill_i64(1),
               spill_f64(-terms[row]));
}

static void the_engine_gives_the_exact_sums_under_any_settings(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t i = 0; i < ROWS; i++)
        terms[i] = random_term(&seed, -30, 76);
    double total = exact_sum(terms, ROWS);
    spill_statistics first = {0};
    for (unsigned threads = 1; threads <= 9; threads += 4) {
        spill_ctx *ctx = open_with((spill_options){.threads = threads},
                                   (sp_tuning){.table_bytes = (threads - 1) * (size_t)4096});
        spill_accumulator *seen = spill_accumulator_new(ctx, spill_f64(0));
        spill_ds *rows =
            spill_map(spill_range(ctx, 0, ROWS, 1), emit_term, "(Long, (Double, Long, Double))",
                      &(spill_fn_options){.opaque = seen});
        spill_cursor *cursor = spill_scan(spill_reduce_by_key(rows, SPILL_SUM));
        size_t keys = 0;
        for (const spill_row *row; (row = spill_next(cursor)) != NULL; keys++) {
            double sum = exact_sum(terms + spill_get_i64(row, 0) * (ROWS / KEYS), ROWS / KEYS);
            assert_same_bits(spill_get_f64(row, 1), sum);
            assert_int_equal(spill_get_i64(row, 2), ROWS / KEYS);
            assert_same_bits(spill_get_f64(row, 3), -sum);
        }
        assert_int_equal(keys, KEYS);
        assert_same_bits(spill_accumulated(seen).as.f64, total);

        spill_ds *numbers = spill_select(rows, "Double", (size_t[]){1}, 1);
        assert_same_bits(spill_get_f64(spill_reduce(numbers, SPILL_SUM), 0), total);
        spill_statistics stats;
        assert_int_equal(spill_stats(spill_distinct(numbers), &stats), SPILL_OK);
        first = threads == 1 ? stats : first;
        assert_same_bits(stats.mean, first.mean);
        assert_same_bits(stats.variance, first.variance);
        assert_int_equal(spill_stats(numbers, &stats), SPILL_OK);
        assert_same_bits(stats.sum, total);
        close_ok(ctx);
    }
}

/* 10^15 + 0, 1, 2 and 3 in turn. */
static void far_from_zero(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_f64(1e15 + (double)(spill_get_i64(in, 0) % 4)));
}

static void a_large_mean_does_not_swamp_the_variance(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_statistics stats;
    spill_stats(spill_map(spill_range(ctx, 0, ROWS, 1), far_from_zero, "Double", NULL), &stats);
    assert_same_bits(stats.mean, 1e15 + 1.5);
    assert_same_bits(stats.variance, 1.25);
    close_ok(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_sum_is_correctly_rounded_and_ignores_the_order),
        TEST(the_special_values_add_as_in_ieee_754),
        TEST(the_engine_gives_the_exact_sums_under_any_settings),
        TEST(a_large_mean_does_not_swamp_the_variance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
