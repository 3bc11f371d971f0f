/* engine/resume/cleanup.h: removes the journals that no later run will need. */
#ifndef SPILL_ENGINE_RESUME_CLEANUP_H
#define SPILL_ENGINE_RESUME_CLEANUP_H

#include "engine/graph/dataset.h"

/* Frees the shuffles of every dataset in a lineage, once a checkpoint has made them needless, and
 * removes their journals. Those of datasets that add to accumulators stay, since a later run takes
 * its totals from them. */
SP_MUST_USE bool sp_cleanup_shuffles(spill_ctx *ctx, const sp_buffer *lineage);

/* Notes a dataset that is about to be freed, so that sp_cleanup_progress still finds its journals.
 */
SP_MUST_USE bool sp_cleanup_later(const spill_ds *ds);

/* Closes the journals of a context whose datasets have dropped their stores. Unless the context has
 * failed or been cancelled, also removes its progress from the resume folder. */
void sp_cleanup_progress(spill_ctx *ctx);

#endif
