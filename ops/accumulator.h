/* ops/accumulator.h: totals that any thread may add to. */
#ifndef SPILL_OPS_ACCUMULATOR_H
#define SPILL_OPS_ACCUMULATOR_H

#include "base/env.h"

/* Fails, and adds nothing, if amount is of another type or a Long total would overflow. */
bool sp_accumulate(sp_env *env, spill_accumulator *accumulator, spill_value amount);

#endif
