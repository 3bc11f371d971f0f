/* script/check/arguments.c: matches a call's arguments to a definition's parameters, and infers its
 * type parameters from them.
 */
#include "script/check/boxes.h"
#include "script/check/call.h"
#include "script/check/implicits.h"
#include "script/check/iterators.h"
#include "script/check/orderings.h"

static bool is_function(const sp_param *param)
{
    return param->type != NULL && param->type->kind == SP_TY_FUNCTION && !param->tree->repeated;
}

static bool iterates(const sp_ty *pattern)
{
    return pattern->kind == SP_TY_SEQ && sp_is(pattern->name, "Iterable");
}

/* A String is a sequence of Chars wherever any collection will do, and a mutable collection
 * gives its items. A function that is wanted as a value becomes an object. */
static sp_node *adapt(sp_compiler *c, sp_node *node, const sp_ty *pattern)
{
    node = sp_fit_iterator(c, node, pattern);
    if (sp_ty_has_items(pattern))
        node = sp_items_of(c, node);
    if (pattern->kind == SP_TY_PARAMETER || pattern->kind == SP_TY_OBJECT)
        node = sp_storable(c, node);
    return node->type->kind == SP_TY_STRING && iterates(pattern)
               ? sp_expand(c, "a.$chars", node, NULL)
               : node;
}

bool sp_receives(sp_compiler *c, const sp_ty *type, const sp_symbol *row, sp_bindings *bindings)
{
    const sp_ty *pattern = row->receiver;
    if (type->kind == SP_TY_FUNCTION && pattern->kind == SP_TY_FUNCTION && pattern->name != NULL &&
        !sp_is(type->name, pattern->name))
        return false;
    if (type->kind == SP_TY_STRING && iterates(pattern))
        type = sp_ty_seq(c, "Vector", &sp_ty_char);
    if ((type->kind == SP_TY_NOTHING && pattern->kind != SP_TY_PARAMETER) ||
        !sp_ty_conforms(c, type, pattern, bindings))
        return false;
    /* 1 + 0.5 widens its receiver, but List(1) :+ 0.5 may not. */
    for (size_t i = 0; pattern->kind != SP_TY_PARAMETER && i < bindings->count; i++)
        bindings->each[i].freedom = SP_MAY_FILL;
    if (pattern->kind != SP_TY_HANDLE)
        return true;
    pattern = sp_ty_substitute(c, pattern, bindings, &sp_ty_nothing);
    return !sp_ty_needs_conversion(type, pattern) || sp_ty_needs_boxing(type, pattern);
}

static bool reject_candidate(sp_compiler *c, sp_candidate *fit, const sp_tree *where,
                             const char *problem)
{
    fit->problem = problem;
    fit->problem_place = where != NULL ? where->place : c->here;
    return false;
}

/* An object cannot be converted later, so it is made with the type arguments that are expected. */
static void bind_class_from_hint(sp_compiler *c, const sp_ty *hint, const sp_ty *result,
                                 sp_bindings *bindings)
{
    const sp_ty *pattern = hint->kind == SP_TY_OBJECT ? sp_ty_as(c, result, hint->template) : NULL;
    for (size_t i = 0; pattern != NULL && i < pattern->count; i++) {
        sp_bindings hinted = *bindings;
        if (!sp_ty_has(hint->parts[i], SP_TY_PARAMETER) &&
            sp_ty_conforms(c, hint->parts[i], pattern->parts[i], &hinted)) {
            *bindings = hinted;
            sp_ty_settle(pattern->parts[i], bindings);
        }
    }
}

static bool fit_types(sp_compiler *c, const sp_invocation *call, sp_candidate *fit)
{
    const sp_symbol *definition = fit->definition;
    size_t given = call->types != NULL ? call->types->count - 1 : 0;
    size_t taken = definition->type_count - definition->receiver_types;
    if (given > taken)
        return reject_candidate(
            c, fit, NULL,
            sp_text(c, "`%s` takes %zu types in brackets, not %zu", call->name, taken, given));
    for (size_t i = 0; i < given; i++) {
        const sp_ty *parameter = definition->types[definition->receiver_types + i];
        const sp_ty *type = sp_resolve(c, call->scope, call->types->kids[i + 1], NULL);
        type = type->kind == SP_TY_FUNCTION ? sp_function_class(c, type) : type;
        if (!sp_ty_conforms(c, type, parameter, &fit->bindings))
            return reject_candidate(c, fit, NULL,
                                    sp_text(c, "`%s` is not for %s", call->name, type->text));
        sp_ty_settle(parameter, &fit->bindings);
    }
    /* In `val xs: List[Double] = List(1, 2)`, the hint decides the type of the items. */
    sp_bindings hinted = fit->bindings;
    const sp_ty *hint = call->hint;
    if (hint != NULL && definition->result != NULL && definition->result->kind == SP_TY_OBJECT)
        bind_class_from_hint(c, hint, definition->result, &fit->bindings);
    else if (hint != NULL && call->receiver == NULL && definition->result != NULL &&
             hint->count > 0 && hint->kind == definition->result->kind &&
             hint->kind != SP_TY_FUNCTION && !sp_ty_has(hint, SP_TY_PARAMETER) &&
             (sp_ty_has(hint, SP_TY_DOUBLE) || sp_ty_has(hint, SP_TY_OBJECT)) &&
             sp_ty_conforms(c, hint, definition->result, &hinted)) {
        fit->bindings = hinted;
        for (size_t i = given; i < hinted.count; i++)
            fit->bindings.each[i].freedom = SP_MAY_FILL;
    }
    return true;
}

/* The library's rows call some parameters otherwise than Spark and Scala do. */
static bool is_named(const sp_param *param, const char *name)
{
    static const char *const synonyms[][2] = {{"op", "func f"},        {"p", "f"},
                                              {"zero", "zeroValue z"}, {"level", "newLevel"},
                                              {"conf", "config"},      {"items", "elems xs"}};
    bool found = sp_is(param->tree->name, name);
    for (size_t i = 0; param->tree->place.source->name == NULL && i < SP_LENGTH(synonyms); i++)
        found |= sp_is(param->tree->name, synonyms[i][0]) && sp_among(name, synonyms[i][1]);
    return found;
}

static sp_param *named_param(const sp_tree *argument, sp_param *first, sp_param *end)
{
    for (; argument->kind == SP_TREE_ASSIGN && first < end; first++) {
        if (is_named(first, argument->name))
            return first;
    }
    return NULL;
}

static bool assign_list(sp_compiler *c, const sp_invocation *call, sp_candidate *fit,
                        sp_arguments list, sp_param *first, sp_param *end)
{
    size_t count = (size_t)(end - first);
    for (size_t i = 0; i < list.count; i++) {
        const sp_tree *argument = list.trees[i];
        sp_param *param = named_param(argument, first, end);
        sp_arguments one = {param != NULL ? argument->kids : &list.trees[i], 1, &list.checked[i]};
        if (param == NULL && argument->kind == SP_TREE_ASSIGN &&
            sp_find(call->scope, argument->name) == NULL)
            return reject_candidate(
                c, fit, argument,
                sp_text(c, "`%s` has no parameter `%s`", call->name, argument->name));
        if (param == NULL && i >= count)
            return reject_candidate(c, fit, argument,
                                    sp_text(c, "`%s` takes %zu argument%s here, not %zu",
                                            call->name, count, count == 1 ? "" : "s", list.count));
        param = param != NULL ? param : first + i;
        sp_arguments *given = &fit->given[param - fit->definition->params];
        if (given->count > 0)
            return reject_candidate(c, fit, argument,
                                    sp_text(c, "`%s` is given twice", param->tree->name));
        *given = one;
        if (param->tree->repeated && one.trees == &list.trees[i]) {
            given->count = list.count - i;
            break;
        }
    }
    return true;
}

/* Whether a list holds what a call's result is being applied to, as in top(1)(Ordering.by(f)). */
static bool is_input(sp_arguments list)
{
    return list.count > 0 && list.trees[0]->kind == SP_TREE_CHECKED;
}

static bool assign_lists(sp_compiler *c, const sp_invocation *call, sp_candidate *fit)
{
    const sp_symbol *definition = fit->definition;
    size_t lists = definition->tree->count - SP_DEF_LISTS;
    sp_param *first = definition->params;
    sp_param *all_end = definition->param_count > 0 ? first + definition->param_count : first;
    for (size_t list = 0; list < lists; list++) {
        sp_param *end = first;
        while (end != all_end && end->list == list)
            end++;
        bool implicit = definition->tree->kids[SP_DEF_LISTS + list]->implicit;
        bool present = list < call->list_count && !(implicit && is_input(call->lists[list]));
        if (present && !assign_list(c, call, fit, call->lists[fit->lists_used++], first, end))
            return false;
        for (; first != end; first++) {
            if (fit->given[first - definition->params].count > 0 || first->tree->kids[1] != NULL ||
                implicit || (first->tree->repeated && present))
                continue;
            fit->lacks_list = !present;
            return reject_candidate(
                c, fit, NULL,
                sp_text(c, "`%s` needs its argument `%s`", call->name, first->tree->name));
        }
    }
    /* Java's methods may be called with empty parentheses, or without. */
    if (lists == 0 && (definition->method != NULL || definition->self != NULL) &&
        call->list_count > 0)
        fit->lists_used = call->lists[0].count == 0;
    return true;
}

/* A pattern as it reads in a message. */
static const char *wanted_text(sp_compiler *c, const sp_ty *pattern, const sp_bindings *bindings)
{
    const sp_ty *type = sp_ty_substitute(c, pattern, bindings, NULL);
    char constraint = pattern->constraint;
    return constraint == 'I'                                    ? "an integer"
           : constraint == 'N'                                  ? "a number"
           : constraint == 'O' && type->kind == SP_TY_PARAMETER ? "a type with an ordering"
           : type->kind == SP_TY_PARAMETER                      ? "a value"
           : iterates(type) && sp_ty_has(type, SP_TY_PARAMETER) ? "a collection"
                                                                : type->text;
}

/* What goes into an RDD is stored, so it has no Array that is an object. */
static sp_node *for_receiver(sp_compiler *c, const sp_invocation *call, sp_node *value)
{
    bool is_stored = call->receiver != NULL && call->receiver->type->kind == SP_TY_HANDLE &&
                     !sp_is(call->name, "broadcast") && strncmp(call->name, "$stream", 7) != 0;
    return is_stored ? sp_to_lists(c, value) : value;
}

static bool fit_value(sp_compiler *c, const sp_invocation *call, sp_candidate *fit,
                      const sp_param *param, const sp_tree *tree, sp_node **checked)
{
    const sp_ty *pattern = param->type;
    if (tree->kind == SP_TREE_SPREAD && param->tree->repeated && pattern != NULL) {
        pattern = sp_ty_seq(c, "Iterable", pattern);
        tree = tree->kids[0];
    }
    if (pattern != NULL && pattern->kind == SP_TY_FUNCTION)
        pattern = sp_function_class(c, pattern);
    bool keeps_function = pattern != NULL && (pattern->kind == SP_TY_PARAMETER ||
                                              sp_as_function(c, pattern) != pattern ||
                                              sp_is_partial_function(pattern));
    bool is_lambda =
        (tree->kind == SP_TREE_LAMBDA || tree->kind == SP_TREE_CASES) && !keeps_function;
    if (*checked == NULL && !is_lambda) {
        /* The hint leaves out the bindings that may still widen, as this argument need not agree
         * with them. */
        sp_bindings firm = {0};
        for (size_t i = 0; i < fit->bindings.count; i++) {
            if (fit->bindings.each[i].freedom != SP_MAY_WIDEN)
                firm.each[firm.count++] = fit->bindings.each[i];
        }
        *checked = sp_check(c, call->scope, tree,
                            pattern != NULL ? sp_ty_substitute(c, pattern, &firm, NULL) : NULL);
        *checked = for_receiver(c, call, keeps_function ? sp_storable(c, *checked) : *checked);
    }
    if (pattern == NULL)
        return !is_lambda || reject_candidate(c, fit, tree, "a function cannot be printed");
    if (!is_lambda && call->is_unique)
        *checked = sp_view_as(c, call->scope, *checked, pattern);
    if (!is_lambda && sp_ty_conforms(c, adapt(c, *checked, pattern)->type, pattern, &fit->bindings))
        return true;
    /* A literal is narrowed for the script's own def if it has no overloads, and in List[Short](1).
     */
    bool is_item = param->tree->repeated && call->receiver == NULL;
    if (!is_lambda && (call->is_unique || is_item) &&
        sp_is_small_literal(*checked, sp_ty_substitute(c, pattern, &fit->bindings, NULL)))
        return true;
    /* As in List(1, "a"). */
    if (!is_lambda && is_item) {
        sp_widen_bindings(c, (*checked)->type, pattern, &fit->bindings);
        if (sp_ty_conforms(c, (*checked)->type, pattern, &fit->bindings))
            return true;
    }
    const char *wanted = wanted_text(c, pattern, &fit->bindings);
    const char *found = is_lambda ? "a function" : (*checked)->type->text;
    return reject_candidate(
        c, fit, tree,
        sp_text(c, "`%s` expects %.150s, but found %.150s", call->name, wanted, found));
}

bool sp_fit_arguments(sp_compiler *c, const sp_invocation *call, sp_candidate *fit)
{
    const sp_symbol *definition = fit->definition;
    sp_read_signature(c, fit->definition);
    fit->given = sp_new(c, definition->param_count * sizeof *fit->given);
    if (!fit_types(c, call, fit) || !assign_lists(c, call, fit))
        return false;
    fit->progress++;
    for (size_t i = 0; i < definition->param_count; i++, fit->progress++) {
        const sp_param *param = &definition->params[i];
        sp_arguments given = fit->given[i];
        for (size_t j = 0; j < given.count; j++) {
            if (is_function(param) && given.trees[j]->kind == SP_TREE_LITERAL)
                return reject_candidate(c, fit, given.trees[j],
                                        sp_text(c, "`%s` expects a function here", call->name));
            if (!is_function(param) &&
                !fit_value(c, call, fit, param, given.trees[j], &given.checked[j]))
                return false;
        }
    }
    return true;
}

/* The innermost implicit val of a type. */
static sp_node *find_implicit(sp_compiler *c, const sp_invocation *call, const sp_ty *wanted)
{
    if (sp_is(wanted->name, "Ordering"))
        return sp_implicit_ordering(c, call->scope, wanted->parts[0]);
    if (sp_ordered_by(c, wanted) != NULL) {
        sp_node *found = sp_implicit_ordering(c, call->scope, sp_ordered_by(c, wanted));
        return sp_as_ordering(c, found != NULL ? found
                                               : sp_natural_ordering(c, sp_ordered_by(c, wanted)));
    }
    for (const sp_scope *it = call->scope; it != NULL; it = it->outer_import_or_type) {
        if (it->is_implicit && it->value != NULL && sp_ty_same(it->value->type, wanted))
            return it->value;
    }
    return NULL;
}

static bool changes(const sp_tree *tree, const char *name)
{
    if (tree == NULL)
        return false;
    bool found = (tree->kind == SP_TREE_ASSIGN && sp_is(tree->name, name)) ||
                 (tree->kind == SP_TREE_COMPOUND && tree->kids[0] != NULL &&
                  sp_is(tree->kids[0]->name, name));
    for (size_t i = 0; !found && i < tree->count; i++)
        found = changes(tree->kids[i], name);
    return found;
}

/* spark-shell gives a function on the data a copy of the top-level vars as they are when it is
 * passed. This hides those that the function names behind vals. */
static void copy_shell_vars(sp_compiler *c, sp_block *copies, const sp_tree *function,
                            const sp_tree *tree)
{
    const sp_scope *found = tree->kind == SP_TREE_NAME ? sp_find(copies->scope, tree->name) : NULL;
    sp_node *value = found != NULL ? found->value : NULL;
    if (value != NULL && value->kind == SP_NODE_VARIABLE && value->variable->is_var &&
        value->variable->is_global && !changes(function, tree->name))
        sp_declare(c, &copies->scope,
                   (sp_scope){.name = tree->name, .value = sp_keep(c, copies->node, value, false)});
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->kids[i] != NULL)
            copy_shell_vars(c, copies, function, tree->kids[i]);
    }
}

static sp_node *check_function(sp_compiler *c, const sp_invocation *call, sp_candidate *fit,
                               const sp_param *param, sp_arguments given)
{
    const sp_ty *pattern = param->type;
    const sp_tree *tree = given.count > 0 ? given.trees[0] : param->tree->kids[1];
    const sp_ty *wanted = sp_ty_substitute(c, pattern, &fit->bindings, NULL);
    sp_node *implicit = tree == NULL ? find_implicit(c, call, wanted) : NULL;
    if (implicit != NULL)
        tree = sp_checked(c, implicit);
    if (tree == NULL && !sp_is(pattern->name, "Ordering"))
        sp_reject(c, "`%s` needs an implicit %.200s", call->name, wanted->text);
    if (tree == NULL)
        tree = sp_parse_code(c, "(x => x)")->kids[0];
    /* In Ordering.Tuple2(a, b), nothing but a itself tells what it orders. */
    if (sp_is(pattern->name, "Ordering") && given.count > 0 &&
        sp_ty_substitute(c, pattern->parts[0], &fit->bindings, NULL)->kind == SP_TY_PARAMETER) {
        const sp_ty *type = sp_check(c, call->scope, tree, NULL)->type;
        if ((type = sp_as_function(c, type))->kind == SP_TY_FUNCTION)
            sp_ty_conforms(c, type->parts[0], pattern->parts[0], &fit->bindings);
    }
    sp_block copies = {fit->prelude, call->scope, .global = false};
    if (call->is_own && !c->has_application && call->receiver != NULL &&
        call->receiver->type->kind == SP_TY_HANDLE)
        copy_shell_vars(c, &copies, tree, tree);
    sp_node *lambda = sp_check_function(
        c, fit->prelude, given.count > 0 ? copies.scope : sp_body_scope(c, fit, NULL), tree,
        sp_ty_substitute(c, pattern, &fit->bindings, NULL));
    for (size_t i = 0; i + 1 < pattern->count; i++) {
        sp_ty_conforms(c, lambda->kids[i]->type, pattern->parts[i], &fit->bindings);
        sp_ty_settle(pattern->parts[i], &fit->bindings);
    }
    const sp_ty *result = sp_ty_result(pattern);
    sp_node *body = for_receiver(c, call, sp_last(lambda));
    body = sp_ty_is_unit(result) ? body : adapt(c, body, result);
    if (!sp_ty_is_unit(result) && !sp_ty_conforms(c, body->type, result, &fit->bindings)) {
        sp_point_at(c, tree->place);
        if (sp_is(pattern->name, "Ordering"))
            sp_reject(c,
                      "%.150s has no ordering; use a key made of numbers and strings, or define an "
                      "Ordering",
                      body->type->text);
        sp_reject(c, "this function must give %.150s, not %.150s",
                  wanted_text(c, result, &fit->bindings), body->type->text);
    }
    return sp_with_last(c, lambda, body);
}

/* Makes one value of the arguments of a repeated parameter: a Seq, or a tuple for Any*. */
static sp_node *pack(sp_compiler *c, sp_arguments given, const sp_ty *item)
{
    if (item == NULL)
        return sp_tuple(c, given.checked, given.count);
    const sp_ty *type = sp_ty_seq(c, "Seq", item);
    if (given.count == 1 && given.trees[0]->kind == SP_TREE_SPREAD) {
        const sp_ty *any = sp_ty_seq(c, "Iterable", item);
        return sp_retyped(c, sp_coerce(c, adapt(c, given.checked[0], any), any), type);
    }
    sp_node *list = sp_node_new(c, SP_NODE_LIST, type);
    for (size_t i = 0; i < given.count; i++)
        sp_node_add(c, list, sp_coerce(c, given.checked[i], item));
    return list;
}

static sp_node *value_of(sp_compiler *c, const sp_invocation *call, sp_candidate *fit, size_t index)
{
    const sp_param *param = &fit->definition->params[index];
    sp_arguments given = fit->given[index];
    const sp_ty *type = param->type != NULL
                            ? sp_ty_substitute(c, param->type, &fit->bindings, &sp_ty_nothing)
                            : NULL;
    if (param->tree->repeated || type == NULL)
        return pack(c, given,
                    type != NULL && type->kind == SP_TY_FUNCTION ? sp_function_class(c, type)
                                                                 : type);
    if (is_function(param)) {
        sp_node *lambda = fit->values[index];
        return sp_ty_result(type) == &sp_ty_key
                   ? sp_as_ordering(c, lambda)
                   : sp_with_last(c, lambda, sp_coerce(c, sp_last(lambda), sp_ty_result(type)));
    }
    /* An implicit val goes before a default. */
    bool is_implicit = fit->definition->tree->kids[SP_DEF_LISTS + param->list]->implicit;
    sp_node *value = given.count > 0 ? given.checked[0]
                     : is_implicit   ? find_implicit(c, call, type)
                                     : NULL;
    if (value == NULL && param->tree->kids[1] != NULL)
        value = sp_check(c, sp_body_scope(c, fit, NULL), param->tree->kids[1], type);
    if (value == NULL)
        sp_reject(c, "`%s` needs an implicit %.200s", call->name, type->text);
    value = adapt(c, value, type);
    return fit->definition->method != NULL ? sp_coerce(c, value, type)
                                           : sp_coerce_to_written(c, value, type);
}

/* In xs.sorted(Ordering.by(_._2)), only what the result is applied to tells the type. As the body
 * of a def, only the hint does. */
static void learn_from_application(sp_compiler *c, const sp_invocation *call, sp_candidate *fit)
{
    const sp_ty *result = fit->definition->result;
    if (result == NULL || result->kind != SP_TY_FUNCTION)
        return;
    if (fit->lists_used == call->list_count) {
        const sp_ty *item = call->hint != NULL ? sp_ordered_by(c, call->hint) : NULL;
        if (item != NULL && !sp_ty_has(item, SP_TY_PARAMETER) && sp_is(result->name, "Ordering"))
            sp_ty_conforms(c, item, result->parts[0], &fit->bindings);
        return;
    }
    sp_arguments next = call->lists[fit->lists_used];
    for (size_t i = 0; i < next.count && i + 1 < result->count; i++) {
        if (next.trees[i]->kind == SP_TREE_CHECKED)
            sp_ty_conforms(c, next.trees[i]->node->type, result->parts[i], &fit->bindings);
    }
}

void sp_finish_arguments(sp_compiler *c, const sp_invocation *call, sp_candidate *fit)
{
    const sp_symbol *definition = fit->definition;
    fit->values = sp_new(c, definition->param_count * sizeof(sp_node *));
    fit->prelude = sp_node_new(c, SP_NODE_BLOCK, NULL);
    learn_from_application(c, call, fit);
    for (size_t i = 0; i < definition->param_count; i++) {
        if (is_function(&definition->params[i]))
            fit->values[i] = check_function(c, call, fit, &definition->params[i], fit->given[i]);
    }
    for (size_t i = 0; i < definition->param_count; i++)
        fit->values[i] = value_of(c, call, fit, i);
    const sp_ty *pattern = definition->receiver;
    fit->receiver = call->receiver;
    if (pattern != NULL && pattern->kind != SP_TY_FUNCTION)
        fit->receiver = sp_coerce(c, adapt(c, call->receiver, pattern),
                                  sp_ty_substitute(c, pattern, &fit->bindings, &sp_ty_nothing));
}
