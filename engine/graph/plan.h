/* engine/graph/plan.h: turns a dataset's lineage into the steps of a job, without reading any data.
 */
#ifndef SPILL_ENGINE_GRAPH_PLAN_H
#define SPILL_ENGINE_GRAPH_PLAN_H

#include "engine/graph/step.h"

/* Starts as all zeroes. */
typedef struct sp_job {
    sp_step *first;
    sp_step *result;
    sp_buffer lineage;
    sp_buffer analysed_dry; /* the datasets whose facts are only provisional */
    bool dry;
    bool accumulates; /* it may add to an accumulator */
    unsigned retries;
    spill_error *damage; /* what the last retry was to mend */
} sp_job;

/* Analyses and plans, reading no data. With `dry` it does not even capture a stream. */
SP_MUST_USE bool sp_job_plan(sp_job *job, spill_ds *ds, unsigned needs, bool dry);

#endif
