/* engine/graph/plan.h: turns a dataset's lineage into the steps of a job, without reading any data.
 */
#ifndef SPILL_ENGINE_GRAPH_PLAN_H
#define SPILL_ENGINE_GRAPH_PLAN_H

#include "engine/graph/step.h"

/* The steps that one action takes. It starts as all zeroes, and sp_job_end frees it. */
typedef struct sp_job {
    sp_step *first;         /* the list of all steps, inputs before their consumers */
    sp_step *result;        /* the step that the action reads */
    sp_buffer lineage;      /* pointers to the datasets, oldest first */
    sp_buffer analysed_dry; /* the datasets that a dry job analysed, which must be analysed again */
    sp_arena arena;         /* for what the steps work out while they are planned and prepared */
    bool dry;               /* the plan is only to be explained */
    bool accumulates;       /* it may add to an accumulator */
    bool is_last;           /* no later job reads an input: see engine/run/read_once.h */
    unsigned retries;
    spill_error *damage; /* the error that caused the last retry */
} sp_job;

/* Analyses the lineage of ds and plans its steps, for an action with these needs. With no needs it
 * only analyses. With `dry` it does not even copy an input that can be read only once, such as a
 * pipe. */
SP_MUST_USE bool sp_job_plan(sp_job *job, spill_ds *ds, unsigned needs, bool dry);

/* How many of its job's steps read a step, and the action if that does. */
size_t sp_step_readers(const sp_step *step);

#endif
