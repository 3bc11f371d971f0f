/* script/run/walk.h: reading the items of lists, in order or by index.
 *
 * A list is either inline, with its items in a batch in memory, or a stored list. These functions
 * read both kinds.
 */
#ifndef SPILL_SCRIPT_RUN_WALK_H
#define SPILL_SCRIPT_RUN_WALK_H

#include "script/run/columns.h"

typedef struct sp_items {
    size_t count;           /* never 0 */
    const uint32_t *owners; /* the row whose list each is of; they never fall */
    sp_column *columns;
    bool lasting; /* their strings outlive the chunk */
} sp_items;

/* Pulls the items of lists that exist. */
typedef struct sp_walk {
    sp_machine *m;
    const sp_type *item;
    sp_column lists;
    size_t rows;
    const bool *done;
    size_t row;
    size_t taken; /* of the row's list, or of the batch */
    sp_row_reader **reader;
    const sp_batch *batch;
} sp_walk;

sp_walk sp_walk_start(sp_machine *m, const sp_type *item, sp_column lists, size_t rows);
SP_MUST_USE bool sp_walk_next(sp_walk *walk, size_t most, sp_items *items);

static inline uint64_t sp_list_size(sp_list list)
{
    return list.stored != NULL ? list.stored->items.rows : list.count;
}

bool sp_any_stored(const sp_list *lists, size_t rows);

/* The batch that holds an item, and its row there; valid until the next call. Going forwards is
 * cheap, from several places at once; going back starts over, until there are pages. */
const sp_batch *sp_seek(sp_machine *m, const sp_type *item, const sp_stored_list *list,
                        uint64_t index, size_t *row);

/* An item of each list, by indexes that are within it. */
sp_column *sp_items_at(sp_machine *m, const sp_type *item, sp_column lists, const int64_t *indexes,
                       size_t rows);

#endif
