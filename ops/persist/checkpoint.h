/* ops/persist/checkpoint.h: stores a step's rows in a journal that several jobs may share. One job
 * writes it, while the others wait and then read it. */
#ifndef SPILL_OPS_PERSIST_CHECKPOINT_H
#define SPILL_OPS_PERSIST_CHECKPOINT_H

#include "engine/resume/progress.h"

/* Returns the rows of a journal in which each commit group is one piece. The caller releases them.
 */
SP_MUST_USE sp_stored *sp_checkpoint_rows(sp_env *env, const sp_journal *journal);

#endif
