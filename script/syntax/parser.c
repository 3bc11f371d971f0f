/* script/syntax/parser.c: tokens, lists, types and statements. */
#include "script/syntax/parser.h"

#include "script/syntax/setters.h"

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
    const sp_token *token = p->at;
    if (token->kind == SP_TOKEN_MARK && sp_among(token->text, "forSome macro # @"))
        sp_refuse(p, sp_text(p->c, "`%s` is not supported", token->text));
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
    tree->implicit = sp_accept(p, "implicit");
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
    type->name = sp_accept(p, "_") ? "_" : sp_expect_name(p);
    while (sp_accept(p, ".")) {
        if (sp_accept(p, "type"))
            sp_refuse(p, "the type of one object is not supported; use its class or trait");
        type->qualifier = type->qualifier == NULL
                              ? type->name
                              : sp_text(p->c, "%.200s.%s", type->qualifier, type->name);
        type->name = sp_expect_name(p);
    }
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

/* Who may use a member, and whether it overrides one, make no difference to a correct script. */
static unsigned parse_modifiers(sp_parser *p)
{
    unsigned modifiers = 0;
    sp_skip_annotations(p);
    while (
        p->at->kind == SP_TOKEN_MARK &&
        sp_among(p->at->text, "private protected final override sealed abstract lazy implicit")) {
        modifiers |= sp_sees(p, "final")      ? SP_IS_FINAL
                     : sp_sees(p, "abstract") ? SP_IS_ABSTRACT
                     : sp_sees(p, "lazy")     ? SP_IS_LAZY
                     : sp_sees(p, "implicit") ? SP_IS_IMPLICIT
                                              : 0;
        p->at++;
        if (sp_accept(p, "[")) {
            if (!sp_accept(p, "this"))
                sp_expect_name(p);
            sp_expect(p, "]");
        }
    }
    return modifiers;
}

sp_tree *sp_parse_param(sp_parser *p)
{
    parse_modifiers(p);
    unsigned modifiers = sp_accept(p, "var") ? SP_IS_VAR : sp_accept(p, "val") ? SP_IS_VAL : 0;
    sp_tree *param = sp_begin(p, SP_TREE_PARAM, NULL);
    param->modifiers = modifiers;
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

/* Each use is checked with its own types, so a bound has nothing to add. One that is an Ordering
 * is kept, as the name's kid. */
static sp_tree *parse_type_param(sp_parser *p)
{
    sp_tree *name = sp_begin(p, SP_TREE_NAME, NULL);
    name->modifiers = sp_sees_name(p, "+") ? SP_IS_COVARIANT : 0;
    p->at += sp_sees_name(p, "+") || sp_sees_name(p, "-");
    name->name = sp_expect_name(p);
    while (sp_accept(p, ":") || sp_accept(p, "<:") || sp_accept(p, ">:")) {
        sp_tree *bound = sp_parse_type(p);
        if (sp_is(bound->name, "Ordering") && bound->count == 0)
            SP_WITH(p->c, name,
                    SP_WITH(p->c, bound, sp_tree_new(p->c, SP_TREE_TYPE, name->place, name->name)));
    }
    return name;
}

sp_tree *sp_parse_signature(sp_parser *p, sp_tree *def)
{
    sp_tree *types = sp_begin(p, SP_TREE_PARAMS, NULL);
    SP_WITH(p->c, def, sp_sees(p, "[") ? sp_parse_list(p, types, parse_type_param) : types, NULL,
            NULL);
    if (def->kind == SP_TREE_CLASS && !sp_on_new_line(p))
        parse_modifiers(p);
    while (sp_sees(p, "(") && (def->kind == SP_TREE_DEF || !sp_on_new_line(p)))
        SP_WITH(p->c, def, sp_parse_list(p, sp_begin(p, SP_TREE_PARAMS, NULL), parse_typed_param));
    sp_tree *orderings = sp_begin(p, SP_TREE_PARAMS, NULL);
    orderings->implicit = true;
    for (size_t i = 0; i < types->count; i++) {
        if (types->kids[i]->count > 0)
            SP_WITH(p->c, orderings,
                    SP_WITH(p->c, sp_begin(p, SP_TREE_PARAM, sp_fresh_name(p)),
                            types->kids[i]->kids[0], NULL));
    }
    if (orderings->count > 0)
        SP_WITH(p->c, def, orderings);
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

static bool ends_statement(const sp_parser *p)
{
    return sp_sees(p, "}") || sp_sees(p, ";") || (sp_on_new_line(p) && !sp_sees(p, "="));
}

/* Each call is checked with its own types, so the _ of RDD[_] can be a type parameter. */
static void name_wildcards(sp_parser *p, sp_tree *def, sp_tree *type)
{
    if (sp_is(type->name, "_")) {
        type->name = sp_fresh_name(p);
        SP_WITH(p->c, def->kids[SP_DEF_TYPES], sp_begin(p, SP_TREE_NAME, type->name));
    }
    for (size_t i = 0; i < type->count; i++)
        name_wildcards(p, def, type->kids[i]);
}

/* A def with no body is abstract. `def this` is named so. */
static sp_tree *parse_def(sp_parser *p)
{
    sp_tree *def = sp_begin(p, SP_TREE_DEF, NULL);
    def->name = sp_accept(p, "this") ? "this" : sp_expect_name(p);
    sp_parse_signature(p, def);
    if (sp_is(def->name, "equals") && def->count > SP_DEF_LISTS &&
        def->kids[SP_DEF_LISTS]->count > 0) {
        sp_tree *type = def->kids[SP_DEF_LISTS]->kids[0]->kids[0];
        type->name =
            sp_is(type->name, "Any") || sp_is(type->name, "Object") ? "AnyRef" : type->name;
    }
    for (size_t list = SP_DEF_LISTS; list < def->count; list++) {
        for (size_t i = 0; i < def->kids[list]->count; i++)
            name_wildcards(p, def, def->kids[list]->kids[i]->kids[0]);
    }
    if (sp_sees(p, "{") && def->kids[SP_DEF_RESULT] == NULL)
        def->kids[SP_DEF_RESULT] = sp_begin(p, SP_TREE_TUPLE, NULL);
    else if (p->in_class && ends_statement(p))
        return def;
    else
        sp_expect(p, "=");
    def->kids[SP_DEF_BODY] = sp_parse_expression(p);
    return def;
}

/* What follows the name in `val x: Int = 1`. */
static sp_tree *parse_value(sp_parser *p)
{
    sp_tree *type = sp_accept(p, ":") ? sp_parse_type(p) : NULL;
    if (type != NULL && p->in_class && ends_statement(p))
        return SP_WITH(p->c, sp_begin(p, SP_TREE_TYPED, NULL), NULL, type);
    sp_expect(p, "=");
    if (type != NULL && sp_sees(p, "_") &&
        (p->at[1].newlines > 0 || sp_token_is(p->at + 1, ";") || sp_token_is(p->at + 1, "}"))) {
        sp_tree *blank = sp_begin(p, SP_TREE_TYPE_APPLY, NULL);
        SP_WITH(p->c, blank, sp_begin(p, SP_TREE_NAME, "Predef.$blank"), type);
        p->at++;
        return SP_WITH(p->c, sp_begin(p, SP_TREE_TYPED, NULL), blank, type);
    }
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

/* Adds what follows `val` or `var` to a block. In `val a, b = f()`, each name has its own call. */
static void parse_variables(sp_parser *p, sp_tree *block, sp_tree_kind kind)
{
    const sp_token *first = p->at;
    while (p->at->kind == SP_TOKEN_NAME && sp_token_is(p->at + 1, ","))
        p->at += 2;
    const sp_token *last = p->at;
    sp_tree *val = parse_val(p), *pattern = val->kids[0];
    if (kind == SP_TREE_VAR && (pattern->kind != SP_TREE_BIND || pattern->name == NULL)) {
        sp_add_names(p, block, val, kind);
        return;
    }
    for (const sp_token *it = first; it <= last; it += 2) {
        sp_place place = {p->source, it->offset};
        sp_tree *made = sp_tree_new(p->c, kind, place, kind == SP_TREE_VAR ? it->text : NULL);
        if (kind == SP_TREE_VAL)
            SP_WITH(p->c, made,
                    it < last ? sp_tree_new(p->c, SP_TREE_BIND, place, it->text) : pattern);
        SP_WITH(p->c, block, SP_WITH(p->c, made, val->kids[1]));
    }
}

/* Adds one of an import's members. `A => B` gives a member B of the package "A => ". */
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

/* The statements of a script's sources are one block, but none of them spans two sources. */
static bool go_to_next_source(sp_parser *p)
{
    if (p->c->depth != 1 || p->at->kind != SP_TOKEN_END || p->open_packages > 0 ||
        p->source->next == NULL)
        return false;
    p->source = p->source->next;
    p->c->here = (sp_place){p->source, 0};
    p->at = sp_lex(p->c, p->source);
    p->package = "";
    return true;
}

static sp_tree *parse_statement(sp_parser *p)
{
    if (sp_accept(p, "def"))
        return parse_def(p);
    if (sp_accept(p, "import"))
        return parse_import(p);
    if (sp_accept(p, "type")) {
        sp_tree *alias = parse_named(p, SP_TREE_ALIAS);
        sp_tree *types = sp_begin(p, SP_TREE_PARAMS, NULL);
        SP_WITH(p->c, alias, sp_sees(p, "[") ? sp_parse_list(p, types, parse_type_param) : types);
        sp_expect(p, "=");
        return SP_WITH(p->c, alias, sp_parse_type(p));
    }
    if (p->at->kind == SP_TOKEN_MARK && sp_among(p->at->text, "case class trait object"))
        return sp_parse_class(p);
    sp_tree *lambda = sp_parse_block_lambda(p);
    return lambda != NULL ? lambda : sp_parse_expression(p);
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

static void add_other(sp_parser *p, sp_tree *block, unsigned modifiers)
{
    sp_tree *statement = parse_statement(p);
    statement->modifiers |= modifiers;
    bool converts = modifiers & SP_IS_IMPLICIT && statement->kind != SP_TREE_OBJECT;
    p->c->has_implicit_defs |= converts;
    if (converts && statement->kind == SP_TREE_CLASS)
        sp_add_implicit_class(p, block, statement);
    else if (p->c->depth > 1 || !sp_add_application(p, block, statement))
        SP_WITH(p->c, block, statement);
}

static void add_statement(void *arg)
{
    const parsed_statement *it = arg;
    sp_parser *p = it->p;
    unsigned modifiers = parse_modifiers(p);
    if (modifiers & SP_IS_IMPLICIT && sp_sees(p, "var"))
        sp_refuse(p, "an implicit var is not supported; use a val");
    size_t first = it->block->count;
    if (sp_sees(p, "val") || sp_sees(p, "var")) {
        parse_variables(p, it->block, sp_token_is(p->at++, "val") ? SP_TREE_VAL : SP_TREE_VAR);
        for (size_t i = first; i < it->block->count; i++)
            it->block->kids[i]->modifiers |= modifiers;
    } else {
        add_other(p, it->block, modifiers);
    }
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
    p->in_class = p->starts_class;
    outer.starts_class = p->starts_class = false;
    for (;;) {
        if (sp_accept(p, ";") || skip_package_end(p) || go_to_next_source(p))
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
    if (p->c->depth == 1 && p->entry != NULL)
        SP_WITH(p->c, block, p->entry);
    sp_fold_setters(p->c, block);
    outer.source = p->source;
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
    size_t len = strlen(text);
    return SP_NEW(c, (sp_source){.text = {memcpy(sp_new(c, len + 1), text, len), len}});
}

sp_tree *sp_parse_type_text(sp_compiler *c, const char *text)
{
    sp_parser p = start(c, library_source(c, text));
    return finish(&p, sp_parse_type(&p));
}

sp_tree *sp_parse_method(sp_compiler *c, const char *signature)
{
    sp_parser p = start(c, library_source(c, signature));
    return finish(&p, sp_parse_signature(&p, sp_begin(&p, SP_TREE_DEF, NULL)));
}

sp_tree *sp_parse_code(sp_compiler *c, const char *code)
{
    return sp_parse_script(c, library_source(c, code));
}
