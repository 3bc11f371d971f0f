/* partition/type.h: the types of rows, shared by C programs and scripts.
 *
 * Tuples exist only in types. A row is stored as its fields, which are the leaves of its nested
 * tuples from left to right, one column each: ((String, Long), Double) has three. So a pair's key
 * is its first columns, and taking a tuple apart or putting one together moves no data.
 *
 * A label changes only how a value prints. Char is a labelled Long, Point(x: Long, y: Double) a
 * tuple, Set[T] or any Name[T] a list, and Map[K, V] a list of pairs.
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

/* Java's dates and big numbers are stored as plain fields, which are laid out so that they sort in
 * Java's order. Only printing as Scala does takes them for one value. Beside each are its fields,
 * where a second counts from 1970. */
typedef enum sp_logical {
    SP_PLAIN,
    SP_NUMERAL,          /* the text of a big number, which JSON does not quote */
    SP_LOCAL_DATE,       /* the day, from 1970-01-01 */
    SP_LOCAL_TIME,       /* the nanosecond of the day */
    SP_YEAR_MONTH,       /* the month, from January of year 0 */
    SP_DAY_OF_WEEK,      /* 1 to 7 */
    SP_MONTH,            /* 1 to 12 */
    SP_LOCAL_DATE_TIME,  /* second, nanosecond */
    SP_INSTANT,          /* second, nanosecond */
    SP_OFFSET_DATE_TIME, /* the instant, and the offset in seconds */
    SP_ZONED_DATE_TIME,  /* those, and the id of the zone */
    SP_UTIL_DATE,        /* the instant, and the default zone's offset and abbreviation */
    SP_SQL_DATE,         /* the instant, and the default zone's offset */
    SP_TIMESTAMP,        /* the same */
    SP_DURATION,         /* seconds, nanoseconds */
    SP_PERIOD,           /* years, months, days */
    SP_BIG_INT,          /* for these three, see formats/text/big_number.h */
    SP_BIG_DECIMAL,
    SP_JAVA_DECIMAL,
} sp_logical;

typedef struct sp_type {
    sp_kind kind;
    const char *text; /* the canonical spelling, which is also the type's identity */
    size_t part_count;
    const struct sp_type *const *parts; /* a tuple's elements, or a list's or option's item */
    size_t width;
    const struct sp_type *const *fields; /* width of them, none of which is a tuple */
    bool has_double;
    const char *label; /* NULL, or what it prints as: Char, a case class, Map, Array and so on */
    const char *const *names; /* NULL, or the names of a case class's parts */
    sp_logical logical;
} sp_type;

extern const sp_type sp_type_long;
extern const sp_type sp_type_char;
extern const sp_type sp_type_double;
extern const sp_type sp_type_bool;
extern const sp_type sp_type_string;
extern const sp_type sp_type_unit;
/* The type Row has two fields: the text of a CSV or JSON row, and a Long that identifies its layout
 * (see formats/rows/layout.h). That field has the type sp_type_layout, and is never printed. */
extern const sp_type sp_type_row;
extern const sp_type sp_type_layout;

/* These make a type in arena, from its spelling or from its parts. A tuple of no parts is Unit, and
 * a tuple of one part is that part. */
SP_MUST_USE const sp_type *sp_type_parse(sp_env *env, sp_arena *arena, const char *text);
SP_MUST_USE const sp_type *sp_type_make(sp_env *env, sp_arena *arena, sp_kind kind,
                                        const sp_type *const *parts, size_t count);

/* Returns the logical type with this label, or NULL. */
const sp_type *sp_logical_type(const char *label);

/* Returns the type in known, an array of pointers, that equals type in structure, labels and names.
 * If there is none, it copies type to arena and adds the copy to known. */
SP_MUST_USE const sp_type *sp_type_intern(sp_env *env, sp_arena *arena, sp_buffer *known,
                                          const sp_type *type);

/* Whether two types are stored alike. Labels and names are ignored. */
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
