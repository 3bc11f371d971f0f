/* ops/action/count.c: counts the records. Every step before the count is run, as in Spark, even if
 * it cannot change the number. */
#include "engine/run/action.h"
#include "engine/run/contribute.h"

static bool count_batch(sp_task *task, const sp_batch *batch)
{
    *(uint64_t *)task->state += batch->rows;
    return true;
}

static void add(void *total, const void *count)
{
    __atomic_fetch_add((uint64_t *)total, *(const uint64_t *)count, __ATOMIC_RELAXED);
}

static bool add_piece(sp_task *task)
{
    if (!sp_ok(task->env))
        return false;
    add(task->arg, task->state);
    *(uint64_t *)task->state = 0;
    return true;
}

static bool count_step(sp_step *step, void *result, const void *arg)
{
    static const sp_sink sink = {sizeof(uint64_t), .consume = count_batch, .end_piece = add_piece};
    (void)arg;
    if (!sp_stored_complete(step->stored))
        return sp_stage_run_totals(
            &(sp_stage){"count", step, &sink, result, .end = step->pieces, .can_go_on = true},
            (sp_stage_totals){.add = add});
    *(uint64_t *)result += step->stored->table->rows;
    return true;
}

spill_status spill_count(spill_ds *ds, uint64_t *count)
{
    sp_digest key = {0};
    sp_digest_text(&key, "count");
    return sp_run_action(ds, SP_READ | SP_NO_FIELDS | SP_CONTRIBUTES, key, count_step, count,
                         sizeof *count, NULL);
}
