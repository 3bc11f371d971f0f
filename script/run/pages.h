/* script/run/pages.h: random access to stored lists.
 *
 * A stored list can be read only from its start. Once a thread has skipped through one several
 * times to reach single items, it copies the list into short pages. Each page is a stored list, and
 * can be read by itself.
 */
#ifndef SPILL_SCRIPT_RUN_PAGES_H
#define SPILL_SCRIPT_RUN_PAGES_H

#include "script/run/machine.h"

typedef struct sp_pages {
    uint64_t rows_each;
    size_t count;
    sp_stored_list *each;
    sp_builder *heads; /* the first item of as many pages as there is room for */
} sp_pages;

/* Records that this many items of the list were read only to be skipped. */
void sp_note_skipped(sp_machine *m, const sp_stored_list *list, uint64_t rows);

/* Gives the list's pages, or NULL until enough has been skipped to make them worth their cost.
 * They are valid until either function here is called for another list. */
const sp_pages *sp_pages_of(sp_machine *m, const sp_type *item, const sp_stored_list *list);

static inline bool sp_is_same_list(const sp_stored_list *a, const sp_stored_list *b)
{
    return a->store == b->store && memcmp(&a->items.root, &b->items.root, sizeof(sp_ref)) == 0;
}

#endif
