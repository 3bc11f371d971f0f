/* engine/run/lifetime.h: frees the datasets that nobody will use again, so that a loop stays flat.
 *
 * A dataset is needed if it is wanted, or in the lineage of one that is. Behind a durable
 * checkpoint the lineage stays as far as the checkpoints before it, from which damage can be
 * mended. Those, and local ones, lose their inputs.
 */
#ifndef SPILL_ENGINE_RUN_LIFETIME_H
#define SPILL_ENGINE_RUN_LIFETIME_H

#include "engine/graph/dataset.h"

/* Frees the datasets with ids from first up to end that are not needed, and the cursors that have
 * ended. Wanted are all other datasets, and those whose `use` has been set since the last sweep. */
SP_MUST_USE bool sp_datasets_sweep(spill_ctx *ctx, size_t first, size_t end);

/* Has the next sweep keep ds. */
void sp_dataset_want(spill_ds *ds);

/* How many datasets the context has made so far, which is the next one's id, and how many of them
 * it has not freed. */
size_t sp_datasets_made(const spill_ctx *ctx);
size_t sp_datasets_alive(const spill_ctx *ctx);

/* Calls visit with each UDF that a dataset may still run. */
void sp_visit_udfs(const spill_ctx *ctx, void (*visit)(const struct sp_udf *udf));

/* For a context whose datasets are all released. */
void sp_datasets_free(spill_ctx *ctx);

#endif
