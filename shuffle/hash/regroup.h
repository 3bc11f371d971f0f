/* shuffle/hash/regroup.h: one worker's side of the second half of a shuffle.
 *
 * Each run is read into a table, or divided if its keys do not fit.
 */
#ifndef SPILL_SHUFFLE_HASH_REGROUP_H
#define SPILL_SHUFFLE_HASH_REGROUP_H

#include "shuffle/hash/runs.h"
#include "shuffle/hash/totals.h"

typedef struct sp_regroup sp_regroup;

/* Gives the totals of keyed or, if there is a left, those of its records whose key is found in
 * keyed, or else those whose key is not. Borrows both, which are cut alike. */
SP_MUST_USE sp_regroup *sp_regroup_open(sp_env *env, const sp_combiner *combiner, sp_runs *keyed,
                                        sp_runs *left, bool keeps_found);
/* Accepts NULL. */
void sp_regroup_free(sp_regroup *regroup);

/* Turns to the runs from first up to end. */
void sp_regroup_start(sp_regroup *regroup, size_t first, size_t end);

/* Gives records, maybe none, valid until the next call. False at the end and on error. */
SP_MUST_USE bool sp_regroup_next(sp_regroup *regroup, sp_records *records);

#endif
