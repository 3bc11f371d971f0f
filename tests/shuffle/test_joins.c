/* Joins and their kin against a plain model, along each of the ways that memory may choose. */
#include "tests/support/support.h"

enum { ROWS_MAX = 1500, MISSING = -1 };

/* Row i has the key keys[i] and the value i. */
typedef struct side {
    size_t rows;
    int64_t keys[ROWS_MAX];
} side;

/* Of the rows (key, left value, right value), in any order. */
typedef struct summary {
    uint64_t rows;
    uint64_t sum;
} summary;

static void note(summary *it, int64_t key, int64_t left, int64_t right)
{
    uint64_t mixed = (uint64_t)((key * 4096 + left) * 4096 + right) * 0x9E3779B97F4A7C15U;
    it->rows++;
    it->sum += (mixed ^ mixed >> 29) * mixed;
}

static bool has_key(const side *it, int64_t key)
{
    for (size_t i = 0; i < it->rows; i++) {
        if (it->keys[i] == key)
            return true;
    }
    return false;
}

static bool keeps_left(spill_join_kind kind)
{
    return kind == SPILL_JOIN_LEFT || kind == SPILL_JOIN_FULL;
}

static bool keeps_right(spill_join_kind kind)
{
    return kind == SPILL_JOIN_RIGHT || kind == SPILL_JOIN_FULL;
}

static summary model_join(const side *left, const side *right, spill_join_kind kind)
{
    summary it = {0};
    for (size_t i = 0; i < left->rows; i++) {
        for (size_t j = 0; j < right->rows; j++) {
            if (left->keys[i] == right->keys[j])
                note(&it, left->keys[i], (int64_t)i, (int64_t)j);
        }
        if (keeps_left(kind) && !has_key(right, left->keys[i]))
            note(&it, left->keys[i], (int64_t)i, MISSING);
    }
    for (size_t j = 0; keeps_right(kind) && j < right->rows; j++) {
        if (!has_key(left, right->keys[j]))
            note(&it, right->keys[j], MISSING, (int64_t)j);
    }
    return it;
}

static int64_t value_of(const spill_row *row, size_t field, bool optional)
{
    if (!optional)
        return spill_get_i64(row, field);
    const spill_row *content = spill_get_option(row, field);
    return content != NULL ? spill_get_i64(content, 0) : MISSING;
}

static void assert_joined(spill_ds *ds, spill_join_kind kind, summary expected)
{
    summary it = {0};
    spill_cursor *cursor = spill_scan(ds);
    for (const spill_row *row; (row = spill_next(cursor)) != NULL;)
        note(&it, spill_get_i64(row, 0), value_of(row, 1, keeps_right(kind)),
             value_of(row, 2, keeps_left(kind)));
    assert_int_equal(it.rows, expected.rows);
    assert_int_equal(it.sum, expected.sum);
}

static void to_row(spill_call *call, const spill_row *in)
{
    int64_t i = spill_get_i64(in, 0);
    SPILL_EMIT(call, spill_i64(((const side *)spill_opaque(call))->keys[i]), spill_i64(i));
}

static spill_ds *load(spill_ctx *ctx, side *it)
{
    return spill_map(spill_range(ctx, 0, (int64_t)it->rows, 1), to_row, "(Long, Long)",
                     &(spill_fn_options){.opaque = it});
}

static void draw(side *it, uint64_t *seed)
{
    it->rows = random_below(seed, 8) == 0 ? random_below(seed, 3) : random_below(seed, ROWS_MAX);
    uint64_t keys = random_below(seed, 2) == 0 ? 100 : 3000;
    uint64_t hot_percent = random_below(seed, 3) * 10;
    for (size_t i = 0; i < it->rows; i++)
        it->keys[i] = random_below(seed, 100) < hot_percent ? 7 : (int64_t)random_below(seed, keys);
}

static spill_ctx *open_at_random(uint64_t *seed)
{
    static const size_t table_bytes[] = {0, 0, 600, 4000};
    spill_options options = {.memory_bytes = (4 + 8 * random_below(seed, 2)) * SPILL_MIB};
    options.threads = 1 + (unsigned)random_below(seed, 8);
    sp_tuning tuning = {.piece_bytes = 1024};
    tuning.table_bytes = table_bytes[random_below(seed, SP_LENGTH(table_bytes))];
    tuning.hash_bits = random_below(seed, 4) == 0 ? 5 : 0;
    tuning.always_spill = random_below(seed, 4) == 0;
    return open_with(options, tuning);
}

/* A cursor reads at will, which rules some ways out. These steps read all of their input. */
static spill_ds *read_at_random(spill_ds *ds, uint64_t *seed)
{
    switch (random_below(seed, 5)) {
    case 0:
        return ds;
    case 1:
        return spill_persist(spill_with_partitions(ds, 1 + random_below(seed, 40)));
    case 2:
        return spill_intersection(ds, ds);
    default:
        return spill_distinct(ds);
    }
}

static void joins_agree_with_a_nested_loop(void **state)
{
    (void)state;
    static side left, right;
    for (uint64_t trial = 0; trial < 160; trial++) {
        uint64_t seed = trial;
        draw(&left, &seed);
        draw(&right, &seed);
        spill_join_kind kind = (spill_join_kind)(trial % 4);
        summary expected = model_join(&left, &right, kind);
        spill_ctx *ctx = open_at_random(&seed);
        spill_ds *joined = spill_join(load(ctx, &left), load(ctx, &right), kind);
        assert_int_equal(count_of(spill_union(joined, joined)), 2 * expected.rows);
        assert_joined(read_at_random(joined, &seed), kind, expected);
        close_ok(ctx);
    }
}

static void restrict_keeps_what_subtract_leaves_out(void **state)
{
    (void)state;
    static side left, right;
    for (uint64_t trial = 0; trial < 60; trial++) {
        uint64_t seed = trial;
        draw(&left, &seed);
        draw(&right, &seed);
        summary expected = {0};
        for (size_t i = 0; i < left.rows; i++) {
            if (has_key(&right, left.keys[i]))
                note(&expected, left.keys[i], (int64_t)i, (int64_t)i);
        }
        spill_ctx *ctx = open_at_random(&seed);
        spill_ds *kept = spill_restrict_by_key(load(ctx, &left), load(ctx, &right));
        assert_int_equal(count_of(spill_union(kept, kept)), 2 * expected.rows);
        summary got = {0};
        spill_cursor *cursor = spill_scan(read_at_random(kept, &seed));
        for (const spill_row *row; (row = spill_next(cursor)) != NULL;)
            note(&got, spill_get_i64(row, 0), spill_get_i64(row, 1), spill_get_i64(row, 1));
        close_ok(ctx);
        assert_memory_equal(&got, &expected, sizeof got);
    }
}

static size_t partitions_of(spill_ds *ds)
{
    size_t count;
    assert_int_equal(spill_num_partitions(ds, &count), SPILL_OK);
    return count;
}

static void repeats_and_partitions_are_as_in_spark(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_value a = spill_cstr("a"), b = spill_cstr("b"), c = spill_cstr("c");
    spill_ds *left = spill_parallelize(ctx, "(String, Unit)", SPILL_VALUES(a, a, b), 2);
    spill_ds *right = spill_parallelize(ctx, "(String, Unit)", SPILL_VALUES(a, c, a, a), 3);
    assert_int_equal(count_of(spill_restrict(left, right)), 2);
    assert_int_equal(count_of(spill_intersection(left, right)), 1);
    assert_int_equal(count_of(spill_join(left, right, SPILL_JOIN_INNER)), 6);
    spill_ds *full = spill_join(left, right, SPILL_JOIN_FULL);
    assert_int_equal(count_of(full), 8);
    assert_string_equal(spill_type(full), "(String, (Option[Unit], Option[Unit]))");
    assert_int_equal(partitions_of(full), 3);
    assert_int_equal(partitions_of(spill_with_partitions(full, 5)), 5);
    assert_int_equal(partitions_of(spill_restrict(left, right)), 2);
    assert_int_equal(partitions_of(spill_intersection(left, right)), 3);

    spill_join(left, spill_range(ctx, 0, 1, 1), SPILL_JOIN_LEFT);
    assert_failed(ctx, SPILL_ERR_USAGE, "left_outer_join needs pairs, not Long");
    spill_join(left, spill_count_by_value(spill_range(ctx, 0, 1, 1)), SPILL_JOIN_INNER);
    assert_failed(ctx, SPILL_ERR_USAGE, "the types differ: String and Long");
    spill_join(left, right, (spill_join_kind)9);
    assert_failed(ctx, SPILL_ERR_USAGE, "no kind 9");
    close_ok(ctx);
}

/* The parameters are the number of keys and the bytes of a value. */
static void to_text_pair(spill_call *call, const spill_row *in)
{
    size_t bytes = (size_t)spill_get_i64(spill_params(call), 1);
    const char *text = spill_scratch(call, bytes);
    if (text != NULL)
        SPILL_EMIT(call, spill_i64(spill_get_i64(in, 0) % spill_get_i64(spill_params(call), 0)),
                   spill_bytes(text, bytes));
}

static spill_ds *text_pairs(spill_ctx *ctx, int64_t rows, int64_t keys, int64_t bytes)
{
    return spill_map(
        spill_range(ctx, 0, rows, 1), to_text_pair, "(Long, String)",
        &(spill_fn_options){.params = SPILL_VALUES(spill_i64(keys), spill_i64(bytes))});
}

static void any_skew_and_large_records_fit_the_least_budget(void **state)
{
    (void)state;
    static const struct {
        int64_t rows[2], keys[2], bytes;
        uint64_t joined;
    } cases[] = {
        {{600000, 3}, {1, 3}, 8, 600002},
        {{3, 600000}, {3, 1}, 8, 600002},
        {{400000, 300000}, {1, 300000}, 8, 699999},
        {{300000, 400000}, {300000, 1}, 8, 699999},
        {{1500, 1400}, {1, 1}, 4000, 2100000},
        {{40, 30}, {2, 3}, 250000, 410},
        {{300000, 300000}, {300000, 300000}, 8, 300000},
    };
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        spill_ctx *ctx = open_with((spill_options){.memory_bytes = 4 * SPILL_MIB}, (sp_tuning){0});
        spill_ds *left = text_pairs(ctx, cases[i].rows[0], cases[i].keys[0], cases[i].bytes);
        spill_ds *right = text_pairs(ctx, cases[i].rows[1], cases[i].keys[1], cases[i].bytes);
        uint64_t count;
        spill_count(spill_count_by_key(spill_join(left, right, SPILL_JOIN_FULL)), &count);
        spill_count(spill_join(left, right, SPILL_JOIN_FULL), &count);
        close_ok(ctx);
        assert_int_equal(count, cases[i].joined);
    }
}

static void a_chain_of_joins_fits_the_least_budget(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = 4 * SPILL_MIB}, (sp_tuning){0});
    spill_ds *ds = text_pairs(ctx, 50000, 50000, 8);
    for (int64_t i = 0; i < 12; i++) {
        int64_t rows = i % 3 == 0 ? 30000 : 2000;
        ds = spill_join(ds, text_pairs(ctx, rows, rows, 8), SPILL_JOIN_LEFT);
    }
    uint64_t count;
    spill_count(spill_count_by_key(ds), &count);
    close_ok(ctx);
    assert_int_equal(count, 50000);
}

static void count_rows(const spill_stage *stage, void *rows)
{
    *(uint64_t *)rows +=
        stage->finished && strcmp(stage->name, "shuffle") == 0 ? stage->rows_out : 0;
}

static void a_loop_does_not_shuffle_a_cached_side_each_round(void **state)
{
    (void)state;
    enum { KEYS = 2000, ROWS = 20 * KEYS, ROUNDS = 8 };
    for (int flip = 0; flip < 2; flip++) {
        uint64_t shuffled = 0;
        spill_ctx *ctx =
            open_with((spill_options){.on_stage = count_rows, .on_stage_arg = &shuffled},
                      (sp_tuning){.table_bytes = 16000});
        spill_ds *links = spill_persist(text_pairs(ctx, ROWS, KEYS, 3));
        assert_int_equal(count_of(links), ROWS);
        spill_ds *counts = text_pairs(ctx, KEYS, KEYS, 0);
        for (int round = 0; round < ROUNDS; round++)
            counts = spill_count_by_key(flip ? spill_join(counts, links, SPILL_JOIN_INNER)
                                             : spill_join(links, counts, SPILL_JOIN_INNER));
        assert_int_equal(spill_get_i64(spill_reduce(counts, SPILL_SUM), 1), ROWS);
        close_ok(ctx);
        /* Each round's count shuffles ROWS too. */
        assert_in_range(shuffled, ROUNDS * ROWS, (ROUNDS + 3) * ROWS);
    }
}

static void to_list(spill_call *call, const spill_row *in)
{
    int64_t key = spill_get_i64(in, 0);
    for (int64_t i = 0; i < (key == 1 ? 500000 : key); i++)
        SPILL_APPEND(call, 1, spill_i64(i));
    SPILL_EMIT(call, spill_i64(key), spill_appended());
}

static int64_t length_of(const spill_row *row, size_t field)
{
    int64_t length = 0;
    spill_cursor *items = spill_get_list(row, field);
    for (const spill_row *item; (item = spill_next(items)) != NULL; length++)
        assert_int_equal(spill_get_i64(item, 0), length);
    return length;
}

static void values_may_hold_lists_larger_than_memory(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = 4 * SPILL_MIB}, (sp_tuning){0});
    spill_ds *left = spill_map(spill_range(ctx, 0, 9, 1), to_list, "(Long, List[Long])", NULL);
    spill_ds *right = spill_map(spill_range(ctx, 1, 5, 1), to_list, "(Long, List[Long])", NULL);
    spill_cursor *cursor = spill_scan(spill_join(left, right, SPILL_JOIN_LEFT));
    size_t rows = 0;
    for (const spill_row *row; (row = spill_next(cursor)) != NULL; rows++) {
        int64_t key = spill_get_i64(row, 0);
        const spill_row *mate = spill_get_option(row, 2);
        assert_int_equal(length_of(row, 1), key == 1 ? 500000 : key);
        assert_int_equal(mate != NULL, key >= 1 && key < 5);
        assert_true(mate == NULL || length_of(mate, 0) == length_of(row, 1));
    }
    close_ok(ctx);
    assert_int_equal(rows, 9);
}

static void every_fault_is_reported_and_leaks_nothing(void **state)
{
    (void)state;
    static const size_t table_bytes[] = {0, 600, 8};
    for (size_t way = 0; way < SP_LENGTH(table_bytes); way++) {
        atomic_int countdown = 0;
        for (int nth = 1; countdown <= 0; nth++) {
            countdown = nth;
            spill_ctx *ctx =
                open_with((spill_options){.threads = 2, .no_io_uring = true},
                          (sp_tuning){fail_nth_call, &countdown, .table_bytes = table_bytes[way],
                                      .always_spill = true});
            uint64_t count;
            spill_count(
                spill_join(text_pairs(ctx, 90, 3, 8), text_pairs(ctx, 60, 60, 8), SPILL_JOIN_FULL),
                &count);
            if (spill_close(ctx, NULL) == SPILL_OK)
                assert_int_equal(count, 147);
            else
                assert_true(countdown <= 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(joins_agree_with_a_nested_loop),
        TEST(restrict_keeps_what_subtract_leaves_out),
        TEST(repeats_and_partitions_are_as_in_spark),
        TEST(any_skew_and_large_records_fit_the_least_budget),
        TEST(a_chain_of_joins_fits_the_least_budget),
        TEST(a_loop_does_not_shuffle_a_cached_side_each_round),
        TEST(values_may_hold_lists_larger_than_memory),
        TEST(every_fault_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
