/* script/check/objects.c: values that are objects only where they have to be.
 *
 * A function is inlined until it is kept in another value, a var or a field. An Array is a list
 * like any other, unless the script changes one of that type: see sp_promote. So is an Iterator
 * inside another value, and script/check/iterators.c deals with the others.
 */
#include "script/check/classes.h"
#include "script/check/iterators.h"
#include "script/check/orderings.h"

enum { PARAMETERS_MAX = 4 };

const sp_ty *sp_function_class(sp_compiler *c, const sp_ty *function)
{
    if (sp_is(function->name, "Ordering"))
        return sp_library_class(c, "Comparator", function->parts, 1);
    if (function->name != NULL || function->count > PARAMETERS_MAX + 1)
        sp_reject(c,
                  "keeping %.200s in another value, or passing it to a recursive def, is not "
                  "supported",
                  function->text);
    return sp_library_class(c, sp_text(c, "Function%zu", function->count - 1), function->parts,
                            function->count);
}

static bool is_library_class(const sp_ty *type, const char *names)
{
    return type->kind == SP_TY_OBJECT && type->template != NULL && sp_among(type->name, names) &&
           sp_declaration(type)->tree->place.source->name == NULL;
}

const sp_ty *sp_as_function(sp_compiler *c, const sp_ty *type)
{
    if (type != NULL && type->kind == SP_TY_OBJECT && sp_ordered_by(c, type) != NULL)
        return sp_ordering_type(c, sp_ordered_by(c, type));
    if (type == NULL ||
        !is_library_class(type, "Function0 Function1 Function2 Function3 Function4"))
        return type;
    return sp_ty_make(c, (sp_ty){SP_TY_FUNCTION, NULL, type->count, .parts = type->parts});
}

sp_node *sp_storable(sp_compiler *c, sp_node *node)
{
    if (node->type->kind != SP_TY_FUNCTION)
        return node;
    if (sp_is(node->type->name, "Ordering"))
        return sp_ordering_object(c, node);
    const sp_ty *class = sp_function_class(c, node->type);
    sp_block block = sp_block_new(c, NULL);
    sp_node *lambda = sp_keep(c, block.node, node, false);
    sp_refuse_return(c, lambda);
    sp_declare(c, &block.scope, (sp_scope){.name = "f", .value = lambda});
    const char *types = "", *params = "", *values = "";
    for (size_t i = 0; i < class->count; i++) {
        sp_declare(c, &block.scope,
                   (sp_scope){.name = sp_text(c, "T%zu", i), .type = class->parts[i]});
        types = sp_text(c, "%sT%zu, ", types, i);
        params = i + 1 < class->count ? sp_text(c, "%sx%zu: T%zu, ", params, i, i) : params;
        values = i + 1 < class->count ? sp_text(c, "%sx%zu, ", values, i) : values;
    }
    sp_node *object = sp_expand_in(c, block.scope,
                                   sp_text(c, "new %s[%s] { def apply(%s): T%zu = f(%s) }",
                                           class->name, types, params, class->count - 1, values));
    return sp_end_block(c, block.node, sp_retyped(c, object, class));
}

bool sp_is_partial_function(const sp_ty *type)
{
    return type != NULL && is_library_class(type, "PartialFunction");
}

sp_node *sp_partial_function(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                             const sp_ty *type)
{
    const sp_ty *hint = sp_ty_make(c, (sp_ty){SP_TY_FUNCTION, NULL, 2, .parts = type->parts});
    sp_tree *all = sp_parse_code(c, "{ case _ => true; case _ => false }")->kids[0];
    sp_tree *tests = sp_tree_new(c, SP_TREE_CASES, tree->place, NULL);
    for (size_t i = 0; tree->kind == SP_TREE_CASES && i < tree->count; i++) {
        sp_tree *const *parts = tree->kids[i]->kids;
        SP_WITH(c, tests,
                SP_WITH(c, sp_tree_new(c, SP_TREE_CASE, tree->place, NULL), parts[0], parts[1],
                        all->kids[0]->kids[2]));
    }
    SP_WITH(c, tests, all->kids[tree->kind == SP_TREE_CASES]);
    sp_node *function = sp_function_value(c, scope, tree, hint);
    if (!sp_ty_has(hint, SP_TY_PARAMETER))
        function = sp_coerce(c, function, hint);
    const sp_ty *parts[] = {type->parts[0], &sp_ty_boolean};
    const sp_ty *test = sp_ty_make(c, (sp_ty){SP_TY_FUNCTION, NULL, 2, .parts = parts});
    sp_node *object =
        sp_expand(c, "new Cases(a, b)", sp_function_value(c, scope, tests, test), function);
    return sp_retyped(c, object, sp_ty_as(c, object->type, type->template));
}

sp_node *sp_check_kept(sp_compiler *c, const sp_scope *scope, const sp_tree *tree)
{
    const sp_ty *type =
        tree->kind == SP_TREE_TYPED ? sp_resolve(c, scope, tree->kids[1], NULL) : NULL;
    if (type != NULL && type->kind == SP_TY_FUNCTION)
        return sp_check_as(c, scope, tree->kids[0], sp_function_class(c, type));
    return sp_storable(c, sp_kept_iterators(c, sp_check(c, scope, tree, NULL)));
}

static bool is_promoted(const sp_compiler *c, const sp_ty *type)
{
    return type->kind == SP_TY_SEQ && sp_has_name(&c->promoted, type->text);
}

static bool is_mutable(const sp_ty *type)
{
    return is_library_class(type, "Array") || sp_iterator_trait_of(type) != NULL;
}

/* Whether a type has a list that is to become an object or, with `back`, the reverse. */
static bool needs_change(const sp_compiler *c, const sp_ty *type, bool back)
{
    bool needs = back ? is_mutable(type) : is_promoted(c, type);
    bool has_parts = type->kind == SP_TY_TUPLE || sp_ty_has_items(type);
    for (size_t i = 0; !needs && has_parts && i < type->count; i++)
        needs = needs_change(c, type->parts[i], back);
    return needs;
}

static sp_node *change_parts(sp_compiler *c, sp_node *node, bool back)
{
    const sp_ty *type = node->type;
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    if (type->kind == SP_TY_TUPLE) {
        sp_node **parts = sp_new(c, type->count * sizeof(sp_node *));
        node = sp_keep(c, block, node, false);
        for (size_t i = 0; i < type->count; i++)
            parts[i] = back ? sp_to_lists(c, sp_part(c, node, i))
                            : sp_to_objects(c, sp_part(c, node, i), NULL);
        return sp_end_block(c, block, sp_tuple(c, parts, type->count));
    }
    if (!needs_change(c, type->parts[0], back))
        return node;
    sp_node *item = sp_variable_new(c, (sp_variable){.type = type->parts[0]});
    sp_node *body = back ? sp_to_lists(c, item) : sp_to_objects(c, item, NULL);
    sp_node *lambda = sp_lambda_of(c, item, body);
    sp_ty changed = *type;
    changed.parts = &body->type;
    return sp_retyped(c, sp_expand(c, "a.toList.map(b)", node, lambda), sp_ty_make(c, changed));
}

static sp_node *wrap(sp_compiler *c, sp_node *list)
{
    return sp_expand(
        c, sp_is(list->type->name, "Array") ? "MutableArray.of(a)" : "MutableIterator.of(a)", list,
        NULL);
}

sp_node *sp_to_objects(sp_compiler *c, sp_node *node, const sp_ty *hint)
{
    /* In `val a: Array[Double] = Array(1, 2)`, the hint decides the type of the items. */
    if (hint != NULL && is_mutable(hint) && node->type->kind == SP_TY_SEQ &&
        sp_is(node->type->name, hint->name) && !sp_ty_has(hint, SP_TY_PARAMETER)) {
        const sp_ty *wanted = sp_ty_seq(c, hint->name, hint->parts[0]);
        node = change_parts(c, node, false);
        if (sp_ty_conforms(c, node->type, wanted, NULL))
            return wrap(c, sp_coerce(c, node, wanted));
    }
    if (!needs_change(c, node->type, false))
        return node;
    bool is_itself = is_promoted(c, node->type);
    node = change_parts(c, node, false);
    return is_itself ? wrap(c, node) : node;
}

sp_node *sp_items_of(sp_compiler *c, sp_node *node)
{
    return node->type->kind == SP_TY_OBJECT && sp_has_member(c, node->type, "$items")
               ? sp_expand(c, "a.$items", node, NULL)
               : node;
}

sp_node *sp_to_lists(sp_compiler *c, sp_node *node)
{
    if (!needs_change(c, node->type, true))
        return node;
    return change_parts(c, sp_items_of(c, node), true);
}

const sp_ty *sp_type_as_object(sp_compiler *c, const sp_ty *type)
{
    if (sp_is(type->name, "MessageDigest") && sp_has_name(&c->promoted, type->text))
        return sp_library_class(c, "MutableMessageDigest", NULL, 0);
    return is_promoted(c, type) || sp_is_written_as_object(c, type)
               ? sp_library_class(c, sp_text(c, "Mutable%s", type->name), type->parts, 1)
               : type;
}

const sp_ty *sp_type_as_lists(sp_compiler *c, const sp_ty *type)
{
    if (type == NULL || !needs_change(c, type, true))
        return type;
    if (sp_iterator_trait_of(type) != NULL)
        type = sp_ty_as(c, type, sp_iterator_trait_of(type));
    const sp_ty **parts = sp_new(c, type->count * sizeof(sp_ty *));
    for (size_t i = 0; i < type->count; i++)
        parts[i] = sp_type_as_lists(c, type->parts[i]);
    sp_ty plain = *type;
    plain.parts = parts;
    return type->kind == SP_TY_OBJECT ? sp_ty_seq(c, type->name, parts[0]) : sp_ty_make(c, plain);
}

sp_node *sp_to_change(sp_compiler *c, sp_node *node)
{
    const char *type = node->type->text;
    sp_promote(c, type);
    if (sp_has_name(&(sp_names){c->checker->promoted, c->promoted.each}, type))
        sp_reject(c, "this %.200s was made as one that never changes; %s", type,
                  "define it again, or change a copy of it, as in `val b = a.clone`");
    return wrap(c, node);
}
