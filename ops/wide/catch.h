/* ops/wide/catch.h: the shuffle of what a match's Bloom sieve catches, which goes on inside the stage
 * that reads the rows that pass.
 *
 * It has a journal of its own. A piece that the reading stage has kept and this one has not is
 * owed, and is read again; one that only this has kept is not caught again.
 */
#ifndef SPILL_OPS_WIDE_CATCH_H
#define SPILL_OPS_WIDE_CATCH_H

#include "ops/wide/match.h"

/* Sets the match's catchers and exchange.left. */
SP_MUST_USE bool sp_catch_open(sp_step *step);

/* For the workers, while there are catchers. Adding does nothing once there are none. */
SP_MUST_USE bool sp_catch_start_piece(const sp_match *it, sp_env *env, size_t piece);
SP_MUST_USE bool sp_catch_add(const sp_match *it, sp_env *env, sp_records records);
bool sp_catch_end_piece(const sp_match *it, sp_env *env, size_t piece);

/* Makes the runs readable, unless the job has failed. Legal at any point. */
bool sp_catch_close(sp_step *step);

#endif
