/* script/core/types.h: what the checker knows of a value, which is more than how it is stored. */
#ifndef SPILL_SCRIPT_CORE_TYPES_H
#define SPILL_SCRIPT_CORE_TYPES_H

#include "partition/type.h"
#include "script/core/compiler.h"

typedef enum sp_ty_kind {
    SP_TY_NOTHING, /* of what never has a value: a failure, or an item of List() */
    SP_TY_CHAR,    /* each number widens to those after it */
    SP_TY_INT,
    SP_TY_LONG,
    SP_TY_DOUBLE,
    SP_TY_BOOLEAN,
    SP_TY_STRING,
    SP_TY_TUPLE,
    SP_TY_CLASS,
    SP_TY_OPTION,
    SP_TY_SEQ, /* List, Array and the rest differ in name only */
    SP_TY_SET, /* these two are lists in order of key, or of arrival up to SP_FEW_KEYS */
    SP_TY_MAP,
    SP_TY_WRAPPER,   /* stored as its part: Regex, Broadcast[A] */
    SP_TY_HANDLE,    /* stored as a pointer: RDD[A], an accumulator */
    SP_TY_FUNCTION,  /* the parameters and then the result; never stored */
    SP_TY_PARAMETER, /* of a signature */
} sp_ty_kind;

enum { SP_FEW_KEYS = 4 };

typedef struct sp_ty {
    sp_ty_kind kind;
    const char *name;
    size_t count;
    const struct sp_ty *const *parts; /* a Map has one, the pair */
    const char *const *fields;        /* of a class, and its identity */
    bool hides_parts;                 /* its text is its name alone */
    char constraint; /* on a parameter: I for integers, N for numbers, O for what has an order */

    /* These follow from the above. */
    unsigned kinds; /* a bit for each kind in it */
    const char *text;
    const char *spelling; /* for the engine */
    const sp_type *storage;
} sp_ty;

extern const sp_ty sp_ty_nothing, sp_ty_char, sp_ty_int, sp_ty_long, sp_ty_double, sp_ty_boolean,
    sp_ty_string, sp_ty_unit;

/* Parameters that are never bound: any type, and any that has an ordering. */
extern const sp_ty sp_ty_unknown, sp_ty_key;

/* Copies the parts, and fills in the rest. */
const sp_ty *sp_ty_make(sp_compiler *c, sp_ty type);
const sp_ty *sp_ty_tuple(sp_compiler *c, const sp_ty *const *parts, size_t count);
const sp_ty *sp_ty_seq(sp_compiler *c, const char *name, const sp_ty *item);

static inline bool sp_ty_has(const sp_ty *type, sp_ty_kind kind)
{
    return (type->kinds >> kind & 1) != 0;
}

static inline bool sp_ty_is_unit(const sp_ty *type)
{
    return type->kind == SP_TY_TUPLE && type->count == 0;
}

static inline bool sp_ty_is_number(const sp_ty *type)
{
    return type->kind >= SP_TY_CHAR && type->kind <= SP_TY_DOUBLE;
}

static inline bool sp_ty_has_items(const sp_ty *type)
{
    return type->kind >= SP_TY_OPTION && type->kind <= SP_TY_MAP;
}

static inline const sp_ty *sp_ty_result(const sp_ty *function)
{
    return function->parts[function->count - 1];
}

static inline size_t sp_width(const sp_ty *type)
{
    return type->storage->width;
}

/* The type that holds the values of both, or NULL. */
const sp_ty *sp_ty_join(sp_compiler *c, const sp_ty *a, const sp_ty *b);

enum { SP_BINDINGS_MAX = 12 };

/* What a call has found out about its signature's parameters. Starts as all zeroes. */
typedef struct sp_bindings {
    size_t count;
    struct sp_binding {
        const char *name;
        const sp_ty *type;
        enum {
            SP_MAY_WIDEN,
            SP_MAY_FILL, /* only its Nothings can change */
            SP_SETTLED,
        } freedom;
    } each[SP_BINDINGS_MAX];
} sp_bindings;

/* Whether a value of this type can be made one of the pattern's. bindings may be NULL. */
bool sp_ty_conforms(sp_compiler *c, const sp_ty *type, const sp_ty *pattern, sp_bindings *bindings);

/* A parameter that is not bound becomes `otherwise`, or stays if that is NULL. */
const sp_ty *sp_ty_substitute(sp_compiler *c, const sp_ty *pattern, const sp_bindings *bindings,
                              const sp_ty *otherwise);

/* Keeps the parameters in a pattern from changing further. */
void sp_ty_settle(const sp_ty *pattern, sp_bindings *bindings);

/* For types that conform: whether the columns of one are not those of the other already. */
bool sp_ty_needs_conversion(const sp_ty *from, const sp_ty *to);

/* One for each field of a key, descending where it is Reversed. Gives the end of order. */
spill_order *sp_ty_order(const sp_ty *key, size_t first_field, bool descending, spill_order *order);

#endif
