/* script/library/collections/comparer.h: comparing and sorting the items of lists that are in
 * memory. */
#ifndef SPILL_SCRIPT_LIBRARY_COLLECTIONS_COMPARER_H
#define SPILL_SCRIPT_LIBRARY_COLLECTIONS_COMPARER_H

#include "script/library/method/method.h"

typedef struct sp_comparer {
    sp_site *site;
    const sp_batch *items;
    const spill_order *by;
    size_t by_count;
    bool prefix_decides;
    const sp_node *less; /* decides instead */
    const sp_frame *frame;
} sp_comparer;

/* The prefix orders most pairs without a look at the items. */
typedef struct sp_sort_item {
    uint64_t prefix;
    uint32_t row;
} sp_sort_item;

/* For items that start with the key. */
sp_comparer sp_comparer_for(sp_site *site, const sp_ty *key, const sp_batch *items);

/* The items of the site's receiver. */
static inline const sp_ty *sp_pair_of(const sp_site *site)
{
    return sp_arg_type(site, 0)->parts[0];
}

/* How many items the receiver's lists have in memory. Sets the most that one has. */
size_t sp_count_items(const sp_site *site, size_t *longest);

int sp_compare_by(const sp_comparer *it, const sp_batch *a, size_t a_row, const sp_batch *b,
                  size_t b_row);

void sp_make_sort_items(const sp_comparer *it, uint32_t first, size_t count, sp_sort_item *all);

bool sp_precedes_in_full(const sp_comparer *it, size_t a_row, size_t b_row);

SP_INLINE bool sp_precedes(const sp_comparer *it, sp_sort_item a, sp_sort_item b)
{
    return it->prefix_decides || a.prefix != b.prefix ? a.prefix < b.prefix
                                                      : sp_precedes_in_full(it, a.row, b.row);
}

/* Stable. all has room for twice the list, and gets its rows in order. */
void sp_sort_inline(const sp_comparer *it, sp_list list, sp_sort_item *all);

#endif
