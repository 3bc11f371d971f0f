/* engine/graph/lifetime.h: frees the datasets that nobody will use again, so that a loop stays flat.
 *
 * A dataset is needed if it is wanted, or in the lineage of one that is. Behind a durable
 * checkpoint the lineage stays as far as the checkpoints before it, from which damage can be
 * mended. Those, and local ones, lose their inputs.
 *
 * Operators put their arguments in the context's arena, and several datasets of one call may share
 * them. So each sweep closes that arena as an era, which lasts as long as any dataset made in it.
 * Only types pass from one era to the next, and the context keeps one copy of each.
 */
#ifndef SPILL_ENGINE_GRAPH_LIFETIME_H
#define SPILL_ENGINE_GRAPH_LIFETIME_H

#include "engine/graph/dataset.h"

/* Frees the datasets with ids from first up to end that are not needed, and the cursors that have
 * ended. Wanted are all other datasets, and those whose `use` has been set since the last sweep. */
SP_MUST_USE bool sp_datasets_sweep(spill_ctx *ctx, size_t first, size_t end);

/* For a context whose datasets are all released. */
void sp_datasets_free(spill_ctx *ctx);

/* Where to put what must last as long as ds. */
sp_arena *sp_dataset_arena(spill_ds *ds);

/* For a dataset that has taken over the arguments of another. */
void sp_dataset_share_era(spill_ds *ds, const spill_ds *other);

#endif
