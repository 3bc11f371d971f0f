/* engine/run/job.h: the steps that one action takes. No walk recurses, so lineages can be long. */
#ifndef SPILL_ENGINE_RUN_JOB_H
#define SPILL_ENGINE_RUN_JOB_H

#include "engine/graph/plan.h"

/* Plans and prepares, after which job->result can be read. */
SP_MUST_USE bool sp_job_start(sp_job *job, spill_ds *ds, unsigned needs);

/* For a job that has failed. If the cause was damage to something that can be computed again,
 * reports and drops that, clears the error and gives true: the job can then be started anew.
 * sp_job_start does this itself. */
SP_MUST_USE bool sp_job_retry(sp_job *job, spill_ctx *ctx);

/* Ends a job in any state, and gives the context's status. */
spill_status sp_job_end(sp_job *job, spill_ctx *ctx);

#endif
