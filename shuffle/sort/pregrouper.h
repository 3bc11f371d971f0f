/* shuffle/sort/pregrouper.h: while keys repeat, sends many values of one key through a sort as one
 * item.
 *
 * Such an item is a partial group. It has an even tag, and its value is a series of values, each
 * after its length as a u16. The caller gives an even tag t, which partial groups keep. When
 * grouping does not pay, single values go straight to the sorter under t + 1, and so sort after the
 * groups, as in the input.
 */
#ifndef SPILL_SHUFFLE_SORT_PREGROUPER_H
#define SPILL_SHUFFLE_SORT_PREGROUPER_H

#include "shuffle/sort/sorter.h"

typedef struct sp_pregrouper sp_pregrouper;

/* How much of its sorter's grant a pregrouper takes. */
size_t sp_pregrouper_bytes(size_t grant_bytes);

/* Borrows sorter. */
SP_MUST_USE sp_pregrouper *sp_pregrouper_open(sp_env *env, sp_sorter *sorter);
/* Accepts NULL. */
void sp_pregrouper_free(sp_pregrouper *pregrouper);

/* Adds records, which must have hashes, under an even tag. Some reach the sorter only with the next
 * flush. */
SP_MUST_USE bool sp_pregrouper_add(sp_pregrouper *pregrouper, const sp_records *records,
                                   uint32_t tag);
SP_MUST_USE bool sp_pregrouper_flush(sp_pregrouper *pregrouper);

/* Takes partial groups apart again. Set `from` to NULL at first, and whenever the cursor is
 * started. */
typedef struct sp_ungrouper {
    const sp_merged *from;
    size_t item;
    size_t offset; /* within its value */
    sp_merged out;
} sp_ungrouper;

/* Returns the cursor's next items, with one item for each value and without ranks or sources. NULL
 * at the end and on error. */
SP_MUST_USE const sp_merged *sp_ungroup(sp_ungrouper *it, sp_merge_cursor *cursor);

#endif
