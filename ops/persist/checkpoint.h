/* ops/persist/checkpoint.h: stores a step's rows in a journal that several jobs may share. One job
 * writes it, while the others wait and then read it. */
#ifndef SPILL_OPS_PERSIST_CHECKPOINT_H
#define SPILL_OPS_PERSIST_CHECKPOINT_H

#include "engine/resume/progress.h"

/* Loads the journal, unless the context has it complete already. A complete journal stays locked
 * for reading. Any other is unlocked again, with found_count set to the pieces that it has. */
SP_MUST_USE bool sp_checkpoint_probe(const sp_step *step, sp_journal *journal);

/* Computes the pieces of the step's input that the journal lacks, and sets step->stored. */
SP_MUST_USE bool sp_checkpoint_fill(sp_step *step, sp_purpose purpose, sp_journal *journal);

/* Returns the rows of a journal in which each commit group is one piece. The caller releases them.
 */
SP_MUST_USE sp_stored *sp_checkpoint_rows(sp_env *env, const sp_journal *journal);

#endif
