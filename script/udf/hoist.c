/* script/udf/hoist.c: walks a body in the order in which it runs. Pure parts move to the front
 * until the walk meets anything that could fail, branch or have an effect. */
#include "script/udf/hoist.h"

#include "script/core/program.h"

enum { INVOCATIONS_MAX = 4 };

typedef struct val_list {
    const struct val_list *older;
    const sp_variable *variable;
} val_list;

typedef struct hoisting {
    sp_compiler *c;
    sp_node *front;       /* the block of what has moved */
    const val_list *vals; /* those that have moved, and are still in scope */
    bool has_ended;
} hoisting;

/* Whether a node only makes objects and sets their fields, as most constructors do. */
static bool only_builds(const sp_node *node, unsigned invocations)
{
    bool builds = node->kind == SP_NODE_CONSTANT || node->kind == SP_NODE_VARIABLE ||
                  node->kind == SP_NODE_TUPLE || node->kind == SP_NODE_FIELD ||
                  node->kind == SP_NODE_BLOCK || node->kind == SP_NODE_LET ||
                  (node->kind == SP_NODE_NEW && node->count == 0) ||
                  (node->kind == SP_NODE_SET && invocations > 0);
    if (node->kind == SP_NODE_INVOKE && invocations < INVOCATIONS_MAX)
        builds = only_builds(sp_last(node->routine->lambda), invocations + 1);
    for (size_t i = 0; builds && i < node->count; i++)
        builds = only_builds(node->kids[i], invocations);
    return builds;
}

static sp_node *hoisted(hoisting *it, sp_node *node);

static sp_node *with_kids_hoisted(hoisting *it, const sp_node *node)
{
    sp_node *copy = SP_NEW(it->c, *node);
    copy->count = 0;
    copy->kids = NULL;
    copy->code = NULL;
    const val_list *outer = it->vals;
    for (size_t i = 0; i < node->count; i++)
        sp_node_add(it->c, copy, hoisted(it, node->kids[i]));
    it->vals = outer;
    copy->type = node->type;
    return copy;
}

/* An inlined function binds the same variable at each call. So a val that moves is bound in the
 * front, for what moves after it, and again in its place. The front is one scope, so in
 * f(1, f(2, x)) the inner call's val would hide the outer's for good, and has to stay. */
static sp_node *hoisted_let(hoisting *it, const sp_node *let)
{
    for (const val_list *val = it->vals; val != NULL; val = val->older)
        it->has_ended |= val->variable == let->variable;
    sp_node *copy = with_kids_hoisted(it, let);
    if (let->flags == 0 && !it->has_ended) {
        sp_node_add(it->c, it->front, copy);
        it->vals = SP_NEW(it->c, (val_list){it->vals, let->variable});
    } else if (!let->variable->is_var && let->variable->type->kind != SP_TY_OBJECT) {
        /* Pure nodes may read this val, which is known only to the VM. */
        it->has_ended = true;
    }
    return copy;
}

static sp_node *hoisted(hoisting *it, sp_node *node)
{
    if (it->has_ended || node->kind == SP_NODE_LAMBDA)
        return node;
    if (node->kind == SP_NODE_LET)
        return hoisted_let(it, node);
    if (node->flags == 0 && node->count > 0 && node->type->storage != NULL &&
        node->type->kind != SP_TY_NOTHING) {
        sp_node *value = sp_variable_new(it->c, (sp_variable){.type = node->type});
        sp_node_add(it->c, it->front, sp_let(it->c, value->variable, node));
        return value;
    }
    if (node->kind == SP_NODE_BLOCK || node->kind == SP_NODE_TUPLE)
        return with_kids_hoisted(it, node);
    if (node->kind == SP_NODE_INVOKE || node->kind == SP_NODE_DISPATCH)
        node = with_kids_hoisted(it, node);
    it->has_ended |= !only_builds(node, 0);
    return node;
}

sp_node *sp_split_off_vectors(sp_compiler *c, sp_node *body, sp_node **imperative)
{
    hoisting it = {c, .front = sp_node_new(c, SP_NODE_BLOCK, NULL)};
    it.front->place = body->place;
    *imperative = hoisted(&it, body);
    if (it.front->count == 0)
        return *imperative = body;
    sp_node_add(c, it.front, *imperative);
    it.front->flags = (it.front->flags & ~(unsigned)SP_IMPERATIVE) | SP_ASSIGNS;
    return it.front;
}
