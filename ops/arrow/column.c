#include "ops/arrow/column.h"

#include <stdio.h>
#include <stdlib.h>

/* Each level of a schema may become two levels of a type, since a nullable column is an Option. */
enum { DEPTH_MAX = SP_TYPE_DEPTH_MAX / 2 - 1, PATH_BYTES = 256 };

/* The format strings of Arrow's C data interface. Those that end in a colon take arguments. */
static const struct {
    const char *format;
    sp_arrow_kind kind;
    size_t size;
} layouts[] = {
    {"n", SP_ARROW_NULL, 0},        {"b", SP_ARROW_BOOL, 0},         {"c", SP_ARROW_SIGNED, 1},
    {"s", SP_ARROW_SIGNED, 2},      {"i", SP_ARROW_SIGNED, 4},       {"l", SP_ARROW_SIGNED, 8},
    {"C", SP_ARROW_UNSIGNED, 1},    {"S", SP_ARROW_UNSIGNED, 2},     {"I", SP_ARROW_UNSIGNED, 4},
    {"L", SP_ARROW_UNSIGNED, 8},    {"e", SP_ARROW_FLOAT, 2},        {"f", SP_ARROW_FLOAT, 4},
    {"g", SP_ARROW_FLOAT, 8},       {"d:", SP_ARROW_SIGNED, 16},     {"tdD", SP_ARROW_SIGNED, 4},
    {"tdm", SP_ARROW_SIGNED, 8},    {"tts", SP_ARROW_SIGNED, 4},     {"ttm", SP_ARROW_SIGNED, 4},
    {"ttu", SP_ARROW_SIGNED, 8},    {"ttn", SP_ARROW_SIGNED, 8},     {"tss:", SP_ARROW_SIGNED, 8},
    {"tsm:", SP_ARROW_SIGNED, 8},   {"tsu:", SP_ARROW_SIGNED, 8},    {"tsn:", SP_ARROW_SIGNED, 8},
    {"tDs", SP_ARROW_SIGNED, 8},    {"tDm", SP_ARROW_SIGNED, 8},     {"tDu", SP_ARROW_SIGNED, 8},
    {"tDn", SP_ARROW_SIGNED, 8},    {"u", SP_ARROW_BYTES, 4},        {"z", SP_ARROW_BYTES, 4},
    {"U", SP_ARROW_BYTES, 8},       {"Z", SP_ARROW_BYTES, 8},        {"vu", SP_ARROW_BYTES_VIEW, 0},
    {"vz", SP_ARROW_BYTES_VIEW, 0}, {"w:", SP_ARROW_BYTES_FIXED, 0}, {"+l", SP_ARROW_LIST, 4},
    {"+L", SP_ARROW_LIST, 8},       {"+m", SP_ARROW_LIST, 4},        {"+vl", SP_ARROW_LIST_VIEW, 4},
    {"+vL", SP_ARROW_LIST_VIEW, 8}, {"+w:", SP_ARROW_LIST_FIXED, 0}, {"+s", SP_ARROW_STRUCT, 0},
};

static void add_path(char *path, const sp_arrow_column *column)
{
    if (column->parent == NULL)
        return;
    add_path(path, column->parent);
    size_t len = strlen(path);
    snprintf(path + len, PATH_BYTES - len, "%s%s", len > 0 ? "." : "", column->name);
}

bool sp_arrow_fail(sp_env *env, spill_status status, const sp_arrow_column *column,
                   const char *format, ...)
{
    char path[PATH_BYTES] = "";
    char text[sizeof env->error.message / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    add_path(path, column);
    return column->parent == NULL ? sp_fail(env, status, "the stream %s", text)
                                  : sp_fail(env, status, "the column \"%s\" %s", path, text);
}

/* Parses a decimal's arguments, which are "PRECISION,SCALE" or "PRECISION,SCALE,BITS". */
static bool parse_decimal(const char *text, sp_arrow_layout *layout)
{
    char *rest;
    text += strcspn(text, ",");
    layout->scale = (int)strtol(text + (*text == ','), &rest, 10);
    layout->size = *rest == ',' ? strtoul(rest + 1, NULL, 10) / 8 : layout->size;
    return layout->size == 4 || layout->size == 8 || layout->size == 16;
}

static bool parse_format(const char *format, sp_arrow_layout *layout)
{
    size_t len = strcspn(format, ":");
    for (size_t i = 0; i < SP_LENGTH(layouts); i++) {
        if (strncmp(format, layouts[i].format, len + 1) != 0)
            continue;
        *layout = (sp_arrow_layout){layouts[i].kind, layouts[i].size, 0};
        if (layout->kind == SP_ARROW_BYTES_FIXED || layout->kind == SP_ARROW_LIST_FIXED)
            layout->size = strtoul(format + len + 1, NULL, 10);
        return *format != 'd' || parse_decimal(format + len + 1, layout);
    }
    return false;
}

static bool is_list(sp_arrow_kind kind)
{
    return kind == SP_ARROW_LIST || kind == SP_ARROW_LIST_VIEW || kind == SP_ARROW_LIST_FIXED;
}

static bool is_integer(sp_arrow_layout layout)
{
    return (layout.kind == SP_ARROW_SIGNED || layout.kind == SP_ARROW_UNSIGNED) &&
           layout.scale == 0;
}

static bool describe(sp_env *env, sp_arena *arena, const struct ArrowSchema *schema,
                     sp_arrow_column *it, unsigned depth)
{
    const struct ArrowSchema *values = schema->dictionary != NULL ? schema->dictionary : schema;
    it->name = schema->name != NULL ? schema->name : "";
    it->child_count = (size_t)values->n_children;
    if (depth > DEPTH_MAX)
        return sp_fail(env, SPILL_ERR_USAGE, "a schema is limited to %d levels", DEPTH_MAX);
    if (values->dictionary != NULL || !parse_format(values->format, &it->values) ||
        (values != schema && !(parse_format(schema->format, &it->index) && is_integer(it->index))))
        return sp_arrow_fail(env, SPILL_ERR_USAGE, it,
                             "has the Arrow format \"%s\", which no type of spill stands for; "
                             "cast it or leave it out",
                             values->format);
    if (it->values.kind != SP_ARROW_STRUCT && it->child_count != is_list(it->values.kind))
        return sp_arrow_fail(env, SPILL_ERR_USAGE, it, "has %zu children, against its format",
                             it->child_count);
    it->nullable = (schema->flags & ARROW_FLAG_NULLABLE) != 0 || it->values.kind == SP_ARROW_NULL;

    it->children = sp_arena_alloc(env, arena, it->child_count * sizeof *it);
    for (size_t i = 0; sp_ok(env) && i < it->child_count; i++) {
        it->children[i].parent = it;
        describe(env, arena, values->children[i], &it->children[i], depth + 1);
    }
    return sp_ok(env);
}

sp_arrow_column *sp_arrow_describe(sp_env *env, sp_arena *arena, const struct ArrowSchema *schema)
{
    sp_arrow_column *root = sp_arena_alloc(env, arena, sizeof *root);
    return root != NULL && describe(env, arena, schema, root, 0) ? root : NULL;
}

/* The outermost struct is the stream's table: it is never null, and its children are columns. */
static bool is_table(const sp_arrow_column *it)
{
    return it->parent == NULL && it->values.kind == SP_ARROW_STRUCT;
}

/* NULL for a list or a struct. */
static const sp_type *scalar_type(sp_arrow_layout layout)
{
    switch (layout.kind) {
    case SP_ARROW_NULL:
        return &sp_type_unit;
    case SP_ARROW_BOOL:
        return &sp_type_bool;
    case SP_ARROW_SIGNED:
    case SP_ARROW_UNSIGNED:
    case SP_ARROW_FLOAT:
        return is_integer(layout) ? &sp_type_long : &sp_type_double;
    case SP_ARROW_BYTES:
    case SP_ARROW_BYTES_VIEW:
    case SP_ARROW_BYTES_FIXED:
        return &sp_type_string;
    default:
        return NULL;
    }
}

/* A struct becomes a tuple that keeps the columns' names, even if it has only one part. */
static const sp_type *infer_struct(sp_env *env, sp_arena *arena, const sp_arrow_column *it)
{
    size_t count = it->child_count;
    const sp_type **parts = sp_arena_alloc(env, arena, count * sizeof(const sp_type *));
    const char **names = sp_arena_alloc(env, arena, count * sizeof(const char *));
    for (size_t i = 0; sp_ok(env) && i < count; i++) {
        names[i] = sp_arena_text(env, arena, it->children[i].name);
        parts[i] = sp_arrow_infer(env, arena, &it->children[i]);
    }
    const sp_type *tuple = sp_ok(env) ? sp_type_make(env, arena, SP_TUPLE, parts, count) : NULL;
    if (tuple == NULL || count == 0 || (count == 1 && is_table(it) && tuple->kind != SP_TUPLE))
        return tuple;
    sp_type named = {SP_TUPLE,      tuple->text,       count,    parts,         tuple->width,
                     tuple->fields, tuple->has_double, "Record", .names = names};
    return sp_arena_copy(env, arena, &named, sizeof named);
}

const sp_type *sp_arrow_infer(sp_env *env, sp_arena *arena, const sp_arrow_column *root)
{
    const sp_type *type = scalar_type(root->values);
    if (root->values.kind == SP_ARROW_STRUCT)
        type = infer_struct(env, arena, root);
    else if (type == NULL && (type = sp_arrow_infer(env, arena, root->children)) != NULL)
        type = sp_type_make(env, arena, SP_LIST, &type, 1);
    return type != NULL && root->nullable && !is_table(root)
               ? sp_type_make(env, arena, SP_OPTION, &type, 1)
               : type;
}

static bool bind_column(sp_env *env, sp_arrow_column *it, const sp_type *type, size_t field);

/* Binds the parts of type to the struct's children, starting at child *next. It advances *next even
 * past the last child, so the caller can report how many were needed. A part that is a tuple takes
 * one child if that is a struct, and otherwise as many children as it has parts. */
static bool bind_parts(sp_env *env, sp_arrow_column *it, size_t *next, const sp_type *type,
                       size_t field)
{
    bool is_tuple = type->kind == SP_TUPLE;
    for (size_t i = 0; sp_ok(env) && i < (is_tuple ? type->part_count : 1); i++) {
        const sp_type *part = is_tuple ? type->parts[i] : type;
        sp_arrow_column *child = *next < it->child_count ? &it->children[*next] : NULL;
        if (part->kind == SP_TUPLE && (child == NULL || child->values.kind != SP_ARROW_STRUCT))
            bind_parts(env, it, next, part, field);
        else if (++*next <= it->child_count && child != NULL)
            bind_column(env, child, part, field);
        field += part->width;
    }
    return sp_ok(env);
}

static bool bind_values(sp_env *env, sp_arrow_column *it, const sp_type *type, size_t field)
{
    if (it->values.kind == SP_ARROW_STRUCT) {
        size_t count = 0;
        return bind_parts(env, it, &count, type, field) &&
               (count == it->child_count ||
                sp_arrow_fail(env, SPILL_ERR_USAGE, it, "has %zu columns, but %.200s takes %zu",
                              it->child_count, type->text, count));
    }
    if (type->kind == SP_TUPLE && type->part_count == 1)
        return bind_values(env, it, type->parts[0], field);
    const sp_type *own = scalar_type(it->values);
    if (own == NULL && type->kind == SP_LIST)
        return bind_column(env, it->children, type->parts[0], 0);
    if (own != NULL && (own == &sp_type_unit || own->kind == type->kind ||
                        (own == &sp_type_long && type->kind == SP_DOUBLE)))
        return true;
    return sp_arrow_fail(env, SPILL_ERR_USAGE, it, "is a %s, not %.200s",
                         own != NULL ? own->text : "List", type->text);
}

static bool bind_column(sp_env *env, sp_arrow_column *it, const sp_type *type, size_t field)
{
    it->field = field;
    it->optional = type->kind == SP_OPTION && !is_table(it);
    return it->optional ? bind_values(env, it, type->parts[0], 0)
                        : bind_values(env, it, type, field);
}

bool sp_arrow_bind(sp_env *env, sp_arrow_column *root, const sp_type *type)
{
    return bind_column(env, root, type, 0);
}
