/* engine/resume/recovery.h: discards stored data that a reader has found damaged, so that the next
 * job recomputes it from the lineage. */
#ifndef SPILL_ENGINE_RESUME_RECOVERY_H
#define SPILL_ENGINE_RESUME_RECOVERY_H

#include "engine/graph/dataset.h"

/* Call this when the context's error is SPILL_ERR_DAMAGED, which it leaves in place. Checkpoints,
 * caches and journalled shuffles lose only the pieces that were hit, and other shuffles are dropped
 * whole. Returns whether anything was dropped, and so whether a retry can help. */
bool sp_drop_damaged(spill_ctx *ctx);

/* Call this when recomputing has failed. Puts the damaged checkpoints back, so that their sound
 * pieces can still be read. */
void sp_restore_checkpoints(spill_ctx *ctx);

#endif
