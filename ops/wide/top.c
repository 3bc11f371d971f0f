/* ops/wide/top.c: take_ordered and top. Each worker keeps its best rows as sorted runs, and one
 * task then merges those and stores the first rows. */
#include <inttypes.h>

#include "ops/position/take.h"
#include "ops/wide/external_sort.h"
#include "ops/wide/ordering.h"

typedef struct top_stage {
    const sp_step *step;
    sp_store *store;
    sp_sequence rows;
} top_stage;

static bool store_rows(sp_task *task)
{
    top_stage *it = task->arg;
    return sp_store_sorted_rows(task->env, it->step->ds->def.args,
                                ((const sp_external_sort *)it->step->state)->runs, it->store,
                                &it->rows);
}

static bool prepare(sp_step *step)
{
    static const sp_sink sink = {.end_piece = store_rows};
    spill_ctx *ctx = step->ds->ctx;
    const sp_sort_spec *spec = step->ds->def.args;
    top_stage it = {step, .store = sp_store_temporary(&ctx->env, ctx->scratch)};
    sp_stage stage = {"store", NULL, &sink, &it, .end = 1};
    bool ok =
        it.store != NULL &&
        (spec->limit == 0 || (sp_external_sort_make_runs(step) && sp_stage_run(ctx, &stage))) &&
        sp_limit_keep(step, it.store, it.rows);
    sp_store_release(&ctx->env, it.store);
    sp_external_sort_release(step);
    return ok;
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    const sp_sort_spec *spec = ds->def.args;
    sp_limit_analyse(ds, spec->limit);
    sp_ordering_identify(ds);
    return true;
}

static bool plan(sp_step *step)
{
    if (step->ds->kept.result == NULL && !sp_external_sort_recall(step))
        return false;
    sp_limit_plan(step, sp_external_sort_needs_input(step) ? sp_external_sort_needs(step, 0) : 0,
                  "find the best rows of");
    return true;
}

static void describe(const spill_ds *ds, sp_buffer *text)
{
    sp_buffer_printf(&ds->ctx->env, text, " %" PRIu64, ((const sp_sort_spec *)ds->def.args)->limit);
    sp_ordering_describe(ds, text);
}

static spill_ds *take_sorted(spill_ds *ds, const char *name, sp_sort_spec spec)
{
    static const sp_operator op = {.orders = true,
                                   .state_bytes = sizeof(sp_external_sort),
                                   .analyse = analyse,
                                   .plan = plan,
                                   .prepare = prepare,
                                   .release = sp_external_sort_release,
                                   .describe = describe};
    return sp_dataset_make(ds->ctx, (sp_definition){&op, name, ds->def.type, {ds}, .args = &spec},
                           sizeof spec);
}

spill_ds *spill_take_ordered(spill_ds *ds, const spill_order *by, size_t by_count, uint64_t count)
{
    sp_sort_spec spec = {.limit = count};
    return sp_ordering_make(ds, "take_ordered", by, by_count, &spec.ordering)
               ? take_sorted(ds, "take_ordered", spec)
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
    return take_sorted(ds, "top",
                       (sp_sort_spec){.ordering = {ds->def.type, by, width}, .limit = count});
}
