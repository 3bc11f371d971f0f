#include "engine/graph/lifetime.h"

#include "ops/action/cursor.h"
#include "engine/resume/progress.h"

typedef struct sp_era {
    size_t holders;
    sp_arena arena;
} sp_era;

static sp_era *hold_era(sp_era *era)
{
    if (era != NULL)
        era->holders++;
    return era;
}

static void release_era(sp_env *env, sp_era *era)
{
    if (era != NULL && --era->holders == 0) {
        sp_arena_free(env, &era->arena);
        sp_free(env, era);
    }
}

sp_arena *sp_dataset_arena(spill_ds *ds)
{
    return ds->era != NULL ? &ds->era->arena : &ds->ctx->arena;
}

void sp_dataset_share_era(spill_ds *ds, const spill_ds *other)
{
    ds->era = hold_era(other->era);
}

/* A list that was read from a store may be anywhere by now: in a cache, a shuffle or a variable. */
static bool keep_lists(spill_ctx *ctx, const sp_stored *stored)
{
    return stored == NULL || !stored->store->lent_list ||
           sp_store_adopt(&ctx->env, ctx->lists, stored->store);
}

/* Rows refer to their source's header, and sources share streams, so those stay. */
static bool is_lasting(const spill_ds *ds)
{
    return ds->is.op->release_dataset != NULL;
}

static void raise_use(spill_ds *ds, sp_use use)
{
    if (ds != NULL && ds->use < use)
        ds->use = use;
}

static sp_use use_of_inputs(const spill_ds *ds)
{
    if (ds->checkpointed == NULL)
        return ds->use == SP_BEING_READ ? SP_WANTED : ds->use;
    return ds->use == SP_BEING_READ || (ds->use == SP_WANTED && ds->checkpoint != NULL)
               ? SP_FOR_MENDING
               : SP_UNUSED;
}

/* One pass will do, as a dataset is newer than its inputs. All that may fail is done here. */
static bool find_uses(spill_ctx *ctx, size_t first, size_t end)
{
    for (spill_ds *ds = ctx->newest_dataset; ds != NULL; ds = ds->older) {
        if (ds->id < first || ds->id >= end)
            raise_use(ds, SP_WANTED);
        if (ds->use == SP_UNUSED &&
            !(keep_lists(ctx, ds->checkpointed) && keep_lists(ctx, ds->pinned) &&
              (is_lasting(ds) || sp_progress_bequeath(ds))))
            return false;
        for (size_t i = 0; i < 2; i++)
            raise_use(ds->is.inputs[i], use_of_inputs(ds));
    }
    return true;
}

static void free_dataset(spill_ds *ds)
{
    sp_env *env = &ds->ctx->env;
    ds->ctx->dataset_count--;
    release_era(env, ds->era);
    sp_free(env, ds);
}

static void trim(spill_ds *ds)
{
    if (ds->is.inputs[0] != NULL && use_of_inputs(ds) == SP_UNUSED) {
        ds->is.inputs[0] = ds->is.inputs[1] = NULL;
        ds->is.kernel = NULL;
        ds->severed = true;
    }
    if (ds->use == SP_FOR_MENDING)
        sp_dataset_drop_cache(ds);
    if (ds->use == SP_UNUSED)
        sp_dataset_drop_stores(ds);
}

bool sp_datasets_sweep(spill_ctx *ctx, size_t first, size_t end)
{
    sp_env *env = &ctx->env;
    sp_cursors_sweep(ctx);
    sp_era *era = find_uses(ctx, first, end) ? sp_alloc(env, sizeof *era) : NULL;
    if (era == NULL)
        return false;
    *era = (sp_era){1, ctx->arena};
    ctx->arena = (sp_arena){0};

    for (spill_ds **link = &ctx->newest_dataset, *ds; (ds = *link) != NULL;) {
        trim(ds);
        if (ds->use == SP_UNUSED && !is_lasting(ds)) {
            *link = ds->older;
            free_dataset(ds);
            continue;
        }
        ds->era = ds->era != NULL ? ds->era : hold_era(era);
        ds->use = SP_UNUSED;
        link = &ds->older;
    }
    release_era(env, era);
    sp_progress_sweep(ctx);
    return sp_ok(env);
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
            kept[i]->use = SP_WANTED;
    }
    if (sp_ok(&ctx->env) && !sp_datasets_sweep(ctx, 0, SIZE_MAX))
        sp_error_prefix(&ctx->env, "keep_only");
}
