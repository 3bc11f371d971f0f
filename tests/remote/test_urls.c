/* What needs no server, and a sweep of faults, which test_remote.sh runs with its servers. */
#include <errno.h>

#include "formats/remote/aws.h"
#include "tests/support/support.h"

static void assert_address(sp_aws aws, const char *bucket, const char *expected)
{
    spill_ctx *ctx = open_plain();
    sp_buffer url = {0};
    sp_aws_address(&ctx->env, &aws, sp_str(bucket), &url);
    assert_string_equal(url.data, expected);
    sp_buffer_free(&ctx->env, &url);
    close_ok(ctx);
}

/* Nothing is sent. */
static void a_bucket_has_the_address_that_amazon_gives_it(void **state)
{
    (void)state;
    assert_address((sp_aws){.region = "eu-west-1"}, "a-1",
                   "https://a-1.s3.eu-west-1.amazonaws.com");
    assert_address((sp_aws){.region = "cn-north-1"}, "a.b",
                   "https://s3.cn-north-1.amazonaws.com.cn/a.b");
    assert_address((sp_aws){.region = "auto", .endpoint = "http://127.0.0.1:9/"}, "a",
                   "http://127.0.0.1:9/a");
}

static void an_answer_cut_anywhere_has_no_value(void **state)
{
    (void)state;
    const char *xml = "<AB/><A x='1' y=\"2\"><B>b</B></A>";
    const char *json = "{\"x\": [\"]\\\"\", {\"a\": 1}], \"a\" : {\"b\":12}}";
    spill_str value;
    for (size_t len = 0; len < strlen(xml); len++)
        assert_null(sp_xml_content((spill_str){xml, len}, "A").ptr);
    for (size_t len = 0; len < strlen(json); len++)
        assert_false(sp_json_next(&(spill_str){json, len}, &value));

    sp_element element;
    assert_true(sp_xml_next(&(spill_str){xml, strlen(xml)}, "A", &element));
    assert_true(sp_str_is(element.content, "<B>b</B>"));
    assert_true(sp_str_is(sp_xml_attribute(element, "y"), "2"));
    assert_true(sp_json_next(&(spill_str){json, strlen(json)}, &value));
    assert_true(sp_str_is(sp_json_find(value, "a.b"), "12"));
}

typedef struct sweep {
    atomic_size_t calls;
    size_t failing;
} sweep;

static int fail_one(void *arg, sp_call *call)
{
    (void)call;
    sweep *it = arg;
    return ++it->calls == it->failing ? EIO : 0;
}

/* Saves a line from the web as objects under `place`, and copies those to a file there. */
static uint64_t round_trip(spill_ctx *ctx, const char *place)
{
    char web[256];
    char folder[256];
    char file[256];
    snprintf(web, sizeof web, "%s/whole/small", getenv("TEST_WEB"));
    snprintf(folder, sizeof folder, "%s/folder", place);
    snprintf(file, sizeof file, "%s/file", place);
    spill_save_as_object_file(spill_text_file(ctx, web), folder);
    spill_write(spill_object_file(ctx, folder, "String"), file);
    uint64_t lines = 0;
    uint64_t rows = 0;
    spill_count(spill_text_file(ctx, file), &lines);
    spill_count(spill_hbase_table(ctx, getenv("TEST_HBASE"), "small"), &rows);
    return lines + rows;
}

static void every_fault_is_reported_and_leaks_nothing(void **state)
{
    (void)state;
    if (getenv("TEST_WEB") == NULL)
        skip();
    size_t descriptors = open_descriptors();
    const char *roots[] = {"s3://bucket", getenv("TEST_HDFS")};
    const char *stride = getenv("STRIDE");
    for (size_t i = 0; i < SP_LENGTH(roots); i++) {
        for (size_t nth = 1;; nth += stride != NULL ? strtoul(stride, NULL, 10) : 11) {
            sweep faults = {.failing = nth};
            char place[128];
            snprintf(place, sizeof place, "%s/sweep/%zu", roots[i], nth);
            spill_ctx *ctx = open_with((spill_options){.memory_bytes = 32 * SPILL_MIB},
                                       (sp_tuning){fail_one, .fault_arg = &faults});
            uint64_t count = round_trip(ctx, place);
            spill_error error;
            spill_status status = spill_close(ctx, &error);
            assert_true(status == SPILL_OK ? count == 2 : error.message[0] != '\0');
            assert_int_equal(open_descriptors(), descriptors);
            if (faults.calls < nth) {
                assert_string_equal(error.message, "");
                break;
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_bucket_has_the_address_that_amazon_gives_it),
                                       TEST(an_answer_cut_anywhere_has_no_value),
                                       TEST(every_fault_is_reported_and_leaks_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
