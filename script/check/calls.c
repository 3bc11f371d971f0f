/* script/check/calls.c: what a name refers to, and which overload of it is meant. */
#include <assert.h>

#include "script/check/call.h"

static sp_node *check_apply(sp_compiler *c, sp_node *callee, sp_invocation call);

/* What is left of a call once its first few lists of arguments have been used. */
static sp_invocation after(sp_invocation call, size_t lists)
{
    return (sp_invocation){call.scope, call.hint, .lists = call.lists + lists,
                           .list_count = call.list_count - lists, .once = call.once};
}

/* Computes a value ahead of the function that is being made, if any: see sp_invocation.once. */
static sp_node *early(sp_compiler *c, const sp_invocation *call, sp_node *value)
{
    return call->once != NULL ? sp_keep(c, call->once, value, false) : value;
}

static sp_node *finish(sp_compiler *c, const sp_invocation *call, sp_candidate *fit)
{
    sp_finish_arguments(c, call, fit);
    for (size_t i = 0; i < fit->definition->param_count; i++) {
        const sp_param *param = &fit->definition->params[i];
        if (param->list + 1 < fit->lists_used && fit->lists_used == call->list_count &&
            !param->tree->by_name && fit->given[i].count > 0)
            fit->values[i] = early(c, call, fit->values[i]);
    }
    sp_node *node = sp_end_block(c, fit->prelude, sp_call_body(c, call, fit));
    return check_apply(c, node, after(*call, fit->lists_used));
}

static _Noreturn void complain(sp_compiler *c, const sp_candidate *fit)
{
    sp_point_at(c, fit->problem_place);
    sp_reject(c, "%s", fit->problem);
}

/* Gives a "did you mean" for a name that was not found. If the name is the completion mark, also
 * reports every name that could stand there. */
static const char *suggest(sp_compiler *c, const sp_scope *scope, const char *prefix,
                           const sp_ty *receiver, const char *name)
{
    sp_suggestion suggestion = {.typed = name};
    bool probed = c->probe != NULL && sp_is(name, "'");
    sp_list_names(c, scope, prefix, receiver, probed ? c->probe : sp_suggest,
                  probed ? c->probe_arg : &suggestion);
    return sp_suggestion_text(c, &suggestion);
}

static _Noreturn void no_method(sp_compiler *c, const sp_invocation *call, const sp_ty *elsewhere)
{
    assert(call->receiver != NULL); /* a function is looked up only if it exists */
    const sp_ty *type = call->receiver->type;
    const char *remedy = suggest(c, NULL, "", type, call->name);
    if (elsewhere != NULL) {
        const sp_ty *item = elsewhere->parts[0];
        remedy = item->kind == SP_TY_TUPLE ? "; it is for pairs"
                 : item->constraint == 'N' ? "; it is for numbers"
                                           : sp_text(c, "; it is for %s", elsewhere->text);
    }
    if (sp_is(call->name, "apply"))
        sp_reject(c, "%.200s is not a function, and takes no arguments", type->text);
    sp_reject(c, "no method `%s` on %.200s%s", call->name, type->text, remedy);
}

static sp_node *call_library(sp_compiler *c, const sp_invocation *call)
{
    sp_candidate *best = NULL;
    const sp_ty *elsewhere = NULL;
    const void *cursor = NULL;
    for (sp_symbol *row; (row = sp_next_row(c, call->name, &cursor)) != NULL;) {
        sp_bindings bindings = {0};
        if ((row->receiver == NULL) != (call->receiver == NULL))
            continue;
        const sp_ty *type = call->receiver != NULL ? call->receiver->type : NULL;
        if (type != NULL && !sp_receives(c, type, row, &bindings)) {
            if (row->receiver->kind == type->kind && type->count == 1 && row->receiver->count == 1)
                elsewhere = row->receiver;
            continue;
        }
        if (row->method->refusal != NULL)
            sp_reject(c, "`%s` is not supported%s", call->name, row->method->refusal);
        sp_candidate fit = {.definition = row, .bindings = bindings};
        if (sp_fit_arguments(c, call, &fit))
            return finish(c, call, &fit);
        best = best == NULL || fit.progress > best->progress ? SP_NEW(c, fit) : best;
    }
    if (best != NULL)
        complain(c, best);
    no_method(c, call, elsewhere);
}

/* A def that lacks some arguments is a function of the next of them. */
static sp_node *as_function(sp_compiler *c, const sp_invocation *call, const sp_tree *tree,
                            const sp_candidate *fit)
{
    const sp_symbol *definition = fit->definition;
    const sp_ty **parts = sp_new(c, (definition->param_count + 1) * sizeof(sp_ty *));
    size_t count = 0;
    for (size_t i = 0; i < definition->param_count; i++) {
        if (definition->params[i].list == call->list_count)
            parts[count++] = definition->params[i].type;
    }
    parts[count++] = &sp_ty_unknown;
    return sp_function_value(c, call->scope, tree,
                             sp_ty_make(c, (sp_ty){SP_TY_FUNCTION, NULL, count, .parts = parts}));
}

static sp_node *call_definition(sp_compiler *c, const sp_invocation *call, const sp_tree *tree,
                                sp_symbol *definition)
{
    if (definition->open_in != NULL && definition->open_in == c->text)
        sp_reject(c, "`%s` calls itself, and recursion is not supported; use a fold or a loop",
                  call->name);
    sp_candidate *fit = SP_NEW(c, (sp_candidate){.definition = definition});
    if (sp_fit_arguments(c, call, fit))
        return finish(c, call, fit);
    if (!fit->lacks_list || tree == NULL)
        complain(c, fit);
    return as_function(c, call, tree, fit);
}

/* copy is a constructor whose defaults are the receiver's fields. */
static sp_node *call_copy(sp_compiler *c, sp_invocation call)
{
    const sp_ty *type = call.receiver->type;
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    sp_node *original = sp_keep(c, block, call.receiver, false);
    sp_tree *list = sp_tree_new(c, SP_TREE_PARAMS, c->here, NULL);
    sp_tree *tree =
        SP_WITH(c, sp_tree_new(c, SP_TREE_CLASS, c->here, "copy"), NULL, NULL, NULL, list);
    sp_param *params = sp_new(c, type->count * sizeof *params);
    for (size_t i = 0; i < type->count; i++) {
        sp_tree *param = sp_tree_new(c, SP_TREE_PARAM, c->here, sp_ty_field_name(c, type, i));
        SP_WITH(c, param, NULL, sp_checked(c, sp_part(c, original, i)));
        params[i] = (sp_param){param, type->parts[i], 0};
    }
    call.receiver = NULL;
    sp_symbol *definition = SP_NEW(
        c, (sp_symbol){.tree = tree, .result = type, .param_count = type->count, .params = params});
    return sp_end_block(c, block, call_definition(c, &call, NULL, definition));
}

static sp_node *call_method(sp_compiler *c, sp_invocation call)
{
    const sp_ty *type = call.receiver->type;
    if (type->kind == SP_TY_FUNCTION && sp_is(call.name, "apply"))
        return check_apply(c, call.receiver, after(call, 0));
    if (type->kind != SP_TY_TUPLE && type->kind != SP_TY_CLASS)
        return call_library(c, &call);
    for (size_t i = 0; i < type->count; i++) {
        if (sp_is(sp_ty_field_name(c, type, i), call.name))
            return check_apply(c, sp_part(c, call.receiver, i), after(call, 0));
    }
    return sp_is(call.name, "copy") ? call_copy(c, call) : call_library(c, &call);
}

static sp_node *check_apply(sp_compiler *c, sp_node *callee, sp_invocation call)
{
    if (call.list_count == 0)
        return callee;
    sp_descend(c);
    call.name = "apply";
    call.receiver = callee = early(c, &call, callee);
    sp_node *result;
    if (callee->type->kind != SP_TY_FUNCTION) {
        result = call_library(c, &call);
    } else {
        sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
        const sp_node *lambda = sp_keep(c, block, callee, false);
        sp_arguments given = call.lists[0];
        if (given.count + 1 != lambda->count)
            sp_reject(c, "this function takes %zu argument%s, not %zu", lambda->count - 1,
                      lambda->count == 2 ? "" : "s", given.count);
        for (size_t i = 0; i < given.count; i++) {
            const sp_ty *type = lambda->kids[i]->type;
            given.checked[i] = sp_coerce(c, sp_check(c, call.scope, given.trees[i], type), type);
        }
        if (sp_last(lambda)->type->kind == SP_TY_FUNCTION && call.list_count == 1)
            sp_reject(c, "keeping the function that a lambda gives is not supported; use a def");
        result = sp_end_block(c, block, sp_call_lambda(c, lambda, given.checked));
        result = check_apply(c, result, after(call, 1));
    }
    c->depth--;
    return result;
}

static _Noreturn void not_found(sp_compiler *c, const sp_scope *scope, const char *prefix,
                                const char *name)
{
    if (strncmp(name, "new.", 4) == 0)
        sp_reject(c, "`new %s` is not supported", name + 4);
    sp_reject(c, "`%s%s` is not defined%s", prefix, name, suggest(c, scope, prefix, NULL, name));
}

static void count_name(void *count, spill_str name)
{
    (void)name;
    ++*(size_t *)count;
}

/* Rejects a member that a known package or object lacks. For math.sqr, the message is then about
 * `sqr`, and not that `math` is undefined. */
static void refuse_unknown_member(sp_compiler *c, const sp_scope *scope, const sp_tree *select)
{
    const sp_tree *owner = select->kids[0];
    if (owner->kind != SP_TREE_NAME || sp_find(scope, owner->name) != NULL ||
        sp_among(owner->name, "sc"))
        return;
    const char *prefix = sp_text(c, "%s.", sp_is(owner->name, "Math") ? "math" : owner->name);
    size_t count = 0;
    if (owner->place.source->name != NULL)
        sp_list_names(c, NULL, prefix, NULL, count_name, &count);
    if (count > 0)
        not_found(c, NULL, prefix, select->name);
    if (sp_among(owner->name, "scala java org collection mutable"))
        sp_reject(c, "this part of `%s` is not supported", owner->name);
}

static sp_node *call_name(sp_compiler *c, sp_invocation call, const sp_tree *tree,
                          const sp_tree *callee)
{
    const char *name = call.name = callee->name;
    if (*name == '$' && callee->place.source->name != NULL && !sp_is(name, "$throw"))
        sp_reject(c, "a name that starts with $ is not supported");
    const char *global = sp_global_name(c, call.scope, callee);
    if (global != NULL) {
        call.name = global;
        return call_library(c, &call);
    }
    if (callee->kind == SP_TREE_SELECT) {
        refuse_unknown_member(c, call.scope, callee);
        call.receiver = early(c, &call, sp_check(c, call.scope, callee->kids[0], NULL));
        return call_method(c, call);
    }
    bool constructs = strncmp(name, "new.", 4) == 0;
    const sp_scope *found = sp_find(call.scope, constructs ? name + 4 : name);
    if (found == NULL || (constructs && found->type == NULL))
        not_found(c, call.scope, "", name);
    if (found->is_refused)
        sp_abandon(c);
    return found->value != NULL ? check_apply(c, found->value, call)
                                : call_definition(c, &call, tree, found->definition);
}

sp_node *sp_check_call(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                       const sp_ty *hint)
{
    sp_invocation call = {.scope = scope, .hint = hint, .once = tree->node};
    const sp_tree *callee = tree;
    for (; callee->kind == SP_TREE_APPLY; callee = callee->kids[0])
        call.list_count++;
    call.lists = sp_new(c, call.list_count * sizeof *call.lists);
    callee = tree;
    for (size_t i = call.list_count; i-- > 0; callee = callee->kids[0]) {
        size_t count = callee->count - 1;
        call.lists[i] =
            (sp_arguments){callee->kids + 1, count, sp_new(c, count * sizeof(sp_node *))};
    }
    if (callee->kind == SP_TREE_TYPE_APPLY) {
        call.types = callee;
        callee = callee->kids[0];
    }
    if (callee->kind == SP_TREE_NAME || callee->kind == SP_TREE_SELECT)
        return call_name(c, call, tree, callee);
    if (call.types != NULL)
        sp_reject(c, "only a method takes types in brackets");
    return check_apply(c, sp_check(c, scope, callee, NULL), call);
}
