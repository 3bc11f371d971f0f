/* One order after a shuffle, reducers that see their values in order, and partitions that have no
 * piece. Each is checked against a plain model, with random data and random settings. */
#include "tests/support/support.h"

enum { ROWS_MAX = 6000, JOINED_MAX = 400000, SEEDS = 24, SETTINGS = 3 };

typedef struct input {
    size_t count;
    size_t partitions;
    int64_t keys[ROWS_MAX]; /* the value of row i is i */
} input;

static void draw_input(uint64_t *seed, input *it, size_t rows_max)
{
    uint64_t keys = 1 + random_below(seed, random_below(seed, 2) ? 40 : 3000);
    uint64_t hot_tenths = random_below(seed, 8);
    it->count = random_below(seed, rows_max);
    it->partitions = 1 + random_below(seed, 6);
    for (size_t i = 0; i < it->count; i++)
        it->keys[i] = random_below(seed, 10) < hot_tenths ? 0 : (int64_t)random_below(seed, keys);
}

static spill_ds *load(spill_ctx *ctx, const input *it)
{
    static spill_value fields[2 * ROWS_MAX];
    for (size_t i = 0; i < it->count; i++) {
        fields[2 * i] = spill_i64(it->keys[i]);
        fields[2 * i + 1] = spill_i64((int64_t)i);
    }
    return spill_parallelize(ctx, "(Long, Long)", (spill_values){fields, 2 * it->count},
                             it->partitions);
}

/* The hash is part of the program, so it is the same for all the settings of a seed. */
static spill_ctx *open_random(uint64_t *seed, unsigned hash_bits)
{
    spill_options options = {.memory_bytes = (8 * SPILL_MIB) << random_below(seed, 5),
                             .threads = 1 + (unsigned)random_below(seed, 6)};
    sp_tuning tuning = {.hash_bits = hash_bits};
    tuning.table_bytes = random_below(seed, 2) ? 0 : (size_t)4096 << random_below(seed, 6);
    tuning.always_spill = random_below(seed, 2);
    return open_with(options, tuning);
}

/* A hash of the rows in their order. All their fields must be Longs. */
static uint64_t digest_of(spill_ds *ds, size_t width)
{
    uint64_t digest = 0;
    spill_cursor *cursor = spill_scan(ds);
    for (const spill_row *row; (row = spill_next(cursor)) != NULL;) {
        for (size_t i = 0; i < width; i++)
            digest = digest * 1000003 + (uint64_t)spill_get_i64(row, i) + 1;
    }
    return digest;
}

static void a_shuffle_has_one_order(void **state)
{
    (void)state;
    static input left, right;
    for (uint64_t number = 0; number < SEEDS; number++) {
        uint64_t seed = number;
        draw_input(&seed, &left, ROWS_MAX);
        draw_input(&seed, &right, 40);
        uint64_t first[7];
        for (size_t setting = 0; setting < SETTINGS; setting++) {
            spill_ctx *ctx = open_random(&seed, number % 3 == 0 ? 6 : 0);
            spill_ds *pairs = load(ctx, &left);
            spill_ds *others = load(ctx, &right);
            spill_ds *sums = spill_reduce_by_key(pairs, SPILL_SUM);
            spill_ds *rows = spill_distinct(pairs);
            uint64_t digests[] = {
                digest_of(sums, 2),
                digest_of(spill_zip_with_index(rows), 3),
                digest_of(spill_sample(rows, false, 0.3, number), 2),
                digest_of(spill_take(spill_subtract_by_key(rows, others), 100), 2),
                digest_of(spill_sort(rows, &(spill_order){.field = 0}, 1), 2),
                digest_of(spill_take_ordered(rows, &(spill_order){.field = 0}, 1, 50), 2),
                digest_of(spill_zip_with_unique_id(spill_join(rows, others, SPILL_JOIN_INNER)), 4)};
            if (setting == 0)
                memcpy(first, digests, sizeof first);
            assert_memory_equal(digests, first, sizeof first);
            close_ok(ctx);
        }
    }
}

/* The first row after `row` that has this key; or the count, if there is none. */
static size_t find(const input *it, int64_t key, size_t row)
{
    while (row < it->count && it->keys[row] != key)
        row++;
    return row;
}

/* An absent value must stand for a key that the input lacks. */
static void assert_value(const spill_row *row, size_t field, const input *it, size_t expected)
{
    const spill_row *value = spill_get_option(row, field);
    assert_int_equal(value != NULL ? (size_t)spill_get_i64(value, 0) : it->count, expected);
}

static void assert_joins(spill_ctx *ctx, const input *left, const input *right)
{
    bool seen[3000] = {false};
    spill_cursor *cursor =
        spill_scan(spill_join(load(ctx, left), load(ctx, right), SPILL_JOIN_FULL));
    for (const spill_row *row = spill_next(cursor); row != NULL;) {
        int64_t key = spill_get_i64(row, 0);
        assert_false(seen[key]);
        seen[key] = true;
        size_t l = find(left, key, 0);
        do {
            size_t r = find(right, key, 0);
            do {
                assert_non_null(row);
                assert_int_equal(spill_get_i64(row, 0), key);
                assert_value(row, 1, left, l);
                assert_value(row, 2, right, r);
                row = spill_next(cursor);
            } while ((r = find(right, key, r + 1)) < right->count);
        } while ((l = find(left, key, l + 1)) < left->count);
    }
    for (size_t i = 0; i < left->count + right->count; i++)
        assert_true(seen[i < left->count ? left->keys[i] : right->keys[i - left->count]]);
}

static void a_join_gives_a_key_in_left_then_right_order(void **state)
{
    (void)state;
    static input few, many;
    for (uint64_t number = 0; number < SEEDS; number++) {
        uint64_t seed = number;
        draw_input(&seed, &few, 30);
        draw_input(&seed, &many, ROWS_MAX);
        spill_ctx *ctx = open_random(&seed, number % 3 == 0 ? 4 : 0);
        assert_joins(ctx, &few, &many);
        assert_joins(ctx, &many, &few);
        close_ok(ctx);
    }
}

static void with_key_0(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_i64(0), spill_i64(spill_get_i64(in, 0)));
}

static void a_key_may_have_more_right_values_than_the_memory(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = 8 * SPILL_MIB}, (sp_tuning){0});
    spill_cursor *cursor = spill_scan(
        spill_join(spill_map(spill_range(ctx, 0, 3, 1), with_key_0, "(Long, Long)", NULL),
                   spill_map(spill_range(ctx, 0, JOINED_MAX, 1), with_key_0, "(Long, Long)", NULL),
                   SPILL_JOIN_INNER));
    int64_t count = 0;
    for (const spill_row *row; (row = spill_next(cursor)) != NULL; count++)
        assert_int_equal(spill_get_i64(row, 1) * JOINED_MAX + spill_get_i64(row, 2), count);
    assert_int_equal(count, 3 * JOINED_MAX);
    close_ok(ctx);
}

/* Neither associative nor commutative. */
static int64_t mix(int64_t a, int64_t b)
{
    return (31 * a + 7 * b + 1) % 1000003;
}

static void mix_and_count(spill_call *call, const spill_row *a, const spill_row *b)
{
    ++*(atomic_size_t *)spill_opaque(call);
    SPILL_EMIT(call, spill_i64(mix(spill_get_i64(a, 0), spill_get_i64(b, 0))));
}

/* Folds within each partition, from the zero unless that is negative, and then across them. */
static int64_t fold_as_spark(const input *it, int64_t key, int64_t zero)
{
    int64_t total = -1;
    for (size_t partition = 0; partition < it->partitions; partition++) {
        int64_t part = -1;
        for (size_t i = partition * it->count / it->partitions;
             i < (partition + 1) * it->count / it->partitions; i++) {
            if (it->keys[i] == key)
                part = part < 0 && zero < 0 ? (int64_t)i : mix(part < 0 ? zero : part, (int64_t)i);
        }
        if (part >= 0)
            total = total < 0 ? part : mix(total, part);
    }
    return total;
}

static size_t assert_folds(spill_ds *totals, const input *it, int64_t zero)
{
    size_t keys = 0;
    spill_cursor *cursor = spill_scan(totals);
    for (const spill_row *row; (row = spill_next(cursor)) != NULL; keys++)
        assert_int_equal(spill_get_i64(row, 1), fold_as_spark(it, spill_get_i64(row, 0), zero));
    return keys;
}

static void a_reducer_folds_from_the_left_once_for_each_value(void **state)
{
    (void)state;
    static input rows;
    for (uint64_t number = 0; number < 2 * SEEDS; number++) {
        uint64_t seed = number;
        draw_input(&seed, &rows, ROWS_MAX);
        spill_ctx *ctx = open_random(&seed, number % 3 == 0 ? 6 : 0);
        atomic_size_t calls = 0;
        spill_fn_options options = {.opaque = &calls};
        spill_ds *pairs = load(ctx, &rows);
        size_t keys =
            assert_folds(spill_reduce_by_key_with(pairs, mix_and_count, &options), &rows, -1);
        assert_int_equal(keys, count_of(spill_count_by_key(pairs)));
        assert_int_equal(calls, rows.count - keys);
        spill_fold fold = {.type = "Long",
                           .zero = SPILL_VALUES(spill_i64(5)),
                           .add = mix_and_count,
                           .merge = mix_and_count};
        assert_int_equal(assert_folds(spill_aggregate_by_key(pairs, fold, &options), &rows, 5),
                         keys);
        close_ok(ctx);
    }
}

static void partitions_without_a_piece_are_empty(void **state)
{
    (void)state;
    static input rows;
    for (uint64_t number = 0; number < 4; number++) {
        uint64_t seed = number;
        draw_input(&seed, &rows, ROWS_MAX);
        spill_ctx *ctx = open_random(&seed, 0);
        spill_ds *doubled = load(ctx, &rows);
        for (size_t round = 0; round < 7; round++) {
            doubled = spill_distinct(spill_union(doubled, doubled));
            if (round == 6 && number % 2 == 0)
                doubled = spill_sort(doubled, &(spill_order){.field = 1}, 1);
        }
        size_t partitions;
        assert_int_equal(spill_num_partitions(doubled, &partitions), SPILL_OK);
        assert_int_equal(partitions, rows.partitions << 7);
        assert_int_equal(count_of(spill_glom(doubled)), partitions);
        assert_int_equal(count_of(spill_zip(doubled, doubled)), rows.count);
        spill_ds *ids = spill_select(spill_zip_with_unique_id(doubled), "Long", (size_t[]){2}, 1);
        assert_int_equal(count_of(spill_distinct(ids)), rows.count);
        assert_int_equal(spill_save_as_text_file(doubled, "parts"), SPILL_OK);
        assert_int_equal(count_entries("parts"), partitions + 1);
        remove_tree("parts");
        close_ok(ctx);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_shuffle_has_one_order),
        TEST(a_join_gives_a_key_in_left_then_right_order),
        TEST(a_key_may_have_more_right_values_than_the_memory),
        TEST(a_reducer_folds_from_the_left_once_for_each_value),
        TEST(partitions_without_a_piece_are_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
