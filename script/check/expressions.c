/* script/check/expressions.c: literals, blocks, functions, and conversions between types. */
#include "script/check/check.h"

enum { STEPS_MAX = 1000000 };

/* Enters a level of recursion, and counts it towards the limit on inlining. The caller leaves
 * the level with `c->depth--`. */
static void take_step(sp_compiler *c)
{
    sp_descend(c);
    if (++c->steps > STEPS_MAX)
        sp_reject(c, "with its calls written out, a script is limited to %d steps", STEPS_MAX);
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
    return sp_check(c, scope, sp_parse_method(c, "", code)->kids[SP_DEF_BODY], NULL);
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

sp_node *sp_coerce(sp_compiler *c, sp_node *node, const sp_ty *type)
{
    if (node->type == type)
        return node;
    if (sp_ty_is_unit(type))
        return sp_node_add(c, sp_node_add(c, sp_node_new(c, SP_NODE_BLOCK, NULL), node),
                           sp_unit(c));
    if (type->kind == SP_TY_FUNCTION && node->type->kind == SP_TY_FUNCTION)
        return coerce_function(c, node, type);
    if (type->kind == SP_TY_FUNCTION || !sp_ty_conforms(c, node->type, type, NULL))
        mismatch(c, node, type);
    if (!sp_ty_needs_conversion(node->type, type))
        return sp_retyped(c, node, type);
    if (node->kind == SP_NODE_CONSTANT)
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
        sp_reject(c, "a lambda that takes a function is not supported; use a def");
    sp_node *value =
        sp_last(sp_node_add(c, lambda, sp_variable_new(c, (sp_variable){.type = type})));
    if (declared != NULL)
        value = sp_keep(c, block->node, sp_coerce(c, value, declared), false);
    if (param != NULL)
        sp_declare(c, &block->scope, (sp_scope){.name = param->name, .value = value});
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

static const sp_ty *type_of_name(const sp_scope *scope, const sp_tree *tree)
{
    const sp_scope *found = tree->kind == SP_TREE_NAME ? sp_find(scope, tree->name) : NULL;
    const sp_node *value = found == NULL          ? NULL
                           : found->value != NULL ? found->value
                                                  : found->definition->lambda;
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
    sp_block before = {once, scope, false};
    tree = open_blocks(c, &before, tree);
    scope = before.scope;
    sp_point_at(c, tree->place);
    hint = hint != NULL && hint->kind == SP_TY_FUNCTION ? hint : NULL;
    size_t count = count_params(c, tree, hint);
    sp_node *lambda = sp_node_new(c, SP_NODE_LAMBDA, NULL);
    sp_block block = sp_block_new(c, scope);
    sp_tree *call = SP_WITH(c, sp_tree_new(c, SP_TREE_APPLY, tree->place, NULL), (sp_tree *)tree);
    call->node = once;
    for (size_t i = 0; i < count; i++) {
        const sp_tree *param = tree->kind == SP_TREE_LAMBDA ? tree->kids[0]->kids[i] : NULL;
        const sp_ty *type = known_part(hint, i, count + 1);
        type = type != NULL ? type : known_part(type_of_name(scope, tree), i, count + 1);
        SP_WITH(c, call, sp_checked(c, add_param(c, lambda, &block, param, type)));
    }

    bool partial = hint != NULL && sp_is(hint->name, "Partial");
    const sp_ty *result = hint != NULL && !partial ? sp_ty_result(hint) : NULL;
    sp_node *body;
    if (tree->kind == SP_TREE_CASES) {
        sp_node *subject = count == 1 ? lambda->kids[0] : sp_tuple(c, lambda->kids, count);
        body = sp_check_cases(c, scope, subject, tree, result, partial);
    } else {
        body = tree->kind == SP_TREE_LAMBDA ? sp_check(c, block.scope, tree->kids[1], result)
                                            : check_application(c, block.scope, call, result);
        /* Within the library, such a function has been wrapped already. */
        if (partial && tree->place.source->name != NULL && tree->kind != SP_TREE_CHECKED)
            body = sp_expand(c, "Some(a)", body, NULL);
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
    return sp_constant(c, types[token->kind], token->value);
}

static sp_node *check_tuple(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                            const sp_ty *hint)
{
    sp_node **parts = sp_new(c, tree->count * sizeof(sp_node *));
    hint = hint != NULL && hint->kind == SP_TY_TUPLE ? hint : NULL;
    for (size_t i = 0; i < tree->count; i++)
        parts[i] = sp_check(c, scope, tree->kids[i], known_part(hint, i, tree->count));
    return sp_tuple(c, parts, tree->count);
}

static sp_node *check_block(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                            const sp_ty *hint)
{
    sp_block block = sp_block_new(c, scope);
    sp_node *value = NULL;
    for (size_t i = 0; i < tree->count; i++) {
        if (value != NULL)
            sp_node_add(c, block.node, value);
        value =
            sp_check_statement(c, &block, tree->kids[i], i + 1 == tree->count ? hint : &sp_ty_unit);
    }
    return sp_end_block(c, block.node, value != NULL ? value : sp_unit(c));
}

static sp_node *check_as(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                         const sp_ty *type)
{
    sp_node *node =
        (type->kind == SP_TY_FUNCTION ? sp_function_value : sp_check)(c, scope, tree, type);
    sp_point_at(c, tree->place);
    return sp_coerce(c, node, type);
}

static sp_node *check_assignment(sp_compiler *c, const sp_scope *scope, const sp_tree *tree)
{
    sp_node *target =
        sp_check(c, scope, sp_tree_new(c, SP_TREE_NAME, tree->place, tree->name), NULL);
    if (target->kind != SP_NODE_VARIABLE || !target->variable->is_var)
        sp_reject(c, "`%s` is a val, and cannot be changed; declare it with var", tree->name);
    sp_node *value = check_as(c, scope, tree->kids[0], target->type);
    sp_point_at(c, tree->place);
    /* An assignment is a block with a LET in it, so the evaluator needs no other kind of node. */
    return sp_node_add(
        c, sp_node_add(c, sp_node_new(c, SP_NODE_BLOCK, NULL), sp_let(c, target->variable, value)),
        sp_unit(c));
}

static sp_node *check_while(sp_compiler *c, const sp_scope *scope, const sp_tree *tree)
{
    sp_node *loop = sp_node_new(c, SP_NODE_WHILE, &sp_ty_unit);
    loop->flags = SP_ASSIGNS;
    sp_node_add(c, loop, check_as(c, scope, tree->kids[0], &sp_ty_boolean));
    return sp_node_add(c, loop, sp_check(c, scope, tree->kids[1], &sp_ty_unit));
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
        return sp_function_value(c, scope, tree, hint);
    case SP_TREE_MATCH:
        return sp_check_cases(c, scope, sp_check(c, scope, tree->kids[0], NULL), tree->kids[1],
                              hint, false);
    case SP_TREE_IF:
        return sp_check_if(c, scope, tree, hint);
    case SP_TREE_WHILE:
        return check_while(c, scope, tree);
    case SP_TREE_BLOCK:
        return check_block(c, scope, tree, hint);
    case SP_TREE_ASSIGN:
        return check_assignment(c, scope, tree);
    case SP_TREE_TYPED:
        return check_as(c, scope, tree->kids[0], sp_resolve(c, scope, tree->kids[1], NULL));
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
    if (node->oldest >= first_variable && (node->flags & ~(unsigned)SP_READS_VAR) == 0 &&
        node->count > 0)
        node->invariant = true;
    c->depth--;
    c->here = outer;
    return node;
}
