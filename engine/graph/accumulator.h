/* engine/graph/accumulator.h: Spark's accumulators: totals of Longs or Doubles that any thread may
 * add to.
 *
 * While a stage writes a journal, each addition is also noted in the worker's accumulator deltas.
 * Those are stored with the pieces, so a run that reuses the pieces reaches the same totals.
 */
#ifndef SPILL_ENGINE_GRAPH_ACCUMULATOR_H
#define SPILL_ENGINE_GRAPH_ACCUMULATOR_H

#include "base/buffer.h"

/* Fails, and adds nothing, if amount is of another type or a Long total would overflow. */
bool sp_accumulate(sp_env *env, spill_accumulator *accumulator, spill_value amount);

/* sp_accumulate for code outside any callback. A failure becomes the error of the accumulator's
 * context. */
void sp_accumulate_on_driver(spill_accumulator *accumulator, spill_value amount);

/* Adds the deltas that a journal has loaded to the context's accumulators. */
SP_MUST_USE bool sp_accumulate_all(spill_ctx *ctx, const sp_buffer *accumulator_deltas);

/* These note every total, and return to the totals last noted. No stage may be running. */
void sp_accumulators_save(spill_ctx *ctx);
void sp_accumulators_roll_back(spill_ctx *ctx);

/* A context numbers its accumulators from 0 as they are made. The number identifies one from run to
 * run. */
size_t sp_accumulator_number(const spill_accumulator *accumulator);

#endif
