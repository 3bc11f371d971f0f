/* The spelling of types, and nested rows and long lists on their way through a job. */
#include "tests/support/support.h"

static void types_have_one_spelling(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"Int", "Long"},
        {" ( (Int,String) ,Option[ Double ] ) ", "((Long, String), Option[Double])"},
        {"List[List[(Boolean, Unit)]]", "List[List[(Boolean, Unit)]]"},
        {"(String)", "String"},
    };
    spill_ctx *ctx = open_plain();
    for (size_t i = 0; i < SP_LENGTH(cases); i++)
        assert_string_equal(spill_type(spill_parallelize(ctx, cases[i][0], (spill_values){0}, 0)),
                            cases[i][1]);
    close_ok(ctx);
}

static void a_wrong_type_names_its_column(void **state)
{
    (void)state;
    char deep[1000] = {0};
    memset(deep, '(', sizeof deep - 1);
    const char *const cases[][2] = {
        {"Longer", "column 1: expected Long"},
        {"(Long, String", "column 14: expected \",\" or \")\""},
        {"List(Long)", "column 5: expected \"[\""},
        {"Long Long", "expected the end"},
        {"", "column 1"},
        {deep, "256 levels"},
    };
    spill_ctx *ctx = open_plain();
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        spill_parallelize(ctx, cases[i][0], (spill_values){0}, 0);
        assert_failed(ctx, SPILL_ERR_USAGE, cases[i][1]);
    }
    close_ok(ctx);
}

static const char nested_type[] = "((Long, String), Option[Double], List[(String, List[Long])])";

static spill_ds *nested(spill_ctx *ctx)
{
    spill_value nothing = spill_list((spill_values){0});
    return spill_parallelize(
        ctx, nested_type,
        SPILL_VALUES(spill_i64(1), spill_cstr("a"), spill_none(), nothing, spill_i64(2),
                     spill_cstr(""), spill_some(SPILL_VALUES(spill_f64(0.5))),
                     spill_list(SPILL_VALUES(spill_cstr("x"),
                                             spill_list(SPILL_VALUES(spill_i64(3), spill_i64(4))),
                                             spill_cstr("y"), nothing))),
        1);
}

static void copy_fields(spill_call *call, const spill_row *in)
{
    SPILL_EMIT(call, spill_field(in, 0), spill_field(in, 1), spill_field(in, 2),
               spill_field(in, 3));
}

static bool has_option(spill_call *call, const spill_row *in)
{
    (void)call;
    return spill_get_option(in, 2) != NULL;
}

static void nested_records_survive_every_kind_of_step(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *copies = spill_persist(spill_map(nested(ctx), copy_fields, nested_type, NULL));
    spill_ds *counts =
        spill_checkpoint(spill_count_by_value(spill_union(copies, nested(ctx))), NULL);
    assert_writes_sorted(
        counts, "1\ta\tNone\tList()\t2\n2\t\tSome(0.5)\tList((x,List(3, 4)), (y,List()))\t2\n");
    assert_writes(spill_subtract(copies, spill_filter(copies, has_option, NULL)),
                  "1\ta\tNone\tList()\n");

    spill_save_as_text_file(copies, "saved");
    assert_file_holds("saved/part-00000",
                      "((1,a),None,List())\n((2,),Some(0.5),List((x,List(3, 4)), (y,List())))\n");

    const spill_row *row = spill_first(spill_filter(copies, has_option, NULL));
    assert_true(spill_get_f64(spill_get_option(row, 2), 0) == 0.5);
    spill_cursor *inner = spill_get_list(spill_next(spill_get_list(row, 3)), 1);
    assert_int_equal(spill_get_i64(spill_next(inner), 0), 3);
    assert_int_equal(spill_get_i64(spill_next(inner), 0), 4);
    assert_null(spill_next(inner));
    close_ok(ctx);
}

enum { ITEMS = 700000 };

static void to_long_list(spill_call *call, const spill_row *in)
{
    for (int64_t i = 0; i < spill_get_i64(in, 0) && SPILL_APPEND(call, 1, spill_i64(i));)
        i++;
    SPILL_EMIT(call, spill_field(in, 0), spill_appended());
}

static void sum_twice(spill_call *call, const spill_row *in)
{
    int64_t sum = 0;
    for (int pass = 0; pass < 2; pass++) {
        spill_cursor *items = spill_get_list(in, 1);
        for (const spill_row *item; (item = spill_next(items)) != NULL;)
            sum += spill_get_i64(item, 0);
    }
    SPILL_EMIT(call, spill_field(in, 0), spill_i64(sum));
}

static void a_list_larger_than_memory_is_shuffled_and_checkpointed(void **state)
{
    (void)state;
    for (int run = 0; run < 2; run++) {
        spill_ctx *ctx = open_with((spill_options){.memory_bytes = 4 * SPILL_MIB}, (sp_tuning){0});
        spill_ds *sizes = spill_parallelize(
            ctx, "Long", SPILL_VALUES(spill_i64(3), spill_i64(ITEMS), spill_i64(5)), 1);
        spill_ds *lists = spill_map(sizes, to_long_list, "(Long, List[Long])", NULL);
        spill_ds *unwanted = spill_parallelize(ctx, "(Long, Unit)", SPILL_VALUES(spill_i64(5)), 1);
        spill_ds *kept = spill_checkpoint(spill_subtract_by_key(lists, unwanted), NULL);
        assert_writes_sorted(spill_map(kept, sum_twice, "(Long, Long)", NULL),
                             "3\t6\n700000\t489999300000\n");
        assert_int_equal(spill_checkpoint_reused(kept), run == 1);

        spill_write(spill_top(kept, 0, 1), "list");
        char *text = read_text("list");
        assert_memory_equal(text, "700000\tList(0, 1, 2, ", 21);
        assert_string_equal(text + strlen(text) - 16, "699998, 699999)\n");
        free(text);

        assert_int_equal(count_of(spill_distinct(spill_union(kept, lists))), 3);
        close_ok(ctx);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(types_have_one_spelling),
        TEST(a_wrong_type_names_its_column),
        TEST(nested_records_survive_every_kind_of_step),
        TEST(a_list_larger_than_memory_is_shuffled_and_checkpointed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
