/* ops/wide/merge_join.h: the sort-merge join, which takes the place of the hash join wherever a
 * later step can see the order of the rows.
 *
 * Both sides are sorted by hash and key (ops/wide/key_sort.h), with each key's right values before
 * its left ones. The right values are held, in scratch space if they are many, and each left value
 * then makes a row with each of them in turn. That is Spark's order within a key.
 */
#ifndef SPILL_OPS_WIDE_MERGE_JOIN_H
#define SPILL_OPS_WIDE_MERGE_JOIN_H

#include "engine/graph/operator.h"

/* An operator for the `choose` method of a dataset whose arguments are an sp_join_spec. */
extern const sp_operator sp_merge_join_operator;

#endif
