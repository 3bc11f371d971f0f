/* script/syntax/parser.c: tokens, lists, types and statements. */
#include "script/syntax/parser.h"

sp_tree *sp_tree_new(sp_compiler *c, sp_tree_kind kind, sp_place place, const char *name)
{
    return SP_NEW(c, (sp_tree){.kind = kind, .place = place, .name = name});
}

sp_tree *sp_tree_add(sp_compiler *c, sp_tree *tree, size_t count, sp_tree *const *kids)
{
    for (size_t i = 0; i < count; i++) {
        tree->kids = sp_with_room(c, tree->kids, tree->count, sizeof(sp_tree *));
        tree->kids[tree->count++] = kids[i];
    }
    return tree;
}

sp_tree *sp_tree_call(sp_compiler *c, sp_place place, sp_tree *receiver, const char *name,
                      sp_tree *argument)
{
    sp_tree *method = SP_WITH(c, sp_tree_new(c, SP_TREE_SELECT, place, name), receiver);
    return argument == NULL
               ? method
               : SP_WITH(c, sp_tree_new(c, SP_TREE_APPLY, place, NULL), method, argument);
}

void sp_refuse(sp_parser *p, const char *why)
{
    sp_point_at(p->c, sp_place_of(p));
    sp_reject(p->c, "%s", why);
}

void sp_expected(sp_parser *p, const char *what)
{
    static const char *const outside[][2] = {
        {"abstract class trait sealed extends with super this override",
         "; a simple `case class` is"},
        {"object", " but as a script's last statement, with a `main` or `extends App`"},
        {"finally", "; put its statements after the `try`"},
        {"null", "; use an Option"},
        {"return", "; a function gives the value of its last expression"},
        {"implicit", "; pass the value, as in xs.sorted(ordering)"},
        {"lazy", "; use a `val` or a `def`"},
        {"forSome macro <: >: # @", ""},
    };
    const sp_token *token = p->at;
    for (size_t i = 0; token->kind == SP_TOKEN_MARK && i < SP_LENGTH(outside); i++) {
        if (sp_among(token->text, outside[i][0]))
            sp_refuse(p, sp_text(p->c, "`%s` is not supported%s", token->text, outside[i][1]));
    }
    p->c->incomplete = token->kind == SP_TOKEN_END;
    const char *quote = token->kind == SP_TOKEN_END || token->kind == SP_TOKEN_STRING ? "" : "`";
    sp_refuse(p, sp_text(p->c, "expected %s, but found %s%s%s", what, quote, token->text, quote));
}

void sp_expect(sp_parser *p, const char *mark)
{
    if (!sp_accept(p, mark))
        sp_expected(p, sp_text(p->c, "`%s`", mark));
}

const char *sp_expect_name(sp_parser *p)
{
    if (p->at->kind != SP_TOKEN_NAME)
        sp_expected(p, "a name");
    return p->at++->text;
}

const char *sp_fresh_name(sp_parser *p)
{
    return sp_text(p->c, " %zu", p->c->variables++);
}

sp_tree *sp_parse_list(sp_parser *p, sp_tree *tree, sp_parse_fn *parse)
{
    const char *closer = sp_sees(p, "(") ? ")" : "]";
    bool outer = p->in_parentheses;
    p->in_parentheses = true;
    p->at++;
    tree->implicit = p->source->name == NULL && sp_accept(p, "implicit");
    while (!sp_accept(p, closer)) {
        SP_WITH(p->c, tree, parse(p));
        if (!sp_accept(p, ",") && !sp_sees(p, closer))
            sp_expected(p, sp_text(p->c, "`,` or `%s`", closer));
    }
    p->in_parentheses = outer;
    return tree;
}

sp_tree *sp_parse_literal(sp_parser *p)
{
    bool negative =
        sp_sees_name(p, "-") && p->at[1].kind >= SP_TOKEN_INT && p->at[1].kind <= SP_TOKEN_DOUBLE;
    sp_token token = p->at[negative];
    if (sp_sees(p, "true") || sp_sees(p, "false"))
        token.value = spill_bool(sp_sees(p, "true"));
    else if (token.kind < SP_TOKEN_INT || token.kind > SP_TOKEN_STRING)
        return NULL;
    if (token.value.kind == SPILL_VALUE_I64 && token.value.as.i64 == INT64_MIN && !negative &&
        token.text[0] != '0')
        sp_refuse(p, "this number is too large");
    if (negative)
        token.value = token.kind == SP_TOKEN_DOUBLE
                          ? spill_f64(-token.value.as.f64)
                          : spill_i64((int64_t)(0 - (uint64_t)token.value.as.i64));
    sp_tree *literal = sp_begin(p, SP_TREE_LITERAL, NULL);
    literal->token = SP_NEW(p->c, token);
    p->at += 1 + negative;
    return literal;
}

/* A tuple of one is left as it is, since a function's parameters look the same. */
static sp_tree *parse_bare_type(sp_parser *p)
{
    if (sp_sees(p, "("))
        return sp_parse_list(p, sp_begin(p, SP_TREE_TUPLE, NULL), sp_parse_type);
    sp_tree *type = sp_begin(p, SP_TREE_TYPE, NULL);
    do {
        type->name = sp_expect_name(p);
    } while (sp_accept(p, "."));
    return sp_sees(p, "[") ? sp_parse_list(p, type, sp_parse_type) : type;
}

sp_tree *sp_parse_simple_type(sp_parser *p)
{
    sp_tree *type = parse_bare_type(p);
    return type->kind == SP_TREE_TUPLE && type->count == 1 ? type->kids[0] : type;
}

sp_tree *sp_parse_type(sp_parser *p)
{
    sp_point_at(p->c, sp_place_of(p));
    sp_descend(p->c);
    sp_tree *type = parse_bare_type(p);
    bool listed = type->kind == SP_TREE_TUPLE;
    if (sp_accept(p, "=>")) {
        sp_tree *function = sp_tree_new(p->c, SP_TREE_TYPE, type->place, "=>");
        sp_tree_add(p->c, function, listed ? type->count : 1, listed ? type->kids : &type);
        type = SP_WITH(p->c, function, sp_parse_type(p));
    } else if (listed && type->count == 1) {
        type = type->kids[0];
    }
    p->c->depth--;
    return type;
}

void sp_skip_annotations(sp_parser *p)
{
    while (sp_accept(p, "@")) {
        sp_parse_simple_type(p);
        while (sp_sees(p, "(") && p->at->newlines == 0)
            sp_parse_list(p, sp_begin(p, SP_TREE_TUPLE, NULL), sp_parse_expression);
    }
}

/* A script is one unit with no subclasses, so these restrict nothing. */
static void skip_modifiers(sp_parser *p)
{
    sp_skip_annotations(p);
    while (p->at->kind == SP_TOKEN_MARK && sp_among(p->at->text, "private protected final")) {
        p->at++;
        if (sp_accept(p, "[")) {
            if (!sp_accept(p, "this"))
                sp_expect_name(p);
            sp_expect(p, "]");
        }
    }
}

sp_tree *sp_parse_param(sp_parser *p)
{
    skip_modifiers(p);
    if (sp_sees(p, "var"))
        sp_refuse(p, "a field that is a var is not supported; make a new value with `copy`");
    sp_accept(p, "val");
    sp_tree *param = sp_begin(p, SP_TREE_PARAM, NULL);
    param->name = sp_accept(p, "_") ? sp_fresh_name(p) : sp_expect_name(p);
    sp_tree *type = NULL;
    if (sp_accept(p, ":")) {
        param->by_name = sp_accept(p, "=>");
        type = sp_parse_type(p);
        param->repeated = sp_sees_name(p, "*");
        p->at += param->repeated;
    }
    return SP_WITH(p->c, param, type, sp_accept(p, "=") ? sp_parse_expression(p) : NULL);
}

static sp_tree *parse_typed_param(sp_parser *p)
{
    sp_tree *param = sp_parse_param(p);
    if (param->kids[0] == NULL)
        sp_expected(p, "`:` and the parameter's type");
    return param;
}

static sp_tree *parse_type_param(sp_parser *p)
{
    sp_tree *name = sp_begin(p, SP_TREE_NAME, NULL);
    name->name = sp_expect_name(p);
    /* Each call is checked with its own types, so a bound such as ClassTag has nothing to add. */
    while (sp_accept(p, ":"))
        sp_parse_type(p);
    return name;
}

static sp_tree *parse_signature(sp_parser *p, sp_tree *def)
{
    sp_tree *types = sp_begin(p, SP_TREE_PARAMS, NULL);
    SP_WITH(p->c, def, sp_sees(p, "[") ? sp_parse_list(p, types, parse_type_param) : types, NULL,
            NULL);
    while (sp_sees(p, "(") && (def->kind == SP_TREE_DEF || def->count == SP_DEF_LISTS))
        SP_WITH(p->c, def, sp_parse_list(p, sp_begin(p, SP_TREE_PARAMS, NULL), parse_typed_param));
    if (def->kind == SP_TREE_DEF && sp_accept(p, ":"))
        def->kids[SP_DEF_RESULT] = sp_parse_type(p);
    return def;
}

static sp_tree *parse_named(sp_parser *p, sp_tree_kind kind)
{
    sp_tree *tree = sp_begin(p, kind, NULL);
    tree->name = sp_expect_name(p);
    return tree;
}

static sp_tree *parse_def(sp_parser *p)
{
    sp_tree *def = parse_signature(p, parse_named(p, SP_TREE_DEF));
    if (sp_sees(p, "{") && def->kids[SP_DEF_RESULT] == NULL)
        def->kids[SP_DEF_RESULT] = sp_begin(p, SP_TREE_TUPLE, NULL);
    else
        sp_expect(p, "=");
    def->kids[SP_DEF_BODY] = sp_parse_expression(p);
    return def;
}

static sp_tree *parse_class(sp_parser *p)
{
    sp_tree *def = parse_signature(p, parse_named(p, SP_TREE_CLASS));
    if (def->count == SP_DEF_LISTS)
        sp_expected(p, "`(` and the fields");
    if (sp_sees(p, "extends") && sp_is(p->at[1].text, "Serializable"))
        p->at += 2;
    if (def->kids[SP_DEF_TYPES]->count > 0 || (sp_sees(p, "{") && !sp_on_new_line(p)))
        sp_refuse(p, "a case class with type parameters or a body is not supported; use a def");
    return def;
}

/* What follows the name in `val x: Int = 1`. */
static sp_tree *parse_value(sp_parser *p)
{
    if (sp_sees(p, ","))
        sp_refuse(p, "several names for one value are not supported; define each by itself");
    sp_tree *type = sp_accept(p, ":") ? sp_parse_type(p) : NULL;
    sp_expect(p, "=");
    sp_tree *value = sp_parse_expression(p);
    return type == NULL
               ? value
               : SP_WITH(p->c, sp_tree_new(p->c, SP_TREE_TYPED, value->place, NULL), value, type);
}

static sp_tree *parse_val(sp_parser *p)
{
    sp_tree *val = sp_begin(p, SP_TREE_VAL, NULL);
    /* Here, unlike in other patterns, even a capital letter starts a new name. */
    bool plain = p->at->kind == SP_TOKEN_NAME &&
                 (sp_token_is(p->at + 1, "=") || sp_token_is(p->at + 1, ":"));
    sp_tree *pattern = plain ? parse_named(p, SP_TREE_BIND) : sp_parse_pattern(p);
    if (pattern->kind == SP_TREE_TYPED) {
        sp_tree *typed = sp_tree_new(p->c, SP_TREE_TYPED, val->place, NULL);
        return SP_WITH(p->c, val, pattern->kids[0],
                       SP_WITH(p->c, typed, parse_value(p), pattern->kids[1]));
    }
    return SP_WITH(p->c, val, pattern, parse_value(p));
}

/* Adds one of an import's members. `A => B` gives a member B of the package "A =>", which is never
 * built in, so B is refused where it is used. */
static void parse_imported(sp_parser *p, sp_tree *import, const char *package, bool braced)
{
    sp_tree *name =
        sp_accept(p, "_") ? sp_begin(p, SP_TREE_NAME, "_") : parse_named(p, SP_TREE_NAME);
    if (braced && sp_accept(p, "=>")) {
        if (sp_accept(p, "_"))
            return;
        package = sp_text(p->c, "%s.%s => ", package, name->name);
        name = parse_named(p, SP_TREE_NAME);
    }
    SP_WITH(p->c, import, SP_WITH(p->c, sp_begin(p, SP_TREE_TYPE, package), name));
}

static sp_tree *parse_import(sp_parser *p)
{
    sp_tree *import = sp_begin(p, SP_TREE_IMPORT, NULL);
    do {
        const char *package = sp_expect_name(p);
        sp_expect(p, ".");
        for (; p->at->kind == SP_TOKEN_NAME && sp_token_is(p->at + 1, "."); p->at += 2)
            package = sp_text(p->c, "%.200s.%s", package, p->at->text);
        bool braced = sp_accept(p, "{");
        do {
            parse_imported(p, import, package, braced);
        } while (braced && sp_accept(p, ",") && !sp_sees(p, "}"));
        if (braced)
            sp_expect(p, "}");
    } while (sp_accept(p, ","));
    return import;
}

/* A package only names what is in it, so its statements are the script's own. */
static void parse_package(sp_parser *p)
{
    do {
        p->package = sp_text(p->c, "%.200s%s.", p->package, sp_expect_name(p));
    } while (sp_accept(p, "."));
    p->open_packages += sp_accept(p, "{");
}

static bool skip_package_end(sp_parser *p)
{
    bool ends = p->c->depth == 1 && p->open_packages > 0 && sp_accept(p, "}");
    p->open_packages -= ends;
    return ends;
}

static sp_tree *parse_statement(sp_parser *p)
{
    if (sp_accept(p, "val"))
        return parse_val(p);
    if (sp_accept(p, "def"))
        return parse_def(p);
    if (sp_accept(p, "import"))
        return parse_import(p);
    if (sp_accept(p, "var")) {
        sp_tree *var = parse_named(p, SP_TREE_VAR);
        return SP_WITH(p->c, var, parse_value(p));
    }
    if (sp_accept(p, "type")) {
        sp_tree *alias = parse_named(p, SP_TREE_ALIAS);
        sp_expect(p, "=");
        return SP_WITH(p->c, alias, sp_parse_type(p));
    }
    if (sp_accept(p, "case")) {
        sp_expect(p, "class");
        return parse_class(p);
    }
    sp_tree *lambda = sp_parse_block_lambda(p);
    return lambda != NULL ? lambda : sp_parse_expression(p);
}

/* An application's statements become the script's own. Its main comes last, as it may use what is
 * below it, and is then called. */
static void parse_application(sp_parser *p, sp_tree *script)
{
    const sp_token *keyword = p->at++;
    p->application = sp_expect_name(p);
    if (sp_sees(p, "extends") && sp_is(p->at[1].text, "Serializable"))
        p->at += 2;
    bool is_app = sp_sees(p, "extends") && sp_is(p->at[1].text, "App");
    p->at += is_app ? 2 : 0;
    sp_expect(p, "{");
    const sp_tree *body = sp_parse_statements(p);
    sp_expect(p, "}");
    p->application = NULL;
    while (sp_accept(p, ";") || skip_package_end(p)) {
    }
    sp_tree *entry = NULL;
    for (size_t i = 0; i < body->count; i++) {
        if (body->kids[i]->kind == SP_TREE_DEF && sp_is(body->kids[i]->name, "main") &&
            entry == NULL)
            entry = body->kids[i];
        else
            SP_WITH(p->c, script, body->kids[i]);
    }
    bool lacks_entry = (entry != NULL) == is_app && p->c->refusals == NULL;
    if (lacks_entry || p->at->kind != SP_TOKEN_END) {
        p->at = keyword;
        sp_expected(p, "a statement");
    }
    sp_tree *call = sp_begin(p, entry == NULL ? SP_TREE_TUPLE : SP_TREE_APPLY, NULL);
    if (entry == NULL)
        SP_WITH(p->c, script, call);
    else
        SP_WITH(p->c, script, entry,
                SP_WITH(p->c, call, sp_begin(p, SP_TREE_NAME, "main"),
                        sp_begin(p, SP_TREE_NAME, "args")));
}

static bool at_block_end(const sp_parser *p)
{
    return p->at->kind == SP_TOKEN_END || sp_sees(p, "}") ||
           (sp_sees(p, "case") && !sp_token_is(p->at + 1, "class") &&
            !sp_token_is(p->at + 1, "object"));
}

typedef struct parsed_statement {
    sp_parser *p;
    sp_tree *block;
} parsed_statement;

static void add_statement(void *arg)
{
    const parsed_statement *it = arg;
    sp_parser *p = it->p;
    skip_modifiers(p);
    if (sp_sees(p, "object") && p->c->depth == 1)
        parse_application(p, it->block);
    else
        SP_WITH(p->c, it->block, parse_statement(p));
    if (!at_block_end(p) && !sp_sees(p, ";") && !sp_on_new_line(p))
        sp_expected(p, "a new line or `;`");
}

/* Whether a new statement can start at this token, judging by it and the one before. */
static bool starts_statement(const sp_token *token)
{
    const sp_token *last = token - 1;
    bool goes_on = last->kind == SP_TOKEN_MARK
                       ? !sp_among(last->text, ") ] } \" _ null this true false return")
                       : last->kind == SP_TOKEN_NAME && sp_is_operator(last->text);
    return token->newlines > 0 && !goes_on &&
           (token->kind != SP_TOKEN_MARK ||
            !sp_among(token->text, ". { else catch finally yield extends with match"));
}

/* Skips a statement whose error was at `wrong`. Gives a val that stands for it, and that has the
 * names which it seems to define, so that their uses are not reported too. */
static sp_tree *skip_statement(sp_parser *p, const sp_token *wrong)
{
    sp_tree *names = sp_begin(p, SP_TREE_TUPLE, NULL);
    sp_tree *val =
        SP_WITH(p->c, sp_begin(p, SP_TREE_VAL, NULL), names, sp_begin(p, SP_TREE_REFUSED, NULL));
    const sp_token *first = p->at;
    bool defines = false;
    for (size_t open = 0; p->at->kind != SP_TOKEN_END; p->at++) {
        const char *mark = p->at->kind == SP_TOKEN_MARK ? p->at->text : "name";
        bool ends = sp_among(mark, "} ;") || (p->at > wrong && starts_statement(p->at));
        if (open == 0 && p->at > first && ends)
            break;
        open += sp_among(mark, "( [ {");
        open -= open > 0 && sp_among(mark, ") ] }");
        if (defines && p->at->kind == SP_TOKEN_NAME) {
            SP_WITH(p->c, names, sp_begin(p, SP_TREE_BIND, p->at->text));
            defines = open > 0;
        }
        defines = (defines && !sp_is(mark, "=")) ||
                  (open == 0 && sp_among(mark, "val var def class object trait type"));
    }
    return names->count > 0 ? val : val->kids[1];
}

sp_tree *sp_parse_statements(sp_parser *p)
{
    sp_tree *block = sp_begin(p, SP_TREE_BLOCK, NULL);
    sp_point_at(p->c, block->place);
    sp_descend(p->c);
    sp_parser outer = *p;
    p->in_parentheses = false;
    p->placeholders = NULL;
    for (;;) {
        if (sp_accept(p, ";") || skip_package_end(p))
            continue;
        if (p->c->depth == 1 && sp_accept(p, "package")) {
            parse_package(p);
            continue;
        }
        if (at_block_end(p))
            break;
        sp_parser before = *p;
        if (!sp_recover(p->c, add_statement, &(parsed_statement){p, block})) {
            const sp_token *wrong = p->at;
            *p = before;
            SP_WITH(p->c, block, skip_statement(p, wrong));
        }
    }
    if (p->c->depth == 1 && p->open_packages > 0)
        sp_expect(p, "}");
    outer.at = p->at;
    *p = outer;
    p->c->depth--;
    return block;
}

static sp_parser start(sp_compiler *c, const sp_source *source)
{
    return (sp_parser){c, source, .at = sp_lex(c, source), .package = ""};
}

static sp_tree *finish(sp_parser *p, sp_tree *tree)
{
    if (p->at->kind != SP_TOKEN_END)
        sp_expected(p, "a statement");
    return tree;
}

sp_tree *sp_parse_script(sp_compiler *c, const sp_source *source)
{
    sp_parser p = start(c, source);
    return finish(&p, sp_parse_statements(&p));
}

/* Copied, since the lexer reads padded text. */
static const sp_source *library_source(sp_compiler *c, const char *text)
{
    return SP_NEW(c, (sp_source){NULL, {sp_text(c, "%s", text), strlen(text)}});
}

sp_tree *sp_parse_type_text(sp_compiler *c, const char *text)
{
    sp_parser p = start(c, library_source(c, text));
    return finish(&p, sp_parse_type(&p));
}

sp_tree *sp_parse_method(sp_compiler *c, const char *signature, const char *body)
{
    sp_parser p = start(c, library_source(c, signature));
    sp_tree *def = finish(&p, parse_signature(&p, sp_begin(&p, SP_TREE_DEF, NULL)));
    if (body != NULL)
        def->kids[SP_DEF_BODY] = sp_parse_script(c, library_source(c, body));
    return def;
}
