/* partition/row_view.h: the structs behind the public spill_row, spill_batch and spill_cursor. */
#ifndef SPILL_PARTITION_ROW_VIEW_H
#define SPILL_PARTITION_ROW_VIEW_H

#include "partition/rows.h"

/* Points to one row of a batch. It is reused for further rows and batches of the same type. */
struct spill_row {
    const sp_batch *batch;
    size_t index;
    sp_env *env;           /* where getters record their errors */
    size_t width;          /* the length of nested */
    spill_cursor **nested; /* a cursor for each list field, made when that is first read */
};

struct spill_batch {
    spill_row row;
};

struct spill_cursor {
    spill_row row;
    size_t next;
    size_t end;
    /* refill returns the next batch, or NULL at the end; stop releases the cursor's source. Each is
     * NULL when it has nothing to do. */
    const sp_batch *(*refill)(spill_cursor *cursor);
    void (*stop)(spill_cursor *cursor);
};

/* Empty objects for a failed call to return. They are never written to. */
extern const spill_row sp_no_row;
extern const spill_cursor sp_no_cursor;

/* Call this after spill_next to consume several rows at once: the current row and those after it in
 * the same batch, up to most in all. Returns how many that is. */
size_t sp_cursor_take_rows(spill_cursor *cursor, size_t most);

/* Frees the row's nested cursors. */
void sp_row_release(spill_row *row);

#endif
