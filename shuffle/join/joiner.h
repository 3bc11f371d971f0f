/* shuffle/join/joiner.h: one worker's side of the second half of a join.
 *
 * In each run the smaller side becomes a table and the other streams past it, so a hot key on one
 * side costs nothing extra. A run is divided while neither side fits. Dividing cannot part the
 * records of one key: those are loaded a table at a time, and the other side is read for each.
 */
#ifndef SPILL_SHUFFLE_JOIN_JOINER_H
#define SPILL_SHUFFLE_JOIN_JOINER_H

#include "shuffle/join/mates.h"
#include "shuffle/hash/runs.h"

typedef struct sp_joiner sp_joiner;

/* Borrows the runs, which are cut alike. keeps_lone says for each side whether a record without a
 * mate makes a row. */
SP_MUST_USE sp_joiner *sp_joiner_open(sp_env *env, sp_runs *const sides[2],
                                      const bool keeps_lone[2]);
/* Accepts NULL. */
void sp_joiner_free(sp_joiner *joiner);

/* Turns to the runs from first up to end. */
void sp_joiner_start(sp_joiner *joiner, size_t first, size_t end);

/* Gives rows that are valid until the next call. False at the end and on error. */
SP_MUST_USE bool sp_joiner_next(sp_joiner *joiner, sp_joined *out);

#endif
