/* script/check/check.h: the type checker, which turns syntax trees into typed nodes.
 *
 * An expression's type is inferred from its parts. Many functions also take a `hint`, which is the
 * type that the surrounding code expects. A hint gives a lambda the types of its parameters. It may
 * be NULL or have type parameters in it, and it is never enforced.
 */
#ifndef SPILL_SCRIPT_CHECK_CHECK_H
#define SPILL_SCRIPT_CHECK_CHECK_H

#include "script/core/node.h"
#include "script/syntax/tree.h"

/* ---- names.c ---- */

/* The names in scope, as a linked list with one entry for each, the latest first. NULL is the
 * scope that has only the library's names. */
typedef struct sp_scope {
    const struct sp_scope *outer;
    const char *name;
    /* What the name stands for. One of these four is set, except that a case class has both a
     * definition and a type. */
    const char *package; /* of an import, whose name may be _ */
    sp_node *value;
    struct sp_symbol *definition;
    const sp_ty *type;
    bool is_foreign; /* an import of what is not built in */
    bool is_refused; /* its definition was wrong: see sp_recover */

    /* Two indexes, so that a long script is not searched name by name. */
    const struct sp_name_tree *terms;            /* the values and definitions so far */
    const struct sp_scope *outer_import_or_type; /* skips all the other entries */
} sp_scope;

typedef struct sp_param {
    const sp_tree *tree;
    const sp_ty *type; /* NULL for the library's Any*, which makes a tuple */
    /* The index of the parameter list that it is in. */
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
    const sp_ty *types[SP_BINDINGS_MAX]; /* its type parameters, the receiver's first */
    size_t receiver_types;
    size_t param_count;
    sp_param *params;

    /* The checked body of a def that has no type parameters or function parameters. Any other
     * def is checked again at each call, and has NULL here. */
    sp_node *lambda;
    /* While its body is being checked, the script that called it, and otherwise NULL. This
     * detects recursion. */
    const sp_source *open_in;
} sp_symbol;

/* Indexes the library's methods by name. The tables must outlive the compiler. */
void sp_library_open(sp_compiler *c, const sp_method_table *const *tables, size_t count);

/* Adds an entry to the front of *scope. */
void sp_declare(sp_compiler *c, const sp_scope **scope, sp_scope name);

/* Finds the innermost value or definition of this name, or gives NULL. */
const sp_scope *sp_find(const sp_scope *scope, const char *name);

/* Iterates over the library's rows of this name. Start with a NULL *cursor. Gives NULL after the
 * last row. */
sp_symbol *sp_next_row(sp_compiler *c, const char *name, const void **cursor);

/* Rejects a name that an import has given a meaning which is not built in. */
void sp_refuse_foreign(sp_compiler *c, const sp_scope *scope, const char *name);

/* The library's name for what a tree such as scala.math.sqrt refers to, or NULL. */
const char *sp_global_name(sp_compiler *c, const sp_scope *scope, const sp_tree *tree);

/* For suggestions and completion: calls visit with each member of the type `receiver`. If that
 * is NULL, visits each name that may follow `prefix`, which is empty or such as "math.". */
void sp_list_names(sp_compiler *c, const sp_scope *scope, const char *prefix, const sp_ty *receiver,
                   void (*visit)(void *arg, spill_str name), void *arg);

/* ---- signatures.c ---- */

/* Gives the type that a tree spells. For a library signature `owner` is its symbol, and any
 * single letter becomes one of its type parameters. Otherwise `owner` is NULL. */
const sp_ty *sp_resolve(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                        sp_symbol *owner);

/* Fills in a definition from its tree, scope and method. */
void sp_read_signature(sp_compiler *c, sp_symbol *definition);

/* ---- expressions.c ---- */

sp_node *sp_check(sp_compiler *c, const sp_scope *scope, const sp_tree *tree, const sp_ty *hint);

/* Checks a tree where a function is wanted, and gives a LAMBDA with the hint's parameters. The
 * tree may be a lambda, a method's name, or anything else that can be applied. What it computes
 * before it yields the function, such as the val in `{ val n = f(); x => x + n }`, is added to
 * the block `once`. */
sp_node *sp_check_function(sp_compiler *c, sp_node *once, const sp_scope *scope,
                           const sp_tree *tree, const sp_ty *hint);

/* As sp_check_function, but gives the block `once` and the lambda together, as one node. */
sp_node *sp_function_value(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                           const sp_ty *hint);

/* Converts a node to a type, or rejects the script if that cannot be done. */
sp_node *sp_coerce(sp_compiler *c, sp_node *node, const sp_ty *type);

/* Checks a snippet of Scala, in which the names `a` and `b` stand for these nodes. A node that
 * the snippet does not use may be NULL. */
sp_node *sp_expand(sp_compiler *c, const char *code, sp_node *a, sp_node *b);

/* Wraps a node in a tree, so that it can stand where a tree is expected. */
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

/* Checks a statement. A definition is added to the block, and gives NULL. An expression gives
 * its node, which is left for the caller to add. */
sp_node *sp_check_statement(sp_compiler *c, sp_block *block, const sp_tree *tree,
                            const sp_ty *hint);

/* ---- patterns.c ---- */

/* Adds a pattern's tests and bindings to the block. The subject is used several times, so it
 * must come from sp_keep. */
void sp_check_pattern(sp_compiler *c, sp_block *block, const sp_tree *pattern, sp_node *subject);

/* Checks the cases of a `match` or of a `{ case ... }` function. With `partial` the result is an
 * Option, which is None where no case matches. */
sp_node *sp_check_cases(sp_compiler *c, const sp_scope *scope, sp_node *subject,
                        const sp_tree *cases, const sp_ty *hint, bool partial);

sp_node *sp_check_if(sp_compiler *c, const sp_scope *scope, const sp_tree *tree, const sp_ty *hint);

#endif
