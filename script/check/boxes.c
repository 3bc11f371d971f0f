#include "script/check/boxes.h"

#include "script/check/classes.h"
#include "script/check/iterables.h"

const sp_ty *sp_any(sp_compiler *c)
{
    return sp_library_class(c, "Any", NULL, 0);
}

static const sp_ty *nullable(sp_compiler *c, const sp_ty *type)
{
    return type->kind == SP_TY_OBJECT || type->kind == SP_TY_STRING
               ? type
               : sp_library_class(c, "Nullable", &type, 1);
}

static const sp_ty *held_type(const sp_ty *type)
{
    return sp_box_of(type) == SP_NULLABLE ? type->parts[0] : type;
}

static const sp_ty *type_of_items(sp_compiler *c, const sp_ty *type)
{
    return sp_items_of(c, sp_variable_new(c, (sp_variable){.type = type}))->type;
}

/* Inside another type, Scala does not turn an Int into a Double. */
static const sp_ty *widest_part(sp_compiler *c, const sp_ty *a, const sp_ty *b)
{
    bool differ = sp_ty_is_number(a) && sp_ty_is_number(b) &&
                  sp_ty_join(c, sp_ty_seq(c, "List", a), sp_ty_seq(c, "List", b)) == NULL;
    return differ ? sp_any(c) : sp_widest(c, a, b);
}

const sp_ty *sp_widest(sp_compiler *c, const sp_ty *a, const sp_ty *b)
{
    const sp_ty *joined = sp_ty_join(c, a, b);
    if (joined != NULL)
        return joined;
    if (a == &sp_ty_null || b == &sp_ty_null)
        return nullable(c, a == &sp_ty_null ? b : a);
    if (held_type(a) != a || held_type(b) != b)
        return nullable(c, sp_widest(c, held_type(a), held_type(b)));
    a = sp_ty_has_items(b) ? type_of_items(c, a) : a;
    b = sp_ty_has_items(a) ? type_of_items(c, b) : b;
    bool are_tuples = a->kind == SP_TY_TUPLE && b->kind == SP_TY_TUPLE && a->count == b->count;
    if (!are_tuples && !(sp_ty_has_items(a) && sp_ty_has_items(b)))
        return sp_any(c);
    const sp_ty **parts = sp_new(c, a->count * sizeof(sp_ty *));
    for (size_t i = 0; i < a->count; i++)
        parts[i] = widest_part(c, a->parts[i], b->parts[i]);
    if (a->kind != b->kind || a->hides_parts)
        return sp_own_iterable(c, parts[0]);
    return sp_ty_make(c, (sp_ty){a->kind, a->name, a->count, .parts = parts});
}

void sp_widen_bindings(sp_compiler *c, const sp_ty *type, const sp_ty *pattern,
                       sp_bindings *bindings)
{
    for (size_t i = 0; pattern->kind == SP_TY_PARAMETER && i < bindings->count; i++) {
        struct sp_binding *it = &bindings->each[i];
        if (sp_is(pattern->name, it->name) && it->freedom != SP_SETTLED)
            it->type = widest_part(c, it->type, type);
    }
    for (size_t i = 0; type->kind == pattern->kind && i < sp_min(type->count, pattern->count); i++)
        sp_widen_bindings(c, type->parts[i], pattern->parts[i], bindings);
}

const sp_ty *sp_type_as_nullable(sp_compiler *c, const sp_ty *type)
{
    return c->promoted.count > 0 && sp_has_name(&c->promoted, sp_nullable_name(c, type))
               ? nullable(c, type)
               : type;
}

static void promote_nullables(sp_compiler *c, const sp_ty *from, const sp_ty *to)
{
    if (held_type(from) != from && to->kind != SP_TY_OBJECT)
        sp_ty_conforms(c, &sp_ty_null, to, NULL);
    for (size_t i = 0; from->kind == to->kind && i < sp_min(from->count, to->count); i++)
        promote_nullables(c, from->parts[i], to->parts[i]);
}

sp_node *sp_coerce_to_written(sp_compiler *c, sp_node *node, const sp_ty *type)
{
    promote_nullables(c, node->type, type);
    return sp_coerce(c, node, type);
}

/* Checks a snippet in which `a` is the node, `T` the type, and `kind` the text. */
static sp_node *expand_for(sp_compiler *c, const char *code, sp_node *node, const sp_ty *type,
                           const char *kind)
{
    const sp_scope *scope = NULL;
    sp_declare(c, &scope, (sp_scope){.name = "a", .value = node});
    sp_declare(c, &scope, (sp_scope){.name = "T", .type = type});
    sp_declare(c, &scope,
               (sp_scope){.name = "kind", .value = sp_string(c, spill_cstr(kind).as.bytes)});
    return sp_expand_in(c, scope, code);
}

typedef sp_node *conversion(sp_compiler *c, sp_node *node, const sp_ty *type);

/* Converts each item of a collection or an RDD, and gives the results as `type`. */
static sp_node *convert_items(sp_compiler *c, sp_node *whole, const sp_ty *type,
                              conversion *convert)
{
    sp_node *item = sp_variable_new(c, (sp_variable){.type = whole->type->parts[0]});
    sp_node *lambda = sp_lambda_of(c, item, convert(c, item, type->parts[0]));
    const char *code = type->kind == SP_TY_HANDLE ? "a.map(b)"
                       : type->kind == SP_TY_SET  ? "a.toList.map(b).toSet"
                       : type->kind == SP_TY_MAP  ? "a.toList.map(b).toMap"
                                                  : "a.toList.map(b)";
    return sp_retyped(c, sp_expand(c, code, whole, lambda), type);
}

/* The name by which any.scala knows a value's class. */
static const char *kind_of(sp_compiler *c, const sp_ty *type)
{
    if (type->kind == SP_TY_TUPLE)
        return sp_text(c, "Tuple%zu", type->count);
    if (sp_ty_has_items(type))
        return sp_is(type->name, "Seq")        ? "List"
               : sp_is(type->name, "Iterable") ? "Seq"
                                               : type->name;
    return type->kind <= SP_TY_STRING ? type->name
                                      : sp_text(c, "%s=%s", type->text, type->spelling);
}

static sp_node *to_any(sp_compiler *c, sp_node *node, const sp_ty *any)
{
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    node = sp_keep(c, block, sp_to_lists(c, node), false);
    const sp_ty *type = node->type, *list = sp_ty_seq(c, "List", any);
    const char *code = "new AnyValue[T](kind, a)";
    if (sp_ty_is_number(type)) {
        code = "new AnyNumber(kind, a.toLong, a.toDouble)";
    } else if (type->kind == SP_TY_STRING) {
        code = "if ($isNull(a)) null else new AnyValue[T](kind, a)";
    } else if (held_type(type) != type) {
        code = "if (a eq null) null else a.$value: Any";
    } else if (type->kind == SP_TY_OBJECT) {
        code = "if (a eq null) null else new AnyObject(a)";
    } else if (type->kind == SP_TY_TUPLE) {
        sp_node *parts = sp_node_new(c, SP_NODE_LIST, list);
        for (size_t i = 0; i < type->count; i++)
            sp_node_add(c, parts, sp_coerce(c, sp_part(c, node, i), any));
        node = parts;
        code = "new AnyItems(kind, a)";
    } else if (sp_ty_has_items(type)) {
        node = convert_items(c, node, list, sp_coerce);
        code = "new AnyItems(kind, a)";
    }
    node = expand_for(c, code, node, type, kind_of(c, type));
    return sp_end_block(c, block, sp_retyped(c, node, any));
}

sp_node *sp_not_null(sp_compiler *c, sp_node *node)
{
    const sp_ty *type = held_type(node->type);
    if (type == node->type)
        return node;
    /* Scala reads a null Integer as 0. */
    return expand_for(c,
                      type->kind <= SP_TY_BOOLEAN
                          ? "val box = a; if (box eq null) $blank[T] else box.$value"
                          : "a.$value",
                      node, type, "");
}

sp_node *sp_change_boxes(sp_compiler *c, sp_node *node, const sp_ty *type)
{
    const sp_ty *from = node->type;
    if (sp_box_of(type) == SP_ANY)
        return to_any(c, node, type);
    if (sp_box_of(type) == SP_NULLABLE)
        return expand_for(
            c,
            held_type(from) != from
                ? "val box = a; if (box eq null) null else new Nullable[T](box.$value)"
                : "new Nullable[T](a)",
            node, type->parts[0], "");
    if (held_type(from) != from)
        return sp_coerce(c, sp_not_null(c, node), type);
    if (sp_ty_has_items(type) || type->kind == SP_TY_HANDLE)
        return convert_items(c, node, type, sp_coerce);
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    sp_node **parts = sp_new(c, type->count * sizeof(sp_node *));
    node = sp_keep(c, block, node, false);
    for (size_t i = 0; i < type->count; i++)
        parts[i] = sp_coerce(c, sp_part(c, node, i), type->parts[i]);
    return sp_end_block(c, block, sp_retyped(c, sp_tuple(c, parts, type->count), type));
}

sp_node *sp_any_is(sp_compiler *c, sp_node *any, const sp_ty *type)
{
    type = sp_type_as_lists(c, held_type(type));
    if (sp_box_of(type) == SP_ANY)
        return sp_expand(c, "a ne null", any, NULL);
    if (type->kind == SP_TY_OBJECT)
        return expand_for(
            c, "a match { case box: AnyObject => box.value.isInstanceOf[T]; case _ => false }", any,
            type, "");
    const char *kinds = type->kind != SP_TY_SEQ         ? kind_of(c, type)
                        : sp_is(type->name, "Seq")      ? "List Seq Vector Range"
                        : sp_is(type->name, "Iterable") ? "List Seq Vector Range Set Map"
                                                        : type->name;
    const char *code = sp_ty_has_items(type) ? "(a ne null) && kind.split(' ').contains(a.$kind)"
                                             : "(a ne null) && a.$kind == kind";
    return expand_for(c, code, any, type, kinds);
}

/* An Any that is known to be of the type. */
static sp_node *unboxed(sp_compiler *c, sp_node *any, const sp_ty *type)
{
    if (type->kind == SP_TY_OBJECT)
        return sp_retyped(c, sp_expand(c, "a.$as[AnyObject].value", any, NULL), type);
    if (sp_ty_is_number(type))
        return sp_retyped(c,
                          sp_expand(c,
                                    type->kind == SP_TY_DOUBLE ? "a.$as[AnyNumber].real"
                                                               : "a.$as[AnyNumber].whole",
                                    any, NULL),
                          type);
    if (type->kind != SP_TY_TUPLE && !sp_ty_has_items(type))
        return expand_for(c, "a.$as[AnyValue[T]].value", any, type, "");
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    sp_node *items = sp_keep(c, block, sp_expand(c, "a.$as[AnyItems].items", any, NULL), false);
    if (type->kind != SP_TY_TUPLE)
        return sp_end_block(c, block, convert_items(c, items, type, sp_any_as));
    sp_node **parts = sp_new(c, type->count * sizeof(sp_node *));
    for (size_t i = 0; i < type->count; i++) {
        sp_node *part = sp_expand(c, sp_text(c, "a(%zu)", i), items, NULL);
        parts[i] = sp_any_as(c, sp_keep(c, block, part, false), type->parts[i]);
    }
    return sp_end_block(c, block, sp_tuple(c, parts, type->count));
}

sp_node *sp_any_as(sp_compiler *c, sp_node *any, const sp_ty *type)
{
    if (sp_box_of(type) == SP_ANY)
        return any;
    const sp_ty *plain = sp_type_as_lists(c, held_type(type));
    sp_node *value = sp_coerce(c, sp_to_objects(c, unboxed(c, any, plain), NULL), type);
    bool keeps_null = type->kind == SP_TY_OBJECT || type->kind <= SP_TY_STRING;
    sp_node *otherwise = expand_for(c,
                                    sp_text(c, "if (%s) $blank[T] else throw a.$notA(kind)",
                                            keeps_null ? "a eq null" : "false"),
                                    any, type, type->text);
    sp_tree *choice = SP_WITH(c, sp_tree_new(c, SP_TREE_IF, c->here, NULL),
                              sp_checked(c, sp_any_is(c, any, type)), sp_checked(c, value),
                              sp_checked(c, otherwise));
    return sp_check_if(c, NULL, choice, type);
}
