/* partition/compare.h: the order of values. It depends on their content alone, and so not on
 * whether a list is stored. partition/ordered_bytes.h gives the same order as bytes. */
#ifndef SPILL_PARTITION_COMPARE_H
#define SPILL_PARTITION_COMPARE_H

#include "partition/batch.h"

/* These compare one field, or whole rows, of two batches of the same type, and return -1, 0 or 1.
 * Strings compare bytewise, and lists by length and then by item. If a stored list cannot be read,
 * the error is left in env and the result means nothing. */
int sp_field_order(sp_env *env, const sp_batch *a, size_t a_row, const sp_batch *b, size_t b_row,
                   size_t field);
int sp_row_order(sp_env *env, const sp_batch *a, size_t a_row, const sp_batch *b, size_t b_row);

#endif
