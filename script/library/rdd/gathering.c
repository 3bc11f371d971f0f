#include "script/library/rdd/gathering.h"

#include "script/library/method/method.h"

/* The variables that have one parameter's value. */
typedef struct alias_list {
    const struct alias_list *older;
    const sp_node *variable;
} alias_list;

static bool is_alias(const sp_node *node, const alias_list *aliases)
{
    return aliases != NULL &&
           (sp_is_alias_of(node, aliases->variable) || is_alias(node, aliases->older));
}

static bool may_read(const sp_node *node, const alias_list *aliases)
{
    return aliases != NULL &&
           (sp_may_capture(node, aliases->variable->variable) || may_read(node, aliases->older));
}

/* Gives whether a statement makes one more alias, and then adds that. */
static bool note_alias(sp_compiler *c, const sp_node *step, const alias_list **aliases)
{
    if (step->kind != SP_NODE_LET || !is_alias(step->kids[0], *aliases))
        return false;
    const sp_node *variable =
        SP_NEW(c, (sp_node){.type = step->variable->type, .variable = step->variable});
    *aliases = SP_NEW(c, (alias_list){*aliases, variable});
    return true;
}

static bool adds_to_set(const sp_node *match)
{
    const sp_node *otherwise = sp_value_of(sp_last(match));
    return match->count == 2 && otherwise->kind == SP_NODE_CALL &&
           sp_is(otherwise->method->names, "$included");
}

/* A copy of a node that gives the total with some items added, which gives only the items. */
static sp_node *items_of(sp_compiler *c, const sp_node *node, const alias_list *total,
                         const sp_ty *list)
{
    sp_take_step(c);
    if (node->kind == SP_NODE_VARIABLE && is_alias(node, total))
        return sp_node_new(c, SP_NODE_LIST, list);
    if (node->kind == SP_NODE_MATCH && adds_to_set(node))
        return items_of(c, sp_last(node), total, list);
    if (node->kind == SP_NODE_MATCH) {
        sp_node *match = sp_node_new(c, SP_NODE_MATCH, list);
        for (size_t i = 0; i < node->count; i++) {
            sp_node *branch = items_of(c, node->kids[i], total, list);
            if (branch == NULL)
                return NULL;
            sp_node_add(c, match, branch);
        }
        return match;
    }
    if (node->kind == SP_NODE_BLOCK) {
        for (size_t i = 0; i + 1 < node->count; i++) {
            if (!note_alias(c, node->kids[i], &total) && may_read(node->kids[i], total))
                return NULL;
        }
        sp_node *items = items_of(c, sp_last(node), total, list);
        return items != NULL ? sp_with_last(c, node, items) : NULL;
    }
    const sp_node *both = sp_addition_in(node);
    return both != NULL && is_alias(both->kids[0], total) && !may_read(both->kids[1], total) &&
                   sp_type_equal(both->kids[1]->type->parts[0]->storage, list->parts[0]->storage)
               ? sp_retyped(c, both->kids[1], list)
               : NULL;
}

sp_node *sp_items_added(sp_compiler *c, const sp_node *lambda)
{
    const sp_ty *type = lambda->kids[0]->type;
    if (lambda->flags != 0 || type->kind < SP_TY_SEQ || type->kind > SP_TY_MAP)
        return NULL;
    sp_node *items = items_of(c, sp_last(lambda), &(alias_list){NULL, lambda->kids[0]},
                              sp_ty_seq(c, "List", type->parts[0]));
    return items != NULL ? sp_with_last(c, lambda, items) : NULL;
}

bool sp_concatenates(sp_compiler *c, const sp_node *lambda)
{
    const sp_node *added = sp_items_added(c, lambda);
    if (added == NULL)
        return false;
    const alias_list *first = &(alias_list){NULL, lambda->kids[0]};
    const alias_list *second = &(alias_list){NULL, lambda->kids[1]};
    for (added = sp_last(added); added->kind == SP_NODE_BLOCK; added = sp_last(added)) {
        for (size_t i = 0; i + 1 < added->count; i++) {
            if (!note_alias(c, added->kids[i], &first) && !note_alias(c, added->kids[i], &second))
                return false;
        }
    }
    return is_alias(added, second);
}
