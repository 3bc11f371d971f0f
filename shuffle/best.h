/* shuffle/best.h: the best so many rows, in order, however many that is.
 *
 * Candidates gather in memory, and are sorted into sequences that are merged in pairs, each cut off
 * at the count. The last row of a full sequence is the bar that later rows must clear, so for a
 * small count nearly every row costs one comparison.
 *
 * Call order: open; add rows or sequences; finish; free. Free is legal at any point.
 */
#ifndef SPILL_SHUFFLE_BEST_H
#define SPILL_SHUFFLE_BEST_H

#include "partition/batch.h"

/* The largest values of a field come first, and ties are in ascending order of the whole row. */
typedef struct sp_ranking {
    const sp_type *type;
    size_t field;
    uint64_t count;
} sp_ranking;

typedef struct sp_best sp_best;

/* Borrows store, in which all the sequences are. */
SP_MUST_USE sp_best *sp_best_open(sp_env *env, sp_store *store, sp_ranking ranking);
SP_MUST_USE bool sp_best_add(sp_best *best, const sp_batch *batch);
/* Adds what another has finished with. */
SP_MUST_USE bool sp_best_add_sorted(sp_best *best, sp_sequence sequence);
SP_MUST_USE bool sp_best_finish(sp_best *best, sp_sequence *sequence);
/* Accepts NULL. */
void sp_best_free(sp_best *best);

#endif
