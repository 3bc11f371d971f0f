/* script/check/call.h: one call, on its way from a name (calls.c) through fitting its arguments
 * to a definition (arguments.c) to a node (bodies.c). */
#ifndef SPILL_SCRIPT_CHECK_CALL_H
#define SPILL_SCRIPT_CHECK_CALL_H

#include "script/check/check.h"

typedef struct sp_arguments {
    sp_tree *const *trees;
    size_t count;
    sp_node **checked; /* kept, so that trying one overload after another checks each once */
} sp_arguments;

/* receiver.name[types](arguments)(arguments)... */
typedef struct sp_invocation {
    const sp_scope *scope;
    const sp_ty *hint;
    const char *name;
    sp_node *receiver;
    const sp_tree *types; /* a TYPE_APPLY, or NULL */
    sp_arguments *lists;
    size_t list_count;
    /* Set if the last list is the input of a function that is being made, as in xs.map(f(a)): the
     * block for all the rest, which is computed once, before that function. */
    sp_node *once;
} sp_invocation;

/* An invocation of one definition. */
typedef struct sp_candidate {
    sp_symbol *definition;
    sp_bindings bindings;
    size_t lists_used;
    sp_arguments *given; /* for each parameter: none, one or, if it is repeated, any number */
    sp_node *receiver;
    sp_node **values; /* for each parameter */
    sp_node *prelude; /* a block, of what the functions among them need */

    const char *problem; /* why they do not fit */
    sp_place problem_place;
    size_t progress; /* the overload that got furthest is the one to complain about */
    bool lacks_list;
} sp_candidate;

/* Whether the arguments fit, as far as can be told without checking those that are functions. */
bool sp_fit_arguments(sp_compiler *c, const sp_invocation *call, sp_candidate *fit);

/* Checks the rest, and sets the receiver and the values, as their parameters' types. */
void sp_finish_arguments(sp_compiler *c, const sp_invocation *call, sp_candidate *fit);

sp_node *sp_call_body(sp_compiler *c, const sp_invocation *call, const sp_candidate *fit);

/* A block that binds a lambda's parameters to these values, and runs its body. */
sp_node *sp_call_lambda(sp_compiler *c, const sp_node *lambda, sp_node *const *values);

#endif
