/* The parts of remote access that need no server: addresses, and the parsing of answers. */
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

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_bucket_has_the_address_that_amazon_gives_it),
                                       TEST(an_answer_cut_anywhere_has_no_value)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
