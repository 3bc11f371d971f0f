/* Contexts and actions through the C API: laziness, errors, cursors, long lineages, cancelling. */
#include <pthread.h>
#include <unistd.h>

#include "tests/support/support.h"

static atomic_int calls;

static void counted(spill_call *call, const spill_row *in)
{
    calls++;
    SPILL_EMIT(call, spill_field(in, 0));
}

static spill_ds *counted_range(spill_ctx *ctx, int64_t end)
{
    calls = 0;
    return spill_map(spill_range(ctx, 0, end, 1), counted, "Long", NULL);
}

static void ranges_and_slices_follow_spark(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    assert_writes(spill_range(ctx, 5, -3, -3), "5\n2\n-1\n");
    assert_writes(spill_range(ctx, 3, 3, 1), "");
    assert_writes(spill_range(ctx, INT64_MIN, INT64_MAX, INT64_MAX),
                  "-9223372036854775808\n-1\n9223372036854775806\n");
    assert_writes(spill_take(spill_range(ctx, 0, INT64_MAX, 1), 2), "0\n1\n");

    spill_ds *sparse = spill_parallelize(ctx, "Long", SPILL_VALUES(spill_i64(9)), 2);
    spill_save_as_text_file(
        spill_union(spill_with_partitions(spill_range(ctx, 0, 5, 1), 3), sparse), "deep/er");
    static const char *const parts[] = {"0\n", "1\n2\n", "3\n4\n", "", "9\n"};
    for (size_t i = 0; i < SP_LENGTH(parts); i++) {
        char path[32];
        snprintf(path, sizeof path, "deep/er/part-%05zu", i);
        assert_file_holds(path, parts[i]);
    }
    assert_file_holds("deep/er/_SUCCESS", "");
    assert_int_equal(count_entries("deep"), 1);

    spill_save_as_text_file(sparse, "deep/er");
    assert_failed(ctx, SPILL_ERR_IO, "File exists");
    spill_range(ctx, 0, 1, 0);
    assert_failed(ctx, SPILL_ERR_USAGE, "step cannot be 0");
    close_ok(ctx);
}

static void only_actions_compute_and_shuffles_and_caches_are_reused(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *numbers = counted_range(ctx, 100);
    spill_ds *unique = spill_distinct(numbers);
    assert_contains(spill_explain(unique),
                    "#3 distinct #2: Long, 2 partitions\n   stage 1: combine and shuffle #2");
    assert_int_equal(calls, 0);
    assert_int_equal(count_of(unique) + count_of(unique), 200);
    assert_int_equal(calls, 100);

    assert_int_equal(count_of(spill_persist(numbers)), 100);
    assert_int_equal(spill_get_i64(spill_reduce(numbers, SPILL_SUM), 0), 4950);
    assert_int_equal(calls, 200);
    assert_int_equal(count_of(spill_unpersist(numbers)), 100);
    assert_int_equal(calls, 300);
    assert_int_equal(count_of(spill_unpersist(unique)), 100);
    assert_int_equal(calls, 400);
    close_ok(ctx);
}

static void the_first_error_sticks_until_it_is_cleared(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *good = spill_range(ctx, 0, 3, 1);
    spill_ds *inert = spill_distinct(spill_reduce_by_key(good, SPILL_SUM));
    assert_int_equal(spill_write(good, "output"), SPILL_ERR_USAGE);
    assert_null(spill_next(spill_scan(good)));
    assert_int_equal(spill_get_bytes(spill_first(good), 0).len, 0);
    assert_string_equal(spill_explain(good), "");
    assert_int_equal(count_entries("."), 0);
    assert_failed(ctx, SPILL_ERR_USAGE, "reduce_by_key needs pairs, not Long");

    assert_int_equal(count_of(good), 3);
    spill_scan(inert);
    assert_failed(ctx, SPILL_ERR_USAGE, "made by a call that failed");
    spill_first(spill_take(good, 0));
    assert_failed(ctx, SPILL_ERR_DATA, "empty collection");
    spill_union(good, spill_text_file(ctx, "absent"));
    assert_failed(ctx, SPILL_ERR_USAGE, "the types differ: Long and String");
    close_ok(ctx);

    spill_ctx *tiny = spill_open(&(spill_options){.memory_bytes = 1});
    spill_write(spill_range(tiny, 0, 3, 1), "output");
    spill_clear_error(tiny);
    assert_int_equal(spill_close(tiny, NULL), SPILL_ERR_USAGE);
}

static void other_actions_may_run_while_a_cursor_is_open(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){0}, (sp_tuning){.piece_bytes = 64});
    spill_ds *odd =
        spill_persist(spill_subtract(spill_range(ctx, 0, 200, 1), spill_range(ctx, 0, 200, 2)));
    spill_cursor *outer = spill_scan(odd);
    int64_t sum = 0;
    for (const spill_row *row; (row = spill_next(outer)) != NULL; sum += spill_get_i64(row, 0)) {
        spill_cursor *inner =
            spill_scan(spill_get_i64(row, 0) % 3 == 0 ? spill_unpersist(odd) : spill_persist(odd));
        assert_non_null(spill_next(inner));
        spill_cursor_stop(inner);
        assert_null(spill_next(inner));
        assert_int_equal(count_of(odd), 100);
    }
    assert_int_equal(sum, 10000);
    close_ok(ctx);
}

static void add_one(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_i64(spill_get_i64(in, 0) + 1));
}

static spill_ds *extend(spill_ds *ds, spill_ds *one, int kind)
{
    return kind == 0   ? spill_map(ds, add_one, "Long", NULL)
           : kind == 1 ? spill_persist(spill_map(ds, add_one, "Long", NULL))
           : kind == 2 ? spill_union(ds, one)
           : kind == 3 ? spill_distinct(ds)
                       : spill_subtract(ds, one);
}

static void lineages_may_be_ten_thousand_steps_long(void **state)
{
    (void)state;
    static const int64_t sums[] = {20003, 20003, 10003, 3, 2};
    for (int kind = 0; kind < (int)SP_LENGTH(sums); kind++) {
        spill_ctx *ctx = open_with((spill_options){.memory_bytes = 32 * SPILL_MIB, .threads = 2},
                                   (sp_tuning){0});
        spill_ds *one = spill_range(ctx, 1, 2, 1);
        spill_ds *ds = spill_range(ctx, 1, 3, 1);
        for (int i = 0; i < 10000; i++)
            ds = extend(ds, one, kind);
        int64_t sum = spill_get_i64(spill_reduce(ds, SPILL_SUM), 0);
        close_ok(ctx);
        assert_int_equal(sum, sums[kind]);
    }

    spill_ctx *ctx = open_plain();
    spill_ds *ds = spill_range(ctx, 1, 3, 1);
    for (int i = 0; i < 17000; i++)
        ds = spill_distinct(ds);
    assert_failed(ctx, SPILL_ERR_USAGE, "a lineage is limited to 16384 steps");
    close_ok(ctx);
}

static void *cancel_when_busy(void *ctx)
{
    while (calls == 0)
        usleep(100);
    spill_cancel(ctx);
    return NULL;
}

static void another_thread_may_cancel(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *endless = spill_distinct(counted_range(ctx, INT64_MAX));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_when_busy, ctx), 0);
    spill_write(endless, "output");
    pthread_join(thread, NULL);
    assert_failed(ctx, SPILL_ERR_CANCELLED, "cancelled");
    assert_int_equal(count_entries("."), 0);
    assert_int_equal(count_of(spill_range(ctx, 0, 3, 1)), 3);
    close_ok(ctx);
}

static void options_structs_may_grow(void **state)
{
    (void)state;
    struct {
        spill_options known;
        int later;
    } options = {{.threads = 1}, 0};
    close_ok(spill_open_sized(&options.known, sizeof options));
    close_ok(spill_open_sized(&options.known, offsetof(spill_options, threads)));
    options.later = 1;
    assert_int_equal(spill_close(spill_open_sized(&options.known, sizeof options), NULL),
                     SPILL_ERR_USAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ranges_and_slices_follow_spark),
        TEST(only_actions_compute_and_shuffles_and_caches_are_reused),
        TEST(the_first_error_sticks_until_it_is_cleared),
        TEST(other_actions_may_run_while_a_cursor_is_open),
        TEST(lineages_may_be_ten_thousand_steps_long),
        TEST(another_thread_may_cancel),
        TEST(options_structs_may_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
