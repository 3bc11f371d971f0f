/* script/syntax/tree.h: the syntax tree of a script, and the parser's entry points.
 *
 * The parser removes syntactic sugar: an operator becomes a method call, `_` becomes a lambda, and
 * `for` becomes calls of map, flatMap and foreach.
 *
 * The comment on each kind lists its kids in order, after "name:" if it uses that member too. A kid
 * that is marked ? may be NULL, and ... stands for any number.
 */
#ifndef SPILL_SCRIPT_SYNTAX_TREE_H
#define SPILL_SCRIPT_SYNTAX_TREE_H

#include "script/syntax/lexer.h"

typedef enum sp_tree_kind {
    SP_TREE_LITERAL,    /* token */
    SP_TREE_NAME,       /* name */
    SP_TREE_SELECT,     /* name: receiver */
    SP_TREE_APPLY,      /* callee, arguments...; node: see `once` in script/check/call.h */
    SP_TREE_TYPE_APPLY, /* callee, types... */
    SP_TREE_TUPLE,      /* parts...; or a pattern, or a type */
    SP_TREE_LAMBDA,     /* PARAMS, body */
    SP_TREE_CASES,      /* CASE...: a function */
    SP_TREE_CASE,       /* pattern, guard?, body */
    SP_TREE_MATCH,      /* subject, CASES */
    SP_TREE_IF,         /* condition, then, else? */
    SP_TREE_WHILE,      /* condition, body */
    SP_TREE_BLOCK,      /* statements... */
    SP_TREE_ASSIGN,     /* name: value; or a named argument */
    SP_TREE_COMPOUND,   /* the operator, as in +=: target, value */
    SP_TREE_RETURN,     /* value */
    SP_TREE_TRY,        /* body, CASES?, finaliser? */
    SP_TREE_NULL,
    SP_TREE_TYPED,         /* expression or pattern, type */
    SP_TREE_SPREAD,        /* the xs of `xs: _*`, or the BIND of `rest @ _*` */
    SP_TREE_INTERPOLATION, /* s, f or raw: strings, with an expression between each two */
    SP_TREE_CHECKED,       /* node: stands for what the checker has made already */
    SP_TREE_REFUSED,       /* stands for what could not be parsed: see sp_recover */

    SP_TREE_VAL,    /* pattern, value */
    SP_TREE_VAR,    /* name: value; a member with no value has a TYPED of NULL */
    SP_TREE_DEF,    /* name: see below */
    SP_TREE_CLASS,  /* name: as a DEF, whose result is a TUPLE of its parents: APPLY of a type */
    SP_TREE_OBJECT, /* name: as a CLASS */
    SP_TREE_ALIAS,  /* name: type parameters, type */
    SP_TREE_IMPORT, /* TYPE...: a package, with a NAME for each member that is imported */
    SP_TREE_PARAMS, /* PARAM... */
    SP_TREE_PARAM,  /* name: type?, default?; in a class's body, its `self: Type =>` */

    SP_TREE_TYPE,    /* name: arguments...; "=>" has the parameters and then the result */
    SP_TREE_BIND,    /* name, or NULL for _: pattern? */
    SP_TREE_EXTRACT, /* name: patterns... */
    SP_TREE_EITHER,  /* patterns... */
} sp_tree_kind;

/* A definition's kids: type parameters, result?, body?, and then its lists of parameters. */
enum { SP_DEF_TYPES, SP_DEF_RESULT, SP_DEF_BODY, SP_DEF_LISTS };

enum {
    SP_IS_CASE = 1,
    SP_IS_ABSTRACT = 2, /* a trait too */
    SP_IS_FINAL = 4,
    SP_IS_LAZY = 8,
    SP_IS_IMPLICIT = 16,
    SP_IS_VAL = 32, /* of a PARAM */
    SP_IS_VAR = 64,
    SP_IS_COVARIANT = 128,
    SP_IS_APPLICATION = 256, /* an OBJECT whose members have become the script's own */
};

typedef struct sp_tree {
    sp_tree_kind kind;
    unsigned modifiers;
    bool implicit; /* of PARAMS */
    bool by_name;  /* of a PARAM */
    bool repeated; /* of a PARAM */
    sp_place place;
    const char *name;
    size_t count;
    struct sp_tree **kids;
    union {
        const sp_token *token;
        struct sp_node *node;
        const char *qualifier; /* of a TYPE or an EXTRACT: what is before the dot */
    };
} sp_tree;

sp_tree *sp_tree_new(sp_compiler *c, sp_tree_kind kind, sp_place place, const char *name);

/* Adds kids, and gives the tree. */
sp_tree *sp_tree_add(sp_compiler *c, sp_tree *tree, size_t count, sp_tree *const *kids);
#define SP_WITH(c, tree, ...)                                                                      \
    sp_tree_add(c, tree, SP_LENGTH(((sp_tree *[]){__VA_ARGS__})), (sp_tree *[]){__VA_ARGS__})

/* receiver.name(argument), or without the list if that is NULL. */
sp_tree *sp_tree_call(sp_compiler *c, sp_place place, sp_tree *receiver, const char *name,
                      sp_tree *argument);

/* The tree for `target = value`. */
sp_tree *sp_tree_assign(sp_compiler *c, const sp_tree *target, sp_tree *value);

/* A whole script, as a BLOCK. */
sp_tree *sp_parse_script(sp_compiler *c, const sp_source *source);

/* These parse the library's own strings: a type, a signature such as "(n: Int): String" into a DEF
 * without a body, and statements into a BLOCK. */
sp_tree *sp_parse_type_text(sp_compiler *c, const char *text);
sp_tree *sp_parse_method(sp_compiler *c, const char *signature);
sp_tree *sp_parse_code(sp_compiler *c, const char *code);

#endif
