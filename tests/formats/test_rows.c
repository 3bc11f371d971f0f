/* Rows of CSV and JSON through the C API. */
#include <errno.h>

#include "tests/support/support.h"

enum { ROWS = 120, FIELDS = 3, FIELD_BYTES = 100 };

static const spill_column by_name[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};
static const char triple[] = "(String, String, String)";

static spill_ds *table(spill_ctx *ctx, const char *path, spill_format format)
{
    return spill_table_files(ctx, &path, 1, &(spill_table_options){.format = format});
}

/* Between tabs, the lines of a value must not look like whole rows, so it has no tabs. */
static void make_values(uint64_t *seed, spill_value *values, bool has_tabs)
{
    static const char *const parts[] = {"\t", "x", "007", ",", "\"", "\n", "\r\n",
                                        " ",  ";", "\\",  "é", "}",  "{",  "\n1,2,3\n4,5,6\n"};
    static char texts[ROWS * FIELDS][FIELD_BYTES];
    for (size_t i = 0; i < ROWS * FIELDS; i++) {
        char *at = texts[i];
        for (uint64_t count = random_below(seed, 7); count > 0; count--)
            at = stpcpy(at, parts[!has_tabs + random_below(seed, SP_LENGTH(parts) - !has_tabs)]);
        values[i] = spill_bytes(texts[i], (size_t)(at - texts[i]));
    }
}

static void assert_holds(spill_ds *rows, const spill_value *values)
{
    size_t count = 0;
    spill_cursor *cursor = spill_scan(spill_columns(rows, triple, by_name, FIELDS));
    for (const spill_row *row; (row = spill_next(cursor)) != NULL;) {
        assert_true(count < ROWS * FIELDS);
        for (size_t field = 0; field < FIELDS; field++, count++) {
            spill_str text = spill_get_bytes(row, field);
            assert_int_equal(text.len, values[count].as.bytes.len);
            assert_memory_equal(text.ptr, values[count].as.bytes.ptr, text.len);
        }
    }
    assert_int_equal(count, ROWS * FIELDS);
}

static void make_array(const char *lines_path, const char *path)
{
    char *lines = read_text(lines_path);
    FILE *file = fopen(path, "w");
    const char *before = " [";
    for (char *line = strtok(lines, "\n"); line != NULL; line = strtok(NULL, "\n")) {
        fprintf(file, "%s{%s%s", before, strlen(line) % 2 ? "\n  " : "", line + 1);
        before = strlen(line) % 3 ? ",\n" : " , ";
    }
    fputs("]\n", file);
    fclose(file);
    free(lines);
}

static void what_is_written_reads_back_at_every_piece_size(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        spill_format format;
    } files[] = {{"t.csv", SPILL_FORMAT_CSV},
                 {"t.csv.gz", SPILL_FORMAT_CSV},
                 {"t.tsv", SPILL_FORMAT_TSV},
                 {"t.jsonl", SPILL_FORMAT_JSON_LINES},
                 {"t.json", SPILL_FORMAT_JSON}};
    static const size_t piece_sizes[] = {3, 17, 64, 301, 2000, 0};
    for (uint64_t round = 0, seed = 1; round < SP_LENGTH(piece_sizes); round++) {
        spill_ctx *ctx = open_with((spill_options){.threads = 1 + round % 4},
                                   (sp_tuning){.piece_bytes = piece_sizes[round]});
        spill_value values[ROWS * FIELDS];
        for (size_t i = 0; i < SP_LENGTH(files); i++) {
            if (files[i].format == SPILL_FORMAT_JSON) {
                make_array(files[i - 1].path, files[i].path);
            } else {
                make_values(&seed, values, files[i].format != SPILL_FORMAT_TSV);
                spill_write(spill_parallelize(ctx, "T(a: String, b: String, c: String)",
                                              (spill_values){values, ROWS * FIELDS}, 1),
                            files[i].path);
            }
            spill_ds *rows = table(ctx, files[i].path, files[i].format);
            assert_holds(rows, values);
            assert_holds(spill_repartition(spill_persist(rows), 3), values);
        }
        close_ok(ctx);
    }
}

/* Writes runs of plain rows, and between them fields of up to several pieces whose lines look like
 * such rows. Returns the numbers of the true rows, one on each line. */
static char *write_long_fields(uint64_t *seed, const char *line_end, bool has_bad_rows)
{
    char *numbers;
    size_t bytes;
    FILE *file = fopen("t.csv", "w"), *expected = open_memstream(&numbers, &bytes);
    fprintf(file, "a,b%s", line_end);
    for (int run = 0, n = 0; run < 12; run++) {
        for (uint64_t left = random_below(seed, 1 << random_below(seed, 13)); left > 0; left--) {
            fprintf(file, "%d,x%s", ++n, line_end);
            fprintf(expected, "%d\n", n);
        }
        /* A quote before a line end could as well close a field, and would close a bad row's. */
        fprintf(file, "%d,\"%s", ++n, has_bad_rows || random_below(seed, 4) == 0 ? "x" : "");
        if (has_bad_rows && random_below(seed, 3) == 0) {
            fprintf(file, "%s%s", random_below(seed, 2) == 0 ? "" : "\"y", line_end);
            continue;
        }
        for (uint64_t left = random_below(seed, 1 << random_below(seed, 15)); left > 0; left--)
            fprintf(file, "%s0,%s", line_end, random_below(seed, 3000) == 0 ? "\"\"x\"\"" : "x");
        fprintf(file, "%s\"%s", random_below(seed, 4) == 0 ? "" : line_end, line_end);
        fprintf(expected, "%d\n", n);
    }
    fclose(file);
    fclose(expected);
    return numbers;
}

static void a_quoted_field_that_looks_like_rows_is_one_value(void **state)
{
    (void)state;
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    for (uint64_t round = 0, seed = 1; round < 60; round++) {
        bool has_bad_rows = round % 2 == 1;
        char *numbers = write_long_fields(&seed, line_ends[round % 3], has_bad_rows);
        spill_ctx *ctx =
            open_with((spill_options){.threads = 1 + (unsigned)random_below(&seed, 8),
                                      .rejects_path = has_bad_rows ? "rejects.csv" : NULL,
                                      .max_rejects = has_bad_rows ? "100%" : NULL},
                      (sp_tuning){skip_syncs, .piece_bytes = 500 + random_below(&seed, 12000)});
        spill_ds *rows = table(ctx, "t.csv", SPILL_FORMAT_CSV);
        /* For Parquet a worker takes several pieces, so nobody is reading the one before them. */
        if (round % 4 >= 2) {
            assert_int_equal(spill_write(rows, "t.parquet"), SPILL_OK);
            rows = table(ctx, "t.parquet", SPILL_FORMAT_PARQUET);
        }
        assert_writes(spill_columns(rows, "Long", by_name, 1), numbers);
        close_ok(ctx);
        free(numbers);
    }
}

static void malformed_json_is_refused_by_line(void **state)
{
    (void)state;
    static const char *const wrong[] = {"[1]",
                                        "1",
                                        "{",
                                        "{\"a\"}",
                                        "{\"a\":}",
                                        "{\"a\":1,}",
                                        "{\"a\":01}",
                                        "{\"a\":1.}",
                                        "{\"a\":-}",
                                        "{\"a\":tru}",
                                        "{\"a\":nullx}",
                                        "{\"a\":[1,]}",
                                        "{\"a\":[1}",
                                        "{\"a\":{}",
                                        "{} {}",
                                        "{a:1}",
                                        "{\"a\":\"x}",
                                        "{\"a\":\"\\q\"}",
                                        "{\"a\":\"\\u12\"}",
                                        "{\"a\":1 2}",
                                        "{\"a\":\"\t\"}"};
    spill_ctx *ctx = open_plain();
    for (size_t i = 0; i < SP_LENGTH(wrong); i++) {
        char text[100];
        snprintf(text, sizeof text, "{}\r\n\n%s\n{\"b\":\"\"}\n", wrong[i]);
        write_text("t.jsonl", text);
        spill_count(table(ctx, "t.jsonl", SPILL_FORMAT_JSON_LINES), &(uint64_t){0});
        assert_failed(ctx, SPILL_ERR_DATA, "t.jsonl, line 3: ");
    }
    close_ok(ctx);
}

static void write_repeats(const char *path, const char *const parts[4], size_t count)
{
    FILE *file = fopen(path, "w");
    for (size_t part = 0; part < 4; part++) {
        for (size_t i = 0; i < (part == 1 || part == 2 ? count : 1); i++)
            fputs(parts[part], file);
    }
    fclose(file);
}

static void nesting_and_columns_go_as_far_as_their_limits(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    for (size_t over = 0; over < 2; over++) {
        write_repeats("t.jsonl", (const char *[]){"{\"a\":", "[", "]", "}"}, 1023 + over);
        write_repeats("t.csv", (const char *[]){"a", ",b", "", "\n1\n"}, 99999 + over);
        for (size_t is_json = 0; is_json < 2; is_json++) {
            spill_ds *rows = is_json ? table(ctx, "t.jsonl", SPILL_FORMAT_JSON_LINES)
                                     : spill_table_files(ctx, (const char *[]){"t.csv"}, 1,
                                                         &(spill_table_options){.ragged = true});
            uint64_t count;
            spill_count(rows, &count);
            assert_int_equal(count, !over);
            if (over)
                assert_failed(ctx, SPILL_ERR_DATA, is_json ? "1,024 levels" : "100,000 fields");
        }
    }
    close_ok(ctx);
}

static void columns_are_checked_and_converted(void **state)
{
    (void)state;
    write_text("t.csv", "a,b,c\n1,2.5,x\n");
    write_text("ranks.csv", "a,b\n1,-2.50\n2,\n3,1e3\n");
    spill_ctx *ctx = open_plain();
    assert_writes(spill_columns(table(ctx, "ranks.csv", SPILL_FORMAT_CSV), "Double",
                                &(spill_column){"b", .part = SPILL_PART_RANK}, 1),
                  "-2.5\nNaN\n1000.0\n");
    spill_ds *rows = table(ctx, "t.csv", SPILL_FORMAT_CSV);
    assert_writes(spill_columns(rows, "(Long, Double, String)", by_name, 3), "1\t2.5\tx\n");
    spill_count(spill_columns(rows, "Long", by_name + 1, 1), &(uint64_t){0});
    assert_failed(ctx, SPILL_ERR_DATA,
                  "\"2.5\" in the column b is not a whole number (t.csv, line 2)");
    spill_columns(rows, "Boolean", by_name, 1);
    assert_failed(ctx, SPILL_ERR_USAGE, "cannot be a Boolean");
    spill_columns(spill_text_file(ctx, "t.csv"), "String", by_name, 1);
    assert_failed(ctx, SPILL_ERR_USAGE, "must be Rows");
    close_ok(ctx);
}

static int fail_nth(void *arg, sp_call *call)
{
    bool counts = call->kind == SP_CALL_ALLOC || call->kind == SP_CALL_READ;
    return counts && atomic_fetch_sub((atomic_long *)arg, 1) == 1 ? EIO : 0;
}

static void every_fault_is_reported_and_leaks_nothing(void **state)
{
    (void)state;
    write_text("t.csv", "b,\"a\"\"\",a\n1,\"x\"\"\ny\",2\n3,4,5\n");
    write_text("t.json", "[{\"a\":\"\\n\"},\n{\"a\":\n[1]}]");
    const spill_column columns[] = {{.name = "a"}, {.part = SPILL_PART_VALUES}};
    for (long nth = 1; nth < 2000; nth++) {
        atomic_long left = -1;
        spill_ctx *ctx = open_with((spill_options){.threads = 1},
                                   (sp_tuning){fail_nth, &left, .piece_bytes = 16});
        left = nth;
        spill_ds *rows = spill_union(table(ctx, "t.csv", SPILL_FORMAT_CSV),
                                     spill_persist(table(ctx, "t.json", SPILL_FORMAT_JSON)));
        uint64_t count;
        spill_status status =
            spill_count(spill_columns(rows, "(String, String)", columns, 2), &count);
        bool fired = left <= 0;
        left = -1;
        spill_close(ctx, NULL);
        assert_int_equal(count, status == SPILL_OK ? 4 : 0);
        if (!fired) {
            assert_true(status == SPILL_OK && nth > 20);
            return;
        }
    }
    fail_msg("%s", "the fault sweep never ended");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(what_is_written_reads_back_at_every_piece_size),
        TEST(a_quoted_field_that_looks_like_rows_is_one_value),
        TEST(malformed_json_is_refused_by_line),
        TEST(nesting_and_columns_go_as_far_as_their_limits),
        TEST(columns_are_checked_and_converted),
        TEST(every_fault_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
