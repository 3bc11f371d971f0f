/* script/core/types.h: the Scala types that the checker works with.
 *
 * An sp_ty says more than the engine's sp_type, which only says how a value is stored. Int and
 * Long, for example, are two sp_tys with one storage type. Types live in the compiler's arena, and
 * never change. Equal types need not have the same address.
 */
#ifndef SPILL_SCRIPT_CORE_TYPES_H
#define SPILL_SCRIPT_CORE_TYPES_H

#include "partition/type.h"
#include "script/core/compiler.h"

typedef enum sp_ty_kind {
    SP_TY_NOTHING, /* has no values: the type of `throw`, or of an item of List() */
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
    /* A Set or a Map is stored as a list in order of key. One with at most SP_FEW_KEYS keys is
     * in order of insertion instead, as in Scala. */
    SP_TY_SET,
    SP_TY_MAP,
    SP_TY_WRAPPER,   /* stored as its part: Regex, Broadcast[A] */
    SP_TY_HANDLE,    /* stored as a pointer: RDD[A], an accumulator */
    SP_TY_OBJECT,    /* a reference into the heap; its parts are its type arguments */
    SP_TY_FUNCTION,  /* the parameters and then the result; never stored */
    SP_TY_PARAMETER, /* a type parameter of a signature, such as the A of List[A] */
} sp_ty_kind;

enum { SP_FEW_KEYS = 4, SP_BINDINGS_MAX = 12 };

/* The library's classes that hold a plain value: see script/check/boxes.h. */
typedef enum sp_box_kind { SP_NO_BOX, SP_ANY, SP_CLASS_OF_ANY, SP_NULLABLE } sp_box_kind;

/* A class or trait as it is declared, before it has type arguments. */
typedef struct sp_template {
    const char *name;
    size_t type_count;
    const struct sp_ty *types[SP_BINDINGS_MAX];
    unsigned covariant; /* a bit for each type parameter that is marked + */
    /* All that it extends, in terms of its own type parameters, in Scala's linear order. */
    size_t ancestor_count;
    const struct sp_ty **ancestors;
    bool has_identity; /* two of its objects with equal fields need not be equal */
    sp_box_kind box;
} sp_template;

typedef struct sp_ty {
    sp_ty_kind kind;
    const char *name;
    size_t count;
    const struct sp_ty *const *parts; /* a Map has one part, which is the pair */
    /* a class's field names; their address identifies the class */
    const char *const *fields;
    bool hides_parts; /* it is written as its name alone, without its parts */
    char constraint;  /* on a parameter: I for integers, N for numbers, O for what has an order */
    bool is_own_iterable;        /* see script/check/iterables.h */
    const sp_template *template; /* of a class; NULL for any other type, and for that of null */

    /* sp_ty_make computes the members from here on. */
    unsigned kinds; /* a bit for the kind of this type, and of each type inside it */
    /* As Scala writes it, for messages. */
    const char *text;
    const char *spelling; /* as the engine's API writes it */
    const sp_type *storage;
    const struct sp_ty *const *leaves; /* the type of each column; NULL if it has no parts */
    size_t words;                      /* how many of the VM's registers a value takes */
} sp_ty;

extern const sp_ty sp_ty_nothing, sp_ty_char, sp_ty_int, sp_ty_long, sp_ty_double, sp_ty_boolean,
    sp_ty_string, sp_ty_unit, sp_ty_null;

/* Two type parameters that are never bound. The first accepts any type, and the second any type
 * that has an ordering. */
extern const sp_ty sp_ty_unknown, sp_ty_key;

/* Gives the complete type for a description, in which the members up to `template` are set.
 * The array of parts is copied. */
const sp_ty *sp_ty_make(sp_compiler *c, sp_ty type);
const sp_ty *sp_ty_tuple(sp_compiler *c, const sp_ty *const *parts, size_t count);
const sp_ty *sp_ty_seq(sp_compiler *c, const char *name, const sp_ty *item);

bool sp_ty_same(const sp_ty *a, const sp_ty *b);

/* Whether the type, or any type inside it, is of this kind. */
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

static inline bool sp_ty_is_integer(const sp_ty *type)
{
    return type->kind == SP_TY_INT || type->kind == SP_TY_LONG;
}

static inline bool sp_ty_has_items(const sp_ty *type)
{
    return type->kind >= SP_TY_OPTION && type->kind <= SP_TY_MAP;
}

static inline sp_box_kind sp_box_of(const sp_ty *type)
{
    return type->template != NULL ? type->template->box : SP_NO_BOX;
}

static inline const sp_ty *sp_ty_result(const sp_ty *function)
{
    return function->parts[function->count - 1];
}

/* The number of columns that a value of this type takes. */
static inline size_t sp_width(const sp_ty *type)
{
    return type->storage->width;
}

/* The type of one column of a value. */
static inline const sp_ty *sp_ty_leaf(const sp_ty *type, size_t column)
{
    return type->leaves != NULL ? type->leaves[column] : type;
}

/* An object's type as that of its ancestor `template`, or NULL if it does not extend that. */
const sp_ty *sp_ty_as(sp_compiler *c, const sp_ty *type, const sp_template *template);

/* Whether the type is Scala's BigDecimal, or holds one. */
bool sp_ty_has_decimal(const sp_ty *type);

static inline bool sp_ty_has_row(const sp_ty *type)
{
    if (!sp_ty_has(type, SP_TY_CLASS) || type->kind >= SP_TY_HANDLE)
        return false;
    bool found = type->storage == &sp_type_row;
    for (size_t i = 0; !found && i < type->count; i++)
        found = sp_ty_has_row(type->parts[i]);
    return found;
}

/* Whether equal values may be stored apart: see script/library/rdd/value_keys.c. */
static inline bool sp_ty_needs_value_key(const sp_ty *type)
{
    return sp_ty_has_decimal(type) || sp_ty_has_row(type);
}

/* The name of a case class's field, or of a tuple's element, such as _1. */
const char *sp_ty_field_name(sp_compiler *c, const sp_ty *type, size_t index);

/* The narrowest type that holds the values of both, or NULL if there is none. */
const sp_ty *sp_ty_join(sp_compiler *c, const sp_ty *a, const sp_ty *b);

/* The types that a call has inferred so far for its signature's type parameters. Starts as all
 * zeroes. */
typedef struct sp_bindings {
    size_t count;
    struct sp_binding {
        const char *name;
        const sp_ty *type;
        enum {
            /* A later argument may widen the type, as from Int to Double. */
            SP_MAY_WIDEN,
            SP_MAY_FILL, /* only a Nothing inside it may still become another type */
            SP_SETTLED,
        } freedom;
    } each[SP_BINDINGS_MAX];
} sp_bindings;

/* Whether a value of this type can be converted to the pattern, which is a type that may have
 * type parameters in it. What those stand for is recorded in bindings, which may be NULL. */
bool sp_ty_conforms(sp_compiler *c, const sp_ty *type, const sp_ty *pattern, sp_bindings *bindings);

/* Replaces the pattern's type parameters by what they are bound to. One that is not bound
 * becomes `otherwise`, or stays if that is NULL. */
const sp_ty *sp_ty_substitute(sp_compiler *c, const sp_ty *pattern, const sp_bindings *bindings,
                              const sp_ty *otherwise);

/* Keeps the parameters in a pattern from changing further. */
void sp_ty_settle(const sp_ty *pattern, sp_bindings *bindings);

/* For a type that conforms to another: whether its columns must be converted, as from Long to
 * Double, or can be used as they are. */
bool sp_ty_needs_conversion(const sp_ty *from, const sp_ty *to);

/* Whether such a conversion puts a value, or a part of it, into a box or takes it out of one. */
bool sp_ty_needs_boxing(const sp_ty *from, const sp_ty *to);

/* The name under which a type is promoted once null is given to it. */
const char *sp_nullable_name(sp_compiler *c, const sp_ty *type);

/* In a column, a String that is null is these bytes, which are not UTF-8. Only a script that has
 * promoted "String" may put them there, and it tests each String before a kernel reads it. */
#define SP_NULL_TEXT "\xFF\xFEnull\xFE\xFF"

static inline bool sp_is_null_text(spill_str text)
{
    return text.len == strlen(SP_NULL_TEXT) && memcmp(text.ptr, SP_NULL_TEXT, text.len) == 0;
}

static inline bool sp_has_null_strings(const sp_compiler *c)
{
    return sp_has_name(&c->promoted, "String");
}

/* Writes a sort order for each column of a key that starts at first_field. The direction is
 * flipped inside a Reversed. Gives the end of what it wrote. */
spill_order *sp_ty_order(const sp_ty *key, size_t first_field, bool descending, spill_order *order);

#endif
