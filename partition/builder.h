/* partition/builder.h: a batch that owns its arrays, reused from one filling to the next.
 *
 * To add a row: reserve, set each column at batch.rows, and count it.
 */
#ifndef SPILL_PARTITION_BUILDER_H
#define SPILL_PARTITION_BUILDER_H

#include "partition/batch.h"

typedef struct sp_builder {
    sp_batch batch;
    sp_env *env;
    size_t capacity_rows;
    size_t row_bytes;
    struct sp_builder **items; /* for each field that has items, their builder */

    struct sp_builder *root; /* itself, unless it holds another's items */
    sp_arena arena;          /* the root's has the strings of all */
    size_t extra_bytes;      /* the root's counts all strings and items */
} sp_builder;

SP_MUST_USE sp_builder *sp_builder_open(sp_env *env, const sp_type *type);
/* Accepts NULL. */
void sp_builder_free(sp_builder *builder);
void sp_builder_clear(sp_builder *builder);
/* Clears, and gives back the memory too. */
void sp_builder_trim(sp_builder *builder);

static inline size_t sp_builder_bytes(const sp_builder *builder)
{
    return builder->batch.rows * builder->row_bytes + builder->extra_bytes;
}

SP_MUST_USE bool sp_builder_grow(sp_builder *builder, size_t rows);

SP_MUST_USE static inline bool sp_builder_reserve(sp_builder *builder, size_t more_rows)
{
    size_t rows = builder->batch.rows + more_rows;
    return rows <= builder->capacity_rows || sp_builder_grow(builder, rows);
}

/* Copies bytes, which need not be padded, and sets cell to the copy. */
SP_MUST_USE static inline bool sp_builder_string(sp_builder *builder, spill_str *cell,
                                                 spill_str bytes)
{
    sp_builder *root = builder->root;
    char *copy = sp_arena_bytes(root->env, &root->arena, bytes.len);
    if (copy == NULL)
        return false;
    if (bytes.len > 0)
        memcpy(copy, bytes.ptr, bytes.len);
    *cell = (spill_str){copy, bytes.len};
    root->extra_bytes += bytes.len;
    return true;
}

/* Sets a cell to the count items that the caller is about to add to builder->items[field]. */
SP_MUST_USE bool sp_builder_list(sp_builder *builder, size_t field, size_t row, size_t count);
SP_MUST_USE bool sp_builder_stored_list(sp_builder *builder, size_t field, size_t row,
                                        const sp_stored_list *list);

/* Deep copies. The first sets a field of the row being added; the second adds rows, and leaves
 * unset any fields that they lack. */
SP_MUST_USE bool sp_builder_copy_cell(sp_builder *builder, size_t field, const sp_column *from,
                                      size_t row);
SP_MUST_USE bool sp_builder_copy(sp_builder *builder, const sp_batch *from, size_t first,
                                 size_t count);

/* As sp_builder_copy, but the strings of the batch's own fields stay views. */
SP_MUST_USE bool sp_builder_borrow(sp_builder *builder, const sp_batch *from, size_t first,
                                   size_t count);

/* Replaces the content by the selected rows of from, whose strings and items it borrows. */
SP_MUST_USE bool sp_builder_select(sp_builder *builder, const sp_batch *from, const uint16_t *rows,
                                   size_t count);

#endif
