#include "engine/run/job.h"

#include "engine/graph/accumulator.h"
#include "engine/graph/pushdown.h"
#include "engine/graph/rejects.h"
#include "engine/resume/recovery.h"
#include "engine/resume/registry.h"
#include "engine/run/gather.h"
#include "engine/run/kept_rows.h"

enum {
    RETRIES_MAX = 32,
    /* Every operator in a chain holds memory on every worker, so a longer one is stored midway. */
    CHAIN_DEPTH_MAX = 4096,
};

/* Sets step->layout, a hash of all that decides which rows are in which piece. For fixed pieces
 * their number is enough, since the fingerprint covers the rest, unless pieces of two computations
 * must not be mixed. Otherwise it takes in the very stores that the rows are read from. */
static void compute_layout(sp_step *step)
{
    const spill_ds *ds = step->ds;
    bool stored = sp_stored_complete(step->stored);
    bool has_runs = false;
    for (size_t i = 0; sp_step_computes(step) && i < SP_LENGTH(ds->kept.runs); i++)
        has_runs |= ds->kept.runs[i] != NULL;
    for (size_t i = 0; i < 2; i++)
        step->streams[i] =
            step->inputs[i] != NULL && !stored && (!has_runs || (i == 0 && step->key_filters > 0));

    sp_digest digest = {step->pieces, 0};
    bool fixed = stored || step->op == ds->marks.cache || (step->needs & SP_FIXED_PIECES);
    if (ds->facts.fingerprint.varies || !fixed) {
        sp_digest_number(&digest, step->choices);
        sp_digest_number(&digest, stored ? step->stored->store->id
                                         : step->needs & (SP_FIXED_PIECES | SP_FIXED_ORDER));
        for (size_t i = 0; i < 2; i++)
            sp_digest_number(&digest, step->streams[i] ? step->inputs[i]->layout : 0);
        for (size_t i = 0; i < SP_LENGTH(ds->kept.runs); i++)
            sp_digest_number(
                &digest, has_runs && ds->kept.runs[i] != NULL ? ds->kept.runs[i]->store->id : 0);
    }
    step->layout = digest.low;
}

static bool prepare(sp_job *job, unsigned needs)
{
    for (sp_step *step = job->first; step != NULL; step = step->next) {
        if (!sp_stored_complete(step->stored)) {
            if (!sp_keep_inputs(step))
                return false;
            if (step->op->prepare == NULL)
                sp_step_inherit(step);
            else if (!step->op->prepare(step))
                return false;
        }
        if (step->depth > CHAIN_DEPTH_MAX && sp_pushdown_is_whole(&step->pushdown) &&
            !sp_step_store(step, step->ds->def.name))
            return false;
        if (sp_stored_complete(step->stored)) {
            step->pieces = step->stored->count;
            step->depth = step->key_filters = 0;
            step->demand = (sp_demand){0};
        }
        compute_layout(step);
        sp_dataset_find_depth(step->ds);
    }
    return sp_keep_result(job, needs);
}

bool sp_job_start(sp_job *job, spill_ds *ds, unsigned needs)
{
    sp_accumulators_save(ds->ctx);
    ds->ctx->driver_nanoseconds = sp_pool_caller_nanoseconds(ds->ctx->pool);
    while (!(sp_job_plan(job, ds, needs, false) && prepare(job, needs))) {
        if (!sp_job_retry(job, ds->ctx))
            return false;
    }
    return true;
}

/* Frees the job's steps. Returns whether anything damaged was dropped. */
static bool release(sp_job *job, spill_ctx *ctx)
{
    sp_env *env = &ctx->env;
    for (sp_step *step = job->first, *next; step != NULL; step = next) {
        next = step->next;
        if (step->op->release != NULL)
            step->op->release(step);
        sp_stored_release(env, step->stored);
        sp_free(env, step);
    }
    for (size_t i = 0; i < job->analysed_dry.bytes / sizeof(spill_ds *); i++) {
        spill_ds *ds = ((spill_ds **)job->analysed_dry.data)[i];
        ds->analysed = false;
    }
    sp_buffer_free(env, &job->analysed_dry);
    sp_buffer_free(env, &job->lineage);
    sp_arena_free(env, &job->arena);
    *job = (sp_job){.is_last = job->is_last, .retries = job->retries, .damage = job->damage};
    bool dropped = env->error.status == SPILL_ERR_DAMAGED && sp_drop_damaged(ctx);
    if (ctx->journals != NULL)
        sp_registry_sweep(ctx);
    return dropped;
}

bool sp_job_retry(sp_job *job, spill_ctx *ctx)
{
    sp_env *env = &ctx->env;
    if (job->result != NULL && sp_budget_turn_frugal(job)) {
        release(job, ctx);
        return true;
    }
    /* What the failed attempt added to accumulators cannot be taken back. */
    if (env->error.status != SPILL_ERR_DAMAGED ||
        (job->accumulates && ctx->accumulators.bytes > 0) || job->retries == RETRIES_MAX ||
        !release(job, ctx) ||
        (job->damage == NULL && (job->damage = sp_alloc(env, sizeof *job->damage)) == NULL))
        return false;
    job->retries++;
    sp_error_take(env, job->damage);
    sp_notice(ctx, "%s; recomputing what it held", job->damage->message);
    return true;
}

spill_status sp_job_end(sp_job *job, spill_ctx *ctx)
{
    sp_env *env = &ctx->env;
    bool unrepaired = job->damage != NULL && env->error.status == SPILL_ERR_IO;
    release(job, ctx);
    sp_rejects_check(ctx, true);
    if (unrepaired) {
        sp_error_prefix(env, "%s, and cannot be recomputed", job->damage->message);
        env->error.status = SPILL_ERR_DAMAGED;
        sp_restore_checkpoints(ctx);
    }
    sp_free(env, job->damage);
    if (ctx->frugal_job == job)
        ctx->frugal_job = NULL;
    *job = (sp_job){0};
    return env->error.status;
}

spill_status spill_num_partitions(spill_ds *ds, size_t *count)
{
    sp_job job = {0};
    *count = sp_job_plan(&job, ds, 0, false) ? ds->facts.partitions : 0;
    return sp_job_end(&job, ds->ctx);
}
