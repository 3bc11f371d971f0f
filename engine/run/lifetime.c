#include "engine/run/lifetime.h"

#include "engine/resume/cleanup.h"
#include "engine/resume/registry.h"
#include "engine/run/cursor.h"

/* Keeps a store until the context closes if a stored list was read from it. A reference to that
 * list may be anywhere by now: in a cache, a shuffle or a variable. */
static bool keep_lists(spill_ctx *ctx, const sp_stored *stored)
{
    return stored == NULL || !stored->store->has_referenced_lists ||
           sp_store_keep_alive(&ctx->env, ctx->lists, stored->store);
}

/* Sources of files are never swept. Rows refer to their source's header, and several sources may
 * share one input stream. */
static bool is_permanent(const spill_ds *ds)
{
    return ds->def.op->release_dataset != NULL;
}

static void raise_use(spill_ds *ds, sp_use use)
{
    if (ds != NULL && ds->planning.use < use)
        ds->planning.use = use;
}

static sp_use use_of_inputs(const spill_ds *ds)
{
    if (ds->kept.checkpointed == NULL)
        return ds->planning.use == SP_BEING_READ ? SP_WANTED : ds->planning.use;
    return ds->planning.use == SP_BEING_READ ||
                   (ds->planning.use == SP_WANTED && ds->kept.checkpoint != NULL)
               ? SP_FOR_RECOVERY
               : SP_UNUSED;
}

/* The mark phase. One pass from the newest is enough, as a dataset is newer than its inputs. All
 * that may fail is done here, before anything is freed. */
static bool find_uses(spill_ctx *ctx, size_t first, size_t end)
{
    for (spill_ds *ds = ctx->newest_dataset; ds != NULL; ds = ds->older) {
        if (ds->id < first || ds->id >= end)
            raise_use(ds, SP_WANTED);
        if (ds->planning.use == SP_UNUSED &&
            !(keep_lists(ctx, ds->kept.checkpointed) && (is_permanent(ds) || sp_cleanup_later(ds))))
            return false;
        for (size_t i = 0; i < 2; i++)
            raise_use(ds->def.inputs[i], use_of_inputs(ds));
    }
    return true;
}

static void free_dataset(spill_ds *ds)
{
    sp_env *env = &ds->ctx->env;
    ds->ctx->dataset_count--;
    sp_generation_release(env, ds->generation);
    sp_free(env, ds);
}

/* Drops the inputs and the stored rows that the dataset's use no longer calls for. */
static void trim(spill_ds *ds)
{
    if (ds->def.inputs[0] != NULL && use_of_inputs(ds) == SP_UNUSED) {
        ds->def.inputs[0] = ds->def.inputs[1] = NULL;
        ds->def.udf = NULL;
        ds->inputs_dropped = true;
    }
    if (ds->planning.use == SP_FOR_RECOVERY)
        sp_dataset_drop_cache(ds);
    if (ds->planning.use == SP_UNUSED)
        sp_dataset_drop_stores(ds);
}

bool sp_datasets_sweep(spill_ctx *ctx, size_t first, size_t end)
{
    sp_env *env = &ctx->env;
    sp_cursors_sweep(ctx);
    sp_generation *generation =
        find_uses(ctx, first, end) ? sp_alloc(env, sizeof *generation) : NULL;
    if (generation == NULL)
        return false;
    *generation = (sp_generation){1, ctx->arena};
    ctx->arena = (sp_arena){0};

    for (spill_ds **link = &ctx->newest_dataset, *ds; (ds = *link) != NULL;) {
        trim(ds);
        if (ds->planning.use == SP_UNUSED && !is_permanent(ds)) {
            *link = ds->older;
            free_dataset(ds);
            continue;
        }
        ds->generation = ds->generation != NULL ? ds->generation : sp_generation_retain(generation);
        ds->planning.use = SP_UNUSED;
        link = &ds->older;
    }
    sp_generation_release(env, generation);
    sp_registry_sweep(ctx);
    return sp_ok(env);
}

void sp_dataset_want(spill_ds *ds)
{
    raise_use(ds, SP_WANTED);
}

size_t sp_datasets_made(const spill_ctx *ctx)
{
    return ctx->next_id;
}

size_t sp_datasets_alive(const spill_ctx *ctx)
{
    return ctx->dataset_count;
}

void sp_visit_udfs(const spill_ctx *ctx, void (*visit)(const struct sp_udf *udf))
{
    for (const spill_ds *ds = ctx->newest_dataset; ds != NULL; ds = ds->older) {
        if (ds->def.udf != NULL)
            visit(ds->def.udf);
    }
}

void sp_datasets_free(spill_ctx *ctx)
{
    for (spill_ds *ds = ctx->newest_dataset, *older; ds != NULL; ds = older) {
        older = ds->older;
        free_dataset(ds);
    }
    ctx->newest_dataset = NULL;
}

void spill_keep_only(spill_ctx *ctx, spill_ds *const *kept, size_t count)
{
    for (size_t i = 0; i < count && sp_ok(&ctx->env); i++) {
        if (kept[i]->ctx != ctx)
            sp_fail(&ctx->env, SPILL_ERR_USAGE, "keep_only: dataset %zu is of another context", i);
        else if (sp_dataset_usable(kept[i]))
            sp_dataset_want(kept[i]);
    }
    if (sp_ok(&ctx->env) && !sp_datasets_sweep(ctx, 0, SIZE_MAX))
        sp_error_prefix(&ctx->env, "keep_only");
}
