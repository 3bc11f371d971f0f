/* partition/batch.h: a batch of rows, stored by column: one plain array for each field.
 *
 * A batch owns no memory; partition/builder.h has one that does. Its strings point to bytes that
 * are stored elsewhere, and are always padded.
 */
#ifndef SPILL_PARTITION_BATCH_H
#define SPILL_PARTITION_BATCH_H

#include "partition/type.h"
#include "storage/block.h"
#include "storage/store.h"

/* The most rows that one operator passes to the next at once. */
enum { SP_BATCH_ROWS = 1024 };

/* A list that outgrew memory, and whose items are therefore a block sequence. The store is kept
 * alive for as long as any step may read the list. */
typedef struct sp_stored_list {
    sp_store *store;
    sp_sequence items;
} sp_stored_list;

/* A cell of a list or option column. If stored is NULL, its items are count rows of the column's
 * items batch, starting at first. */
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
    /* What the source learnt while parsing these rows, such as field offsets, or NULL. Only the
     * source's format can interpret it. An operator whose output strings still point into its input
     * passes this on, which saves parsing the rows again. */
    void *parsed;
} sp_batch;

/* The size of one element of a column's array. */
static inline size_t sp_cell_bytes(const sp_type *field)
{
    return field->kind == SP_BOOL ? 1 : field->kind <= SP_DOUBLE ? 8 : 16;
}

/* Returns a view of some of the batch's rows. The caller provides columns, one for each field. */
sp_batch sp_batch_slice(const sp_batch *batch, size_t first, size_t rows, sp_column *columns);

/* Maps a double to an integer that sorts as Scala's total order does: -0.0 before 0.0, and NaN
 * last. */
static inline int64_t sp_double_rank(double number)
{
    int64_t bits = (int64_t)sp_load64(&number);
    return __builtin_isnan(number) ? INT64_MAX : bits < 0 ? bits ^ INT64_MAX : bits;
}

/* Compares bytewise, and returns -1, 0 or 1. */
int sp_compare_strings(spill_str a, spill_str b);

#endif
