/* ops/top.c: each worker finds its best rows, and then one merges them. */
#include <inttypes.h>

#include "ops/stage.h"
#include "ops/take.h"
#include "shuffle/best.h"

typedef struct contest {
    sp_ranking ranking;
    sp_store *store;
    size_t workers;
    sp_sequence results[]; /* each worker's; at the end, the first is the whole */
} contest;

static sp_best **best_of(const sp_task *task)
{
    return task->state;
}

static bool open_best(sp_task *task)
{
    contest *it = task->arg;
    return (*best_of(task) = sp_best_open(task->env, it->store, it->ranking)) != NULL;
}

static bool add_batch(sp_task *task, const sp_batch *batch)
{
    return sp_best_add(*best_of(task), batch);
}

static bool add_results(sp_task *task)
{
    contest *it = task->arg;
    for (size_t i = 0; i < it->workers; i++) {
        if (!sp_best_add_sorted(*best_of(task), it->results[i]))
            return false;
    }
    return true;
}

static bool finish_best(sp_task *task)
{
    return sp_best_finish(*best_of(task), &((contest *)task->arg)->results[task->env->index]);
}

static void close_best(sp_task *task)
{
    sp_best_free(*best_of(task));
}

static bool prepare(sp_step *step)
{
    static const sp_sink searching = {sizeof(sp_best *), open_best, .consume = add_batch,
                                      .finish = finish_best, .close = close_best};
    static const sp_sink merging = {sizeof(sp_best *), open_best, .end_piece = add_results,
                                    .finish = finish_best, .close = close_best};
    spill_ctx *ctx = step->ds->ctx;
    sp_env *env = &ctx->env;
    contest *it = sp_alloc(env, sizeof *it + ctx->workers * sizeof(sp_sequence));
    if (it == NULL)
        return false;
    *it = (contest){*(const sp_ranking *)step->ds->is.args, sp_store_temporary(env, ctx->scratch),
                    ctx->workers};

    sp_step *input = step->inputs[0];
    sp_stage search = {"top", input, &searching, it, .end = input->pieces};
    sp_stage merge = {"merge", NULL, &merging, it, .end = 1};
    bool ok =
        it->store != NULL &&
        (it->ranking.count == 0 || (sp_stage_run(ctx, &search) && sp_stage_run(ctx, &merge))) &&
        sp_taken_keep(step, it->store, it->results[0]);
    sp_store_release(env, it->store);
    sp_free(env, it);
    return ok;
}

static bool survey(spill_ds *ds, bool dry)
{
    (void)dry;
    const sp_ranking *ranking = ds->is.args;
    sp_taken_survey(ds, ranking->count);
    sp_digest_number(&ds->facts.print.digest, ranking->field);
    return true;
}

static bool plan(sp_step *step)
{
    sp_taken_plan(step, SP_READ, "find the best rows of");
    return true;
}

static void describe(const spill_ds *ds, sp_buffer *text)
{
    const sp_ranking *ranking = ds->is.args;
    sp_buffer_printf(&ds->ctx->env, text, " %" PRIu64 " by field %zu of", ranking->count,
                     ranking->field);
}

spill_ds *spill_top(spill_ds *ds, size_t field, uint64_t count)
{
    static const sp_operator op = {
        .orders = true, .survey = survey, .plan = plan, .prepare = prepare, .describe = describe};
    if (!sp_dataset_usable(ds))
        return ds->ctx->inert;
    if (field >= ds->is.type->width)
        return sp_dataset_refuse(ds->ctx, "top: %s has no field %zu", ds->is.type->text, field);
    sp_ranking ranking = {ds->is.type, field, count};
    return sp_dataset_make(
        ds->ctx, (sp_definition){&op, "top", ds->is.type, {ds}, .args = &ranking}, sizeof ranking);
}
