/* Output as CSV, TSV and JSON Lines. */
#include <math.h>

#include "tests/support/support.h"

static void assert_written(spill_ds *ds, const char *path, const char *expected)
{
    assert_int_equal(spill_write(ds, path), SPILL_OK);
    assert_file_holds(path, expected);
}

static void the_extension_chooses_the_format(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *ds = spill_parallelize(
        ctx, "Sale(id: String, at: (Long, Option[Double]), tags: List[String])",
        SPILL_VALUES(spill_cstr("007"), spill_i64(1), spill_none(),
                     spill_list(SPILL_VALUES(spill_cstr("a"), spill_cstr("\"\x01"))),
                     spill_cstr("a,\"b\"\\"), spill_i64(-2),
                     spill_some(SPILL_VALUES(spill_f64(NAN))),
                     spill_list(SPILL_VALUES(spill_cstr("\n")))),
        2);
    assert_written(ds, "out.CSV",
                   "id,at._1,at._2,tags\n"
                   "007,1,,\"[\"\"a\"\",\"\"\\\"\"\\u0001\"\"]\"\n"
                   "\"a,\"\"b\"\"\\\",-2,NaN,\"[\"\"\\n\"\"]\"\n");
    assert_written(ds, "out.tsv",
                   "id\tat._1\tat._2\ttags\n"
                   "007\t1\t\t\"[\"\"a\"\",\"\"\\\"\"\\u0001\"\"]\"\n"
                   "a,\"b\"\\\t-2\tNaN\t\"[\"\"\\n\"\"]\"\n");
    assert_written(
        ds, "out.jsonl",
        "{\"id\":\"007\",\"at\":{\"_1\":1,\"_2\":null},\"tags\":[\"a\",\"\\\"\\u0001\"]}\n"
        "{\"id\":\"a,\\\"b\\\"\\\\\",\"at\":{\"_1\":-2,\"_2\":\"NaN\"},\"tags\":[\"\\n\"]}\n");
    assert_written(ds, "out.txt",
                   "007\t1\tNone\tList(a, \"\x01)\na,\"b\"\\\t-2\tSome(NaN)\tList(\n)\n");
    close_ok(ctx);
}

static void records_without_names_have_no_header(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *words = spill_parallelize(
        ctx, "String", SPILL_VALUES(spill_cstr("a"), spill_cstr(""), spill_cstr("b;c")), 1);
    assert_written(words, "out.csv", "a\n\"\"\n\"b;c\"\n");
    assert_written(spill_take(words, 1), "out.jsonl", "{\"value\":\"a\"}\n");
    assert_written(spill_zip_with_index(words), "out.csv", "a,0\n,1\nb;c,2\n");
    assert_written(spill_empty(ctx, "Point(x: Long, y: Long)"), "out.csv", "x,y\n");
    close_ok(ctx);
}

static void lines_pass_unchanged_under_a_given_header(void **state)
{
    (void)state;
    write_text("rows", "1,\"a,b\"\n2, c\n");
    spill_ctx *ctx = open_plain();
    spill_ds *rows = spill_text_file(ctx, "rows");
    spill_write_options options = {SPILL_WRITE_TEXT, .header = {"id,\"name\"", 9}};
    assert_int_equal(spill_write_with(rows, "out.csv.gz", &options), SPILL_OK);
    assert_writes(spill_text_file(ctx, "out.csv.gz"), "id,\"name\"\n1,\"a,b\"\n2, c\n");

    options = (spill_write_options){SPILL_WRITE_CSV, .separator = ' '};
    assert_int_equal(spill_write_with(spill_zip_with_index(rows), "out", &options), SPILL_OK);
    assert_file_holds("out", "\"1,\"\"a,b\"\"\" 0\n\"2, c\" 1\n");
    close_ok(ctx);
}

enum { ROWS_MAX = 300, WIDTH_MAX = 3, VALUE_BYTES_MAX = 32 };

static spill_value awkward_string(uint64_t *seed, char *room)
{
    static const char *const parts[] = {
        "\"", "\"", ",",   "\t", ";",    "|",        "\n",           "\r",   "\r\n", " ",
        "\\", "a",  "007", "{",  "\x01", "\xC3\xA9", "\xEF\xBB\xBF", "null", "\xFF"};
    char *end = room;
    for (uint64_t count = random_below(seed, 6); count > 0; count--) {
        size_t part = random_below(seed, SP_LENGTH(parts) + 1);
        if (part < SP_LENGTH(parts))
            end = stpcpy(end, parts[part]);
        else
            *end++ = '\0';
    }
    return spill_bytes(room, (size_t)(end - room));
}

static void assert_strings(spill_ds *ds, const spill_value *values, size_t rows, size_t width)
{
    spill_cursor *cursor = spill_scan(ds);
    for (size_t i = 0; i < rows; i++) {
        const spill_row *row = spill_next(cursor);
        assert_non_null(row);
        for (size_t field = 0; field < width; field++) {
            spill_str expected = values++->as.bytes;
            assert_int_equal(spill_get_bytes(row, field).len, expected.len);
            assert_true(memcmp(spill_get_bytes(row, field).ptr, expected.ptr, expected.len) == 0);
        }
    }
    assert_null(spill_next(cursor));
}

static void every_string_reads_back_as_itself(void **state)
{
    (void)state;
    static const char *const types[] = {"R(a: String)", "R(a: String, b: String)",
                                        "R(a: String, b: String, c: String)"};
    static const char *const extensions[] = {"csv", "tsv", "jsonl"};
    static const spill_format formats[] = {SPILL_FORMAT_CSV, SPILL_FORMAT_TSV,
                                           SPILL_FORMAT_JSON_LINES};
    static const char *const codecs[] = {"", "", ".gz", ".zst", ".lz4", ".bz2", ".xz"};
    static const spill_column columns[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};
    static char rooms[ROWS_MAX * WIDTH_MAX][VALUE_BYTES_MAX];
    static spill_value values[ROWS_MAX * WIDTH_MAX];

    for (uint64_t number = 0; number < 126; number++) {
        uint64_t seed = number;
        random_below(&seed, 1);
        size_t width = 1 + number / 3 % WIDTH_MAX;
        size_t rows = 1 + random_below(&seed, number % 2 == 0 ? ROWS_MAX : 4);
        for (size_t i = 0; i < rows * width; i++)
            values[i] = awkward_string(&seed, rooms[i]);
        /* JSON refuses bytes that are not UTF-8. */
        for (size_t i = 0; formats[number % 3] == SPILL_FORMAT_JSON_LINES && i < rows * width;
             i++) {
            for (char *bad; (bad = memchr(rooms[i], 0xFF, values[i].as.bytes.len)) != NULL;)
                *bad = '?';
        }
        char name[32];
        const char *path = name;
        snprintf(name, sizeof name, "out.%s%s", extensions[number % 3],
                 codecs[number % SP_LENGTH(codecs)]);

        spill_ctx *ctx =
            open_with((spill_options){0}, (sp_tuning){.piece_bytes = 1 + random_below(&seed, 500)});
        const char *type = types[width - 1];
        spill_ds *written = spill_parallelize(ctx, type, (spill_values){values, rows * width}, 3);
        assert_int_equal(spill_write(written, path), SPILL_OK);
        /* Between tabs, a quoted line end cannot be told from two stray quotes. */
        spill_table_options options = {formats[number % 3], .quotes = SPILL_QUOTES_ALWAYS};
        spill_ds *table = spill_table_files(ctx, &path, 1, &options);
        assert_strings(spill_columns(table, type, columns, width), values, rows, width);
        close_ok(ctx);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_extension_chooses_the_format),
        TEST(records_without_names_have_no_header),
        TEST(lines_pass_unchanged_under_a_given_header),
        TEST(every_string_reads_back_as_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
