/* ops/wide/hash_join.h: the hash join, which is behind the four joins, subtract, restrict and
 * intersection. Where a later step can see their order, ops/wide/merge_join.h takes its place.
 *
 * THE PROBLEM. Each row of one input must meet the rows of the other that have an equal key.
 * Neither input need fit in memory, and how much of one is left after its filters is not known
 * until it has been read. Shuffling both always works, but writes the larger input to disk when
 * often none of it need be.
 *
 * THE METHOD. One input is the build side: for a join the one that is estimated to be smaller, and
 * for a semi-join the keys of the right. It is shuffled into runs first. Its real size then decides
 * what happens to the other input, the probe side:
 *
 *   - The build side fits in memory. Each run becomes a hash table, and the probe side is looked up
 *     in those as it is read, with no shuffle. The step's pieces are the probe side's, followed by
 *     one for each table if unmatched build rows are wanted.
 *   - Only a Bloom filter of its keys fits. A probe row that the filter rules out is unmatched, and
 *     is output or dropped at once. The others are shuffled. The step's pieces are the probe
 *     side's and then, after a barrier, the runs.
 *   - Not even that fits, or the step cannot use a filter. The whole probe side is shuffled,
 *     and     the pieces are the runs.
 *
 * Where both sides are in runs, each pair of runs is joined by itself, as in a Grace hash join.
 *
 * AN EXAMPLE. A left outer join of (a,1) (b,2) (c,3) with the build side (a,x) (a,y) (d,z), through
 * a Bloom filter. The filter rules out b, so (b,(2,None)) is output while the left is read. It lets
 * a through, and suppose c too, by a false positive; both are shuffled. After the barrier, the run
 * with a gives (a,(1,Some(x))) and (a,(1,Some(y))), and the run with c gives (c,(3,None)).
 *
 * INVARIANTS. Both sides have the same key type and the same partitioning, so equal keys are in
 * runs of the same number. A key filter never rules out a key that is there. Unmatched build rows
 * and shuffled probe rows are read only once every piece of the probe side has been.
 *
 * THE FILES.
 *
 *     ops/wide/hash_join.c          plans the step, and chooses among the three ways
 *     ops/wide/join.c, semi_join.c  the public functions, and the streams that make their rows
 *     ops/wide/prober.h             reads the probe side past the key filter
 *     ops/wide/probe_shuffle.h      shuffles the rows that a Bloom filter lets through
 *     shuffle/join/key_filter.h     the build side in memory: hash tables or a Bloom filter
 *     shuffle/join/grace_join.h     joins pairs of runs
 *     shuffle/join/join_table.h     a hash table with any number of records for each key
 */
#ifndef SPILL_OPS_WIDE_HASH_JOIN_H
#define SPILL_OPS_WIDE_HASH_JOIN_H

#include "ops/wide/join_step.h"

/* Makes the dataset of a join or semi-join, whose rows have the given type. Fails the context if
 * the two sides' keys differ in type. */
spill_ds *sp_hash_join_make(spill_ds *left, spill_ds *right, const char *name, const sp_type *type,
                            sp_join_spec spec);

#endif
