/* script/check/check.h: the type checker, which turns trees into nodes.
 *
 * Types flow from the inside out. `hint`, which may be NULL or have parameters in it, flows the
 * other way: it gives a lambda its parameters' types, and is never enforced.
 */
#ifndef SPILL_SCRIPT_CHECK_CHECK_H
#define SPILL_SCRIPT_CHECK_CHECK_H

#include "script/core/node.h"
#include "script/syntax/tree.h"

/* ---- names.c ---- */

/* A chain of names, the latest first. NULL has only the library's. */
typedef struct sp_scope {
    const struct sp_scope *outer;
    const char *name;
    /* One of these is set, or for a case class the two last. */
    const char *package; /* of an import, whose name may be _ */
    sp_node *value;
    struct sp_symbol *definition;
    const sp_ty *type;

    /* So that a long script is not searched name by name. */
    const struct sp_name_tree *terms;            /* the values and definitions so far */
    const struct sp_scope *outer_import_or_type; /* the next outer import or type */
} sp_scope;

typedef struct sp_param {
    const sp_tree *tree;
    const sp_ty *type; /* NULL for the library's Any*, which makes a tuple */
    size_t list;
} sp_param;

/* What can be called: a def, a case class, or a row of the library. */
typedef struct sp_symbol {
    const sp_tree *tree;
    const sp_scope *scope;
    const sp_method *method;
    const sp_ty *receiver;
    const sp_ty *result; /* NULL if the body decides */
    size_t type_count;
    const sp_ty *types[SP_BINDINGS_MAX]; /* its parameters, the receiver's first */
    size_t receiver_types;
    size_t param_count;
    sp_param *params;

    /* A def without type or function parameters is checked once, and others at each call. */
    sp_node *lambda;
    const sp_source *open_in; /* the text for which its body is being checked, or NULL */
} sp_symbol;

void sp_library_open(sp_compiler *c, const sp_method_table *const *tables, size_t count);

void sp_declare(sp_compiler *c, const sp_scope **scope, sp_scope name);

/* A value or a definition, or NULL. */
const sp_scope *sp_find(const sp_scope *scope, const char *name);

/* The library's rows of this name, one by one from a NULL *cursor; NULL after the last. */
sp_symbol *sp_next_row(sp_compiler *c, const char *name, const void **cursor);

/* The library's name for what a tree such as scala.math.sqrt refers to, or NULL. */
const char *sp_global_name(sp_compiler *c, const sp_scope *scope, const sp_tree *tree);

/* Lists what may follow `prefix`, which is empty or as "math.", or a value of type receiver. */
void sp_list_names(sp_compiler *c, const sp_scope *scope, const char *prefix, const sp_ty *receiver,
                   void (*visit)(void *arg, spill_str name), void *arg);

/* ---- signatures.c ---- */

/* In the library, where `owner` is given, any single letter is a parameter of it. */
const sp_ty *sp_resolve(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                        sp_symbol *owner);

/* Fills in a definition from its tree, scope and method. */
void sp_read_signature(sp_compiler *c, sp_symbol *definition);

/* ---- expressions.c ---- */

sp_node *sp_check(sp_compiler *c, const sp_scope *scope, const sp_tree *tree, const sp_ty *hint);

/* A LAMBDA with the hint's parameters, whether the tree is one, a method or anything to apply.
 * What the tree computes before it has a function goes into the block `once`. */
sp_node *sp_check_function(sp_compiler *c, sp_node *once, const sp_scope *scope,
                           const sp_tree *tree, const sp_ty *hint);

/* The same, as one node. */
sp_node *sp_function_value(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                           const sp_ty *hint);

sp_node *sp_coerce(sp_compiler *c, sp_node *node, const sp_ty *type);

/* Checks a piece of Scala in which a and b, which may be NULL, stand for these nodes. */
sp_node *sp_expand(sp_compiler *c, const char *code, sp_node *a, sp_node *b);

sp_tree *sp_checked(sp_compiler *c, sp_node *node);

/* ---- calls.c: a NAME, SELECT, APPLY or TYPE_APPLY ---- */

sp_node *sp_check_call(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                       const sp_ty *hint);

/* Whether a value of this type has the row's method. */
bool sp_receives(sp_compiler *c, const sp_ty *type, const sp_symbol *row, sp_bindings *bindings);

/* ---- statements.c ---- */

/* A block that is being made, and the names that it has so far. */
typedef struct sp_block {
    sp_node *node;
    const sp_scope *scope;
    bool global;
} sp_block;

sp_block sp_block_new(sp_compiler *c, const sp_scope *scope);

/* Gives the value of an expression, which it does not add; or NULL. */
sp_node *sp_check_statement(sp_compiler *c, sp_block *block, const sp_tree *tree,
                            const sp_ty *hint);

/* ---- patterns.c ---- */

/* Adds the tests and bindings of a pattern. subject is as sp_keep gives it. */
void sp_check_pattern(sp_compiler *c, sp_block *block, const sp_tree *pattern, sp_node *subject);

/* With `partial` the result is an Option, and None where no case matches. */
sp_node *sp_check_cases(sp_compiler *c, const sp_scope *scope, sp_node *subject,
                        const sp_tree *cases, const sp_ty *hint, bool partial);

sp_node *sp_check_if(sp_compiler *c, const sp_scope *scope, const sp_tree *tree, const sp_ty *hint);

#endif
