#include "script/run/last_action.h"

bool sp_may_use_context(const sp_node *node)
{
    if ((node->flags & SP_USES_CONTEXT) || node->kind == SP_NODE_INVOKE ||
        node->kind == SP_NODE_DISPATCH)
        return true;
    for (size_t i = 0; (node->flags & SP_IMPERATIVE) && i < node->count; i++) {
        if (sp_may_use_context(node->kids[i]))
            return true;
    }
    return false;
}

static bool runs_each_kid_once(const sp_node *node)
{
    return node->kind == SP_NODE_FIELD || node->kind == SP_NODE_TUPLE ||
           node->kind == SP_NODE_LIST || node->kind == SP_NODE_CONVERT ||
           node->kind == SP_NODE_BLOCK || node->kind == SP_NODE_LET || node->kind == SP_NODE_CALL;
}

static const sp_node *find_last(const sp_node *node)
{
    if (!runs_each_kid_once(node))
        return NULL;
    const sp_node *user = NULL;
    size_t users = 0;
    for (size_t i = 0; i < node->count; i++) {
        if (!sp_may_use_context(node->kids[i]))
            continue;
        user = node->kids[i];
        users++;
        if (user->kind == SP_NODE_LAMBDA)
            return NULL;
    }
    if (node->kind == SP_NODE_CALL && (node->method->flags & SP_USES_CONTEXT))
        return node;
    /* Only a block is sure to run its kids in order. */
    return users == 1 || (users > 1 && node->kind == SP_NODE_BLOCK) ? find_last(user) : NULL;
}

/* An inlined def has the same nodes at each call, and a routine may have them too. */
static size_t count_runs(const sp_node *node, const sp_node *call)
{
    if (node->kind == SP_NODE_INVOKE || node->kind == SP_NODE_DISPATCH)
        return 2;
    bool transforms =
        node->kind == SP_NODE_CALL && node->method->on_data && node->type->kind == SP_TY_HANDLE;
    size_t runs = node == call;
    for (size_t i = 0; (node->flags & (SP_USES_CONTEXT | SP_IMPERATIVE)) && i < node->count; i++) {
        if (!transforms || node->kids[i]->kind != SP_NODE_LAMBDA)
            runs += count_runs(node->kids[i], call);
    }
    return runs;
}

const sp_node *sp_last_action(const sp_node *node)
{
    const sp_node *call = find_last(node);
    return call != NULL && count_runs(node, call) == 1 ? call : NULL;
}
