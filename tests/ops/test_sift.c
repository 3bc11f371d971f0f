/* spill_sift and spill_earliest_by_key, which the verbs keep their order with. */
#include "tests/support/support.h"

static void sifting_keeps_the_order_and_agrees_with_arithmetic(void **state)
{
    (void)state;
    for (int64_t round = 0; round < 24; round++) {
        spill_ctx *ctx = open_with((spill_options){.threads = 1 + (unsigned)round % 4},
                                   (sp_tuning){.piece_bytes = (size_t)300 << round % 9});
        bool keeps = round % 2 == 0;
        int64_t step = 1 + round * round;
        int64_t end = round % 5 == 4 ? 0 : 7000;
        spill_ds *numbers = spill_range(ctx, 1000, end, step);
        /* The numbers come twice, and the records' fall once. */
        spill_ds *records = spill_union(spill_range(ctx, 0, 9000, 1), spill_range(ctx, 0, 9000, 1));
        spill_cursor *kept = spill_scan(spill_sift(records, spill_union(numbers, numbers), keeps));
        for (int64_t i = 0; i < 18000; i++) {
            int64_t number = i % 9000;
            if ((number >= 1000 && number < end && (number - 1000) % step == 0) != keeps)
                continue;
            const spill_row *row = spill_next(kept);
            assert_non_null(row);
            assert_int_equal(spill_get_i64(row, 0), number);
        }
        assert_null(spill_next(kept));
        close_ok(ctx);
    }
}

static void label(spill_call *call, const spill_row *in)
{
    int64_t number = spill_get_i64(in, 0);
    SPILL_EMIT(call, spill_i64(number % 2 != 0), spill_i64(number),
               spill_cstr(number < -4998 ? "first" : "a"));
}

static void the_earliest_value_comes_whole(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){0}, (sp_tuning){.piece_bytes = 999});
    spill_ds *pairs =
        spill_map(spill_range(ctx, 5000, -5001, -1), label, "(Long, (Long, String))", NULL);
    assert_writes_sorted(spill_earliest_by_key(pairs), "0\t-5000\tfirst\n1\t-4999\tfirst\n");
    close_ok(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(sifting_keeps_the_order_and_agrees_with_arithmetic),
                                       TEST(the_earliest_value_comes_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
