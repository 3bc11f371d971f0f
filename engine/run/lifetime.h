/* engine/run/lifetime.h: frees the datasets that nobody will use again, so that a loop's memory
 * does not grow with its rounds.
 *
 * This is a mark-and-sweep collector. The caller marks the datasets that it still wants, and a
 * sweep keeps those and their ancestors. A complete checkpoint limits how far back that goes.
 * Behind a durable one the lineage is kept as far as the previous checkpoints, so that damage can
 * be recomputed from them. Those earlier checkpoints lose their inputs, and so do local ones.
 */
#ifndef SPILL_ENGINE_RUN_LIFETIME_H
#define SPILL_ENGINE_RUN_LIFETIME_H

#include "engine/graph/dataset.h"

/* Frees the datasets with ids from first up to end that are not needed, and the cursors that have
 * ended. A dataset counts as wanted if it is outside that range, or has been passed to
 * sp_dataset_want since the last sweep. */
SP_MUST_USE bool sp_datasets_sweep(spill_ctx *ctx, size_t first, size_t end);

/* Has the next sweep keep ds. */
void sp_dataset_want(spill_ds *ds);

/* How many datasets the context has made so far, which is the next one's id, and how many of them
 * it has not freed. */
size_t sp_datasets_made(const spill_ctx *ctx);
size_t sp_datasets_alive(const spill_ctx *ctx);

/* Calls visit with each UDF that a dataset may still run. */
void sp_visit_udfs(const spill_ctx *ctx, void (*visit)(const struct sp_udf *udf));

/* Frees every dataset, when the context closes. Their stores must have been dropped. */
void sp_datasets_free(spill_ctx *ctx);

#endif
