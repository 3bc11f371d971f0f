/* ops/position/take.h: what take and top share. Each has a result of one piece, which the context
 * keeps for later actions. */
#ifndef SPILL_OPS_POSITION_TAKE_H
#define SPILL_OPS_POSITION_TAKE_H

#include "engine/graph/step.h"

/* Sets ds->facts for a dataset that has at most this many rows, in one partition. */
void sp_limit_analyse(spill_ds *ds, uint64_t rows);

/* Uses the kept result if there is one. Otherwise it asks for the input with these needs, and
 * `stage` says in an explanation what the input is read for. */
void sp_limit_plan(sp_step *step, unsigned needs, const char *stage);

/* Makes the sequence, which is in store, the step's result, and keeps it for later actions. */
SP_MUST_USE bool sp_limit_keep(sp_step *step, sp_store *store, sp_sequence sequence);

#endif
