/* Arrow streams, from spill and back into it. peers.py has those of real producers. */
#include <errno.h>
#include <pthread.h>

#include "tests/support/support.h"

#define LIST(...) spill_list(SPILL_VALUES(__VA_ARGS__))
#define SOME(...) spill_some(SPILL_VALUES(__VA_ARGS__))
#define NO_ITEMS spill_list((spill_values){0})

static const char nested_type[] =
    "((Long, String), Option[Option[Double]], List[(Boolean, List[Option[String]])], Unit)";

static spill_ds *nested(spill_ctx *ctx)
{
    return spill_parallelize(
        ctx, nested_type,
        SPILL_VALUES(spill_i64(INT64_MIN), spill_cstr("é"), SOME(SOME(spill_f64(-0.0))),
                     LIST(spill_bool(true), LIST(SOME(spill_cstr("a")), spill_none()),
                          spill_bool(false), NO_ITEMS),
                     spill_i64(2), spill_cstr(""), SOME(spill_none()), NO_ITEMS, spill_i64(3),
                     spill_cstr("c"), spill_none(), LIST(spill_bool(true), NO_ITEMS)),
        2);
}

static struct ArrowArrayStream exported(spill_ds *ds)
{
    struct ArrowArrayStream stream;
    spill_export_arrow(ds, &stream, NULL);
    return stream;
}

static spill_ds *there_and_back(spill_ctx *ctx, spill_ds *ds, const char *type)
{
    struct ArrowArrayStream stream = exported(ds);
    spill_ds *back = spill_import_arrow(ctx, &stream, type);
    assert_null(stream.release);
    return back;
}

static void assert_survives(spill_ctx *ctx, spill_ds *ds, const char *type)
{
    assert_int_equal(spill_write(ds, "original"), SPILL_OK);
    char *expected = read_text("original");
    assert_writes(there_and_back(ctx, ds, type), expected);
    free(expected);
    assert_string_equal(spill_type(there_and_back(ctx, ds, NULL)), spill_type(ds));
}

static spill_ctx *open_small(sp_tuning tuning)
{
    return open_with((spill_options){.memory_bytes = 4 * SPILL_MIB, .direct_io = true}, tuning);
}

static void every_kind_of_record_survives(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    assert_survives(ctx, nested(ctx), nested_type);
    assert_survives(ctx, spill_empty(ctx, nested_type), nested_type);
    assert_survives(ctx, spill_range(ctx, -5, 300000, 1), "Long");
    assert_survives(ctx, spill_select(nested(ctx), "Unit", NULL, 0), "Unit");
    const struct {
        const char *type;
        spill_values fields;
    } cases[] = {
        {"Option[(Long, String)]", SPILL_VALUES(SOME(spill_i64(1), spill_cstr("a")), spill_none())},
        {"Option[List[Char]]", SPILL_VALUES(spill_none(), SOME(LIST(spill_i64('x'))))},
        {"Map[String, Id(n: Long)]", SPILL_VALUES(LIST(spill_cstr("a"), spill_i64(1)), NO_ITEMS)},
    };
    for (size_t i = 0; i < SP_LENGTH(cases); i++)
        assert_survives(ctx, spill_parallelize(ctx, cases[i].type, cases[i].fields, 1),
                        cases[i].type);
    close_ok(ctx);
}

static void rows_keep_their_columns(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    const char *const texts[] = {[SPILL_FORMAT_CSV] = "name,id\na,7\nb,8\n",
                                 [SPILL_FORMAT_TSV] = "id\tname\n7\ta\n8\tb\n",
                                 [SPILL_FORMAT_JSON_LINES] = "{\"id\": 7}\n{\"id\": 8}\n"};
    for (size_t i = 0; i < SP_LENGTH(texts); i++) {
        write_text("table", texts[i]);
        spill_ds *rows = spill_table_files(ctx, (const char *[]){"table"}, 1,
                                           &(spill_table_options){.format = (spill_format)i});
        assert_survives(ctx, rows, "Row");
        spill_ds *back = there_and_back(ctx, rows, "Row");
        assert_writes(spill_columns(back, "Long", &(spill_column){.name = "id"}, 1), "7\n8\n");
    }
    close_ok(ctx);
}

static void names_come_back_and_flat_columns_fill_nested_tuples(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *ds = spill_parallelize(ctx, "Sale(day: Long, shop: String, sum: Long)",
                                     SPILL_VALUES(spill_i64(1), spill_cstr("a"), spill_i64(5)), 1);
    spill_write(there_and_back(ctx, ds, NULL), "sales.csv");
    assert_file_holds("sales.csv", "day,shop,sum\n1,a,5\n");
    assert_writes(there_and_back(ctx, ds, "((Long, Option[String]), Double)"), "1\tSome(a)\t5.0\n");
    close_ok(ctx);
}

static void what_does_not_fit_is_named(void **state)
{
    (void)state;
    static const struct {
        const char *type;
        spill_status status;
        const char *message;
    } cases[] = {
        {"(Long, Long)", SPILL_ERR_USAGE, "the column \"_1\" has 2 columns, but Long takes 1"},
        {"((Long, Long), Long)", SPILL_ERR_USAGE, "the column \"_1._2\" is a String, not Long"},
        {"((Long, String), Double, Long)", SPILL_ERR_USAGE, "\"_3\" is a List, not Long"},
        {"((Long, String), Double)", SPILL_ERR_USAGE, "import_arrow: the stream has 4 columns"},
        {"((Long, String), Option[Double], List[(Boolean, List[Option[String]])], Unit)",
         SPILL_ERR_DATA, "record 1: the column \"_2.value\" has a null; make its type an Option"},
    };
    spill_ctx *ctx = open_plain();
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        there_and_back(ctx, nested(ctx), cases[i].type);
        assert_failed(ctx, cases[i].status, cases[i].message);
    }
    spill_import_arrow(ctx, &(struct ArrowArrayStream){0}, NULL);
    assert_failed(ctx, SPILL_ERR_USAGE, "has been released");
    close_ok(ctx);
}

static void bytes_that_are_not_utf8_go_as_binary_only(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *ds =
        spill_parallelize(ctx, "String", SPILL_VALUES(spill_cstr("a"), spill_cstr("caf\xe9")), 1);
    struct ArrowArrayStream stream = exported(ds);
    struct ArrowArray array;
    assert_int_equal(stream.get_next(&stream, &array), EINVAL);
    assert_failed(ctx, SPILL_ERR_DATA, "record 1 has a String that is not UTF-8");
    /* Though the context has forgotten, the stream must not seem to have ended well. */
    spill_import_arrow(ctx, &stream, NULL);
    assert_failed(ctx, SPILL_ERR_IO, "producer failed: export_arrow: record 1");

    spill_export_arrow(ds, &stream, &(spill_arrow_options){.binary = true});
    assert_writes(spill_import_arrow(ctx, &stream, NULL), "a\ncaf\xe9\n");
    close_ok(ctx);
}

static void arrays_outlive_the_context_and_their_parents(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    struct ArrowArrayStream stream = exported(spill_range(ctx, 0, 1000000, 1));
    struct ArrowArray array;
    assert_int_equal(stream.get_next(&stream, &array), 0);
    close_ok(ctx);

    struct ArrowArray moved = *array.children[0];
    array.children[0]->release = NULL;
    array.release(&array);
    assert_int_equal(((const int64_t *)moved.buffers[1])[moved.length - 1], moved.length - 1);
    moved.release(&moved);
    assert_int_equal(stream.get_next(&stream, &array), EINVAL);
    assert_contains(stream.get_last_error(&stream), "the context has been closed");
    stream.release(&stream);
}

static void abandoned_streams_give_their_memory_back(void **state)
{
    (void)state;
    spill_ctx *ctx = open_small((sp_tuning){0});
    spill_ds *ds = spill_persist(spill_range(ctx, 0, 150000, 1));
    for (int i = 0; i < 100; i++) {
        struct ArrowArrayStream stream = exported(ds);
        struct ArrowArray array;
        assert_int_equal(stream.get_next(&stream, &array), 0);
        array.release(&array);
        stream.release(&stream);
    }
    close_ok(ctx);
}

static void a_stream_outlasts_keep_only(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    struct ArrowArrayStream stream = exported(spill_distinct(spill_range(ctx, 0, 200000, 1)));
    int64_t rows = 0;
    for (int i = 0; i < 4; i++) {
        struct ArrowArray array;
        spill_keep_only(ctx, NULL, 0);
        assert_int_equal(stream.get_next(&stream, &array), 0);
        if (array.release != NULL) {
            rows += array.length;
            array.release(&array);
        }
    }
    assert_int_equal(rows, 200000);
    stream.release(&stream);
    close_ok(ctx);
}

typedef struct consumer {
    pthread_t thread;
    struct ArrowArrayStream stream;
    bool ended;
    int64_t sum;
} consumer;

static void *add_an_array(void *arg)
{
    consumer *it = arg;
    struct ArrowArray array;
    it->ended = it->stream.get_next(&it->stream, &array) != 0 || array.release == NULL;
    for (int64_t i = 0; !it->ended && i < array.length; i++)
        it->sum += ((const int64_t *)array.children[0]->buffers[1])[i];
    if (!it->ended)
        array.release(&array);
    return NULL;
}

static void passing_threads_read_two_streams_during_an_import(void **state)
{
    (void)state;
    spill_ctx *ctx = open_small((sp_tuning){.always_spill = true});
    spill_ds *numbers = spill_range(ctx, 0, 500000, 1);
    spill_ds *few = spill_range(ctx, 0, 3000, 1);
    consumer both[] = {{.stream = exported(numbers)},
                       {.stream = exported(spill_distinct(numbers))}};
    while (!both[0].ended || !both[1].ended) {
        for (size_t i = 0; i < 2; i++)
            assert_int_equal(pthread_create(&both[i].thread, NULL, add_an_array, &both[i]), 0);
        spill_ds *back = there_and_back(ctx, few, NULL);
        for (size_t i = 0; i < 2; i++)
            pthread_join(both[i].thread, NULL);
        assert_int_equal(count_of(back), 3000);
    }
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(both[i].sum, INT64_C(500000) * 499999 / 2);
        both[i].stream.release(&both[i].stream);
    }
    close_ok(ctx);
}

/* From (n, length): a list of n strings that long. */
static void make_list(spill_call *call, const spill_row *in)
{
    char text[1000];
    for (int64_t i = 0; i < spill_get_i64(in, 0); i++) {
        memset(text, (int)('a' + i % 26), sizeof text);
        SPILL_APPEND(call, 0, spill_bytes(text, (size_t)spill_get_i64(in, 1)));
    }
    SPILL_EMIT(call, spill_appended());
}

static spill_ds *lists(spill_ctx *ctx, spill_values sizes)
{
    return spill_map(spill_parallelize(ctx, "(Long, Long)", sizes, 1), make_list, "List[String]",
                     NULL);
}

static void lists_larger_than_memory_survive(void **state)
{
    (void)state;
    spill_ctx *ctx = open_small((sp_tuning){0});
    assert_survives(
        ctx,
        lists(ctx, SPILL_VALUES(spill_i64(2), spill_i64(1), spill_i64(600000), spill_i64(9),
                                spill_i64(1500), spill_i64(1000), spill_i64(3), spill_i64(2))),
        "List[String]");
    close_ok(ctx);
}

static bool is_reused(int64_t items, int64_t length)
{
    spill_ctx *ctx = open_small((sp_tuning){0});
    spill_ds *ds = lists(ctx, SPILL_VALUES(spill_i64(items), spill_i64(length)));
    ds = spill_checkpoint(there_and_back(ctx, ds, NULL), NULL);
    assert_int_equal(count_of(ds), 1);
    bool reused = spill_checkpoint_reused(ds);
    close_ok(ctx);
    return reused;
}

static void a_checkpoint_is_reused_only_for_content_known_to_be_the_same(void **state)
{
    (void)state;
    assert_false(is_reused(3, 1));
    assert_true(is_reused(3, 1));
    assert_false(is_reused(3, 2));
    assert_false(is_reused(50000, 1));
    assert_true(is_reused(50000, 1));
    assert_false(is_reused(50000, 2));
}

/* Ways to spoil an array of List[String] on its way. */
static int (*get_sound_array)(struct ArrowArrayStream *, struct ArrowArray *);
static int fault_number;

static int get_spoilt_array(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    int code = get_sound_array(stream, out);
    struct ArrowArray *list = out->children[0];
    int64_t *string_offsets = (int64_t *)list->children[0]->buffers[1];
    if (fault_number == 0)
        list->children[0]->length--;
    else if (fault_number == 1)
        list->n_buffers--;
    else
        string_offsets[1] = fault_number == 2 ? -1 : 1 << 20;
    return code;
}

static void malformed_arrays_and_overlong_strings_are_refused(void **state)
{
    (void)state;
    spill_ctx *ctx = open_small((sp_tuning){0});
    for (fault_number = 0; fault_number < 4; fault_number++) {
        struct ArrowArrayStream stream =
            exported(lists(ctx, SPILL_VALUES(spill_i64(2), spill_i64(1))));
        get_sound_array = stream.get_next;
        stream.get_next = get_spoilt_array;
        spill_import_arrow(ctx, &stream, NULL);
        assert_failed(ctx, SPILL_ERR_DATA,
                      fault_number < 3 ? "not valid Arrow" : "over the limit of 256");
    }
    close_ok(ctx);
}

static void every_fault_is_reported_and_leaks_nothing(void **state)
{
    (void)state;
    for (int nth = 1;; nth++) {
        atomic_int countdown = nth;
        spill_ctx *ctx = open_with((spill_options){.memory_bytes = 4 * SPILL_MIB, .threads = 1},
                                   (sp_tuning){.fault = fail_nth_call, .fault_arg = &countdown});
        spill_ds *large = lists(ctx, SPILL_VALUES(spill_i64(40), spill_i64(1000)));
        uint64_t count;
        spill_count(there_and_back(ctx, spill_cartesian(large, nested(ctx)), NULL), &count);
        assert_int_equal(count, spill_close(ctx, NULL) == SPILL_OK ? 3 : 0);
        if (countdown > 0) {
            assert_true(count == 3 && nth > 100);
            return;
        }
    }
}

static int (*get_whole_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
static int (*get_whole_array)(struct ArrowArrayStream *, struct ArrowArray *);

static int get_first_field(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    int code = get_whole_schema(stream, out);
    out->children[1]->release(out->children[1]);
    out->n_children = 1;
    return code;
}

static int get_first_column(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    int code = get_whole_array(stream, out);
    if (out->release != NULL) {
        out->children[1]->release(out->children[1]);
        out->n_children = 1;
    }
    return code;
}

static void the_only_column_may_be_a_struct(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    struct ArrowArrayStream stream =
        exported(spill_parallelize(ctx, "((Long, String), Long)",
                                   SPILL_VALUES(spill_i64(1), spill_cstr("a"), spill_i64(2)), 1));
    get_whole_schema = stream.get_schema;
    get_whole_array = stream.get_next;
    stream.get_schema = get_first_field;
    stream.get_next = get_first_column;
    assert_writes(spill_import_arrow(ctx, &stream, NULL), "1\ta\n");
    close_ok(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_kind_of_record_survives),
        TEST(rows_keep_their_columns),
        TEST(the_only_column_may_be_a_struct),
        TEST(names_come_back_and_flat_columns_fill_nested_tuples),
        TEST(what_does_not_fit_is_named),
        TEST(bytes_that_are_not_utf8_go_as_binary_only),
        TEST(arrays_outlive_the_context_and_their_parents),
        TEST(abandoned_streams_give_their_memory_back),
        TEST(a_stream_outlasts_keep_only),
        TEST(passing_threads_read_two_streams_during_an_import),
        TEST(lists_larger_than_memory_survive),
        TEST(a_checkpoint_is_reused_only_for_content_known_to_be_the_same),
        TEST(malformed_arrays_and_overlong_strings_are_refused),
        TEST(every_fault_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
