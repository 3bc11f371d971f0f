/* script/check/expressions.c: literals, blocks, functions, and conversions between types. */
#include "script/check/boxes.h"
#include "script/check/implicits.h"
#include "script/check/iterables.h"
#include "script/check/iterators.h"

/* Enters a level of recursion, and counts it towards the limit on inlining. The caller leaves
 * the level with `c->depth--`. */
static void take_step(sp_compiler *c)
{
    sp_descend(c);
    sp_take_step(c);
}

sp_tree *sp_checked(sp_compiler *c, sp_node *node)
{
    sp_tree *tree = sp_tree_new(c, SP_TREE_CHECKED, c->here, NULL);
    tree->node = node;
    return tree;
}

sp_node *sp_expand(sp_compiler *c, const char *code, sp_node *a, sp_node *b)
{
    const sp_scope *scope = NULL;
    sp_declare(c, &scope, (sp_scope){.name = "a", .value = a});
    sp_declare(c, &scope, (sp_scope){.name = "b", .value = b});
    return sp_expand_in(c, scope, code);
}

sp_node *sp_expand_in(sp_compiler *c, const sp_scope *scope, const char *code)
{
    return sp_check(c, scope, sp_parse_code(c, code), NULL);
}

static _Noreturn void mismatch(sp_compiler *c, const sp_node *node, const sp_ty *type)
{
    const sp_ty *found = node->type;
    bool converts =
        sp_ty_is_number(type) && (sp_ty_is_number(found) || found->kind == SP_TY_STRING);
    const char *remedy =
        converts                     ? sp_text(c, "; convert it with .to%s", type->name)
        : type->kind == SP_TY_STRING ? "; convert it with .toString"
        : found->kind == SP_TY_OPTION && sp_ty_conforms(c, found->parts[0], type, NULL)
            ? "; take its value with getOrElse"
        : sp_ty_has(type, SP_TY_NOTHING) ? "; give the empty value a type, as in List[Int]()"
                                         : "";
    sp_reject(c, "expected %.150s, but found %.150s%s", type->text, found->text, remedy);
}

static sp_node *coerce_function(sp_compiler *c, sp_node *function, const sp_ty *type)
{
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    sp_node *lambda = sp_check_function(c, block, NULL, sp_checked(c, function), type);
    sp_node *body = sp_last(lambda);
    if (sp_ty_result(type)->kind != SP_TY_PARAMETER ||
        !sp_ty_conforms(c, body->type, sp_ty_result(type), NULL))
        lambda = sp_with_last(c, lambda, sp_coerce(c, body, sp_ty_result(type)));
    sp_ty named = *lambda->type;
    named.name = type->name;
    return sp_end_block(c, block, sp_retyped(c, lambda, sp_ty_make(c, named)));
}

bool sp_is_small_literal(const sp_node *node, const sp_ty *type)
{
    if (node->kind != SP_NODE_CONSTANT || node->type->kind != SP_TY_INT || type->kind > SP_TY_INT)
        return false;
    int64_t value = node->constant.as.i64;
    if (type->kind == SP_TY_CHAR)
        return value >= 0 && value < 0xD800;
    return sp_is(type->name, "Byte") ? value == (int8_t)value
                                     : sp_is(type->name, "Short") && value == (int16_t)value;
}

sp_node *sp_coerce(sp_compiler *c, sp_node *node, const sp_ty *type)
{
    if (node->type == type)
        return node;
    if (sp_ty_is_unit(type))
        return sp_node_add(c, sp_node_add(c, sp_node_new(c, SP_NODE_BLOCK, NULL), node),
                           sp_unit(c));
    if (type->kind == SP_TY_FUNCTION && sp_as_function(c, node->type)->kind == SP_TY_FUNCTION)
        return coerce_function(c, node, type);
    if (node->type->kind == SP_TY_FUNCTION && sp_as_function(c, type) != type)
        node = sp_storable(c, coerce_function(c, node, sp_as_function(c, type)));
    node = sp_fit_iterator(c, node, type);
    if (sp_box_of(type) == SP_ANY)
        node = sp_storable(c, node);
    if (sp_ty_has_items(type))
        node = sp_items_of(c, node);
    if (sp_is_small_literal(node, type))
        return sp_constant(c, type, node->constant);
    if (type->kind == SP_TY_FUNCTION || !sp_ty_conforms(c, node->type, type, NULL))
        mismatch(c, node, type);
    sp_note_iterables(c, node->type, type);
    if (node->type->kind != SP_TY_NOTHING && node->type->kind < SP_TY_DOUBLE &&
        sp_is(type->name, "Float"))
        return sp_expand(c, "a.toFloat", node, NULL);
    if (!sp_ty_needs_conversion(node->type, type))
        return sp_retyped(c, node, type);
    if (sp_ty_needs_boxing(node->type, type))
        return sp_change_boxes(c, node, type);
    if (node->kind == SP_NODE_CONSTANT && sp_ty_is_number(type))
        return sp_constant(c, type, spill_f64((double)node->constant.as.i64));
    if (sp_ty_has(node->type, SP_TY_HANDLE) && !sp_ty_has(node->type, SP_TY_NOTHING))
        mismatch(c, node, type);
    if (node->type->kind == SP_TY_HANDLE)
        sp_reject(c, "expected %.150s, but found %.150s; give the empty value a type", type->text,
                  node->type->text);
    return sp_node_add(c, sp_node_new(c, SP_NODE_CONVERT, type), node);
}

static const sp_ty *known_part(const sp_ty *hint, size_t index, size_t count)
{
    return hint != NULL && hint->count == count && !sp_ty_has(hint->parts[index], SP_TY_PARAMETER)
               ? hint->parts[index]
               : NULL;
}

/* param may be NULL. A parameter that is declared otherwise than the hint's is converted. */
static sp_node *add_param(sp_compiler *c, sp_node *lambda, sp_block *block, const sp_tree *param,
                          const sp_ty *hinted)
{
    const sp_ty *declared = NULL;
    if (param != NULL) {
        if (param->kids[0] != NULL)
            declared = sp_resolve(c, block->scope, param->kids[0], NULL);
        sp_point_at(c, param->place);
    }
    const sp_ty *type = hinted != NULL ? hinted : declared;
    if (type == NULL)
        sp_reject(c, "the type of this function's parameter is not known here; write it, as in "
                     "(x: Int) => ...");
    if (type->kind == SP_TY_FUNCTION)
        type = sp_function_class(c, type);
    sp_node *value =
        sp_last(sp_node_add(c, lambda, sp_variable_new(c, (sp_variable){.type = type})));
    if (param != NULL && param->place.source->name != NULL)
        value = sp_keep(c, block->node, sp_to_objects(c, value, NULL), false);
    if (declared != NULL)
        value = sp_keep(c, block->node, sp_coerce_to_written(c, value, declared), false);
    if (param != NULL) {
        value = sp_named_iterators(c, block, value, param);
        sp_declare(c, &block->scope, (sp_scope){.name = param->name, .value = value});
    }
    return value;
}

static size_t count_params(sp_compiler *c, const sp_tree *tree, const sp_ty *hint)
{
    size_t wanted = hint != NULL ? hint->count - 1 : 1;
    if (tree->kind != SP_TREE_LAMBDA)
        return wanted;
    size_t count = tree->kids[0]->count;
    if (hint != NULL && count != wanted)
        sp_reject(c, "this function must have %zu parameter%s, not %zu%s", wanted,
                  wanted == 1 ? "" : "s", count,
                  wanted == 1 && hint->parts[0]->kind == SP_TY_TUPLE
                      ? "; to take a tuple apart, write { case (a, b) => ... }"
                      : "");
    return count;
}

static const sp_ty *type_of_name(sp_compiler *c, const sp_scope *scope, const sp_tree *tree)
{
    const sp_scope *found = tree->kind == SP_TREE_NAME ? sp_find(scope, tree->name) : NULL;
    if (found != NULL && found->definition != NULL)
        sp_check_definition(c, found->definition);
    const sp_node *value = found == NULL               ? NULL
                           : found->definition != NULL ? found->definition->lambda
                                                       : found->value;
    return value != NULL && value->kind == SP_NODE_LAMBDA ? value->type : NULL;
}

/* This avoids sp_check, which would take the variables of the block `once` for the call's own,
 * and so might wrongly mark the call invariant. */
static sp_node *check_application(sp_compiler *c, const sp_scope *scope, const sp_tree *call,
                                  const sp_ty *hint)
{
    take_step(c);
    sp_node *node = sp_check_call(c, scope, call, hint);
    c->depth--;
    return node;
}

/* Adds a block's statements to `to`, down to the expression that gives its value. */
static const sp_tree *open_blocks(sp_compiler *c, sp_block *to, const sp_tree *tree)
{
    while (tree->kind == SP_TREE_BLOCK && tree->count > 0 &&
           tree->kids[tree->count - 1]->kind < SP_TREE_VAL) {
        sp_open_block(c, to, tree);
        for (size_t i = 0; i + 1 < tree->count; i++) {
            sp_node *value = sp_check_statement(c, to, tree->kids[i], &sp_ty_unit);
            if (value != NULL)
                sp_node_add(c, to->node, value);
        }
        tree = tree->kids[tree->count - 1];
    }
    return tree;
}

sp_node *sp_check_function(sp_compiler *c, sp_node *once, const sp_scope *scope,
                           const sp_tree *tree, const sp_ty *hint)
{
    sp_place outer = c->here;
    sp_block before = {once, scope, .global = false};
    tree = open_blocks(c, &before, tree);
    scope = before.scope;
    sp_point_at(c, tree->place);
    hint = sp_as_function(c, hint);
    hint = hint != NULL && hint->kind == SP_TY_FUNCTION ? hint : NULL;
    size_t count = count_params(c, tree, hint);
    sp_node *lambda = sp_node_new(c, SP_NODE_LAMBDA, NULL);
    sp_block block = sp_block_new(c, scope);
    block.tree = tree->kind == SP_TREE_LAMBDA ? tree->kids[1] : NULL;
    sp_tree *call = SP_WITH(c, sp_tree_new(c, SP_TREE_APPLY, tree->place, NULL), (sp_tree *)tree);
    call->node = once;
    sp_node **values = sp_new(c, count * sizeof(sp_node *));
    for (size_t i = 0; i < count; i++) {
        const sp_tree *param = tree->kind == SP_TREE_LAMBDA ? tree->kids[0]->kids[i] : NULL;
        const sp_ty *type = known_part(hint, i, count + 1);
        type = type != NULL ? type : known_part(type_of_name(c, scope, tree), i, count + 1);
        sp_node *value = add_param(c, lambda, &block, param, type);
        if (param == NULL && tree->place.source->name != NULL && tree->kind != SP_TREE_CHECKED)
            value = sp_keep(c, block.node, sp_to_objects(c, value, NULL), false);
        SP_WITH(c, call, sp_checked(c, values[i] = value));
    }

    bool partial = hint != NULL && sp_is(hint->name, "Partial");
    /* Within the library, such a function gives an Option already. */
    bool lifts = partial && tree->place.source->name != NULL && tree->kind != SP_TREE_CHECKED;
    const sp_ty *result = hint != NULL && !partial ? sp_ty_result(hint) : NULL;
    sp_node *body;
    if (tree->kind == SP_TREE_CASES) {
        sp_node *subject = count == 1 ? values[0] : sp_tuple(c, values, count);
        body = sp_check_cases(c, scope, subject, tree, result, partial);
    } else if (tree->kind == SP_TREE_LAMBDA) {
        body = sp_check(c, block.scope, tree->kids[1], result);
        body = lifts ? sp_expand(c, "Some(a)", body, NULL) : body;
    } else if (lifts) {
        sp_node *function = sp_keep(c, once, sp_check(c, scope, tree, NULL), false);
        body = sp_expand(c,
                         function->type->kind == SP_TY_FUNCTION
                             ? "Some(a(b))"
                             : "if (a.isDefinedAt(b)) Some(a(b)) else None",
                         function, values[0]);
    } else {
        body = check_application(c, block.scope, call, result);
    }
    body = sp_end_block(c, block.node, body);
    lambda = sp_with_last(c, sp_node_add(c, lambda, body), body);
    c->here = outer;
    return lambda;
}

sp_node *sp_function_value(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                           const sp_ty *hint)
{
    sp_node *once = sp_node_new(c, SP_NODE_BLOCK, NULL);
    return sp_end_block(c, once, sp_check_function(c, once, scope, tree, hint));
}

static sp_node *check_literal(sp_compiler *c, const sp_token *token)
{
    static const sp_ty *const types[] = {
        [SP_TOKEN_MARK] = &sp_ty_boolean, [SP_TOKEN_INT] = &sp_ty_int,
        [SP_TOKEN_LONG] = &sp_ty_long,    [SP_TOKEN_DOUBLE] = &sp_ty_double,
        [SP_TOKEN_CHAR] = &sp_ty_char,    [SP_TOKEN_STRING] = &sp_ty_string};
    if (token->kind == SP_TOKEN_DOUBLE && strpbrk(token->text, "fF") != NULL)
        return sp_constant(c, sp_ty_make(c, (sp_ty){SP_TY_DOUBLE, .name = "Float"}), token->value);
    return sp_constant(c, types[token->kind], token->value);
}

static sp_node *check_null(sp_compiler *c, const sp_tree *tree, const sp_ty *hint)
{
    bool may_be_string =
        hint == NULL || hint->kind == SP_TY_STRING || hint->kind == SP_TY_PARAMETER;
    if (may_be_string && tree->place.source->name != NULL)
        sp_promote(c, "String");
    sp_node *null = sp_constant(c, &sp_ty_null, spill_i64(0));
    null->flags = SP_IMPERATIVE;
    return null;
}

static sp_node *check_tuple(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                            const sp_ty *hint)
{
    sp_node **parts = sp_new(c, tree->count * sizeof(sp_node *));
    hint = hint != NULL && hint->kind == SP_TY_TUPLE ? hint : NULL;
    for (size_t i = 0; i < tree->count; i++) {
        const sp_ty *wanted = known_part(hint, i, tree->count);
        parts[i] = sp_storable(c, sp_check(c, scope, tree->kids[i], wanted));
    }
    return sp_tuple(c, parts, tree->count);
}

static sp_node *check_block(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                            const sp_ty *hint)
{
    sp_block block = sp_block_new(c, scope);
    sp_node *value = NULL;
    sp_open_block(c, &block, tree);
    for (size_t i = 0; i < tree->count; i++) {
        if (value != NULL)
            sp_node_add(c, block.node, value);
        value =
            sp_check_statement(c, &block, tree->kids[i], i + 1 == tree->count ? hint : &sp_ty_unit);
    }
    sp_close_block(c, &block);
    return sp_end_block(c, block.node, value != NULL ? value : sp_unit(c));
}

sp_node *sp_check_as(sp_compiler *c, const sp_scope *scope, const sp_tree *tree, const sp_ty *type)
{
    /* Such a tree chooses or makes a function, and must not be run again for each call of it. */
    bool computes =
        tree->kind == SP_TREE_NULL || tree->kind == SP_TREE_IF || tree->kind == SP_TREE_MATCH;
    sp_node *node = type->kind == SP_TY_FUNCTION && !computes
                        ? sp_function_value(c, scope, tree, type)
                        : sp_check(c, scope, tree, type);
    sp_point_at(c, tree->place);
    return sp_coerce_to_written(c, sp_view_as(c, scope, node, type), type);
}

/* In f"", each value is followed by its format, or else is a %s. */
static sp_node *check_interpolation(sp_compiler *c, const sp_scope *scope, const sp_tree *tree)
{
    bool formats = sp_is(tree->name, "f");
    sp_node *whole = NULL;
    for (size_t i = 0; i < tree->count; i += 2) {
        spill_str text = tree->kids[i]->token->value.as.bytes;
        sp_node *value = i > 0 ? sp_check(c, scope, tree->kids[i - 1], NULL) : NULL;
        sp_node *part = sp_string(c, text);
        bool specified =
            text.len > 1 && text.ptr[0] == '%' && text.ptr[1] != '%' && text.ptr[1] != 'n';
        if (formats)
            part = sp_expand(c, i > 0 && specified ? "a.format(b)" : "a.format()", part, value);
        if (i > 0 && !(formats && specified))
            part = sp_expand(c, text.len > 0 ? "b.toString + a" : "b.toString", part, value);
        if (i > 0 || text.len > 0 || tree->count == 1)
            whole = whole != NULL ? sp_expand(c, "a + b", whole, part) : part;
    }
    return whole;
}

static sp_node *check_kind(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                           const sp_ty *hint)
{
    switch (tree->kind) {
    case SP_TREE_LITERAL:
        return check_literal(c, tree->token);
    case SP_TREE_CHECKED:
        return tree->node;
    case SP_TREE_REFUSED:
        sp_abandon(c);
    case SP_TREE_TUPLE:
        return check_tuple(c, scope, tree, hint);
    case SP_TREE_LAMBDA:
    case SP_TREE_CASES:
        return sp_is_partial_function(hint) ? sp_partial_function(c, scope, tree, hint)
                                            : sp_function_value(c, scope, tree, hint);
    case SP_TREE_MATCH:
        return sp_check_cases(c, scope, sp_check(c, scope, tree->kids[0], NULL), tree->kids[1],
                              hint, false);
    case SP_TREE_IF:
        return sp_check_if(c, scope, tree, hint);
    case SP_TREE_BLOCK:
        return check_block(c, scope, tree, hint);
    case SP_TREE_ASSIGN:
    case SP_TREE_COMPOUND:
    case SP_TREE_WHILE:
    case SP_TREE_RETURN:
    case SP_TREE_TRY:
        return sp_check_control(c, scope, tree, hint);
    case SP_TREE_NULL:
        return check_null(c, tree, hint);
    case SP_TREE_TYPED:
        return sp_check_as(c, scope, tree->kids[0], sp_resolve(c, scope, tree->kids[1], NULL));
    case SP_TREE_INTERPOLATION:
        return check_interpolation(c, scope, tree);
    case SP_TREE_SPREAD:
        sp_reject(c, "`: _*` is only for the argument of a repeated parameter");
    default:
        return sp_check_call(c, scope, tree, hint);
    }
}

sp_node *sp_check(sp_compiler *c, const sp_scope *scope, const sp_tree *tree, const sp_ty *hint)
{
    sp_place outer = c->here;
    sp_point_at(c, tree->place);
    take_step(c);
    size_t first_variable = c->variables;
    sp_node *node = check_kind(c, scope, tree, hint);
    if (node->oldest >= first_variable && node->flags == 0 && node->count > 0)
        node->invariant = true;
    c->depth--;
    c->here = outer;
    return node;
}
