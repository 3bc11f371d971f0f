/* ops/wide/aggregate.h: hash aggregation, which makes one row for each key. It is behind distinct,
 * the counts and the reductions.
 *
 * THE PROBLEM. Rows with equal keys may be anywhere in the input, and the distinct keys may not fit
 * in memory. One large hash table would break the budget, and would miss the processor's cache on
 * nearly every row even where it fitted.
 *
 * THE METHOD has two stages. In the first, each worker reads pieces of the input and pre-aggregates
 * them: it combines the values of frequent keys in a direct-mapped cache and a small table. The
 * rows that miss both, and the partial aggregates whenever either is flushed, are written to runs
 * by the hash of their key. All the records of a key are thus in one run. In the second stage, each
 * run is read into an aggregation table, which then holds the final aggregates of its keys. If a
 * run has too many keys for that, it is partitioned again by another hash, as often as it takes.
 *
 * AN EXAMPLE. Two workers count words. Suppose that each has room to pre-aggregate one key, and
 * that a and c hash to run 0, and b to run 1.
 *
 *                  reads      in memory   writes to run 0   writes to run 1
 *     worker 0     a b a c    a:2         c:1 a:2           b:1
 *     worker 1     b b a b    b:3         a:1               b:3
 *
 * The second stage turns run 0 into c:1 a:3, and run 1 into b:4. The two can go to different
 * workers, since they share no key.
 *
 * INVARIANTS. Equal keys have equal packed bytes, and so equal hashes. Combining is associative and
 * commutative, because which values meet first depends on the memory and the threads. A
 * function that is not known to be both goes to ops/wide/ordered_reduce.h instead.
 * A key's partition depends only on
 * its hash and the number of partitions, never on the number of runs.
 *
 * THE FILES.
 *
 *     ops/wide/aggregate.c               the operator, and the public functions that make one
 *     ops/wide/exchange.h                runs the first stage, and divides the second into pieces
 *     ops/wide/reducer.h                 calls the user's function on packed values
 *     shuffle/hash/preaggregator.h       one worker's part of the first stage
 *     shuffle/hash/runs.h, scatter.h     hash partitioning, and writing the runs
 *     shuffle/hash/final_aggregator.h    one worker's part of the second stage
 *     shuffle/hash/aggregation_table.h   the table that both stages use
 */
#ifndef SPILL_OPS_WIDE_AGGREGATE_H
#define SPILL_OPS_WIDE_AGGREGATE_H

#include "ops/callback/function.h"

/* What is known of a function that reduces. One that is commutative is associative too. */
typedef enum sp_algebra { SP_ANY_FUNCTION, SP_ASSOCIATIVE, SP_COMMUTATIVE } sp_algebra;

/* Reduces with a callback: by key, or all the rows to one, as the function's kind says. The
 * function must be in the context's arena. */
spill_ds *sp_reduce_with(spill_ds *input, const sp_function *function);

/* Reduces by key with a UDF. Each row of the UDF's input has the fields of two values side by side,
 * and it must give one value for each such row. */
spill_ds *sp_reduce_by_udf(spill_ds *pairs, const sp_udf *udf, sp_algebra algebra);
/* Takes a dataset from spill_reduce_by_key_fields, and a UDF that does the same. Returns one that
 * folds a small input with the UDF, in order, so that sums of Doubles round as they do in Spark. */
spill_ds *sp_fold_if_small(spill_ds *sums, const sp_udf *udf);
/* Keeps each key's first or last value. `partitions` may be 0, for those of the input. */
spill_ds *sp_keep_one_by_key(spill_ds *pairs, bool last, size_t partitions);

#endif
