/* partition/row_view.h: what stands behind the public rows, batches and cursors. */
#ifndef SPILL_PARTITION_ROW_VIEW_H
#define SPILL_PARTITION_ROW_VIEW_H

#include "partition/rows.h"

/* One object serves row after row of batch after batch, all of one type. */
struct spill_row {
    const sp_batch *batch;
    size_t index;
    sp_env *env;           /* takes the errors of getters */
    size_t width;          /* of nested */
    spill_cursor **nested; /* made when a list is first read */
};

struct spill_batch {
    spill_row row;
};

struct spill_cursor {
    spill_row row;
    size_t next;
    size_t end;
    /* Gives more rows, or NULL. Both are NULL when there is nothing more to come or to free. */
    const sp_batch *(*refill)(spill_cursor *cursor);
    void (*stop)(spill_cursor *cursor);
};

/* For calls that have failed. They are never written to. */
extern const spill_row sp_no_row;
extern const spill_cursor sp_no_cursor;

/* After spill_next: takes the cursor's row and those that follow it in its batch, up to most in
 * all. Gives their number. */
size_t sp_cursor_take_rows(spill_cursor *cursor, size_t most);

void sp_row_release(spill_row *row);

#endif
