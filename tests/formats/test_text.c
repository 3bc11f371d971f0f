/* Reading text as lines, from files and pipes, and printing numbers as Scala does. */
#include <float.h>
#include <math.h>
#include <unistd.h>

#include "tests/support/support.h"

static const char mark[] = "\xEF\xBB\xBF";

/* Compares the dataset with a byte-by-byte reading of text. */
static void assert_lines(spill_ds *ds, const char *text, size_t bytes)
{
    spill_cursor *cursor = spill_scan(ds);
    size_t at = bytes >= 3 && memcmp(text, mark, 3) == 0 ? 3 : 0;
    while (at < bytes) {
        size_t start = at;
        while (at < bytes && text[at] != '\n' && text[at] != '\r')
            at++;
        const spill_row *row = spill_next(cursor);
        assert_non_null(row);
        assert_int_equal(spill_get_bytes(row, 0).len, at - start);
        assert_true(memcmp(spill_get_bytes(row, 0).ptr, text + start, at - start) == 0);
        at += at + 1 < bytes && text[at] == '\r' && text[at + 1] == '\n' ? 2 : 1;
    }
    assert_null(spill_next(cursor));
}

static void lines_are_the_same_at_every_piece_size(void **state)
{
    (void)state;
    static char text[150000];
    static const char ordinary[] = {'a', 'b', ' ', '\0', '\xC3', '\x80'};
    for (uint64_t number = 0; number < 400; number++) {
        uint64_t seed = number;
        random_below(&seed, 1);
        bool large = number % 10 == 9;
        size_t bytes = random_below(&seed, large ? sizeof text : 40);
        uint64_t line_bytes = large ? 1U << random_below(&seed, 17) : 1 + random_below(&seed, 6);
        for (size_t i = 0; i < bytes; i++) {
            bool after_cr = i > 0 && text[i - 1] == '\r';
            const char *choices =
                random_below(&seed, after_cr ? 2 : line_bytes) == 0 ? "\n\r\n\r\n\r" : ordinary;
            text[i] = choices[random_below(&seed, sizeof ordinary)];
        }
        if (number % 4 == 1)
            memcpy(text, mark, sizeof mark - 1);
        write_bytes("input", text, bytes);

        size_t piece_bytes = large ? 500 + random_below(&seed, 90000) : 1 + random_below(&seed, 9);
        spill_ctx *ctx = open_with((spill_options){0}, (sp_tuning){.piece_bytes = piece_bytes});
        assert_lines(
            spill_with_partitions(spill_text_file(ctx, "input"), 1 + random_below(&seed, 12)), text,
            bytes);
        close_ok(ctx);
    }
}

static void each_file_has_its_own_mark_and_last_line(void **state)
{
    (void)state;
    write_text("a", "\xEF\xBB\xBFone\r");
    write_text("empty", "");
    write_text("b", "\xEF\xBB\xBF\ntwo");
    spill_ctx *ctx = open_plain();
    assert_writes(spill_text_files(ctx, (const char *[]){"a", "empty", "b", "a"}, 4),
                  "one\n\ntwo\none\n");
    close_ok(ctx);
}

static void a_line_may_be_as_long_as_the_limit_and_no_longer(void **state)
{
    (void)state;
    enum { LIMIT = 1 << 20, BEFORE = 5 };
    static char text[BEFORE + LIMIT + 3] = "a\r\nb\r";
    for (int variant = 0; variant < 4; variant++) {
        size_t len = LIMIT + (size_t)(variant / 2);
        size_t bytes = BEFORE + len + (variant % 2 == 0 ? 0 : 2);
        memset(text + BEFORE, 'x', sizeof text - BEFORE);
        text[BEFORE + len] = '\n';
        write_bytes("input", text, bytes);

        spill_ctx *ctx = open_plain();
        spill_ds *lines = spill_text_file(ctx, "input");
        if (len == LIMIT) {
            assert_lines(lines, text, bytes);
        } else {
            spill_write(spill_distinct(lines), "output");
            assert_failed(ctx, SPILL_ERR_DATA,
                          "input, line 3: the line is longer than the limit of 1 MiB");
        }
        close_ok(ctx);
    }
}

static void text_that_only_starts_like_another_format_stays_text(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    write_text("bzip", "BZh9 is not bzip2\n");
    assert_writes(spill_text_file(ctx, "bzip"), "BZh9 is not bzip2\n");
    write_text("bad-utf8", "\xFF\xFE\nBZh\n");
    assert_writes(spill_text_file(ctx, "bad-utf8"), "\xFF\xFE\nBZh\n");
    close_ok(ctx);
}

static void an_input_is_what_the_first_action_found(void **state)
{
    (void)state;
    write_text("log", "a\nb\n");
    spill_ctx *ctx = open_plain();
    spill_ds *lines = spill_text_file(ctx, "log");
    assert_int_equal(count_of(lines), 2);
    write_text("log", "a\nb\nc\n");
    assert_writes(lines, "a\nb\n");
    static const char *const rewrites[] = {"a\n", "hello world\n"};
    for (size_t i = 0; i < SP_LENGTH(rewrites); i++) {
        write_text("log", rewrites[i]);
        spill_write(lines, "output");
        assert_failed(ctx, SPILL_ERR_IO, "log was changed while it was in use");
    }
    close_ok(ctx);
}

static void a_pipe_is_read_once_for_every_action(void **state)
{
    (void)state;
    int ends[2];
    assert_true(pipe(ends) == 0 && write(ends[1], "a\nb\n", 4) == 4 && close(ends[1]) == 0);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    spill_ctx *ctx = open_plain();
    spill_ds *lines = spill_text_file(ctx, path);
    assert_contains(spill_explain(lines), path);
    assert_int_equal(count_of(lines), 2);
    assert_writes(spill_union(spill_with_partitions(lines, 3), lines), "a\nb\na\nb\n");
    close_ok(ctx);
    close(ends[0]);
}

static void numbers_print_as_in_scala(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_values doubles = SPILL_VALUES(
        spill_f64(1), spill_f64(-0.0), spill_f64(0.001), spill_f64(0.00099), spill_f64(1234567.5),
        spill_f64(1e7), spill_f64(9999999), spill_f64(1200), spill_f64(0.1 + 0.2),
        spill_f64(DBL_MAX), spill_f64(DBL_TRUE_MIN), spill_f64(-INFINITY));
    assert_writes(
        spill_parallelize(ctx, "Double", doubles, 0),
        "1.0\n-0.0\n0.001\n9.9E-4\n1234567.5\n1.0E7\n9999999.0\n1200.0\n0.30000000000000004\n"
        "1.7976931348623157E308\n4.9E-324\n-Infinity\n");
    assert_writes(
        spill_parallelize(ctx, "Long", SPILL_VALUES(spill_i64(0), spill_i64(INT64_MIN)), 0),
        "0\n-9223372036854775808\n");
    close_ok(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(lines_are_the_same_at_every_piece_size),
        TEST(each_file_has_its_own_mark_and_last_line),
        TEST(a_line_may_be_as_long_as_the_limit_and_no_longer),
        TEST(text_that_only_starts_like_another_format_stays_text),
        TEST(an_input_is_what_the_first_action_found),
        TEST(a_pipe_is_read_once_for_every_action),
        TEST(numbers_print_as_in_scala),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
