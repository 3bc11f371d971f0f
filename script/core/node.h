/* script/core/node.h: a checked script: what the checker makes and a machine runs.
 *
 * Every node gives a value for each row of a batch. Nothing is recursive and no function is a
 * value at run time, so a call of a def or a lambda is just a block that binds its parameters.
 * Nodes may be shared.
 */
#ifndef SPILL_SCRIPT_CORE_NODE_H
#define SPILL_SCRIPT_CORE_NODE_H

#include "script/core/types.h"

typedef enum sp_node_kind {
    SP_NODE_CONSTANT,
    SP_NODE_VARIABLE, /* some of a variable's fields, from first_field */
    SP_NODE_FIELD,    /* likewise of its kid's */
    SP_NODE_TUPLE,
    SP_NODE_LIST,
    SP_NODE_CONVERT, /* from its kid's type to its own */
    SP_NODE_BLOCK,   /* statements, the last of which is its value */
    SP_NODE_LET,     /* a statement that binds or assigns a variable */
    SP_NODE_MATCH,   /* blocks: a row takes the first whose tests it passes; the last has none */
    SP_NODE_TEST,
    SP_NODE_WHILE,
    SP_NODE_LAMBDA, /* a VARIABLE for each parameter, and then the body */
    SP_NODE_CALL,   /* of a method's C code: any receiver, and then the arguments */
} sp_node_kind;

/* What a node, or any within it, does besides giving a value. */
enum {
    SP_PRINTS = 1,
    SP_ASSIGNS = 2,
    SP_USES_CONTEXT = 4, /* uses the context */
    /* These three must happen once and in order, so they run one row at a time. */
    SP_EFFECTS = SP_PRINTS | SP_ASSIGNS | SP_USES_CONTEXT,
    SP_READS_VAR = 8,
    SP_ACCUMULATES = 16,      /* adds to an accumulator */
    SP_NONDETERMINISTIC = 32, /* reads a clock, or chance */
};

typedef struct sp_variable {
    const char *name;
    const sp_ty *type;
    size_t id; /* rising */
    bool is_var;
    bool is_global; /* a val at the top of a script */

    /* A var or a global keeps its value here. */
    struct sp_box *box;
    struct sp_variable *older_boxed;
    /* For the walk that is being made. */
    size_t visit;
    size_t number;
} sp_variable;

typedef struct sp_node {
    sp_node_kind kind;
    unsigned flags;
    unsigned height;
    bool invariant; /* the same for every row */
    size_t oldest;  /* the least id of the variables in it, globals aside */
    const sp_ty *type;
    const sp_ty *made_type; /* before it was retyped, which its own work must not notice */
    sp_place place;
    size_t count;
    struct sp_node **kids;

    spill_value constant;
    sp_variable *variable;
    size_t first_field;
    const struct sp_method *method;

    size_t visit;
    size_t number;
} sp_node;

typedef struct sp_site sp_site;
typedef struct sp_consumer sp_consumer;

/* A row of the library's tables. script/library/method/method.h says how to write one. */
typedef struct sp_method {
    const char *receiver;
    const char *names;
    const char *signature;

    const char *body;
    void (*kernel)(sp_site *site);
    void (*producer)(sp_site *site, sp_consumer *consumer);
    sp_node *(*rewrite)(sp_compiler *c, sp_node *call);
    const char *refusal;

    unsigned flags;
    bool streams;  /* the kernel goes through its receiver's items itself, with sp_each */
    bool by_item;  /* what it gives for each of those owes nothing to the others */
    bool views;    /* any strings that it gives last as long as those that it is given */
    bool on_data;  /* its functions run on the workers */
    int variant;   /* for kernels that serve several methods */
    unsigned fold; /* the spill_combiner or sp_bit_fold that does the same, or 0 */
} sp_method;

typedef struct sp_method_table {
    const char *title;
    const sp_method *methods;
    size_t count;
} sp_method_table;

/* These make a node at c->here. */
sp_node *sp_node_new(sp_compiler *c, sp_node_kind kind, const sp_ty *type);
sp_node *sp_constant(sp_compiler *c, const sp_ty *type, spill_value value);
sp_node *sp_string(sp_compiler *c, spill_str text);
sp_node *sp_unit(sp_compiler *c);
sp_node *sp_tuple(sp_compiler *c, sp_node *const *parts, size_t count);
/* Of a tuple or a class. */
sp_node *sp_part(sp_compiler *c, sp_node *whole, size_t index);
/* The same columns, as another type. */
sp_node *sp_retyped(sp_compiler *c, sp_node *node, const sp_ty *type);

/* Gives node. A block takes the type of its last kid. */
sp_node *sp_node_add(sp_compiler *c, sp_node *node, sp_node *kid);

static inline sp_node *sp_last(const sp_node *node)
{
    return node->kids[node->count - 1];
}

/* What a block comes down to. */
static inline const sp_node *sp_value_of(const sp_node *node)
{
    while (node->kind == SP_NODE_BLOCK)
        node = sp_last(node);
    return node;
}

/* A copy of a block or a lambda, with another last kid. */
sp_node *sp_with_last(sp_compiler *c, const sp_node *node, sp_node *last);

/* A new variable, and the node that reads it. */
sp_node *sp_variable_new(sp_compiler *c, sp_variable variable);
sp_node *sp_let(sp_compiler *c, sp_variable *variable, sp_node *value);

/* Adds value to block, and gives a node that stands for its result at no cost. */
sp_node *sp_keep(sp_compiler *c, sp_node *block, sp_node *value, bool global);

/* Adds the last kid to a block, unless it can stand alone. */
sp_node *sp_end_block(sp_compiler *c, sp_node *block, sp_node *value);

#endif
