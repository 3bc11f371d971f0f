/* C callbacks: what they are given, what they may emit, and how their failures are reported. */
#include "tests/support/support.h"

static void parse_digit(spill_call *call, const spill_row *in)
{
    spill_str text = spill_get_bytes(in, 0);
    if (text.len == 1 && text.ptr[0] <= '9')
        SPILL_EMIT(call, spill_i64(text.ptr[0] - '0'));
    else
        spill_fail(call, "\"%.*s\" is not a digit", (int)text.len, text.ptr);
}

static bool is_not_blank(spill_call *call, const spill_row *in)
{
    (void)call;
    return spill_get_bytes(in, 0).len > 0;
}

static void once(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_field(in, 0));
}

static void twice(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_field(in, 0));
    SPILL_EMIT(call, spill_field(in, 0));
}

static void the_first_failure_is_reported_with_its_line_after_the_rows_before_it(void **state)
{
    (void)state;
    write_text("digits", "1\r\n\r\n2\n\nx\n3\ny\n");
    for (size_t piece_bytes = 1; piece_bytes < 16; piece_bytes += 7) {
        spill_ctx *ctx = open_with((spill_options){0}, (sp_tuning){.piece_bytes = piece_bytes});
        spill_ds *lines = spill_filter(spill_text_file(ctx, "digits"), is_not_blank, NULL);
        spill_ds *digits =
            spill_map(spill_flat_map(lines, twice, "String", NULL), parse_digit, "Long", NULL);
        assert_writes(spill_take(digits, 4), "1\n1\n2\n2\n");

        size_t rows = 0;
        for (spill_cursor *cursor = spill_scan(digits); spill_next(cursor) != NULL;)
            rows++;
        assert_int_equal(rows, 4);
        assert_failed(ctx, SPILL_ERR_CALLBACK, "map: \"x\" is not a digit (digits, line 5)");

        uint64_t count = 1;
        assert_int_equal(spill_count(digits, &count), SPILL_ERR_CALLBACK);
        assert_int_equal(count, 0);
        assert_failed(ctx, SPILL_ERR_CALLBACK, "line 5");
        spill_save_as_text_file(digits, "saved");
        assert_failed(ctx, SPILL_ERR_CALLBACK, "line 5");
        assert_int_equal(count_entries("."), 2);
        close_ok(ctx);
    }
}

static void keep_small_doubles(spill_call *call, const spill_batch *in, bool *keep)
{
    (void)call;
    const double *numbers = spill_column_f64(in, 0);
    for (size_t i = 0; i < spill_batch_rows(in); i++)
        keep[i] = numbers[i] < 1;
}

static void misuse_in_a_callback_fails_the_job(void **state)
{
    (void)state;
    static const struct {
        spill_row_fn *function;
        const char *type;
        const char *message;
    } cases[] = {
        {parse_digit, "Long", "field 0 of Long is Long, not String"},
        {once, "String", "field 0 of String is String, but was given Long"},
        {once, "(Long, Long)", "has 2 fields, but was given 1"},
        {twice, "Long", "must emit one record, not 2"},
    };
    spill_ctx *ctx = open_plain();
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        spill_write(spill_map(spill_range(ctx, 0, 3, 1), cases[i].function, cases[i].type, NULL),
                    "output");
        assert_failed(ctx, SPILL_ERR_USAGE, cases[i].message);
    }
    spill_first(spill_filter_batches(spill_range(ctx, 5, 9, 1), keep_small_doubles, NULL));
    assert_failed(ctx, SPILL_ERR_USAGE, "is Long, not Double");
    close_ok(ctx);
}

static void count_up(spill_call *call, const spill_row *in)
{
    for (int64_t i = 0; i < spill_get_i64(in, 0) && SPILL_EMIT(call, spill_i64(i));)
        i++;
}

static void one_record_may_make_more_than_fits_in_memory(void **state)
{
    (void)state;
    spill_ctx *ctx = open_with((spill_options){.memory_bytes = 4 * SPILL_MIB}, (sp_tuning){0});
    spill_ds *sizes = spill_parallelize(
        ctx, "Long", SPILL_VALUES(spill_i64(2), spill_i64(1000000), spill_i64(3)), 1);
    spill_cursor *cursor = spill_scan(spill_flat_map(sizes, count_up, "Long", NULL));
    int64_t rows = 0;
    for (const spill_row *row; (row = spill_next(cursor)) != NULL; rows++)
        assert_int_equal(spill_get_i64(row, 0), rows - (rows < 2         ? 0
                                                        : rows < 1000002 ? 2
                                                                         : 1000002));
    assert_int_equal(rows, 1000005);
    close_ok(ctx);
}

static void halve(spill_call *call, const spill_batch *in)
{
    size_t rows = spill_batch_rows(in);
    const int64_t *numbers = spill_column_i64(in, 0);
    double *halves = spill_scratch(call, rows * (sizeof(double) + sizeof(spill_str)));
    if (halves == NULL)
        return;
    spill_str *units = (spill_str *)(halves + rows);
    for (size_t i = 0; i < rows; i++) {
        halves[i] = (double)numbers[i] / 2;
        units[i] = spill_get_bytes(spill_params(call), 0);
    }
    spill_emit_columns(call, rows, (const void *[]){halves, units}, 2);
}

static void add_to_total(spill_call *call, const spill_row *in)
{
    *(atomic_long *)spill_opaque(call) += spill_get_i64(in, 0);
}

static void callbacks_have_columns_parameters_and_opaque_pointers(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    char unit[] = "kg";
    spill_ds *halves =
        spill_map_batches(spill_range(ctx, 1, 4, 1), halve, "(Double, String)",
                          &(spill_fn_options){.params = SPILL_VALUES(spill_cstr(unit))});
    unit[0] = 'm';
    assert_writes(halves, "0.5\tkg\n1.0\tkg\n1.5\tkg\n");
    atomic_long total = 0;
    spill_foreach(spill_range(ctx, 0, 100000, 1), add_to_total,
                  &(spill_fn_options){.opaque = &total});
    assert_int_equal(total, 4999950000);
    close_ok(ctx);
}

static void with_length(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_field(in, 0), spill_i64((int64_t)spill_get_bytes(in, 0).len));
}

static void every_worker_may_meet_lines_of_the_largest_size(void **state)
{
    (void)state;
    enum { LINES = 20, LINE_BYTES = 1 << 20 };
    static char text[LINES][LINE_BYTES + 1];
    for (int i = 0; i < LINES; i++) {
        memset(text[i], 'a' + i, LINE_BYTES);
        text[i][LINE_BYTES] = '\n';
    }
    write_bytes("long", text, sizeof text);
    spill_ctx *ctx = open_with((spill_options){.threads = 8}, (sp_tuning){0});
    spill_ds *lines = spill_text_file(ctx, "long");
    spill_ds *pairs = lines;
    for (int i = 0; i < 16; i++)
        pairs =
            spill_filter(spill_map(pairs, with_length, "(String, Long)", NULL), is_not_blank, NULL);

    uint64_t counts[3];
    spill_count(spill_subtract(lines, lines), &counts[0]);
    spill_count(spill_take(pairs, LINES), &counts[1]);
    spill_count(spill_top(spill_checkpoint(spill_reduce_by_key(pairs, SPILL_SUM), NULL), 1, 10),
                &counts[2]);
    close_ok(ctx);
    assert_memory_equal(counts, ((uint64_t[]){0, LINES, 10}), sizeof counts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_first_failure_is_reported_with_its_line_after_the_rows_before_it),
        TEST(misuse_in_a_callback_fails_the_job),
        TEST(one_record_may_make_more_than_fits_in_memory),
        TEST(callbacks_have_columns_parameters_and_opaque_pointers),
        TEST(every_worker_may_meet_lines_of_the_largest_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
