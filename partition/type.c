#include "partition/type.h"

#include <ctype.h>

#define SCALAR(self, scalar_kind, name)                                                            \
    const sp_type self = {.kind = (scalar_kind),                                                   \
                          .text = (name),                                                          \
                          .width = 1,                                                              \
                          .fields = (const sp_type *const[]){&(self)},                             \
                          .has_double = (scalar_kind) == SP_DOUBLE}

SCALAR(sp_type_long, SP_LONG, "Long");
SCALAR(sp_type_double, SP_DOUBLE, "Double");
SCALAR(sp_type_bool, SP_BOOL, "Boolean");
SCALAR(sp_type_string, SP_STRING, "String");
const sp_type sp_type_unit = {.kind = SP_TUPLE, .text = "Unit"};

static const char *spell(sp_env *env, sp_arena *arena, const sp_type *type)
{
    sp_buffer text = {0};
    sp_buffer_printf(env, &text,
                     type->kind == SP_TUPLE  ? "("
                     : type->kind == SP_LIST ? "List["
                                             : "Option[");
    for (size_t i = 0; i < type->part_count; i++)
        sp_buffer_printf(env, &text, "%s%s", i > 0 ? ", " : "", type->parts[i]->text);
    sp_buffer_printf(env, &text, type->kind == SP_TUPLE ? ")" : "]");
    const char *copy = sp_ok(env) ? sp_arena_text(env, arena, text.data) : NULL;
    sp_buffer_free(env, &text);
    return copy;
}

const sp_type *sp_type_make(sp_env *env, sp_arena *arena, sp_kind kind, const sp_type *const *parts,
                            size_t count)
{
    if (kind == SP_TUPLE && count < 2)
        return count == 0 ? &sp_type_unit : parts[0];

    sp_type made = {.kind = kind, .part_count = count, .width = kind != SP_TUPLE};
    for (size_t i = 0; i < count; i++) {
        made.width += kind == SP_TUPLE ? parts[i]->width : 0;
        made.has_double |= parts[i]->has_double;
    }
    const sp_type **fields = sp_arena_alloc(env, arena, made.width * sizeof(const sp_type *));
    made.fields = fields;
    made.parts = sp_arena_copy(env, arena, parts, count * sizeof(const sp_type *));
    made.text = sp_ok(env) ? spell(env, arena, &made) : NULL;
    const sp_type *type = sp_arena_copy(env, arena, &made, sizeof made);
    if (!sp_ok(env))
        return NULL;

    if (kind != SP_TUPLE)
        *fields = type;
    for (size_t i = 0; kind == SP_TUPLE && i < count; i++) {
        for (size_t field = 0; field < parts[i]->width; field++)
            *fields++ = parts[i]->fields[field];
    }
    return type;
}

typedef struct parser {
    sp_env *env;
    sp_arena *arena;
    const char *text;
    const char *at;
} parser;

static const sp_type *expected(parser *p, const char *what)
{
    sp_fail(p->env, SPILL_ERR_USAGE, "in the type \"%.200s\", column %zu: expected %s", p->text,
            (size_t)(p->at - p->text) + 1, what);
    return NULL;
}

static bool accept(parser *p, const char *token)
{
    p->at += strspn(p->at, " \t\n");
    size_t len = strlen(token);
    if (strncmp(p->at, token, len) != 0 ||
        (isalpha((unsigned char)*token) && isalnum((unsigned char)p->at[len])))
        return false;
    p->at += len;
    return true;
}

static const sp_type *parse(parser *p, unsigned depth);

static const sp_type *parse_tuple(parser *p, unsigned depth)
{
    sp_buffer parts = {0};
    const sp_type *part;
    do {
        part = parse(p, depth + 1);
    } while (part != NULL && sp_buffer_append(p->env, &parts, &part, sizeof(const sp_type *)) &&
             accept(p, ","));

    const sp_type *type = NULL;
    if (sp_ok(p->env))
        type = accept(p, ")") ? sp_type_make(p->env, p->arena, SP_TUPLE, parts.data,
                                             parts.bytes / sizeof(const sp_type *))
                              : expected(p, "\",\" or \")\"");
    sp_buffer_free(p->env, &parts);
    return type;
}

static const sp_type *parse_item(parser *p, sp_kind kind, unsigned depth)
{
    const sp_type *item = accept(p, "[") ? parse(p, depth + 1) : expected(p, "\"[\"");
    if (item == NULL)
        return NULL;
    return accept(p, "]") ? sp_type_make(p->env, p->arena, kind, &item, 1) : expected(p, "\"]\"");
}

static const sp_type *parse(parser *p, unsigned depth)
{
    static const sp_type *const named[] = {&sp_type_long, &sp_type_double, &sp_type_bool,
                                           &sp_type_string, &sp_type_unit};
    if (depth > SP_TYPE_DEPTH_MAX)
        return expected(p, "at most 256 levels of nesting");
    for (size_t i = 0; i < SP_LENGTH(named); i++) {
        if (accept(p, named[i]->text))
            return named[i];
    }
    if (accept(p, "Int"))
        return &sp_type_long;
    if (accept(p, "("))
        return parse_tuple(p, depth);
    if (accept(p, "Option"))
        return parse_item(p, SP_OPTION, depth);
    if (accept(p, "List"))
        return parse_item(p, SP_LIST, depth);
    return expected(p, "Long, Double, Boolean, String, Unit, Option, List or a tuple");
}

const sp_type *sp_type_parse(sp_env *env, sp_arena *arena, const char *text)
{
    if (text == NULL)
        text = "";
    parser p = {env, arena, text, text};
    const sp_type *type = parse(&p, 0);
    if (type != NULL && p.at[strspn(p.at, " \t\n")] != '\0')
        return expected(&p, "the end");
    return type;
}
