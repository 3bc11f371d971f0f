/* engine/resume/recovery.h: gives back to the lineage what a reader has found damaged. */
#ifndef SPILL_ENGINE_RESUME_RECOVERY_H
#define SPILL_ENGINE_RESUME_RECOVERY_H

#include "engine/graph/dataset.h"

/* For a context whose error is damage. The next job then computes the pieces of checkpoints, caches
 * and journalled shuffles that were hit, and other shuffles whole. Gives whether there were any. */
bool sp_drop_damaged(spill_ctx *ctx);

/* For when that job has failed: the checkpoints serve as they are, as far as they can be read. */
void sp_salvage_checkpoints(spill_ctx *ctx);

#endif
