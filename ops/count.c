/* ops/count.c: the number of records. Every step before it runs, as in Spark. */
#include "ops/job.h"
#include "ops/stage.h"

static bool count_batch(sp_task *task, const sp_batch *batch)
{
    *(uint64_t *)task->state += batch->rows;
    return true;
}

static bool add_up(sp_task *task)
{
    *(_Atomic uint64_t *)task->arg += *(uint64_t *)task->state;
    return true;
}

static uint64_t count_step(sp_step *step)
{
    static const sp_sink sink = {sizeof(uint64_t), .consume = count_batch, .finish = add_up};
    _Atomic uint64_t total = 0;
    if (!sp_stored_complete(step->stored)) {
        sp_stage stage = {"count", step, &sink, &total, .end = step->pieces};
        return sp_stage_run(step->ds->ctx, &stage) ? total : 0;
    }
    for (size_t i = 0; i < step->pieces; i++)
        total += step->stored->pieces[i].sequence.rows;
    return total;
}

spill_status spill_count(spill_ds *ds, uint64_t *count)
{
    sp_job job = {0};
    uint64_t total = sp_job_start(&job, ds, SP_READ) ? count_step(job.result) : 0;
    spill_status status = sp_job_end(&job, ds->ctx);
    *count = status == SPILL_OK ? total : 0;
    return status;
}
