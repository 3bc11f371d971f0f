/* ops/wide/top.c: each worker sorts its best rows, and then one merges them. */
#include <inttypes.h>

#include "ops/position/take.h"
#include "ops/wide/sorting.h"

typedef struct merging {
    const sp_step *step;
    sp_store *store;
    sp_sequence rows;
} merging;

static bool store_rows(sp_task *task)
{
    merging *it = task->arg;
    return sp_ranking_store(task->env, it->step->ds->def.args,
                            ((const sp_sorting *)it->step->state)->runs, it->store, &it->rows);
}

static bool prepare(sp_step *step)
{
    static const sp_sink sink = {.end_piece = store_rows};
    spill_ctx *ctx = step->ds->ctx;
    const sp_ranking *ranking = step->ds->def.args;
    merging it = {step, .store = sp_store_temporary(&ctx->env, ctx->scratch)};
    sp_stage stage = {"store", NULL, &sink, &it, .weight = 1, .end = 1};
    bool ok = it.store != NULL &&
              (ranking->most == 0 || (sp_sorting_fill(step) && sp_stage_run(ctx, &stage))) &&
              sp_taken_keep(step, it.store, it.rows);
    sp_store_release(&ctx->env, it.store);
    sp_sorting_release(step);
    return ok;
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    const sp_ranking *ranking = ds->def.args;
    sp_taken_analyse(ds, ranking->most);
    sp_ordering_identify(ds);
    /* Only top takes stored lists, and it breaks ties by every field. */
    if (!ds->def.inputs[0]->ordered && !ranking->ordering.takes_stored_lists &&
        !sp_ordering_is_whole(&ranking->ordering))
        sp_fingerprint_set_unknown(
            &ds->facts.fingerprint,
            "take_ordered may break a shuffle's ties otherwise in another run");
    return true;
}

static bool plan(sp_step *step)
{
    if (step->ds->kept.result == NULL && !sp_sorting_recall(step))
        return false;
    sp_taken_plan(step, ((const sp_sorting *)step->state)->journal == NULL ? SP_READ : 0,
                  "find the best rows of");
    return true;
}

static void describe(const spill_ds *ds, sp_buffer *text)
{
    sp_buffer_printf(&ds->ctx->env, text, " %" PRIu64, ((const sp_ranking *)ds->def.args)->most);
    sp_ordering_describe(ds, text);
}

static spill_ds *take_ranked(spill_ds *ds, const char *name, sp_ranking ranking)
{
    static const sp_operator op = {.orders = true,
                                   .state_bytes = sizeof(sp_sorting),
                                   .analyse = analyse,
                                   .plan = plan,
                                   .prepare = prepare,
                                   .release = sp_sorting_release,
                                   .describe = describe};
    return sp_dataset_make(
        ds->ctx, (sp_definition){&op, name, ds->def.type, {ds}, .args = &ranking}, sizeof ranking);
}

spill_ds *spill_take_ordered(spill_ds *ds, const spill_order *by, size_t by_count, uint64_t count)
{
    sp_ranking ranking = {.most = count};
    return sp_ordering_make(ds, "take_ordered", by, by_count, &ranking.ordering)
               ? take_ranked(ds, "take_ordered", ranking)
               : ds->ctx->inert;
}

spill_ds *spill_top(spill_ds *ds, size_t field, uint64_t count)
{
    spill_ctx *ctx = ds->ctx;
    sp_ordering first;
    if (!sp_ordering_make(ds, "top", &(spill_order){field, true}, 1, &first))
        return ctx->inert;
    size_t width = ds->def.type->width;
    spill_order *by = sp_arena_alloc(&ctx->env, &ctx->arena, width * sizeof *by);
    for (size_t i = 0; by != NULL && i < width; i++)
        by[i] = i == 0 ? first.by[0] : (spill_order){i - (i <= field), false};
    return take_ranked(ds, "top",
                       (sp_ranking){.ordering = {ds->def.type, by, width, true}, .most = count});
}
