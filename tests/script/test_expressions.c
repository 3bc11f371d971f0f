/* Seeded random expressions of one number, n, with a call of each of the library's rows on top.
 * The vectors run them on one row, on batches and with their lists stored, and the VM runs them
 * too.
 *
 * `test_expressions SEED` prints a round of them instead, each with its values, for
 * tests/conformance/compare-expressions to try on Spark.
 */
#include "script/check/check.h"
#include "script/library/library.h"
#include "script/script.h"
#include "tests/support/support.h"

enum { ROWS_MAX = 2000, INPUTS = 6, TRIES = 40, LONG_LIST = 15000 };

static const char prelude[] =
    "import java.time._; val words = List(\"\", \"a\", \"12\", \"a b  c\", \" Héllo \", \"-3.5\", "
    "\"a,b,,\", \"true\", "
    "\"abab\", \"x1\\ty\", \"B\"); "
    "val reals = List(0.0, 1.0, -2.5, 0.5, 3.75, 100.0, -1.0, 0.001, 2.0, 12345.678, 0.25); "
    "val letters = \"aZ 7é,bAx_0\"";

typedef struct generator {
    spill_ctx *ctx;
    sp_compiler c;
    uint64_t seed;
    bool long_lists; /* as the receiver of the call on top */
    bool with_dates; /* and big numbers */
    sp_symbol *rows[ROWS_MAX];
    size_t row_count;
    const sp_scope *scope; /* the prelude's names, and n */
    const sp_scope *params;
} generator;

static generator g;

#define TEXT(...) sp_text(&g.c, __VA_ARGS__)
#define ONE_OF(...)                                                                                \
    ((const char *[]){__VA_ARGS__})[below(SP_LENGTH(((const char *[]){__VA_ARGS__})))]

static int below(size_t bound)
{
    return (int)random_below(&g.seed, bound);
}

static const sp_ty *type_named(const char *text)
{
    return sp_resolve(&g.c, NULL, sp_parse_type_text(&g.c, text), NULL);
}

static const sp_ty *any_type(char constraint)
{
    return type_named(constraint == 'I'   ? ONE_OF("Int", "Long")
                      : constraint == 'N' ? ONE_OF("Int", "Long", "Double")
                      : below(3) > 0      ? ONE_OF("Int", "String")
                      : constraint == 'O' || constraint == 'K'
                          ? ONE_OF("Double", "Char", "Long", "Boolean")
                          : ONE_OF("Double", "Char", "Boolean", "(Int, String)", "Option[Int]",
                                   "List[Int]", "(String, List[String])"));
}

static const char *expression(const sp_ty *type, int depth);

static const char *several(const sp_ty *const *types, size_t step, size_t count, int depth)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = TEXT("%s%s%s", text, i > 0 ? ", " : "", expression(types[i * step], depth));
    return text;
}

static const char *bind(const sp_ty *type)
{
    sp_node *value = sp_variable_new(&g.c, (sp_variable){.type = type});
    size_t count = 0;
    for (const sp_scope *it = g.params; it != NULL; it = it->outer)
        count++;
    sp_declare(&g.c, &g.params, (sp_scope){.name = TEXT("v%zu", count), .value = value});
    return g.params->name;
}

static const char *function(const sp_ty *type, int depth)
{
    if (sp_is(type->name, "Ordering"))
        return TEXT("Ordering[%s]%s", type->parts[0]->text, ONE_OF("", ".reverse"));
    const sp_scope *outer = g.params;
    const char *params = "";
    bool typed = below(3) == 0;
    for (size_t i = 0; i + 1 < type->count; i++)
        params = TEXT("%s%s%s%s", params, i > 0 ? ", " : "", bind(type->parts[i]),
                      typed && type->name == NULL ? TEXT(": %s", type->parts[i]->text) : "");
    const sp_ty *result = sp_ty_result(type);
    const char *guard = sp_is(type->name, "Partial") ? expression(&sp_ty_boolean, depth) : NULL;
    const char *text = guard != NULL ? TEXT("{ case %s if %s => %s }", params, guard,
                                            expression(result->parts[0], depth))
                                     : TEXT("(%s) => %s", params, expression(result, depth));
    g.params = outer;
    return text;
}

/* Code for an integer from 0 up to the bound, which differs from row to row. */
static const char *varying(int bound)
{
    const char *base = "n";
    for (const sp_scope *it = g.params; it != NULL; it = it->outer) {
        if (below(3) > 0)
            base = TEXT("%s.toString.length + n", it->name);
        if (it->value->type->kind == SP_TY_INT)
            base = TEXT("%s.abs", it->name);
    }
    int factor = 1 + below(5);
    return TEXT("((%s) * %d + %d) %% %d", base, factor, below(11), bound);
}

static const char *collection(const sp_ty *type, int depth)
{
    const sp_ty *item = type->parts[0];
    if (sp_is(type->name, "Range"))
        return TEXT("(%s to 4)", varying(6));
    const char *items = several(&item, 0, type->kind == SP_TY_OPTION ? 1 : 4, depth);
    if (type->kind == SP_TY_OPTION)
        return TEXT("(if (%s > 0) Some(%s) else None)", varying(3), items);
    return TEXT("List(%s).take(%s)%s", items, varying(7),
                sp_among(type->name, "List Seq Iterable") ? ""
                : sp_is(type->name, "Iterator")           ? ".iterator"
                                                          : TEXT(".to%s", type->name));
}

/* Code for a date or a big number, as a format for one integer. Gives NULL for any other type. */
static const char *wrapper_format(const sp_ty *type)
{
    static const char *const formats[][2] = {
        {"LocalDate", "LocalDate.ofEpochDay(19000 + 53 * (%s))"},
        {"LocalTime", "LocalTime.ofSecondOfDay(7001 * (%s))"},
        {"LocalDateTime", "LocalDateTime.of(2024, 2, 20, 3, 4).plusHours(59 * (%s))"},
        {"Instant", "Instant.ofEpochMilli(123456789012L * (%s))"},
        {"Duration", "Duration.ofMillis(98765L * (%s - 3))"},
        {"DayOfWeek", "DayOfWeek.of(1 + (%s) %% 7)"},
        {"BigInt", "(BigInt(\"123456789012345678901\") * (%s - 3))"},
        {"BigDecimal", "BigDecimal(reals(%s))"}};
    for (size_t i = 0; type->kind == SP_TY_WRAPPER && i < SP_LENGTH(formats); i++) {
        if (sp_is(type->name, formats[i][0]))
            return formats[i][1];
    }
    return NULL;
}

static const char *leaf(const sp_ty *type, int depth)
{
    for (const sp_scope *it = g.params; it != NULL; it = it->outer) {
        if (sp_is(it->value->type->text, type->text) && below(3) > 0)
            return it->name;
    }
    bool constant = below(4) == 0;
    switch (type->kind) {
    case SP_TY_INT:
        if (!sp_is(type->name, "Int"))
            return TEXT("(%s + 96).to%s", varying(6), type->name);
        return constant ? TEXT("%d", below(4)) : TEXT("(%s - 1)", varying(6));
    case SP_TY_LONG:
        return constant ? TEXT("%dL", below(9)) : TEXT("(%s - 3L)", varying(11));
    case SP_TY_DOUBLE:
        return constant ? ONE_OF("0.0", "1.5", "2.5e-5") : TEXT("reals(%s)", varying(11));
    case SP_TY_BOOLEAN:
        return TEXT("(%s > 0)", varying(3));
    case SP_TY_CHAR:
        return constant ? ONE_OF("'a'", "','") : TEXT("letters(%s)", varying(11));
    case SP_TY_STRING:
        return constant ? ONE_OF("\"a\"", "\",\"", "\" \"", "\"\"")
                        : TEXT("words(%s)", varying(11));
    case SP_TY_TUPLE:
        return TEXT("(%s)", several(type->parts, 1, type->count, depth));
    case SP_TY_WRAPPER:
        if (wrapper_format(type) != NULL)
            return TEXT(wrapper_format(type), varying(11));
        if (sp_is(type->name, "Try"))
            return TEXT("Try(%s)", expression(type->parts[0], depth));
        return sp_is(type->name, "Regex")
                   ? ONE_OF("\"a\".r", "\"[a-z]+\".r", "\"(\\\\w)(.)\".r", "\"b*\".r")
                   : TEXT("\"(.)(b?)\".r.findFirstMatchIn(words(%s)).get", varying(11));
    default:
        return collection(type, depth);
    }
}

static const char *receiver_of(const sp_ty *type, int depth, bool on_top)
{
    if (!on_top || !sp_is(type->name, "Iterable"))
        return TEXT(type->kind == SP_TY_FUNCTION ? "(%s)" : "%s", expression(type, depth));
    const sp_ty *item = type->parts[0];
    if (g.long_lists)
        return TEXT("(0 until %d).map(%s)", LONG_LIST,
                    function(type_named(TEXT("Int => %s", item->text)), 0));
    return item->kind == SP_TY_CHAR
               ? expression(&sp_ty_string, depth)
               : TEXT("%s%s", expression(sp_ty_seq(&g.c, "List", item), depth),
                      ONE_OF("", "", "", "", ".toVector", ".toArray", ".toSet"));
}

static const char *arguments(const sp_symbol *row, const sp_bindings *bindings, size_t list,
                             int depth)
{
    const char *text = "";
    for (size_t i = 0; i < row->param_count; i++) {
        const sp_param *it = &row->params[i];
        if (it->list != list || (it->tree->kids[1] != NULL && below(2) == 0))
            continue;
        const sp_ty *type =
            it->type != NULL ? sp_ty_substitute(&g.c, it->type, bindings, NULL) : &sp_ty_double;
        size_t count = it->tree->repeated ? 2 : 1;
        text =
            TEXT("%s%s%s", text, *text != '\0' ? ", " : "",
                 sp_is(it->tree->name, "format") ? "\"<%6s>\"" : several(&type, 0, count, depth));
    }
    return text;
}

static const char *call(const sp_symbol *row, sp_bindings bindings, int depth, bool on_top)
{
    for (size_t i = 0; i < row->type_count; i++) {
        const sp_ty *it = row->types[i];
        if (sp_ty_substitute(&g.c, it, &bindings, NULL) == it)
            bindings.each[bindings.count++] =
                (struct sp_binding){it->name, .type = any_type(it->constraint)};
    }
    const char *name = row->method->names;
    for (const char *next = name; (next = strchr(next, ' ')) != NULL; next++)
        name = below(2) == 0 ? next + 1 : name;
    name = TEXT("%.*s", (int)strcspn(name, " "), name);
    name = sp_is(name, "with") ? "`with`" : name;
    const char *text = strncmp(name, "new.", 4) == 0 ? TEXT("new %s", name + 4) : name;
    if (sp_among("format", row->method->names))
        text = ONE_OF("\"%.2f|%9.1e\".format", "\"%,.0f %-7s|\".format", "\"%+08.3f%%%f\".format");
    else if (row->receiver != NULL)
        text =
            TEXT("%s.%s",
                 receiver_of(sp_ty_substitute(&g.c, row->receiver, &bindings, NULL), depth, on_top),
                 name);
    /* These give very many items for a few. */
    if (sp_among(name, "permutations combinations subsets"))
        text = TEXT("%.*stake(4).%s", (int)(strlen(text) - strlen(name)), text, name);
    size_t lists = row->tree->count - SP_DEF_LISTS;
    if (lists == 0 && row->type_count > row->receiver_types)
        text = TEXT("%s[%s]", text, row->type_count == 2 ? "Int, String" : "Int");
    else if (sp_among(name, "Ordering Ordering.fromLessThan"))
        text = TEXT("%s[%s]", text, sp_ty_substitute(&g.c, row->types[0], &bindings, NULL)->text);
    for (size_t list = 0; list < lists; list++) {
        if (!row->tree->kids[SP_DEF_LISTS + list]->implicit || below(3) == 0)
            text = TEXT("%s(%s)", text, arguments(row, &bindings, list, depth));
    }
    return TEXT("(%s)", text);
}

/* A call that gives just this type, or NULL. */
static const char *call_giving(const sp_ty *type, int depth)
{
    for (int i = 0; i < TRIES; i++) {
        const sp_symbol *row = g.rows[below(g.row_count)];
        sp_bindings bindings = {0};
        /* A huge number could become the length of a list. */
        if (row->result == NULL || row->receiver == NULL ||
            sp_among(row->method->names, "hashCode ## << >>>") ||
            (wrapper_format(row->receiver) != NULL && wrapper_format(type) == NULL) ||
            !sp_ty_conforms(&g.c, type, row->result, &bindings))
            continue;
        const char *given = sp_ty_substitute(&g.c, row->result, &bindings, NULL)->text;
        if (sp_is(strncmp(given, "Self", 4) == 0 ? TEXT("List%s", given + 4) : given, type->text))
            return call(row, bindings, depth, false);
    }
    return NULL;
}

static const char *matching(const sp_ty *type, int depth)
{
    const sp_ty *item = any_type(0);
    bool optional = below(2) == 0;
    const char *subject =
        expression(type_named(TEXT("%s[%s]", optional ? "Option" : "List", item->text)), depth);
    const char *otherwise = below(8) > 0 ? TEXT("case _ => %s", expression(type, depth)) : "";
    const sp_scope *outer = g.params;
    const char *name = bind(item);
    const char *pattern =
        TEXT(optional ? "Some(%s)" : ONE_OF("%s :: _", "List(_, %s, _*)", "_ :+ %s"), name);
    const char *guard = below(2) == 0 ? TEXT(" if %s", expression(&sp_ty_boolean, 0)) : "";
    const char *value = expression(type, depth);
    g.params = outer;
    return TEXT("(%s match { case %s%s => %s; %s })", subject, pattern, guard, value, otherwise);
}

static const char *expression(const sp_ty *type, int depth)
{
    if (type->kind == SP_TY_FUNCTION)
        return function(type, depth);
    int form = depth > 0 ? below(12) : -1;
    if (form == 0)
        return matching(type, depth - 1);
    if (form == 1) {
        const char *condition = expression(&sp_ty_boolean, depth - 1);
        const char *then = expression(type, depth - 1);
        return TEXT("(if (%s) %s else %s)", condition, then, expression(type, depth - 1));
    }
    const char *text = form > 6 ? call_giving(type, depth - 1) : NULL;
    return text != NULL ? text : leaf(type, 0);
}

/* The value in a form that Scala prints alike; with long lists, as checksums. */
static const char *shown(const char *value, const sp_ty *type)
{
    if (type->kind == SP_TY_TUPLE && type->count > 0) {
        const char *parts = "";
        for (size_t i = 0; i < type->count; i++)
            parts = TEXT("%s%s%s", parts, i > 0 ? ", " : "",
                         shown(TEXT("t._%zu", i + 1), type->parts[i]));
        return TEXT("(%s match { case t => (%s) })", value, parts);
    }
    if (sp_is(type->name, "Try"))
        return TEXT("%s.toOption", value);
    if (!sp_ty_has_items(type) || type->kind == SP_TY_OPTION)
        return value;
    const char *item = shown("e", type->parts[0]);
    if (g.long_lists)
        return TEXT(
            "%s.toList.map(e => %s.toString.hashCode).zipWithIndex.map(p => p._1 * p._2).sum",
            value, item);
    return type->kind != SP_TY_SEQ ? TEXT("%s.toList.map(e => %s.toString).sorted", value, item)
           : sp_is(item, "e")      ? TEXT("%s.toList", value)
                                   : TEXT("%s.toList.map(e => %s)", value, item);
}

/* Checks the code, and gives NULL if it is rejected, as when it sorts what has no order. */
static const sp_node *checked(const char *code)
{
    g.c.depth = 0;
    g.c.steps = 0;
    if (setjmp(g.c.escape) == 0)
        return sp_check(&g.c, g.scope, sp_parse_code(&g.c, code), NULL);
    spill_clear_error(g.ctx);
    return NULL;
}

/* An expression that gives a String, or NULL if the row prints or depends on chance. */
static const char *instance_of(const sp_symbol *row)
{
    const char *code = "";
    for (int i = 0; i < TRIES; i++) {
        code = call(row, (sp_bindings){0}, g.long_lists ? 0 : 2, true);
        const sp_node *node = checked(code);
        if (node != NULL && node->type->kind == SP_TY_FUNCTION && node->type->name == NULL)
            node = checked(code = TEXT("%s(%s)", code, leaf(node->type->parts[0], 0)));
        else if (node != NULL && node->type->kind == SP_TY_FUNCTION)
            node =
                checked(code = TEXT("%s.sorted(%s)",
                                    leaf(sp_ty_seq(&g.c, "List", node->type->parts[0]), 0), code));
        if (node != NULL && node->flags == 0)
            return TEXT("(\"\" + %s)", shown(code, node->type));
        if (node != NULL && i == TRIES / 2)
            return NULL;
    }
    if (checked(code) == NULL)
        fail_msg("no call of %s is accepted, such as %s", row->method->names, code);
    return NULL;
}

static bool has_no_example(const sp_ty *type)
{
    if (type != NULL && wrapper_format(type) != NULL)
        return !g.with_dates;
    bool needs =
        type != NULL &&
        (type->kind == SP_TY_HANDLE || type->kind == SP_TY_CLASS || type->kind == SP_TY_OBJECT ||
         (type->kind == SP_TY_WRAPPER && !sp_among(type->name, "Regex Match Exception Try")));
    for (size_t i = 0; type != NULL && i < type->count; i++)
        needs |= has_no_example(type->parts[i]);
    return needs;
}

static void start(uint64_t seed, bool long_lists, bool with_dates)
{
    g = (generator){open_with((spill_options){.memory_bytes = 2048 * SPILL_MIB}, (sp_tuning){0}),
                    .seed = seed, .long_lists = long_lists, .with_dates = with_dates};
    sp_compiler *c = &g.c;
    c->env = &g.ctx->env;
    c->here.source = SP_NEW(c, (sp_source){"test", .text = {sp_empty, 0}});
    sp_library_open(c, sp_library_tables, sp_library_table_count, sp_library_files,
                    sp_library_file_count);
    sp_block block = sp_block_new(c, NULL);
    c->checker->statement = block.node;
    const sp_tree *names = sp_parse_code(c, TEXT("%s; val n = 1", prelude));
    for (size_t i = 0; i < names->count; i++)
        sp_check_statement(c, &block, names->kids[i], NULL);
    g.scope = block.scope;
    for (size_t i = 0; i < sp_library_table_count; i++) {
        const sp_method_table *table = sp_library_tables[i];
        bool has_dates = sp_is(table->title, "Dates and times") || strstr(table->title, "Big");
        if (sp_is(table->title, "An application's set-up") || strstr(table->title, "hold a") ||
            (has_dates && !with_dates))
            continue;
        for (const sp_method *it = table->methods; it < table->methods + table->count; it++) {
            if (*it->names == '$' || it->refusal != NULL ||
                sp_among(it->names, "implicitly productArity") ||
                strncmp(it->names, "zipped.", strlen("zipped.")) == 0)
                continue;
            sp_symbol *row = SP_NEW(c, (sp_symbol){.method = it});
            if (it->receiver != NULL)
                sp_read_receiver(c, row);
            sp_read_signature(c, row);
            assert_true(g.row_count < ROWS_MAX);
            bool is_left_out = has_no_example(row->receiver) || has_no_example(row->result);
            for (size_t j = 0; j < row->param_count; j++)
                is_left_out |= has_no_example(row->params[j].type);
            if (!is_left_out && (!has_dates || row->receiver != NULL))
                g.rows[g.row_count++] = row;
        }
    }
    assert_true(g.row_count > 300);
}

static void finish(void)
{
    sp_arena_free(g.c.env, &g.c.arena);
    close_ok(g.ctx);
}

/* Runs `code` with `body` as the function f, and gives what it prints, followed by any error. */
static const char *outcome(size_t memory_mib, const char *body, const char *code)
{
    char *printed;
    size_t bytes;
    FILE *to = open_memstream(&printed, &bytes);
    spill_ctx *ctx = open_with(
        (spill_options){.memory_bytes = memory_mib * SPILL_MIB, .threads = 1}, (sp_tuning){0});
    sp_script *script = sp_script_open(ctx, &(sp_script_options){.printed = to, .output = "-"});
    const char *text = TEXT("%s\ndef f(n: Int) = %s\n%s", prelude, body, code);
    spill_error error = {0};
    bool sound = sp_script_check(script, "test", spill_cstr(text).as.bytes) == SP_SCRIPT_SOUND;
    if (sound)
        sp_script_run(script);
    sp_script_close(script);
    bool failed = spill_close(ctx, &error) != SPILL_OK;
    fclose(to);
    for (char *nul = printed; (nul += strlen(nul)) < printed + bytes;)
        *nul = ' ';
    if (!sound)
        fail_msg("%s\n%s", error.message, body);
    const char *place = strstr(error.message, "test:");
    text = TEXT("%s%s", printed, !failed ? "" : place != NULL ? place : error.message);
    free(printed);
    return text;
}

static void assert_alike(const char *body, const char *got, const char *expected)
{
    if (!sp_is(got, expected))
        fail_msg("%.900s\nand not\n%.900s\nfrom %s", got, expected, body);
}

static void batches_and_the_vm_give_what_single_rows_give(void **state)
{
    (void)state;
    const char *seed = getenv("SEED");
    start(seed != NULL ? strtoull(seed, NULL, 10) : 1, false, true);
    size_t failing = 0;
    for (size_t i = 0; i < 2 * g.row_count; i++) {
        const char *body = instance_of(g.rows[i % g.row_count]);
        if (body == NULL)
            continue;
        const char *expected = outcome(128, body, "for (n <- 0 until 40) println(f(n))");
        /* A var makes the statement imperative, and with it all that f is inlined as. */
        assert_alike(body,
                     outcome(128, body, "var n = 0; while (n < 40) { println(f(n)); n += 1 }"),
                     expected);
        const char *error = strstr(expected, "test:");
        const char *all = "sc.parallelize(0 until %d, 1).map(f).collect.foreach(println)";
        assert_alike(body, outcome(128, body, TEXT(all, 40)), error != NULL ? error : expected);
        failing += error != NULL;
    }
    assert_in_range(failing, g.row_count / 10, g.row_count);
    finish();
}

static void stored_lists_give_what_lists_in_memory_give(void **state)
{
    (void)state;
    const char *seed = getenv("SEED");
    start(seed != NULL ? strtoull(seed, NULL, 10) : 2, true, false);
    for (size_t i = 0; i < g.row_count; i++) {
        const sp_symbol *row = g.rows[i];
        /* These need memory, give too much, or take too long. */
        if (row->receiver == NULL || !sp_is(row->receiver->name, "Iterable") ||
            sp_among(row->method->names, "sortWith combinations permutations tails inits mkString "
                                         "indexOfSlice containsSlice"))
            continue;
        const char *body = instance_of(row);
        if (body != NULL)
            assert_alike(body,
                         outcome(5, body, "sc.parallelize(3 to 3, 1).map(f).foreach(println)"),
                         outcome(512, body, "println(f(3))"));
    }
    finish();
}

static void print_round(uint64_t seed)
{
    start(seed, false, false);
    puts(prelude);
    for (size_t i = 0; i < g.row_count; i++) {
        const char *body = instance_of(g.rows[i]);
        for (int n = 0; body != NULL && n < INPUTS; n++) {
            const char *value = outcome(128, body, TEXT("print(f(%d).replace('\\n', '|'))", n));
            printf("%s\x1f%s%s", n == 0 ? body : "", strstr(value, "test:") ? "fails" : value,
                   n + 1 == INPUTS ? "\n" : "");
        }
    }
    finish();
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        print_round(strtoull(argv[1], NULL, 10));
        return 0;
    }
    const struct CMUnitTest tests[] = {TEST(batches_and_the_vm_give_what_single_rows_give),
                                       TEST(stored_lists_give_what_lists_in_memory_give)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
