/* script/check/bodies.c: makes the node for a call whose arguments have been checked. */
#include "script/check/classes.h"
#include "script/check/iterables.h"

sp_node *sp_call_lambda(sp_compiler *c, const sp_node *lambda, sp_node *const *values)
{
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    for (size_t i = 0; i + 1 < lambda->count; i++)
        sp_node_add(c, block, sp_let(c, lambda->kids[i]->variable, values[i]));
    return sp_node_add(c, block, sp_last(lambda));
}

/* The innermost node that has one of these flags. */
static const sp_node *culprit(const sp_node *node, unsigned flags)
{
    for (size_t i = 0; i < node->count; i++) {
        if (node->kids[i]->flags & flags)
            return culprit(node->kids[i], flags);
    }
    return node;
}

/* Spark would change a copy that the driver never sees. The VM catches what this cannot see. */
static void refuse_outer_changes(sp_compiler *c, const sp_node *node, sp_variables *own)
{
    sp_take_step(c);
    if (node->kind == SP_NODE_LET && node->variable->is_var)
        SP_APPEND(c, *own, node->variable);
    bool is_own = node->kind != SP_NODE_ASSIGN;
    for (size_t i = own->count; !is_own && i-- > 0;)
        is_own = own->each[i] == node->variable;
    if (!is_own) {
        sp_point_at(c, node->place);
        sp_reject(c,
                  "a function that runs on the data cannot change the driver's var `%s`; use "
                  "an accumulator or a fold",
                  node->variable->name);
    }
    for (size_t i = 0; i < node->count; i++) {
        if (node->kids[i]->flags & SP_IMPERATIVE)
            refuse_outer_changes(c, node->kids[i], own);
    }
}

/* Rejects a function that is to run on the workers, if it does what only the driver can. */
static void check_data_function(sp_compiler *c, const sp_node *lambda)
{
    if (lambda->flags & SP_USES_CONTEXT) {
        const sp_node *use = culprit(lambda, SP_USES_CONTEXT);
        sp_point_at(c, use->place);
        if (use->method != NULL && strncmp(use->method->names, "$file", 5) == 0)
            sp_reject(c, "a function that runs on the data cannot use a file; read it into a val "
                         "first, or write on the driver, from toLocalIterator");
        sp_reject(c, "a function that runs on the data cannot use an RDD, sc or an "
                     "accumulator's value; compute it first into a val, or use a join");
    }
    refuse_outer_changes(c, lambda, &(sp_variables){0});
    if (sp_ty_has(sp_last(lambda)->type, SP_TY_HANDLE))
        sp_reject(c, "an RDD cannot hold %.200s", sp_last(lambda)->type->text);
}

/* If a value is a block whose effects are all in its statements, moves those to `block` and
 * gives the last expression, which can then be streamed. Any other value is put in a variable. */
static sp_node *hoist_effects(sp_compiler *c, sp_node *block, sp_node *value)
{
    if (value->kind != SP_NODE_BLOCK || sp_last(value)->flags & SP_EFFECTS)
        return sp_keep(c, block, value, false);
    for (size_t i = 0; i + 1 < value->count; i++)
        sp_node_add(c, block, value->kids[i]);
    return sp_retyped(c, sp_last(value), value->type);
}

/* A kernel would read SP_NULL_TEXT as any other text. Only `+` takes null, as "null". A Row's
 * field is never null. */
static sp_node *screen_null(sp_compiler *c, const sp_method *method, const sp_ty *declared,
                            sp_node *value)
{
    if (declared == NULL || declared->kind != SP_TY_STRING || value->type->kind == SP_TY_SEQ ||
        value->kind == SP_NODE_CONSTANT ||
        (value->kind == SP_NODE_CALL && sp_is(value->method->receiver, "Row") &&
         sp_is(value->method->names, "apply")) ||
        sp_is(method->names, "$isNullText") || !sp_has_null_strings(c))
        return value;
    return sp_expand(c, sp_among("concat", method->names) ? "a.toString" : "a.$notNull", value,
                     NULL);
}

static sp_node *call_kernel(sp_compiler *c, const sp_candidate *fit, const sp_ty *result)
{
    const sp_method *method = fit->definition->method;
    size_t count = fit->definition->param_count;
    sp_node **values = sp_new(c, (count + 1) * sizeof(sp_node *));
    values[0] = screen_null(c, method, fit->definition->receiver, fit->receiver);
    for (size_t i = 0; i < count; i++)
        values[i + 1] = screen_null(c, method, fit->definition->params[i].type, fit->values[i]);
    size_t first = fit->receiver == NULL;
    bool grows = sp_is(method->names, "foldLeft") && sp_grows_total(c, values[count]);
    unsigned flags = grows ? SP_IMPERATIVE : 0;
    for (size_t i = first; i <= count; i++) {
        if (values[i]->kind != SP_NODE_LAMBDA)
            flags |= values[i]->flags;
        else if (!sp_is_loop(method) && !sp_is(method->names, "$try"))
            sp_refuse_return(c, values[i]);
        if (values[i]->kind == SP_NODE_LAMBDA && method->on_data)
            check_data_function(c, values[i]);
    }
    /* With its arguments' effects done first, the call itself can work on whole batches. The VM
     * keeps that order by itself. */
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    sp_node *call = sp_node_new(c, SP_NODE_CALL, result);
    call->method = method;
    call->flags = method->flags | (grows ? SP_IMPERATIVE : 0);
    c->checker->flags |= method->flags;
    for (size_t i = first; i <= count; i++) {
        /* A chain such as rdd.collect().map(f).sum then makes only its first list. */
        bool streams =
            i == 0 && method->streams && (count == 0 || values[1]->kind == SP_NODE_LAMBDA);
        sp_node_add(c, call,
                    !(flags & SP_EFFECTS) || flags & SP_IMPERATIVE ? values[i]
                    : streams                 ? hoist_effects(c, block, values[i])
                    : method->rewrite != NULL ? values[i]
                                              : sp_keep(c, block, values[i], false));
    }
    return sp_end_block(c, block, method->rewrite != NULL ? method->rewrite(c, call) : call);
}

/* Counts the uses of `this` in a tree, and sets *use to one of them. */
static size_t count_this(const sp_tree *tree, const sp_tree **use)
{
    if (tree == NULL)
        return 0;
    if (tree->kind == SP_TREE_NAME && sp_is(tree->name, "this")) {
        *use = tree;
        return 1;
    }
    size_t count = 0;
    for (size_t i = 0; i < tree->count; i++)
        count += count_this(tree->kids[i], use);
    return count;
}

/* Whether a library body starts with `this` or `if (this)`, and has no other. The receiver's node
 * can then take its place, with no variable in between. So its items stream to what the body does
 * next, and the VM compiles `a && b` to jumps. */
static bool uses_receiver_once(const sp_candidate *fit)
{
    const sp_tree *body = fit->definition->tree->kids[SP_DEF_BODY], *use = NULL;
    if (fit->definition->method == NULL || count_this(body, &use) != 1)
        return false;
    if (body->kind == SP_TREE_BLOCK && body->count == 1)
        body = body->kids[0];
    return (body->kind == SP_TREE_IF && body->kids[0] == use) ||
           (use->place.offset == 0 && (fit->receiver->flags & SP_EFFECTS) == 0 &&
            fit->receiver->type->kind != SP_TY_FUNCTION);
}

sp_node *sp_inline_body(sp_compiler *c, const sp_candidate *fit, const sp_ty *result)
{
    sp_symbol *definition = fit->definition;
    sp_tree **code = &definition->tree->kids[SP_DEF_BODY];
    if (definition->method != NULL && *code == NULL)
        *code = sp_parse_code(c, definition->method->body);
    sp_block block = sp_block_new(c, NULL);
    sp_node *self = fit->receiver;
    if (self != NULL && !uses_receiver_once(fit))
        self = sp_keep(c, block.node, self, false);
    block.scope = sp_body_scope(c, fit, self);
    for (size_t i = 0; i < definition->param_count; i++) {
        const sp_tree *param = definition->params[i].tree;
        sp_node *value =
            param->by_name ? fit->values[i] : sp_keep(c, block.node, fit->values[i], false);
        sp_declare(
            c, &block.scope,
            (sp_scope){
                .name = param->name,
                .value = value,
                .is_implicit =
                    definition->tree->kids[SP_DEF_LISTS + definition->params[i].list]->implicit &&
                    definition->method == NULL});
    }
    sp_node *body = sp_check_body(c, definition, block.scope, result);

    if (result != NULL && definition->method != NULL && result->kind != SP_TY_FUNCTION &&
        sp_type_equal(body->type->storage, result->storage) && body->type->kind != SP_TY_NOTHING &&
        body->type->words == result->words)
        body = sp_retyped(c, body, result);
    else if (result != NULL && definition->method != NULL && sp_ty_has_items(result) &&
             sp_ty_has_items(body->type))
        body =
            sp_retyped(c, sp_coerce(c, body, sp_ty_seq(c, "Iterable", result->parts[0])), result);
    else if (result != NULL && definition->method != NULL)
        body = sp_coerce(c, body, result);
    return sp_end_block(c, block.node, body);
}

/* Whether a type in a signature has Self, the receiver's kind of collection, anywhere in it. */
static bool has_self(const sp_ty *type)
{
    if (!sp_ty_has(type, SP_TY_SEQ))
        return false;
    bool found = type->kind == SP_TY_SEQ && sp_is(type->name, "Self");
    for (size_t i = 0; !found && i < type->count; i++)
        found = has_self(type->parts[i]);
    return found;
}

/* The type with each Self in it replaced by the sequence of this name. */
static const sp_ty *name_self(sp_compiler *c, const sp_ty *type, const char *name)
{
    if (!sp_ty_has(type, SP_TY_SEQ) || type->kind == SP_TY_CLASS)
        return type;
    const sp_ty **parts = sp_new(c, type->count * sizeof(sp_ty *));
    for (size_t i = 0; i < type->count; i++)
        parts[i] = name_self(c, type->parts[i], name);
    sp_ty named = *type;
    named.parts = parts;
    named.name = sp_is(type->name, "Self") ? name : type->name;
    return sp_ty_make(c, named);
}

static const sp_ty *result_of(sp_compiler *c, const sp_invocation *call, const sp_candidate *fit)
{
    const sp_ty *result = fit->definition->result;
    if (result != NULL && call->receiver != NULL && has_self(result)) {
        const sp_ty *from = call->receiver->type;
        bool of_windows = sp_is(from->name, "Iterator") && sp_is(result->name, "Iterator");
        result = name_self(c, result,
                           from->kind == SP_TY_STRING || from->hides_parts ? "Vector"
                           : sp_is(from->name, "Iterable") || of_windows   ? "Seq"
                           : from->kind == SP_TY_SEQ                       ? from->name
                                                                           : "List");
    }
    if (result == NULL)
        return NULL;
    return sp_ty_substitute(c, result, &fit->bindings, &sp_ty_nothing);
}

/* A method whose result is a Self always makes a sequence. Gives the name of the method that
 * converts that back to the receiver's kind, or NULL if it stays a sequence. A Map or a String
 * whose items change stays one only under map, flatMap and collect. */
static const char *converter(const sp_invocation *call, const sp_symbol *row, const sp_ty *pattern,
                             const sp_ty *item)
{
    sp_ty_kind from = call->receiver->type->kind;
    bool keeps =
        pattern->parts[0] == row->receiver->parts[0] || sp_among(call->name, "map flatMap collect");
    return from == SP_TY_SET                                                             ? "toSet"
           : from == SP_TY_MAP && keeps && item->kind == SP_TY_TUPLE && item->count == 2 ? "toMap"
           : from == SP_TY_STRING && keeps && item->kind == SP_TY_CHAR ? "mkString"
                                                                       : NULL;
}

/* Gives Scala code that converts each Self inside the expression `value`. If there is none to
 * convert, gives the very pointer `value`. */
static const char *rebuilt(sp_compiler *c, const sp_invocation *call, const sp_symbol *row,
                           const char *value, const sp_ty *pattern, const sp_ty *type)
{
    if (!has_self(pattern))
        return value;
    if (pattern->kind == SP_TY_TUPLE) {
        const char *parts = "";
        bool changed = false;
        for (size_t i = 0; i < type->count; i++) {
            const char *part = sp_text(c, "t._%zu", i + 1);
            const char *code = rebuilt(c, call, row, part, pattern->parts[i], type->parts[i]);
            parts = sp_text(c, "%s%s, ", parts, code);
            changed |= code != part;
        }
        return changed ? sp_text(c, "({ val t = %s; (%s) })", value, parts) : value;
    }
    bool is_map = pattern->kind == SP_TY_MAP;
    const char *item = "e";
    const char *code =
        rebuilt(c, call, row, item, is_map ? pattern->parts[0]->parts[1] : pattern->parts[0],
                is_map ? type->parts[0]->parts[1] : type->parts[0]);
    if (code != item)
        value = sp_text(c, "%s.%s(e => %s)", value, is_map ? "mapValues" : "map", code);
    code = sp_is(pattern->name, "Self") ? converter(call, row, pattern, type->parts[0]) : NULL;
    return code != NULL ? sp_text(c, "%s.%s", value, code) : value;
}

static sp_node *construct(sp_compiler *c, const sp_candidate *fit, const sp_ty *type)
{
    size_t count = fit->definition->param_count;
    if (type->kind == SP_TY_OBJECT)
        return sp_construct(c, type, fit->values, count);
    for (size_t i = 0; i < count; i++)
        fit->values[i] = sp_storable(c, fit->values[i]);
    return sp_retyped(c, sp_tuple(c, fit->values, count), type);
}

sp_node *sp_call_body(sp_compiler *c, const sp_invocation *call, const sp_candidate *fit)
{
    const sp_symbol *definition = fit->definition;
    const sp_method *method = definition->method;
    const sp_ty *result = result_of(c, call, fit);
    if (call->wants_arguments) {
        for (size_t i = 0; i < definition->param_count; i++)
            fit->values[i] = sp_storable(c, fit->values[i]);
        return sp_tuple(c, fit->values, definition->param_count);
    }
    if (definition->tree->kind != SP_TREE_DEF)
        return construct(c, fit, result);
    if (method == NULL)
        return sp_call_def(c, call, fit, result);
    sp_node *node =
        method->body != NULL ? sp_inline_body(c, fit, result) : call_kernel(c, fit, result);
    if (call->receiver != NULL && call->receiver->type->kind == SP_TY_SEQ)
        return sp_check_iterable_call(c, call, definition, node);
    if (result == NULL || call->receiver == NULL)
        return node;
    const char *code = rebuilt(c, call, definition, "a", definition->result, result);
    return sp_is(code, "a") ? node : sp_expand(c, code, node, NULL);
}
