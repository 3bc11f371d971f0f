/* engine/run/contribute.h: in an incremental run, reads the new files of a step that is by file,
 * and keeps what they contribute (engine/resume/contributions.h).
 *
 * By default a consumer gets the rows themselves from the folder: see engine/run/kept_rows.h. One
 * that can keep something smaller adds SP_CONTRIBUTES to its needs, and calls these functions.
 */
#ifndef SPILL_ENGINE_RUN_CONTRIBUTE_H
#define SPILL_ENGINE_RUN_CONTRIBUTE_H

#include "engine/resume/contributions.h"
#include "engine/run/stage.h"

/* Turns rows into contributions. */
typedef struct sp_contributor {
    sp_contribution_form form;
    /* Its open, consume, end_piece, seal and close are called as in a stage with a journal. */
    const sp_sink *sink;
    void *arg;
    sp_grant_request request;
    bool keeps_all;   /* a contribution is no smaller than its rows */
    bool only_totals; /* it has nothing of any one row */
} sp_contributor;

/* Sets *all to the contributions of all the step's pieces, which the caller must free. Sets it to
 * NULL if the step must be read as usual, and in an incremental run a notice then says why. */
SP_MUST_USE bool sp_contribute(sp_step *step, const sp_contributor *contributor,
                               sp_contributions **all);

/* Gives that notice, for a step that is by file or is a source. Its files may yet be in the keys of
 * a join's other side, so this syncs them. */
SP_MUST_USE bool sp_contribute_refuse(const sp_step *step, const char *consumer, const char *why);

/* How a stage's totals add up. Its sink's consume method only changes the task's state, which has
 * no pointers. */
typedef struct sp_stage_totals {
    sp_contribution_form form;
    void (*add)(void *stage_arg, const void *state); /* called in the order of the pieces */
} sp_stage_totals;

/* Runs such a stage or, in an incremental run, adds up the states that its files contribute. A
 * stage whose sink adds each whole piece to the total as it ends may set can_go_on. */
SP_MUST_USE bool sp_stage_run_totals(sp_stage *stage, sp_stage_totals totals);

#endif
