/* script/check/check.h: the type checker, which turns syntax trees into typed nodes.
 *
 * An expression's type is inferred from its parts. Many functions also take a `hint`, which is the
 * type that the surrounding code expects. A hint gives a lambda the types of its parameters. It may
 * be NULL or have type parameters in it, and it is never enforced.
 */
#ifndef SPILL_SCRIPT_CHECK_CHECK_H
#define SPILL_SCRIPT_CHECK_CHECK_H

#include "script/core/program.h"
#include "script/syntax/tree.h"

/* ---- names.c ---- */

/* The names in scope, as a linked list with one entry for each, the latest first. NULL is the
 * scope that has only the library's names. */
typedef struct sp_scope {
    const struct sp_scope *outer;
    const char *name;
    /* What the name stands for. One of these is set. */
    const char *package; /* of an import, whose name may be _ */
    sp_node *value;
    struct sp_symbol *definition;
    const sp_ty *type;
    struct sp_declared *declared; /* an object; a class or a type alias is named "new.Name" */
    /* For a member of a class around this place: its name there, and the object that has it. */
    const char *member;
    sp_node *self;
    bool is_implicit;
    bool is_foreign; /* an import of what is not built in */
    bool is_refused; /* its definition was wrong: see sp_recover */

    /* Two indexes, so that a long script is not searched name by name. */
    const struct sp_name_tree *terms;            /* the values and definitions so far */
    const struct sp_scope *outer_import_or_type; /* skips all the other entries */
    /* Where else to look for a name: a def may use what is defined below it. */
    const struct sp_scope *later;
} sp_scope;

/* A block that has definitions, as far as it has been checked. They can be used above their place,
 * so each is checked only when it is first wanted. */
typedef struct sp_home {
    const sp_scope *scope;
    sp_node *node;
    bool global;
    const sp_tree *tree;
    const sp_scope **entries; /* for each of its statements that is a definition */
    size_t next;
} sp_home;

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
    sp_home *home;
    struct sp_symbol *overload; /* the next def of this name in its block; they form a ring */
    const sp_ty *self;          /* of a class's method: the type of `this` */
    const sp_template *level;   /* and the class or trait that defines it */
    bool has_signature;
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
    bool is_checked;
    bool is_open;                  /* its body is being checked, so a call of it now is recursive */
    struct sp_instance *instances; /* its routines, one for each set of types */
} sp_symbol;

/* One of the library's Scala files. */
typedef struct sp_library_file {
    const char *name;
    const unsigned char *text;
    size_t bytes;
    /* cmake/embed.cmake finds these, so that a script touches no text that it does not use. */
    const char *package;
    const char *names; /* at its top level, between spaces; that of a type A is new.A */
} sp_library_file;

typedef struct sp_checker {
    sp_node *statement;            /* the block of the present top-level statement */
    const sp_tree *statement_tree; /* NULL once only unused definitions are left to check */
    unsigned flags;                /* of all the methods that the present text calls */
    bool makes_rows;               /* some text so far has a method that makes new Rows */
    size_t promoted;               /* how many types had been promoted when this check began */
    const sp_library_file *files;
    size_t file_count;
    const sp_scope **file_scopes; /* NULL until the file has been parsed */
    SP_LIST_OF(struct sp_virtual_method) virtuals;
} sp_checker;

/* Indexes the library's methods by name. The tables must outlive the compiler. */
void sp_library_open(sp_compiler *c, const sp_method_table *const *tables, size_t count,
                     const sp_library_file *files, size_t file_count);

/* Adds an entry to the front of *scope. */
void sp_declare(sp_compiler *c, const sp_scope **scope, sp_scope name);

/* Finds the innermost value or definition of this name, or gives NULL. */
const sp_scope *sp_find(const sp_scope *scope, const char *name);

/* Finds a name in one of the library's Scala files, or gives NULL. With a `qualifier` it must be
 * in that package, and otherwise in one that is imported. A class is named "new.Name". */
const sp_scope *sp_find_in_library(sp_compiler *c, const sp_scope *scope, const char *qualifier,
                                   const char *name);

/* As that, for the packages that need no import. */
const sp_scope *sp_find_predefined(sp_compiler *c, const char *name);

/* Finds a name that is defined, or is imported from one of the script's objects. */
const sp_scope *sp_lookup(sp_compiler *c, const sp_scope *scope, const char *name);

/* As sp_lookup, for a name that may follow an object's. Gives NULL if it follows a package's. */
const sp_scope *sp_lookup_in(sp_compiler *c, const sp_scope *scope, const char *qualifier,
                             const char *name);

/* The dotted name that a tree spells, such as "scala.math.sqrt". Gives NULL if it is not one, or
 * if the script has defined its first part. */
const char *sp_path_of(sp_compiler *c, const sp_scope *scope, const sp_tree *tree);

/* Iterates over the library's rows of this name. Start with a NULL *cursor. Gives NULL after the
 * last row. A row is ready for sp_receives, but needs sp_read_signature for anything else. */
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

/* Fills in the receiver of a library's row, whose method must have one. */
void sp_read_receiver(sp_compiler *c, sp_symbol *row);

/* Fills in a definition from its tree and scope, or the rest of a row from its method. */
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

/* As sp_expand, in a scope that may have other names and types. */
sp_node *sp_expand_in(sp_compiler *c, const sp_scope *scope, const char *code);

/* Checks a tree, and converts it to the type. */
sp_node *sp_check_as(sp_compiler *c, const sp_scope *scope, const sp_tree *tree, const sp_ty *type);

/* Wraps a node in a tree, so that it can stand where a tree is expected. */
sp_tree *sp_checked(sp_compiler *c, sp_node *node);

/* ---- callees.c: a NAME, SELECT, APPLY or TYPE_APPLY ---- */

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
    sp_home *home;
    const sp_tree *tree; /* all that can use its names, or NULL if that is not known */
} sp_block;

sp_block sp_block_new(sp_compiler *c, const sp_scope *scope);

/* Call these around the statements of a BLOCK. The first declares its defs, classes and objects,
 * and the second checks the defs that nothing has used. */
void sp_open_block(sp_compiler *c, sp_block *block, const sp_tree *tree);
void sp_close_block(sp_compiler *c, sp_block *block);

/* The scope for the inside of a definition, whose own scope is NULL until its place is reached. */
const sp_scope *sp_scope_inside(sp_compiler *c, const sp_scope *own, const sp_home *home);

/* Checks a statement. A definition is added to the block, and gives NULL. An expression gives
 * its node, which is left for the caller to add. */
sp_node *sp_check_statement(sp_compiler *c, sp_block *block, const sp_tree *tree,
                            const sp_ty *hint);

/* ---- control.c ---- */

/* Checks an ASSIGN, a COMPOUND, a WHILE, a RETURN or a TRY. */
sp_node *sp_check_control(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                          const sp_ty *hint);

/* Assigns to the var that `target` reads, which messages call `name`. */
sp_node *sp_assign(sp_compiler *c, const sp_node *target, const char *name, const sp_scope *scope,
                   const sp_tree *value);

/* Gives a node that runs `body`, and `otherwise` if that fails. */
sp_node *sp_catch_all(sp_compiler *c, sp_node *body, sp_node *otherwise);

/* Rejects a function that will not be inlined, if a `return` inside it leaves the def around it. */
void sp_refuse_return(sp_compiler *c, const sp_node *lambda);

/* ---- defs.c ---- */

/* Reads a def's signature and, if it is checked once for all its calls, its body. */
void sp_check_definition(sp_compiler *c, sp_symbol *definition);

/* ---- objects.c: values that become objects ---- */

/* The class of the objects that stand for a type's functions, and the other way round. The second
 * gives any other type, or NULL, back as it is. */
const sp_ty *sp_function_class(sp_compiler *c, const sp_ty *function);
const sp_ty *sp_as_function(sp_compiler *c, const sp_ty *type);

/* Whether a type, which may be NULL, is a PartialFunction. The second makes one of a function. */
bool sp_is_partial_function(const sp_ty *type);
sp_node *sp_partial_function(sp_compiler *c, const sp_scope *scope, const sp_tree *tree,
                             const sp_ty *type);

/* Checks the first value of a var or a field, in which a function is an object. */
sp_node *sp_check_kept(sp_compiler *c, const sp_scope *scope, const sp_tree *tree);

/* Makes an object of a function, so that it can be kept. Gives any other node back as it is. */
sp_node *sp_storable(sp_compiler *c, sp_node *node);

/* The library's tables work on lists, so a script's Arrays and Iterators of a promoted type are
 * converted on their way out and in. The first two convert a value and all its parts, and the third
 * gives any collection that is an object as a list. */
sp_node *sp_to_objects(sp_compiler *c, sp_node *node, const sp_ty *hint);
sp_node *sp_to_lists(sp_compiler *c, sp_node *node);
sp_node *sp_items_of(sp_compiler *c, sp_node *node);

/* The same for types. The first looks only at the type itself, and not at its parts. */
const sp_ty *sp_type_as_object(sp_compiler *c, const sp_ty *type);
const sp_ty *sp_type_as_lists(sp_compiler *c, const sp_ty *type);

/* Gives an Array that is about to be changed as an object, and promotes its type. */
sp_node *sp_to_change(sp_compiler *c, sp_node *node);

/* ---- classes.c ---- */

/* Makes all that the checked code needs to run: the layouts of classes, and the routines of
 * virtual methods. Call this at the end of a text. */
void sp_finish_classes(sp_compiler *c);

/* Rejects a type that has objects which cannot be compared by their fields. */
void sp_require_comparable(sp_compiler *c, const sp_ty *type);

/* ---- patterns.c ---- */

/* Adds a pattern's tests and bindings to the block. The subject is used several times, so it
 * must come from sp_keep. */
void sp_check_pattern(sp_compiler *c, sp_block *block, const sp_tree *pattern, sp_node *subject);

/* Checks the cases of a `match` or of a `{ case ... }` function. With `partial` the result is an
 * Option, which is None where no case matches. */
sp_node *sp_check_cases(sp_compiler *c, const sp_scope *scope, sp_node *subject,
                        const sp_tree *cases, const sp_ty *hint, bool partial);

/* The type that the values of all of a node's kids can be converted to. */
const sp_ty *sp_common_type(sp_compiler *c, const sp_node *branches, const sp_ty *hint);

sp_node *sp_check_if(sp_compiler *c, const sp_scope *scope, const sp_tree *tree, const sp_ty *hint);

#endif
