/* ops/position/take.h: what take and top share: a result of one piece, which the context keeps. */
#ifndef SPILL_OPS_POSITION_TAKE_H
#define SPILL_OPS_POSITION_TAKE_H

#include "engine/graph/step.h"

void sp_taken_analyse(spill_ds *ds, uint64_t rows);

/* needs and stage are for the input, unless the result is there already. */
void sp_taken_plan(sp_step *step, unsigned needs, const char *stage);

/* Makes the sequence, which is in store, the step's result. */
SP_MUST_USE bool sp_taken_keep(sp_step *step, sp_store *store, sp_sequence sequence);

#endif
