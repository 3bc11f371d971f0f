/* ops/action/write/resume.h: records how far a text output has got, so that a later run can
 * continue it. engine/run/draft.h describes what is recorded.
 */
#ifndef SPILL_OPS_ACTION_WRITE_RESUME_H
#define SPILL_OPS_ACTION_WRITE_RESUME_H

#include "engine/run/draft.h"
#include "ops/action/write/output.h"

/* Positions the output after what an earlier run committed, or at its start if there is nothing. */
SP_MUST_USE bool sp_write_resume(sp_env *env, sp_text_output *out, const sp_output_draft *draft);

/* Notes that all the text of a piece has been given to the output, and commits the progress so far
 * when that is due. Pieces must be noted in order, by one thread at a time. It does
 * nothing if the job keeps no progress. */
SP_MUST_USE bool sp_write_record_piece(sp_env *env, sp_text_output *out, sp_output_draft *draft,
                                       size_t piece);

#endif
