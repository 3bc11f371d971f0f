/* ops/arrow/column.h: the schema of an imported Arrow stream, as a tree of columns, and which field
 * of a record each column fills.
 *
 * Call order: describe; infer a type if the caller has none; bind the columns to the type.
 */
#ifndef SPILL_OPS_ARROW_COLUMN_H
#define SPILL_OPS_ARROW_COLUMN_H

#include "partition/type.h"

typedef enum sp_arrow_kind {
    SP_ARROW_NULL,
    SP_ARROW_BOOL,
    SP_ARROW_SIGNED, /* dates, times and decimals too */
    SP_ARROW_UNSIGNED,
    SP_ARROW_FLOAT,
    SP_ARROW_BYTES,
    SP_ARROW_BYTES_VIEW,
    SP_ARROW_BYTES_FIXED,
    SP_ARROW_LIST,
    SP_ARROW_LIST_VIEW,
    SP_ARROW_LIST_FIXED,
    SP_ARROW_STRUCT,
} sp_arrow_kind;

typedef struct sp_arrow_layout {
    sp_arrow_kind kind;
    size_t size; /* the bytes of a number or an offset; for a fixed kind, its length */
    int scale;   /* a decimal's digits after the point */
} sp_arrow_layout;

typedef struct sp_arrow_column {
    const struct sp_arrow_column *parent; /* NULL for the root, which stands for the whole stream */
    const char *name;
    bool nullable;
    sp_arrow_layout index; /* the dictionary's indexes; SP_ARROW_NULL if it has none */
    sp_arrow_layout values;
    size_t child_count;
    struct sp_arrow_column *children;

    /* Set by bind. */
    size_t field;  /* its first field in the enclosing record, list item or option */
    bool optional; /* that field is an Option, and the column's values are its content */
} sp_arrow_column;

/* Describe builds the tree from a schema, and infer derives a type from the tree. Both allocate in
 * arena. The tree borrows the schema's names, whereas the type copies them. */
SP_MUST_USE sp_arrow_column *sp_arrow_describe(sp_env *env, sp_arena *arena,
                                               const struct ArrowSchema *schema);
SP_MUST_USE const sp_type *sp_arrow_infer(sp_env *env, sp_arena *arena,
                                          const sp_arrow_column *root);

/* Assigns each column its field of the type. Fails if the columns do not fit the type. */
SP_MUST_USE bool sp_arrow_bind(sp_env *env, sp_arrow_column *root, const sp_type *type);

/* Fails with a message that names the column and goes on with the format, as in: the column "a.b"
 * has a null. Returns false. */
SP_PRINTF(4)
bool sp_arrow_fail(sp_env *env, spill_status status, const sp_arrow_column *column,
                   const char *format, ...);

#endif
