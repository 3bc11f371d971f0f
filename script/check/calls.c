/* script/check/calls.c: which overload of a method or a function is meant. */
#include <assert.h>

#include "script/check/boxes.h"
#include "script/check/classes.h"
#include "script/check/implicits.h"
#include "script/check/iterators.h"
#include "script/check/orderings.h"
#include "script/check/tasks.h"

/* What is left of a call once its first few lists of arguments have been used. */
static sp_invocation after(sp_invocation call, size_t lists)
{
    return (sp_invocation){call.scope,
                           call.hint,
                           .lists = call.lists + lists,
                           .list_count = call.list_count - lists,
                           .once = call.once,
                           .is_own = call.is_own};
}

sp_node *sp_compute_early(sp_compiler *c, const sp_invocation *call, sp_node *value)
{
    return call->once != NULL ? sp_keep(c, call->once, value, false) : value;
}

static sp_node *finish(sp_compiler *c, const sp_invocation *call, sp_candidate *fit)
{
    sp_finish_arguments(c, call, fit);
    sp_node *lazy = sp_call_lazily(c, *call, fit);
    if (lazy != NULL)
        return lazy;
    for (size_t i = 0; i < fit->definition->param_count; i++) {
        const sp_param *param = &fit->definition->params[i];
        if (param->list + 1 < fit->lists_used && fit->lists_used == call->list_count &&
            !param->tree->by_name && fit->given[i].count > 0)
            fit->values[i] = sp_compute_early(c, call, fit->values[i]);
    }
    sp_node *node = sp_end_block(c, fit->prelude, sp_call_body(c, call, fit));
    if (call->is_own && fit->definition->method != NULL)
        node = sp_to_objects(c, node, call->object_hint);
    else if (call->is_own && fit->definition->tree->place.source->name == NULL)
        node = sp_to_objects(c, node, NULL);
    return sp_apply_rest(c, node, after(*call, fit->lists_used));
}

static _Noreturn void complain(sp_compiler *c, const sp_candidate *fit)
{
    sp_point_at(c, fit->problem_place);
    sp_reject(c, "%s", fit->problem);
}

const char *sp_suggest_name(sp_compiler *c, const sp_scope *scope, const char *prefix,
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
    const char *remedy = sp_suggest_name(c, NULL, "", type, call->name);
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

/* Calls the row that keeps track of Partitioners, or gives NULL if none fits or is needed. */
static sp_node *call_tracked(sp_compiler *c, const sp_invocation *call)
{
    if (!call->is_own || call->receiver == NULL || call->receiver->type->kind != SP_TY_HANDLE ||
        !sp_has_name(&c->promoted, "Partitioner"))
        return NULL;
    const void *cursor = NULL;
    sp_candidate fit = {.definition =
                            sp_next_row(c, sp_text(c, "$tracked.%s", call->name), &cursor)};
    if (fit.definition == NULL ||
        !sp_receives(c, call->receiver->type, fit.definition, &fit.bindings))
        return NULL;
    sp_read_signature(c, fit.definition);
    return sp_fit_arguments(c, call, &fit) ? finish(c, call, &fit) : NULL;
}

/* Scala takes several arguments as one tuple, if nothing else fits. Gives the call with that. */
static bool as_tuple(sp_compiler *c, sp_invocation *call)
{
    if (!call->is_own || call->list_count == 0 || call->lists->count < 2)
        return false;
    sp_tree *tuple = sp_tree_new(c, SP_TREE_TUPLE, c->here, NULL);
    for (size_t i = 0; i < call->lists->count; i++) {
        sp_tree *it = call->lists->trees[i];
        if (call->lists->checked[i] == NULL && it->kind >= SP_TREE_LAMBDA &&
            it->kind <= SP_TREE_CASES)
            return false;
        if (it->kind == SP_TREE_ASSIGN || it->kind == SP_TREE_SPREAD)
            return false;
        SP_WITH(c, tuple, it);
    }
    size_t bytes = call->list_count * sizeof *call->lists;
    call->lists = memcpy(sp_new(c, bytes), call->lists, bytes);
    *call->lists = (sp_arguments){SP_NEW(c, (sp_tree *[]){tuple}), 1, sp_new(c, sizeof(sp_node *))};
    return true;
}

/* Gives the node for a call that fits `wrong` only with its arguments as a tuple, or NULL. */
static sp_node *call_with_tuple(sp_compiler *c, sp_invocation call, sp_candidate *wrong)
{
    sp_candidate fit = {.definition = wrong->definition};
    if (fit.definition->param_count != 1 || !as_tuple(c, &call))
        return NULL;
    if (fit.definition->receiver != NULL)
        sp_receives(c, call.receiver->type, fit.definition, &fit.bindings);
    bool is_value = fit.definition->params->type != NULL &&
                    fit.definition->params->type->kind != SP_TY_FUNCTION;
    return is_value && sp_fit_arguments(c, &call, &fit) ? finish(c, &call, &fit) : NULL;
}

static sp_node *call_unfitting(sp_compiler *c, sp_invocation call, sp_candidate *best,
                               const sp_ty *elsewhere)
{
    sp_node *node = best != NULL ? call_with_tuple(c, call, best) : NULL;
    if (node != NULL)
        return node;
    if (best != NULL)
        complain(c, best);
    node = call.is_own && call.receiver != NULL
               ? sp_view_with(c, call.scope, call.receiver, call.name)
               : NULL;
    if (node == NULL)
        no_method(c, &call, elsewhere);
    call.receiver = node;
    return sp_call_method(c, call);
}

sp_node *sp_call_library(sp_compiler *c, const sp_invocation *written)
{
    sp_invocation plain = *written;
    const sp_invocation *call = &plain;
    plain.object_hint = plain.hint;
    if (plain.hint != NULL && plain.hint->kind == SP_TY_OBJECT &&
        sp_among(plain.hint->name, "Array Iterator"))
        plain.hint = sp_type_as_lists(c, plain.hint);
    sp_node *tracked = call_tracked(c, call);
    if (tracked != NULL)
        return tracked;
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
        if (row->method->refusal != NULL && strstr(row->method->refusal, "for a Try") != NULL)
            sp_promote(c, "Try");
        if (row->method->refusal != NULL)
            sp_reject(c, "`%s` is not supported%s", call->name, row->method->refusal);
        sp_read_signature(c, row);
        sp_candidate fit = {.definition = row, .bindings = bindings};
        if (sp_fit_arguments(c, call, &fit))
            return finish(c, call, &fit);
        best = best == NULL || fit.progress > best->progress ? SP_NEW(c, fit) : best;
    }
    return call_unfitting(c, plain, best, elsewhere);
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

/* Whether each argument that has been checked has just its parameter's type. */
static bool fits_exactly(const sp_candidate *fit)
{
    for (size_t i = 0; i < fit->definition->param_count; i++) {
        const sp_node *value = fit->given[i].count > 0 ? fit->given[i].checked[0] : NULL;
        const sp_ty *type = fit->definition->params[i].type;
        if (value != NULL && !sp_ty_has(type, SP_TY_PARAMETER) &&
            !sp_is(value->type->text, type->text))
            return false;
    }
    return true;
}

sp_node *sp_call_one_of(sp_compiler *c, const sp_invocation *call, const sp_tree *tree,
                        sp_symbol *const *definitions, size_t count)
{
    sp_candidate *chosen = NULL, *best = NULL;
    sp_invocation unique = *call;
    unique.is_unique = count == 1 && call->is_own;
    call = &unique;
    for (size_t i = 0; i < count && (chosen == NULL || !fits_exactly(chosen)); i++) {
        sp_candidate *fit = SP_NEW(c, (sp_candidate){.definition = definitions[i]});
        if (!sp_fit_arguments(c, call, fit))
            best = best == NULL || fit->progress > best->progress ? fit : best;
        else if (count > 1 && fit->lists_used == 0 && call->list_count > 0 && i + 1 < count)
            continue;
        else if (chosen == NULL || fits_exactly(fit))
            chosen = fit;
    }
    if (chosen != NULL)
        return finish(c, call, chosen);
    if (best == NULL)
        return sp_call_one_of(c, call, tree, definitions, 1);
    if (!best->lacks_list || tree == NULL)
        return call_unfitting(c, *call, best, NULL);
    return as_function(c, call, tree, best);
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
    bool is_object = type->kind == SP_TY_OBJECT;
    const sp_tree *fields = is_object ? sp_declaration(type)->tree->kids[SP_DEF_LISTS] : NULL;
    size_t count = is_object ? fields->count : type->count;
    sp_param *params = sp_new(c, count * sizeof *params);
    for (size_t i = 0; i < count; i++) {
        const char *name = is_object ? fields->kids[i]->name : sp_ty_field_name(c, type, i);
        sp_node *value = is_object ? sp_expand(c, sp_text(c, "a.`%s`", name), original, NULL)
                                   : sp_part(c, original, i);
        sp_tree *param = sp_tree_new(c, SP_TREE_PARAM, c->here, name);
        params[i] = (sp_param){SP_WITH(c, param, NULL, sp_checked(c, value)), value->type, 0};
    }
    call.receiver = NULL;
    sp_symbol *definition = SP_NEW(c, (sp_symbol){.tree = tree,
                                                  .has_signature = true,
                                                  .result = type,
                                                  .param_count = count,
                                                  .params = params});
    return sp_end_block(c, block, sp_call_one_of(c, &call, NULL, &definition, 1));
}

/* isInstanceOf and asInstanceOf. A plain value's type is known, so they only ask it of an Any. */
static sp_node *test_class(sp_compiler *c, const sp_invocation *call)
{
    const sp_ty *type = sp_resolve(c, call->scope, call->types->kids[1], NULL);
    sp_node *value = call->receiver;
    bool tests = *call->name == 'i';
    if (!tests && sp_ty_is_number(value->type) && sp_ty_is_number(type))
        return sp_expand(c, sp_text(c, "a.to%s", type->name), value, NULL);
    if (!tests && value->type == &sp_ty_null && type->kind <= SP_TY_BOOLEAN)
        value = sp_coerce(c, value, sp_any(c));
    if (!tests && sp_ty_conforms(c, value->type, type, NULL))
        return sp_coerce(c, value, type);
    sp_block block = sp_block_new(c, NULL);
    if (value->type->kind != SP_TY_OBJECT || type->kind != SP_TY_OBJECT ||
        sp_box_of(value->type) != SP_NO_BOX) {
        value = sp_keep(c, block.node, sp_coerce(c, value, sp_any(c)), false);
        return sp_end_block(c, block.node, (tests ? sp_any_is : sp_any_as)(c, value, type));
    }
    sp_declare(c, &block.scope, (sp_scope){.name = "a", .value = value});
    sp_declare(c, &block.scope, (sp_scope){.name = "T", .type = type});
    return sp_expand_in(c, block.scope,
                        tests ? "a match { case x: T => true; case _ => false }"
                              : "a match { case x: T => x; case null => null; case _ "
                                "=> throw new ClassCastException(null) }");
}

/* If a call compares something with the literal null, gives the node for that. */
static sp_node *compare_with_null(sp_compiler *c, const sp_invocation *call)
{
    if (call->list_count != 1 || call->lists->count != 1 || !sp_among(call->name, "== != eq ne"))
        return NULL;
    const sp_tree *other = call->lists->trees[0];
    if (other->kind != SP_TREE_NULL && call->receiver->type != &sp_ty_null)
        return NULL;
    return sp_expand(
        c, sp_among(call->name, "== eq") ? "$isNull(a)" : "!$isNull(a)",
        other->kind == SP_TREE_NULL ? call->receiver : sp_check(c, call->scope, other, NULL), NULL);
}

/* The driver adds what the workers have logged before it uses an AccumulatorV2: see
 * script/library/rdd/accumulators.c. */
static void prepare_accumulator(sp_compiler *c, sp_invocation *call)
{
    if (sp_is(call->name, "add"))
        call->name = "$add";
    else
        call->receiver = sp_expand(c,
                                   sp_is(call->name, "value")
                                       ? "val it = a; it.$checkReadable(); it.$catchUp(); it"
                                       : "val it = a; it.$catchUp(); it",
                                   call->receiver, NULL);
}

/* `buffer += (a, b)` and `buffer.append(a, b)` add two items, unless a pair is one item. */
static sp_node *add_each(sp_compiler *c, sp_invocation call)
{
    if (!call.is_own || call.list_count != 1 || !sp_among(call.name, "+= -= append enqueue push") ||
        !sp_has_member(c, call.receiver->type, "$items") || call.lists->count == 0)
        return NULL;
    const sp_tree *tuple = call.lists->count == 1 ? call.lists->trees[0]
                           : as_tuple(c, &call)   ? call.lists->trees[0]
                                                  : NULL;
    if (tuple == NULL || tuple->kind != SP_TREE_TUPLE || tuple->count < 2)
        return NULL;
    const sp_ty *whole = sp_items_of(c, call.receiver)->type, *item = whole->parts[0];
    item = whole->kind == SP_TY_MAP && *call.name == '-' ? item->parts[0] : item;
    if (sp_ty_conforms(c, sp_check(c, call.scope, tuple, item)->type, item, NULL))
        return NULL;
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    sp_node *receiver = sp_keep(c, block, call.receiver, false);
    for (size_t i = 0; i < tuple->count; i++) {
        sp_tree *one = sp_tree_call(c, c->here, sp_checked(c, receiver), call.name, tuple->kids[i]);
        sp_node_add(c, block, sp_check(c, call.scope, one, NULL));
    }
    return block;
}

static sp_node *call_object(sp_compiler *c, sp_invocation call)
{
    const sp_ty *type = call.receiver->type;
    if (type == &sp_ty_null) {
        call.receiver = sp_coerce(c, call.receiver, sp_library_class(c, "AnyRef", NULL, 0));
        return call_object(c, call);
    }
    if (sp_box_of(type) == SP_NULLABLE && *call.name != '$' &&
        !sp_among(call.name, "== != eq ne ## -> toString")) {
        call.receiver = sp_not_null(c, call.receiver);
        return sp_call_method(c, call);
    }
    if (sp_box_of(type) == SP_ANY && call.is_own && sp_is(call.name, "equals"))
        call.name = "==";
    /* In a String, null shows as "null". */
    if (sp_is(call.name, "toString") && !call.is_own && call.after == NULL)
        call.name = "$text";
    else if (sp_is(call.name, "$toString"))
        call.name = "toString";
    if ((call.is_own || sp_is(call.name, "toString")) && !call.is_exact &&
        sp_has_member(c, type, "$catchUp"))
        prepare_accumulator(c, &call);
    sp_node *node = add_each(c, call);
    node = node != NULL ? node : sp_call_member(c, call);
    if (node != NULL)
        return node;
    if (sp_is(call.name, "copy") && sp_declaration(type)->tree->modifiers & SP_IS_CASE)
        return call_copy(c, call);
    if (sp_ordered_by(c, type) != NULL && *call.name != '$' && !sp_is(call.name, "->")) {
        call.receiver = sp_ordering_function(c, call.receiver);
        return sp_call_method(c, call);
    }
    /* A mutable collection has the methods of the list of its items. */
    sp_node *items = *call.name != '$' ? sp_items_of(c, call.receiver) : call.receiver;
    if (!sp_among(call.name, items->type->kind == SP_TY_SEQ ? "-> +" : "->"))
        call.receiver = items;
    return sp_call_library(c, &call);
}

sp_node *sp_call_method(sp_compiler *c, sp_invocation call)
{
    const sp_ty *type = call.receiver->type;
    sp_node *comparison = compare_with_null(c, &call);
    if (comparison != NULL)
        return comparison;
    if (sp_among(call.name, "isInstanceOf asInstanceOf") && call.types != NULL &&
        call.types->count == 2)
        return sp_apply_rest(c, test_class(c, &call), after(call, 0));
    /* makeRDD takes a pair with a list of Strings for a record and its hosts, unless such pairs are
     * what is expected of it. */
    if (sp_is(call.name, "makeRDD") && call.hint != NULL && call.hint->kind == SP_TY_HANDLE &&
        sp_ty_has(call.hint, SP_TY_SEQ))
        call.name = "parallelize";
    sp_node *in_tasks = type->kind == SP_TY_HANDLE ? sp_call_in_tasks(c, &call) : NULL;
    if (in_tasks != NULL)
        return in_tasks;
    if (type->kind == SP_TY_FUNCTION && sp_is(call.name, "apply"))
        return sp_apply_rest(c, call.receiver, after(call, 0));
    if (type->kind == SP_TY_SEQ && call.is_own && sp_is(type->name, "Array") &&
        sp_among(call.name, "update sortInPlace"))
        call.receiver = sp_to_change(c, call.receiver);
    if (sp_among(call.name, "next nextOption buffered tapEach"))
        call.receiver = sp_lazy_iterator(c, call.receiver);
    if (call.receiver->type->kind == SP_TY_OBJECT)
        return call_object(c, call);
    if (type->kind != SP_TY_TUPLE && type->kind != SP_TY_CLASS)
        return sp_call_library(c, &call);
    for (size_t i = 0; i < type->count; i++) {
        if (sp_is(sp_ty_field_name(c, type, i), call.name))
            return sp_apply_rest(c, sp_part(c, call.receiver, i), after(call, 0));
    }
    sp_node *node = type->template != NULL ? sp_call_member(c, call) : NULL;
    return node != NULL               ? node
           : sp_is(call.name, "copy") ? call_copy(c, call)
                                      : sp_call_library(c, &call);
}

sp_node *sp_apply_rest(sp_compiler *c, sp_node *callee, sp_invocation call)
{
    if (call.list_count == 0)
        return callee;
    sp_descend(c);
    call.name = "apply";
    call.receiver = callee = sp_compute_early(c, &call, callee);
    sp_node *result;
    if (callee->type->kind != SP_TY_FUNCTION) {
        result = sp_call_method(c, call);
    } else {
        sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
        const sp_node *lambda = sp_keep(c, block, callee, false);
        sp_arguments given = call.lists[0];
        if (given.count + 1 != lambda->count)
            sp_reject(c, "this function takes %zu argument%s, not %zu", lambda->count - 1,
                      lambda->count == 2 ? "" : "s", given.count);
        for (size_t i = 0; i < given.count; i++) {
            const sp_ty *type = lambda->kids[i]->type;
            sp_node *value = sp_check(c, call.scope, given.trees[i], type);
            value = sp_fit_iterator(c, value, type);
            given.checked[i] =
                sp_coerce(c, sp_ty_has(type, SP_TY_OBJECT) ? value : sp_to_lists(c, value), type);
        }
        result = sp_end_block(c, block, sp_call_lambda(c, lambda, given.checked));
        /* A function that a lambda gives would share its variables with those of other calls. */
        result = call.list_count == 1 ? sp_storable(c, result) : result;
        result = sp_apply_rest(c, result, after(call, 1));
    }
    c->depth--;
    return result;
}
