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

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_extension_chooses_the_format),
        TEST(records_without_names_have_no_header),
        TEST(lines_pass_unchanged_under_a_given_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
