/* shuffle/join/grace_join.h: one worker's part of joining two sides that are both in hashed runs.
 *
 * For each pair of runs, the smaller is the build side and becomes a join table, which the other
 * probes. So a key that is frequent on one side costs nothing extra. If neither run fits, the pair
 * is partitioned again. That cannot separate the records of one key: those are loaded a tableful at
 * a time, and the probe side is read once for each load.
 */
#ifndef SPILL_SHUFFLE_JOIN_GRACE_JOIN_H
#define SPILL_SHUFFLE_JOIN_GRACE_JOIN_H

#include "shuffle/hash/runs.h"
#include "shuffle/join/join_table.h"

typedef struct sp_grace_join sp_grace_join;

/* Borrows the runs, which must have the same partitioning. keeps_unmatched says for each side
 * whether a record with no match makes a row. */
SP_MUST_USE sp_grace_join *sp_grace_join_open(sp_env *env, sp_runs *const sides[2],
                                              const bool keeps_unmatched[2]);
/* Accepts NULL. */
void sp_grace_join_free(sp_grace_join *join);

/* Starts on the runs from first up to end. */
void sp_grace_join_start(sp_grace_join *join, size_t first, size_t end);

/* Gives rows that are valid until the next call. False at the end and on error. */
SP_MUST_USE bool sp_grace_join_next(sp_grace_join *join, sp_joined *out);

#endif
