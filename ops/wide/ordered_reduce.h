/* ops/wide/ordered_reduce.h: reduces by key with a function that is not known to be commutative.
 *
 * THE PROBLEM. The function must get each key's values in the input's order, and be applied once
 * for each value but the first. It need not even be associative, so which values are combined
 * first must depend on the input alone.
 *
 * THE METHOD. A key's values are folded from the left within each of the input's fixed pieces, and
 * the pieces' results are then folded from the left. A small partition is one piece, so that is
 * Spark's value. Each worker folds as many of a key's first values in a piece as it has room for,
 * and sorts the result and the other values by key and piece (ops/wide/key_sort.h). The second
 * stage finishes each piece's fold, and then folds the results.
 *
 * AN EXAMPLE. One key has the values 9 1 2 in one piece and 5 4 in the next, and the function
 * subtracts. If the first worker's table is flushed early, the merge gives 8 2 for the first piece,
 * and 1 for the second. The result is (8 - 2) - 1, as it would be with any other memory.
 */
#ifndef SPILL_OPS_WIDE_ORDERED_REDUCE_H
#define SPILL_OPS_WIDE_ORDERED_REDUCE_H

#include "engine/graph/operator.h"

/* An operator for the `choose` method of a dataset whose arguments are an sp_reduction with a
 * function. */
extern const sp_operator sp_ordered_reduce_operator;

#endif
