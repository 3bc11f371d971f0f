/* shuffle/sort/ranker.h: one thread's batches into a sorter, and sorted runs back into rows.
 *
 * If only the first so many rows are wanted, the last row of a run that has them all is the bar
 * that later rows must clear. So for a small count nearly every row costs one comparison.
 */
#ifndef SPILL_SHUFFLE_SORT_RANKER_H
#define SPILL_SHUFFLE_SORT_RANKER_H

#include "shuffle/hash/key_encoder.h"
#include "shuffle/sort/sort_key.h"
#include "shuffle/sort/sorter.h"

/* Rows go by their ordering or, if it has no type, by the hashes of their keys, in bundles. */
typedef struct sp_ranking {
    sp_ordering ordering;
    sp_key_layout keying;
    uint64_t most; /* at least 1 */
} sp_ranking;

typedef struct sp_ranker sp_ranker;

sp_sorter_options sp_ranking_options(const sp_ranking *ranking, sp_store *store,
                                     size_t memory_bytes);

/* Borrows ranking, and the sorter, which has its options. */
SP_MUST_USE sp_ranker *sp_ranker_open(sp_env *env, const sp_ranking *ranking, sp_sorter *sorter);
/* Accepts NULL. */
void sp_ranker_free(sp_ranker *ranker);

/* Tags are even, and must not fall. */
SP_MUST_USE bool sp_ranker_add(sp_ranker *ranker, const sp_batch *batch, uint32_t tag);
/* Hands the sorter whatever it has not had yet. */
SP_MUST_USE bool sp_ranker_finish(sp_ranker *ranker);

/* Merges the runs of an ordering on this thread, into a readable sequence of rows in `to`. */
SP_MUST_USE bool sp_ranking_store(sp_env *env, const sp_ranking *ranking, sp_sorted_runs runs,
                                  sp_store *to, sp_sequence *rows);

#endif
