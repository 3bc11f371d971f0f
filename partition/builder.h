/* partition/builder.h: a batch that owns its memory, and can be cleared and filled again.
 *
 * To add a row: call sp_builder_reserve, set each column's cell at index batch.rows, and increment
 * batch.rows.
 */
#ifndef SPILL_PARTITION_BUILDER_H
#define SPILL_PARTITION_BUILDER_H

#include "partition/batch.h"

typedef struct sp_builder {
    sp_batch batch;
    sp_env *env;
    size_t capacity_rows;
    size_t row_bytes;
    struct sp_builder **items; /* for each list or option field, the builder of its items */

    struct sp_builder *root; /* the outermost builder, which may be this one */
    sp_arena arena;          /* only the root's is used; it holds all the strings */
    size_t extra_bytes;      /* in the root: the size of all strings and list items */
} sp_builder;

SP_MUST_USE sp_builder *sp_builder_open(sp_env *env, const sp_type *type);
/* Accepts NULL. */
void sp_builder_free(sp_builder *builder);
void sp_builder_clear(sp_builder *builder);
/* Like sp_builder_clear, but also frees the memory instead of keeping it for reuse. */
void sp_builder_trim(sp_builder *builder);

static inline size_t sp_builder_bytes(const sp_builder *builder)
{
    return builder->batch.rows * builder->row_bytes + builder->extra_bytes;
}

/* The slow path of sp_builder_reserve. rows is the total capacity that is needed. */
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

/* Sets a list cell to refer to the next count rows of builder->items[field], and reserves them. The
 * caller must then add those rows. */
SP_MUST_USE bool sp_builder_list(sp_builder *builder, size_t field, size_t row, size_t count);
SP_MUST_USE bool sp_builder_stored_list(sp_builder *builder, size_t field, size_t row,
                                        const sp_stored_list *list);

/* These copy strings and list items too. The first sets one field of the row that is being added.
 * The second adds whole rows; if the builder has more fields than from, the rest stay unset. */
SP_MUST_USE bool sp_builder_copy_cell(sp_builder *builder, size_t field, const sp_column *from,
                                      size_t row);
SP_MUST_USE bool sp_builder_copy(sp_builder *builder, const sp_batch *from, size_t first,
                                 size_t count);

/* Like sp_builder_copy, but strings outside lists are not copied, and still point into from. */
SP_MUST_USE bool sp_builder_borrow(sp_builder *builder, const sp_batch *from, size_t first,
                                   size_t count);

/* Replaces the content by the rows of from that have these indexes. Their strings and list items
 * still point into from. */
SP_MUST_USE bool sp_builder_select(sp_builder *builder, const sp_batch *from, const uint16_t *rows,
                                   size_t count);

#endif
