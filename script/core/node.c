#include "script/core/node.h"

#include <assert.h>

enum { HEIGHT_MAX = 4 * SP_NESTING_MAX };

sp_node *sp_node_new(sp_compiler *c, sp_node_kind kind, const sp_ty *type)
{
    unsigned flags = kind >= SP_NODE_ASSIGN ? SP_IMPERATIVE : 0;
    if (kind == SP_NODE_ASSIGN || kind == SP_NODE_INVOKE || kind == SP_NODE_DISPATCH)
        flags |= SP_ASSIGNS;
    return SP_NEW(c, (sp_node){kind, flags, .oldest = SIZE_MAX, .type = type, .made_type = type,
                               .place = c->here});
}

sp_node *sp_node_add(sp_compiler *c, sp_node *node, sp_node *kid)
{
    node->kids = sp_with_room(c, node->kids, node->count, sizeof(sp_node *));
    node->kids[node->count++] = kid;
    node->flags |= kid->flags;
    node->oldest = sp_min(node->oldest, kid->oldest);
    node->height = (unsigned)sp_max(node->height, kid->height + 1);
    if (node->height > HEIGHT_MAX)
        sp_reject(c, "with its calls written out, a script is limited to %d levels of nesting",
                  HEIGHT_MAX);
    if (node->kind == SP_NODE_BLOCK)
        node->type = kid->type;
    return node;
}

sp_node *sp_constant(sp_compiler *c, const sp_ty *type, spill_value value)
{
    sp_node *node = sp_node_new(c, SP_NODE_CONSTANT, type);
    node->constant = value;
    return node;
}

sp_node *sp_string(sp_compiler *c, spill_str text)
{
    /* Unlike a C literal or a type's name, a copy in the arena is padded. */
    char *copy = memcpy(sp_new(c, text.len), text.ptr, text.len);
    return sp_constant(c, &sp_ty_string, spill_bytes(copy, text.len));
}

sp_node *sp_unit(sp_compiler *c)
{
    return sp_tuple(c, NULL, 0);
}

sp_node *sp_tuple(sp_compiler *c, sp_node *const *parts, size_t count)
{
    const sp_ty **types = sp_new(c, count * sizeof(sp_ty *));
    sp_node *tuple = sp_node_new(c, SP_NODE_TUPLE, NULL);
    for (size_t i = 0; i < count; i++) {
        types[i] = parts[i]->type;
        sp_node_add(c, tuple, parts[i]);
    }
    tuple->type = sp_ty_tuple(c, types, count);
    return tuple;
}

sp_node *sp_retyped(sp_compiler *c, sp_node *node, const sp_ty *type)
{
    if (node->type == type)
        return node;
    sp_node *copy = sp_node_new(c, node->kind, type);
    *copy = *node;
    copy->type = type;
    return copy;
}

sp_node *sp_part(sp_compiler *c, sp_node *whole, size_t index)
{
    assert(index < whole->type->count);
    sp_node *part = sp_node_new(c, SP_NODE_FIELD, NULL);
    if (whole->kind == SP_NODE_VARIABLE)
        *part = *whole;
    else
        sp_node_add(c, part, whole);
    part->type = whole->type->parts[index];
    if (whole->kind == SP_NODE_VARIABLE && !whole->variable->is_var &&
        whole->variable->words == NULL && !sp_ty_has(part->type, SP_TY_OBJECT))
        part->flags = 0;
    for (size_t i = 0; i < index; i++)
        part->first_field += sp_width(whole->type->parts[i]);
    return part;
}

sp_node *sp_with_last(sp_compiler *c, const sp_node *node, sp_node *last)
{
    sp_node *copy = sp_node_new(c, node->kind, NULL);
    const sp_ty **types = sp_new(c, node->count * sizeof(sp_ty *));
    for (size_t i = 0; i < node->count; i++)
        types[i] = sp_last(sp_node_add(c, copy, i + 1 < node->count ? node->kids[i] : last))->type;
    if (node->kind == SP_NODE_LAMBDA)
        copy->type = sp_ty_make(c, (sp_ty){SP_TY_FUNCTION, NULL, node->count, .parts = types});
    return copy;
}

sp_node *sp_lambda_of(sp_compiler *c, sp_node *parameter, sp_node *body)
{
    sp_node *lambda = sp_node_add(c, sp_node_new(c, SP_NODE_LAMBDA, NULL), parameter);
    return sp_with_last(c, sp_node_add(c, lambda, body), body);
}

void sp_make_global(sp_compiler *c, sp_variable *variable)
{
    variable->is_global = true;
    if (variable->words == NULL && (variable->is_var || sp_ty_has(variable->type, SP_TY_OBJECT))) {
        variable->words = sp_new(c, (variable->type->words + 1) * sizeof(sp_word));
        SP_APPEND(c, c->globals, variable);
    }
}

sp_node *sp_variable_new(sp_compiler *c, sp_variable variable)
{
    sp_node *node = sp_node_new(c, SP_NODE_VARIABLE, variable.type);
    variable.id = c->variables++;
    node->variable = SP_NEW(c, variable);
    node->flags = variable.is_var || sp_ty_has(variable.type, SP_TY_OBJECT) ? SP_IMPERATIVE : 0;
    if (variable.is_global)
        sp_make_global(c, node->variable);
    node->oldest = variable.is_global ? SIZE_MAX : variable.id;
    return node;
}

sp_node *sp_let(sp_compiler *c, sp_variable *variable, sp_node *value)
{
    sp_node *let = sp_node_add(c, sp_node_new(c, SP_NODE_LET, &sp_ty_unit), value);
    let->variable = variable;
    let->flags |= variable->is_var || sp_ty_has(variable->type, SP_TY_OBJECT) ? SP_IMPERATIVE : 0;
    return let;
}

sp_node *sp_keep(sp_compiler *c, sp_node *block, sp_node *value, bool global)
{
    /* What a function refers to is computed where the function is made. */
    for (; value->kind == SP_NODE_BLOCK && value->type->kind == SP_TY_FUNCTION;
         value = sp_retyped(c, sp_last(value), value->type)) {
        for (size_t i = 0; i + 1 < value->count; i++) {
            if (value->kids[i]->kind == SP_NODE_LET && global)
                sp_make_global(c, value->kids[i]->variable);
            sp_node_add(c, block, value->kids[i]);
        }
    }
    if (value->kind == SP_NODE_CONSTANT || value->kind == SP_NODE_LAMBDA ||
        (value->kind == SP_NODE_VARIABLE && !value->variable->is_var))
        return value;
    sp_node *kept = sp_variable_new(c, (sp_variable){.type = value->type, .is_global = global});
    sp_node_add(c, block, sp_let(c, kept->variable, value));
    return kept;
}

sp_node *sp_end_block(sp_compiler *c, sp_node *block, sp_node *value)
{
    return block->count == 0 ? value : sp_node_add(c, block, value);
}

bool sp_flattens(const sp_node *node)
{
    if (node->kind != SP_NODE_CALL || node->count != 2 ||
        strstr(node->method->names, "flatMap") == NULL)
        return false;
    const sp_node *lambda = node->kids[1];
    const sp_node *body = sp_value_of(sp_last(lambda));
    return body->kind == SP_NODE_VARIABLE && body->variable == lambda->kids[0]->variable &&
           sp_width(lambda->kids[0]->type) == 1;
}

const sp_node *sp_addition_in(const sp_node *node)
{
    if (!sp_flattens(node))
        return node->kind == SP_NODE_CALL && sp_among(node->method->names, "$merged $included")
                   ? node
                   : NULL;
    /* List(a, b) binds its items to a variable, and gives that. */
    const sp_node *list = node->kids[0];
    if (list->kind == SP_NODE_BLOCK && list->count == 2 && list->kids[0]->kind == SP_NODE_LET &&
        list->kids[1]->kind == SP_NODE_VARIABLE &&
        list->kids[1]->variable == list->kids[0]->variable)
        list = list->kids[0]->kids[0];
    return list->kind == SP_NODE_LIST && list->count == 2 ? list : NULL;
}

static bool has_addition(sp_compiler *c, const sp_node *node)
{
    sp_take_step(c);
    bool found = sp_addition_in(node) != NULL;
    for (size_t i = 0; !found && node->kind != SP_NODE_LAMBDA && i < node->count; i++)
        found = has_addition(c, node->kids[i]);
    return found;
}

bool sp_grows_total(sp_compiler *c, const sp_node *lambda)
{
    const sp_ty *total = sp_last(lambda)->type;
    return (sp_ty_has(total, SP_TY_SEQ) || sp_ty_has(total, SP_TY_SET) ||
            sp_ty_has(total, SP_TY_MAP)) &&
           has_addition(c, sp_last(lambda));
}
