/* How a lineage is shown, as text and as a Graphviz graph. */
#include "tests/support/support.h"

static spill_ds *diamond(spill_ctx *ctx)
{
    write_text("a\"b", "x\n");
    spill_ds *lines = spill_persist(spill_coalesce(spill_text_file(ctx, "a\"b"), 1));
    return spill_take(spill_union(spill_distinct(lines), lines), 5);
}

static void the_lineage_shows_as_text(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *ds = diamond(ctx);
    assert_string_equal(spill_debug_string(ds), "(1) #5 take 5: String\n"
                                                "(2) #4 union: String\n"
                                                "+- (1) #3 distinct: String\n"
                                                "   +- (1) #2 coalesce: String [persist]\n"
                                                "      (2) #1 text_file a\"b (2 B): String\n"
                                                "+- (1) #2 coalesce: String [persist], as above\n");
    count_of(spill_local_checkpoint(ds));
    assert_string_equal(spill_debug_string(ds), "(1) #1 take 5: String [checkpointed]\n");
    close_ok(ctx);
}

static void the_lineage_shows_as_a_graph(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    assert_string_equal(spill_explain_dot(diamond(ctx)),
                        "digraph lineage {\n"
                        "    node [shape=box];\n"
                        "    n1 [label=\"#1 text_file a\\\"b (2 B): String\\n2 partitions\"];\n"
                        "    n2 [label=\"#2 coalesce: String [persist]\\n1 partition\"];\n"
                        "    n1 -> n2;\n"
                        "    n3 [label=\"#3 distinct: String\\n1 partition\"];\n"
                        "    n2 -> n3 [style=bold, label=shuffle];\n"
                        "    n4 [label=\"#4 union: String\\n2 partitions\"];\n"
                        "    n3 -> n4;\n"
                        "    n2 -> n4;\n"
                        "    n5 [label=\"#5 take 5: String\\n1 partition\"];\n"
                        "    n4 -> n5;\n"
                        "}\n");
    close_ok(ctx);
}

static void a_long_lineage_shows_in_proportion(void **state)
{
    (void)state;
    spill_ctx *ctx = open_plain();
    spill_ds *ds = spill_range(ctx, 0, 1, 1);
    for (int i = 0; i < 5000; i++)
        ds = spill_subtract(ds, ds);
    assert_in_range(strlen(spill_debug_string(ds)), 5000, 5000 * 300);
    assert_contains(spill_explain_dot(ds), "n5000 -> n5001");
    close_ok(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_lineage_shows_as_text),
        TEST(the_lineage_shows_as_a_graph),
        TEST(a_long_lineage_shows_in_proportion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
