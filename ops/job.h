/* ops/job.h: the steps that one action takes. None of its walks recurses, so lineages can be long.
 */
#ifndef SPILL_OPS_JOB_H
#define SPILL_OPS_JOB_H

#include "ops/step.h"

/* Starts as all zeroes. */
typedef struct sp_job {
    sp_step *first;
    sp_step *result;
    sp_buffer lineage;
    sp_buffer surveyed_dry; /* the datasets whose facts are only provisional */
} sp_job;

/* Surveys and plans, reading no data. With `dry` it does not even capture a stream. */
SP_MUST_USE bool sp_job_plan(sp_job *job, spill_ds *ds, unsigned needs, bool dry);

/* Plans and prepares, after which job->result can be read. */
SP_MUST_USE bool sp_job_start(sp_job *job, spill_ds *ds, unsigned needs);

/* Ends a job in any state, and gives the context's status. */
spill_status sp_job_end(sp_job *job, spill_ctx *ctx);

#endif
