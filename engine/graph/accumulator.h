/* engine/graph/accumulator.h: totals that any thread may add to. */
#ifndef SPILL_ENGINE_GRAPH_ACCUMULATOR_H
#define SPILL_ENGINE_GRAPH_ACCUMULATOR_H

#include "base/buffer.h"

/* Fails, and adds nothing, if amount is of another type or a Long total would overflow. */
bool sp_accumulate(sp_env *env, spill_accumulator *accumulator, spill_value amount);

/* Likewise, outside any callback. A failure is the error of the accumulator's context. */
void sp_accumulate_on_driver(spill_accumulator *accumulator, spill_value amount);

/* Adds a journal's tallies. */
SP_MUST_USE bool sp_accumulate_all(spill_ctx *ctx, const sp_buffer *accumulator_deltas);

/* From 0, in the order of their making: what identifies it from run to run. */
size_t sp_accumulator_number(const spill_accumulator *accumulator);

#endif
