/* partition/batch.h: some rows, as one plain array for each field.
 *
 * A batch owns nothing. Its strings are views, always followed by SP_PAD readable bytes.
 */
#ifndef SPILL_PARTITION_BATCH_H
#define SPILL_PARTITION_BATCH_H

#include "partition/type.h"
#include "storage/block.h"
#include "storage/store.h"

/* The most that passes between operators at once. */
enum { SP_BATCH_ROWS = 1024 };

/* The items of a list that outgrew memory. Its store lasts for as long as any step may read it. */
typedef struct sp_stored_list {
    sp_store *store;
    sp_sequence items;
} sp_stored_list;

/* Either a range of its column's items, or stored. */
typedef struct sp_list {
    uint32_t first;
    uint32_t count;
    const sp_stored_list *stored;
} sp_list;

typedef struct sp_column {
    union {
        void *data;
        int64_t *longs;
        double *doubles;
        bool *bools;
        spill_str *strings;
        sp_list *lists;
    };
    const struct sp_batch *items;
} sp_column;

typedef struct sp_batch {
    const sp_type *type;
    size_t rows;
    sp_column *columns;
    /* What the source learnt in parsing these rows, or NULL. Only the source's format can read it.
     * An operator whose strings are still views of its input's passes it on, to save a second
     * parse. */
    void *parsed;
} sp_batch;

static inline size_t sp_cell_bytes(const sp_type *field)
{
    return field->kind == SP_BOOL ? 1 : field->kind <= SP_DOUBLE ? 8 : 16;
}

/* A view of some rows. columns has room for the batch's width. */
sp_batch sp_batch_slice(const sp_batch *batch, size_t first, size_t rows, sp_column *columns);

/* A number that orders as Scala's total order does: -0.0 before 0.0, and NaN last. */
static inline int64_t sp_double_rank(double number)
{
    int64_t bits = (int64_t)sp_load64(&number);
    return __builtin_isnan(number) ? INT64_MAX : bits < 0 ? bits ^ INT64_MAX : bits;
}

/* A total order: strings bytewise, lists by length and then by item. Stored lists of one length
 * count as equal. Both batches are of one type. */
int sp_compare_field(const sp_batch *a, size_t a_row, const sp_batch *b, size_t b_row,
                     size_t field);
int sp_compare_rows(const sp_batch *a, size_t a_row, const sp_batch *b, size_t b_row);

#endif
