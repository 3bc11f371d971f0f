#include "script/vm/free.h"

/* The variables that are bound around a node, the innermost first. */
typedef struct bound_variable {
    const struct bound_variable *outer;
    const sp_variable *variable;
} bound_variable;

static void use(sp_compiler *c, sp_variable *variable, const bound_variable *bound,
                sp_variables *free)
{
    bool known = variable->is_global;
    for (; !known && bound != NULL; bound = bound->outer)
        known = bound->variable == variable;
    for (size_t i = 0; !known && i < free->count; i++)
        known = free->each[i] == variable;
    if (!known)
        SP_APPEND(c, *free, variable);
}

/* A worker may read a var long after the block that declares it has ended. */
static void share_with_workers(sp_compiler *c, const sp_node *call)
{
    sp_variables used = {0};
    for (size_t i = 0; i < call->count; i++) {
        if (call->kids[i]->kind == SP_NODE_LAMBDA)
            sp_add_free(c, call->kids[i], &used);
    }
    for (size_t i = 0; i < used.count; i++)
        used.each[i]->is_shared = used.each[i]->is_var;
}

static void capture_free(sp_compiler *c, const sp_routine *method)
{
    sp_class *class = method->owner;
    size_t before = class->captures.count;
    for (size_t i = 0; i < method->free.count; i++) {
        sp_variable *variable = method->free.each[i];
        variable->is_shared = variable->is_var;
        c->program->has_rdds_in_objects |= sp_ty_has(variable->type, SP_TY_HANDLE);
        use(c, variable, NULL, &class->captures);
    }
    if (class->is_laid_out && class->captures.count > before)
        sp_reject(c,
                  "the objects of %.200s were made without the values that this needs; "
                  "enter its definition and this use together",
                  class->type->text);
}

static void search(sp_compiler *c, const sp_node *node, const bound_variable *bound,
                   sp_variables *free)
{
    sp_take_step(c);
    if (node->kind == SP_NODE_VARIABLE || node->kind == SP_NODE_ASSIGN)
        use(c, node->variable, bound, free);
    const sp_variables *passed = node->kind == SP_NODE_NEW ? &node->class->captures
                                 : node->kind == SP_NODE_INVOKE && node->routine->owner == NULL
                                     ? &node->routine->free
                                     : &(sp_variables){0};
    for (size_t i = 0; i < passed->count; i++)
        use(c, passed->each[i], bound, free);
    if (node->kind == SP_NODE_CALL && node->method->on_data && node->flags & SP_IMPERATIVE)
        share_with_workers(c, node);
    if (node->kind == SP_NODE_CATCH)
        bound = SP_NEW(c, (bound_variable){bound, node->variable});
    for (size_t i = 0; i < node->count; i++) {
        const sp_node *kid = node->kids[i];
        bool is_parameter = node->kind == SP_NODE_LAMBDA && i + 1 < node->count;
        if (!is_parameter)
            search(c, kid, bound, free);
        if (is_parameter || kid->kind == SP_NODE_LET)
            bound = SP_NEW(c, (bound_variable){bound, kid->variable});
    }
}

bool sp_add_free(sp_compiler *c, const sp_node *node, sp_variables *free)
{
    size_t before = free->count;
    search(c, node, NULL, free);
    return free->count > before;
}

/* Routines may invoke each other, so this goes on until nothing changes. */
void sp_find_captures(sp_compiler *c)
{
    const sp_program *program = c->program;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = program->compiled; i < program->routines.count; i++) {
            sp_routine *routine = program->routines.each[i];
            if (routine->lambda == NULL || !sp_add_free(c, routine->lambda, &routine->free))
                continue;
            changed = true;
            if (routine->owner != NULL)
                capture_free(c, routine);
        }
    }
}
