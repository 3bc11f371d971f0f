/* engine/resume/progress.h: the journals in which a job keeps its progress, for a later run to pick
 * up.
 *
 * A stage has one if its dataset can be identified, and the context has a resume folder or the
 * dataset feeds a checkpoint. A complete journal is good as it is, and spares the job all that
 * comes before it. An unfinished one is good if the stage's source is cut into the same pieces as
 * it was, which is what a step's layout says.
 *
 * If a dataset may add to accumulators, nothing before it is spared: each stage is taken in turn,
 * and adds what its own lots did. Its journals are then named by the functions that the stage runs.
 * If it prints, its progress is its own, and never that of an equal dataset in the same run.
 *
 * Whoever uses a journal holds its store. The context unlocks the others after each job.
 */
#ifndef SPILL_ENGINE_RESUME_PROGRESS_H
#define SPILL_ENGINE_RESUME_PROGRESS_H

#include "checkpoint/journal.h"
#include "engine/graph/step.h"

/* What a journal is for. */
typedef struct sp_purpose {
    const char *role; /* as in checkpoint/folder.h */
    const char *noun; /* for notices */
} sp_purpose;

static inline bool sp_keeps_progress(const spill_ds *ds)
{
    return ds->planning.progress_dir != NULL && ds->facts.fingerprint.unknown == NULL;
}

/* The context's journal for this step, whose state is as it was left. */
SP_MUST_USE sp_journal *sp_progress_journal(const sp_step *step, const char *folder,
                                            const char *role);

/* Sets *journal to an acquired one, or to NULL if there can be none. For a plan that must be
 * complete too, and none is made. */
SP_MUST_USE bool sp_progress_find(sp_step *step, sp_purpose purpose, sp_journal **journal);
SP_MUST_USE bool sp_progress_open(sp_step *step, sp_purpose purpose, sp_journal **journal);

/* Readies an acquired journal for a stage, unless it is complete, and takes up what it has. */
SP_MUST_USE bool sp_progress_begin(const sp_step *step, sp_purpose purpose, sp_journal *journal,
                                   size_t pieces, uint64_t layout, uint64_t choice);

/* Reports what a journal has from an earlier run, and adds to the accumulators what that did. */
SP_MUST_USE bool sp_progress_take_up(const sp_step *step, sp_purpose purpose, sp_journal *journal);

/* Checks every block, if the step could not recover from meeting damage later. */
SP_MUST_USE bool sp_progress_check(const sp_step *step, sp_journal *journal);

/* Commits what is new in the context's journals. */
SP_MUST_USE bool sp_progress_commit(spill_ctx *ctx);

/* Likewise, but does nothing if the last commit is too recent. */
SP_MUST_USE bool sp_progress_commit_if_due(spill_ctx *ctx);

/* Drops the shuffles of the datasets in a lineage, for good. */
SP_MUST_USE bool sp_progress_drop(spill_ctx *ctx, const sp_buffer *lineage);

/* Unlocks the journals that are not in use. */
void sp_progress_sweep(spill_ctx *ctx);

/* For a dataset that is about to be freed: leaves its progress for the end to remove. */
SP_MUST_USE bool sp_progress_mark_stale(const spill_ds *ds);

/* For a context whose datasets are released. Unless it has failed, removes their progress. */
void sp_progress_end(spill_ctx *ctx);

#endif
