/* ops/persist/checkpoint.h: a step's rows in a journal that jobs share: one writes, and the others wait. */
#ifndef SPILL_OPS_PERSIST_CHECKPOINT_H
#define SPILL_OPS_PERSIST_CHECKPOINT_H

#include "engine/resume/progress.h"

/* Probes the journal, unless the context has it complete already. It stays locked only if it is. */
SP_MUST_USE bool sp_checkpoint_probe(const sp_step *step, sp_journal *journal);

/* Computes the pieces of the step's input that the journal lacks, and sets step->stored. */
SP_MUST_USE bool sp_checkpoint_fill(sp_step *step, sp_purpose purpose, sp_journal *journal);

/* The journal's lots, which are a piece each. */
SP_MUST_USE sp_stored *sp_checkpoint_rows(sp_env *env, const sp_journal *journal);

#endif
