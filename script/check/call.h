/* script/check/call.h: the three steps of checking a call.
 *
 * calls.c finds the definitions that the name may refer to. arguments.c tries the arguments against
 * each in turn. bodies.c makes the node for the first definition that fits.
 */
#ifndef SPILL_SCRIPT_CHECK_CALL_H
#define SPILL_SCRIPT_CHECK_CALL_H

#include "script/check/check.h"

/* One list of arguments. */
typedef struct sp_arguments {
    sp_tree *const *trees;
    size_t count;
    sp_node **checked; /* a cache, so each is checked once however many overloads are tried */
} sp_arguments;

/* A call as it was written: receiver.name[types](arguments)(arguments)... */
typedef struct sp_invocation {
    const sp_scope *scope;
    const sp_ty *hint;
    const char *name;
    sp_node *receiver;
    const sp_tree *types; /* a TYPE_APPLY, or NULL */
    sp_arguments *lists;
    size_t list_count;
    /* Usually NULL. In xs.map(f(a)), the function f(a) is checked as the call f(a)(x).
     * Everything but that last list must be computed once, and not for each x, so it goes into
     * this block. */
    sp_node *once;
} sp_invocation;

/* One definition that an invocation may mean, and what has been found by trying the arguments
 * against it. */
typedef struct sp_candidate {
    sp_symbol *definition;
    sp_bindings bindings;
    size_t lists_used;
    sp_arguments *given; /* for each parameter: none, one or, if it is repeated, any number */
    sp_node *receiver;
    sp_node **values; /* for each parameter */
    sp_node *prelude; /* a block that computes what the function arguments need */

    const char *problem; /* why the arguments do not fit */
    sp_place problem_place;
    size_t progress; /* the overload that got furthest is the one to complain about */
    /* A whole list of arguments is missing, so the call may stand for a function. */
    bool lacks_list;
} sp_candidate;

/* Whether the arguments fit, as far as can be told without checking those that are functions. */
bool sp_fit_arguments(sp_compiler *c, const sp_invocation *call, sp_candidate *fit);

/* For a candidate that fits: checks the arguments that are functions. Then sets its `receiver`
 * and `values`, converted to the types of their parameters. */
void sp_finish_arguments(sp_compiler *c, const sp_invocation *call, sp_candidate *fit);

/* Gives the node for a finished candidate: an inlined body, or a CALL of C code. */
sp_node *sp_call_body(sp_compiler *c, const sp_invocation *call, const sp_candidate *fit);

/* A block that binds a lambda's parameters to these values, and runs its body. */
sp_node *sp_call_lambda(sp_compiler *c, const sp_node *lambda, sp_node *const *values);

#endif
