/* script/library/collections/comparer.h: comparing and sorting the items of lists that are in
 * memory. */
#ifndef SPILL_SCRIPT_LIBRARY_COLLECTIONS_COMPARER_H
#define SPILL_SCRIPT_LIBRARY_COLLECTIONS_COMPARER_H

#include "script/library/method/method.h"

/* How to order the rows of `items`: by some of their fields, or by a script's function. */
typedef struct sp_comparer {
    sp_site *site;
    const sp_batch *items;
    const spill_order *by;
    size_t by_count;
    /* The key is one number, so equal prefixes mean equal keys. */
    bool prefix_decides;
    const sp_node *less; /* NULL, or the function of sortWith, which replaces `by` */
    const sp_frame *frame;
} sp_comparer;

/* What is sorted in place of an item. The prefix is the first 8 bytes of the key, as a number
 * that orders alike. It decides most comparisons without a look at the items. */
typedef struct sp_sort_item {
    uint64_t prefix;
    uint32_t row;
} sp_sort_item;

/* A comparer for items whose first fields are a key of this type. */
sp_comparer sp_comparer_for(sp_site *site, const sp_ty *key, const sp_batch *items);

/* The type of the items of the site's receiver. */
static inline const sp_ty *sp_pair_of(const sp_site *site)
{
    return sp_arg_type(site, 0)->parts[0];
}

/* Counts the items in the receiver's inline lists, and sets *longest to the size of the longest. */
size_t sp_count_items(const sp_site *site, size_t *longest);

/* Compares two rows by the fields of `by`, as strcmp does. */
int sp_compare_by(const sp_comparer *it, const sp_batch *a, size_t a_row, const sp_batch *b,
                  size_t b_row);

/* What the function of sortWith says of two rows. */
bool sp_ask_less(const sp_comparer *it, const sp_batch *a, size_t a_row, const sp_batch *b,
                 size_t b_row);

/* Fills `all` for `count` rows of the items, starting at `first`. */
void sp_make_sort_items(const sp_comparer *it, uint32_t first, size_t count, sp_sort_item *all);

/* Whether one item comes strictly before another, for when their prefixes are equal. */
bool sp_precedes_in_full(const sp_comparer *it, size_t a_row, size_t b_row);

SP_INLINE bool sp_precedes(const sp_comparer *it, sp_sort_item a, sp_sort_item b)
{
    return it->prefix_decides || a.prefix != b.prefix ? a.prefix < b.prefix
                                                      : sp_precedes_in_full(it, a.row, b.row);
}

/* Sorts an inline list stably. `all` must have room for twice the list's items, and its first
 * half gets them in order. */
void sp_sort_inline(const sp_comparer *it, sp_list list, sp_sort_item *all);

#endif
