/* spill/values.h: the fields of records, on their way in and on their way out.
 *
 * Types are spelled as in Scala: Long (or Int), Double, Boolean, String, Unit, tuples,
 * Option[T] and List[T]. A record's fields are numbered from 0 with its tuples flattened:
 * "((Long, String), List[Double])" has three.
 */
#ifndef SPILL_VALUES_H
#define SPILL_VALUES_H

#include <string.h>

#include "context.h"

SPILL_BEGIN_DECLS

/* Any bytes. ptr is never NULL, and the bytes are not NUL-terminated. */
typedef struct spill_str {
    const char *ptr;
    size_t len;
} spill_str;

typedef struct spill_value spill_value;

typedef struct spill_values {
    const spill_value *ptr;
    size_t count;
} spill_values;

typedef enum spill_value_kind {
    SPILL_VALUE_I64 = 1,
    SPILL_VALUE_F64,
    SPILL_VALUE_BOOL,
    SPILL_VALUE_BYTES,
    SPILL_VALUE_OPTION,
    SPILL_VALUE_LIST,
    SPILL_VALUE_FIELD,
    SPILL_VALUE_APPENDED,
} spill_value_kind;

/* One field on its way into the engine. Make it with the functions below. */
struct spill_value {
    spill_value_kind kind;
    union {
        int64_t i64;
        double f64;
        bool flag;
        spill_str bytes;
        spill_values items;
        struct {
            const spill_row *row;
            size_t index;
        } field;
    } as;
};

/* With an initializer, gcc would make these values elsewhere and copy them, which stalls. */
static inline spill_value spill_i64(int64_t number)
{
    spill_value value;
    value.kind = SPILL_VALUE_I64;
    value.as.bytes.len = 0;
    value.as.i64 = number;
    return value;
}

static inline spill_value spill_f64(double number)
{
    spill_value value;
    value.kind = SPILL_VALUE_F64;
    value.as.bytes.len = 0;
    value.as.f64 = number;
    return value;
}

static inline spill_value spill_bool(bool flag)
{
    spill_value value = {SPILL_VALUE_BOOL, {0}};
    value.as.flag = flag;
    return value;
}

static inline spill_value spill_bytes(const char *ptr, size_t len)
{
    spill_value value;
    value.kind = SPILL_VALUE_BYTES;
    value.as.bytes.ptr = ptr;
    value.as.bytes.len = len;
    return value;
}

static inline spill_value spill_cstr(const char *text)
{
    return spill_bytes(text, strlen(text));
}

/* Makes a list from the fields of its first item, then those of the second, and so on. */
static inline spill_value spill_list(spill_values fields)
{
    spill_value value = {SPILL_VALUE_LIST, {0}};
    value.as.items = fields;
    return value;
}

static inline spill_value spill_some(spill_values fields)
{
    spill_value value = {SPILL_VALUE_OPTION, {0}};
    value.as.items = fields;
    return value;
}

static inline spill_value spill_none(void)
{
    spill_values nothing = {NULL, 0};
    return spill_some(nothing);
}

/* Stands for a copy of one field of a row, whatever its type. */
static inline spill_value spill_field(const spill_row *row, size_t index)
{
    spill_value value = {SPILL_VALUE_FIELD, {0}};
    value.as.field.row = row;
    value.as.field.index = index;
    return value;
}

/* The list that SPILL_APPEND has built for this field since the last emit. */
static inline spill_value spill_appended(void)
{
    spill_value value = {SPILL_VALUE_APPENDED, {0}};
    return value;
}

#define SPILL_VALUES(...)                                                                          \
    ((spill_values){(const spill_value[]){__VA_ARGS__},                                            \
                    sizeof((const spill_value[]){__VA_ARGS__}) / sizeof(spill_value)})

/* One field of a sort key. Strings order by their bytes, -0.0 before 0.0, NaN after all other
 * numbers, and None before Some. */
typedef struct spill_order {
    size_t field;
    bool descending;
} spill_order;

/* ---- Reading rows and batches ----
 *
 * Both are views, valid until the callback returns or the cursor advances. A wrong type or
 * index fails the job. The getter then returns zero or an empty value, or a column of those.
 */

int64_t spill_get_i64(const spill_row *row, size_t field);
double spill_get_f64(const spill_row *row, size_t field);
bool spill_get_bool(const spill_row *row, size_t field);
spill_str spill_get_bytes(const spill_row *row, size_t field);

/* The option's content, or NULL for None. */
const spill_row *spill_get_option(const spill_row *row, size_t field);

/* The list's items. Asking again for the same field starts that cursor over. */
spill_cursor *spill_get_list(const spill_row *row, size_t field);

size_t spill_batch_rows(const spill_batch *batch);
const int64_t *spill_column_i64(const spill_batch *batch, size_t field);
const double *spill_column_f64(const spill_batch *batch, size_t field);
const bool *spill_column_bool(const spill_batch *batch, size_t field);
const spill_str *spill_column_bytes(const spill_batch *batch, size_t field);

/* Returns one row of the batch, which is the way to read its lists and options. It is valid until
 * the next call on this batch. */
const spill_row *spill_batch_row(const spill_batch *batch, size_t index);

SPILL_END_DECLS

#endif
