/* partition/type.h: the types of records, shared by C programs and scripts.
 *
 * Tuples exist only here. A record is stored as its fields: the leaves of its tuples, left to
 * right, one column each. So a pair's key is its first columns, and taking a tuple apart or
 * putting one together moves no data.
 *
 * A label changes only how a value prints. Char is a Long, Point(x: Long, y: Double) a tuple,
 * Set[T] or any Name[T] a list, and Map[K, V] a list of pairs.
 */
#ifndef SPILL_PARTITION_TYPE_H
#define SPILL_PARTITION_TYPE_H

#include "base/buffer.h"

enum { SP_TYPE_DEPTH_MAX = 256 };

typedef enum sp_kind {
    SP_LONG,
    SP_DOUBLE,
    SP_BOOL,
    SP_STRING,
    SP_OPTION,
    SP_LIST,
    SP_TUPLE
} sp_kind;

typedef struct sp_type {
    sp_kind kind;
    const char *text; /* the canonical spelling, which is also the type's identity */
    size_t part_count;
    const struct sp_type *const *parts; /* a tuple's elements, or a list's or option's item */
    size_t width;
    const struct sp_type *const *fields; /* none of them a tuple */
    bool has_double;
    const char *label; /* NULL, or what it prints as: Char, a case class, Map, Array and so on */
    const char *const *names; /* NULL, or those of a tuple's parts */
} sp_type;

extern const sp_type sp_type_long;
extern const sp_type sp_type_char;
extern const sp_type sp_type_double;
extern const sp_type sp_type_bool;
extern const sp_type sp_type_string;
extern const sp_type sp_type_unit;
/* A row of CSV or JSON: its text, and then a Long of the second type, which is never printed. */
extern const sp_type sp_type_row;
extern const sp_type sp_type_layout;

/* These allocate in arena. */
SP_MUST_USE const sp_type *sp_type_parse(sp_env *env, sp_arena *arena, const char *text);
SP_MUST_USE const sp_type *sp_type_make(sp_env *env, sp_arena *arena, sp_kind kind,
                                        const sp_type *const *parts, size_t count);

/* The like of a type, labels and all, among those that `known` lists. Adds a copy if it is new. */
SP_MUST_USE const sp_type *sp_type_intern(sp_env *env, sp_arena *arena, sp_buffer *known,
                                          const sp_type *type);

static inline bool sp_type_equal(const sp_type *a, const sp_type *b)
{
    return a == b || strcmp(a->text, b->text) == 0;
}

static inline bool sp_type_is_pair(const sp_type *type)
{
    return type->kind == SP_TUPLE && type->part_count == 2;
}

/* An option is stored as a list of at most one item. */
static inline bool sp_type_has_items(const sp_type *type)
{
    return type->kind == SP_LIST || type->kind == SP_OPTION;
}

#endif
