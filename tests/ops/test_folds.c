/* Folds with C callbacks: where the zero is used, and in what order the values come. */
#include "tests/support/support.h"

static void add(spill_call *call, const spill_row *total, const spill_row *value)
{
    SPILL_EMIT(call, spill_i64(spill_get_i64(total, 0) + spill_get_i64(value, 0)));
}

static void append(spill_call *call, const spill_row *total, const spill_row *value)
{
    char text[64];
    spill_str before = spill_get_bytes(total, 0);
    snprintf(text, sizeof text, "%.*s%d", (int)before.len, before.ptr,
             (int)spill_get_i64(value, 0));
    SPILL_EMIT(call, spill_cstr(text));
}

static void bracket(spill_call *call, const spill_row *a, const spill_row *b)
{
    char text[64];
    spill_str x = spill_get_bytes(a, 0);
    spill_str y = spill_get_bytes(b, 0);
    snprintf(text, sizeof text, "[%.*s|%.*s]", (int)x.len, x.ptr, (int)y.len, y.ptr);
    SPILL_EMIT(call, spill_cstr(text));
}

static void negate(spill_call *call, const spill_row *value)
{
    SPILL_EMIT(call, spill_i64(-spill_get_i64(value, 0)));
}

static void by_parity(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_cstr(spill_get_i64(in, 0) % 2 ? "odd" : "even"), spill_field(in, 0));
}

static void refuse(spill_call *call, const spill_row *a, const spill_row *b)
{
    (void)a;
    spill_fail(call, "not %d", (int)spill_get_i64(b, 0));
}

static spill_ds *numbers(spill_ctx *ctx, int64_t last, size_t partitions)
{
    return spill_with_partitions(spill_range(ctx, 1, last + 1, 1), partitions);
}

static void the_zero_is_used_for_each_partition_and_once_more(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_fold sum = {"Long", SPILL_VALUES(spill_i64(100)), .add = add, .merge = add};
    assert_int_equal(spill_get_i64(spill_aggregate(numbers(ctx, 4, 9), sum, NULL), 0), 1010);
    assert_int_equal(spill_get_i64(spill_aggregate(spill_empty(ctx, "Long"), sum, NULL), 0), 100);
    spill_fold spelt = {"String", SPILL_VALUES(spill_cstr("z")), .add = append, .merge = bracket};
    spill_str text = spill_get_bytes(spill_aggregate(numbers(ctx, 4, 2), spelt, NULL), 0);
    assert_int_equal(text.len, 13);
    assert_memory_equal(text.ptr, "[[z|z12]|z34]", text.len);
    close_ok(ctx);
}

static void a_key_starts_once_in_each_partition_however_it_spills(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = 4 * SPILL_MIB},
                               (sp_tuning){.piece_bytes = 50000});
    spill_ds *pairs = spill_map(numbers(ctx, 300000, 3), by_parity, "(String, Long)", NULL);
    spill_fold sum = {"Long", SPILL_VALUES(spill_i64(1)), .add = add, .merge = add};
    assert_writes_sorted(spill_aggregate_by_key(pairs, sum, NULL),
                         "even\t22500150003\nodd\t22500000003\n");
    /* The first of each key in each partition counts against the sum: 1, 100001 and 200001. */
    spill_fold started = {"Long", .start = negate, .add = add, .merge = add};
    assert_writes_sorted(spill_aggregate_by_key(pairs, started, NULL),
                         "even\t22499549988\nodd\t22499399994\n");

    pairs = spill_map(numbers(ctx, 7, 1), by_parity, "(String, Long)", NULL);
    spill_fold spelt = {"String", SPILL_VALUES(spill_cstr(">")), .add = append, .merge = bracket};
    assert_writes_sorted(spill_aggregate_by_key(pairs, spelt, NULL), "even\t>246\nodd\t>1357\n");
    close_ok(ctx);
}

static void mistakes_are_named(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_values zero = SPILL_VALUES(spill_i64(0));
    spill_aggregate(numbers(ctx, 4, 1), (spill_fold){"Long", zero, .add = refuse, .merge = add},
                    NULL);
    assert_failed(ctx, SPILL_ERR_CALLBACK, "aggregate: not 1");
    spill_aggregate(numbers(ctx, 4, 1),
                    (spill_fold){"(Long, Long)", zero, .add = add, .merge = add}, NULL);
    assert_failed(ctx, SPILL_ERR_USAGE, "the zero has 1 fields");
    spill_aggregate_by_key(numbers(ctx, 4, 1), (spill_fold){"Long", zero, .add = add, .merge = add},
                           NULL);
    assert_failed(ctx, SPILL_ERR_USAGE, "needs pairs");
    close_ok(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_zero_is_used_for_each_partition_and_once_more),
        TEST(a_key_starts_once_in_each_partition_however_it_spills),
        TEST(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
