/* Lists as keys, against a plain model, however they are held. SEED=n repeats one round, and
 * ROUNDS=n runs more. */
#include "tests/support/support.h"

enum { ROWS = 24, ITEMS_MAX = 9000 };

typedef struct model_list {
    size_t count;
    int64_t items[ITEMS_MAX];
} model_list;

static model_list lists[ROWS];

/* Few lengths and few changes, so that many lists are equal or differ only far from their start. */
static void make_lists(uint64_t *seed)
{
    static const size_t lengths[] = {0, 3, 2048, 2049, 2049, ITEMS_MAX, ITEMS_MAX, ITEMS_MAX};
    for (model_list *it = lists; it < lists + ROWS; it++) {
        it->count = lengths[random_below(seed, SP_LENGTH(lengths))];
        for (size_t i = 0; i < it->count; i++)
            it->items[i] = (int64_t)i % 7;
        for (uint64_t changes = random_below(seed, 3); changes > 0 && it->count > 0; changes--)
            it->items[(it->count - 1) * random_below(seed, 5) / 4] +=
                random_below(seed, 2) ? 1 : -1;
    }
}

static int compare(const model_list *a, const model_list *b)
{
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    for (size_t i = 0; i < a->count; i++) {
        if (a->items[i] != b->items[i])
            return a->items[i] < b->items[i] ? -1 : 1;
    }
    return 0;
}

/* How many of the model's rows from first up to end compare so with the list. */
static int64_t count_rows(size_t first, size_t end, int order, const model_list *list)
{
    int64_t count = 0;
    for (size_t i = first; i < end; i++)
        count += compare(&lists[i], list) == order;
    return count;
}

static int64_t copies_of(const model_list *list)
{
    return count_rows(0, ROWS, 0, list);
}

static void to_pair(spill_call *call, const spill_row *in)
{
    const model_list *list = &lists[spill_get_i64(in, 0)];
    for (size_t i = 0; i < list->count && SPILL_APPEND(call, 0, spill_i64(list->items[i]));)
        i++;
    SPILL_EMIT(call, spill_appended(), spill_i64(1));
}

static spill_ds *pairs_of(spill_ctx *ctx, int64_t first, int64_t end)
{
    spill_ds *numbers = spill_with_partitions(spill_range(ctx, first, end, 1), 5);
    return spill_map(numbers, to_pair, "(List[Long], Long)", NULL);
}

static spill_ds *keys_of(spill_ds *pairs)
{
    return spill_select(pairs, "List[Long]", &(size_t){0}, 1);
}

/* The row's first field, which must be one of the model's lists. */
static const model_list *key_of(const spill_row *row)
{
    static model_list list;
    assert_non_null(row);
    spill_cursor *items = spill_get_list(row, 0);
    list.count = 0;
    for (const spill_row *item; (item = spill_next(items)) != NULL;)
        list.items[list.count++] = spill_get_i64(item, 0);
    assert_true(copies_of(&list) > 0);
    return &list;
}

static void check_counts(spill_ds *counts)
{
    int64_t total = 0;
    spill_cursor *rows = spill_scan(counts);
    for (const spill_row *row; (row = spill_next(rows)) != NULL; total += spill_get_i64(row, 1))
        assert_int_equal(spill_get_i64(row, 1), copies_of(key_of(row)));
    assert_int_equal(total, ROWS);
}

static void check_keys(spill_ctx *ctx)
{
    int64_t distinct = 0, joined = 0, left_only = 0, common = 0;
    for (size_t i = 0; i < ROWS; i++) {
        bool is_first = count_rows(0, i, 0, &lists[i]) == 0;
        int64_t matches = i < ROWS / 2 ? count_rows(ROWS / 2, ROWS, 0, &lists[i]) : 0;
        distinct += is_first;
        joined += matches;
        left_only += i < ROWS / 2 && matches == 0;
        common += is_first && matches > 0;
    }
    spill_ds *all = pairs_of(ctx, 0, ROWS);
    spill_ds *left = pairs_of(ctx, 0, ROWS / 2), *right = pairs_of(ctx, ROWS / 2, ROWS);
    check_counts(spill_count_by_value(keys_of(all)));
    check_counts(spill_checkpoint(spill_reduce_by_key(all, SPILL_SUM), NULL));
    assert_int_equal(count_of(spill_distinct(spill_union(spill_distinct(all), all))), distinct);
    assert_int_equal(count_of(spill_group_by_key(all)), distinct);
    assert_int_equal(count_of(spill_join(left, right, SPILL_JOIN_INNER)), joined);
    assert_int_equal(count_of(spill_subtract(left, right)), left_only);
    assert_int_equal(count_of(spill_intersection(left, right)), common);
    uint64_t estimate = 0;
    assert_int_equal(spill_count_approx_distinct(all, 0.01, &estimate), SPILL_OK);
    assert_in_range(estimate, (uint64_t)distinct - 1, (uint64_t)distinct + 1);
}

static void check_order(spill_ctx *ctx)
{
    spill_ds *all = pairs_of(ctx, 0, ROWS);
    for (int descending = 0; descending < 2; descending++) {
        spill_cursor *rows = spill_scan(spill_sort(all, &(spill_order){0, descending}, 1));
        for (int64_t place = 0; place < ROWS; place++) {
            const model_list *list = key_of(spill_next(rows));
            int64_t before = count_rows(0, ROWS, descending ? 1 : -1, list);
            assert_true(place >= before && place < before + copies_of(list));
        }
        assert_null(spill_next(rows));
    }
    assert_int_equal(count_rows(0, ROWS, 1, key_of(spill_first(spill_top(all, 0, 1)))), 0);
    assert_int_equal(count_rows(0, ROWS, 1, key_of(spill_reduce(all, SPILL_MAX))), 0);
    assert_int_equal(count_rows(0, ROWS, -1, key_of(spill_reduce(all, SPILL_MIN))), 0);
}

/* A number that tells which key is in which partition. */
static int64_t placement(spill_ctx *ctx)
{
    int64_t sum = 0;
    spill_cursor *rows =
        spill_scan(spill_zip_with_partition(spill_distinct(keys_of(pairs_of(ctx, 0, ROWS)))));
    for (const spill_row *row; (row = spill_next(rows)) != NULL;)
        sum += (count_rows(0, ROWS, -1, key_of(row)) + 1) * spill_get_i64(row, 1);
    return sum;
}

static void lists_behave_alike_whether_stored_or_not(void **state)
{
    (void)state;
    const char *only = getenv("SEED"), *rounds = getenv("ROUNDS");
    uint64_t first = only != NULL ? strtoull(only, NULL, 10) : 1;
    uint64_t count = only != NULL ? 1 : rounds != NULL ? strtoull(rounds, NULL, 10) : 4;
    for (uint64_t round = first; round < first + count; round++) {
        print_message("SEED=%llu\n", (unsigned long long)round);
        uint64_t seed = round;
        make_lists(&seed);
        const size_t limits[] = {SPILL_MIB, 1, 1 + random_below(&seed, 80000)};
        int64_t expected = 0;
        for (size_t i = 0; i < SP_LENGTH(limits); i++) {
            spill_ctx *ctx = open_with(
                (spill_options){.memory_bytes = (16 + random_below(&seed, 64)) * SPILL_MIB,
                                .threads = 1 + (unsigned)random_below(&seed, 6),
                                .resume_dir = random_below(&seed, 2) ? "progress" : NULL},
                (sp_tuning){.fault = skip_syncs,
                            .list_bytes = limits[i],
                            .always_spill = random_below(&seed, 2)});
            check_keys(ctx);
            check_order(ctx);
            expected = i == 0 ? placement(ctx) : expected;
            assert_int_equal(placement(ctx), expected);
            close_ok(ctx);
            remove_tree(".spill");
            remove_tree("progress");
        }
    }
}

static void a_failure_with_long_keys_is_reported_and_leaks_nothing(void **state)
{
    (void)state;
    make_lists(&(uint64_t){1});
    for (int nth = 1;; nth += 1 + nth / 40) {
        atomic_int countdown = INT32_MAX;
        spill_ctx *ctx = open_with((spill_options){.threads = 1},
                                   (sp_tuning){.fault = fail_nth_call, .fault_arg = &countdown});
        countdown = nth;
        spill_status status = spill_write(
            spill_sort(spill_distinct(pairs_of(ctx, 0, 6)), &(spill_order){0, false}, 1), "out");
        bool fired = countdown <= 0;
        assert_true(status == SPILL_OK || fired);
        spill_close(ctx, NULL);
        if (!fired) {
            assert_true(nth > 50);
            return;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(lists_behave_alike_whether_stored_or_not),
        TEST(a_failure_with_long_keys_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
