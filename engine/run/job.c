#include "engine/run/job.h"

#include "engine/graph/lifetime.h"
#include "engine/resume/progress.h"
#include "engine/resume/recovery.h"

enum { RETRIES_MAX = 32 };

static void swap(sp_arena *a, sp_arena *b)
{
    sp_arena was_a = *a;
    *a = *b;
    *b = was_a;
}

/* What the operator learns goes to the context's arena, and has to last as long as the dataset. */
static bool ask_operator(spill_ds *ds, bool dry)
{
    swap(&ds->ctx->arena, sp_dataset_arena(ds));
    bool ok = ds->is.op->survey(ds, dry);
    swap(&ds->ctx->arena, sp_dataset_arena(ds));
    return ok;
}

static bool survey(spill_ds *ds, bool dry)
{
    sp_env *env = &ds->ctx->env;
    sp_facts *facts = &ds->facts;
    *facts = (sp_facts){.print = sp_fingerprint_start(env)};
    sp_digest_text(&facts->print.digest, ds->is.name);
    sp_digest_text(&facts->print.digest, ds->is.type->text);
    facts->plan = sp_checksum(ds->is.name, strlen(ds->is.name), 0);
    for (size_t i = 0; i < 2 && ds->is.inputs[i] != NULL; i++) {
        const sp_facts *input = &ds->is.inputs[i]->facts;
        facts->bytes = sp_min(facts->bytes + input->bytes, INT64_MAX);
        sp_fingerprint_add(&facts->print, &input->print);
        facts->plan = sp_checksum(&input->plan, sizeof input->plan, facts->plan);
    }
    facts->partitions = ds->is.partitions != 0     ? ds->is.partitions
                        : ds->is.inputs[0] != NULL ? ds->is.inputs[0]->facts.partitions
                                                   : SP_PARTITIONS_DEFAULT;
    /* A row that may differ between two runs may be shuffled to another piece. */
    if (ds->is.op->shuffles && facts->print.agreement != SP_SAME_ROWS)
        facts->print.agreement = SP_SAME_WHOLE;

    sp_digest_number(&facts->print.digest, facts->partitions);
    if (ds->is.op->survey != NULL && !ask_operator(ds, dry))
        return false;
    ds->surveyed = facts->partitions <= SP_PARTITIONS_MAX;
    return ds->surveyed || sp_fail(env, SPILL_ERR_USAGE, "%s: partitions are limited to %d",
                                   ds->is.name, SP_PARTITIONS_MAX);
}

/* Plans one step, before all that have been planned so far. */
static sp_step *add_step(sp_job *job, spill_ds *ds, const sp_operator *op, unsigned needs)
{
    sp_step *step = sp_alloc(&ds->ctx->env, sizeof *step + op->state_bytes);
    if (step == NULL)
        return NULL;
    step->op = op;
    step->ds = ds;
    step->job = job;
    step->needs = needs;
    step->lists_escape = ds->lists_escape;
    step->next = job->first;
    job->first = step;
    for (size_t i = 0; op->plan == NULL && i < 2 && ds->is.inputs[i] != NULL; i++)
        step->input_needs[i] = needs;
    return op->plan == NULL || op->plan(step) ? step : NULL;
}

static bool has_lists(const sp_type *type)
{
    for (size_t i = 0; i < type->width; i++) {
        const sp_type *field = type->fields[i];
        if (field->kind == SP_LIST || (field->kind == SP_OPTION && has_lists(field->parts[0])))
            return true;
    }
    return false;
}

/* Whether the operator is known to keep none of its input: one that does has a plan to say so. */
static bool only_streams(const sp_operator *op)
{
    return op->state_bytes == 0 &&
           (op->plan == NULL || (op->plan == sp_plan_placed && op->prepare == NULL));
}

/* Only a consumer that reads at will may stop short of the end. */
static unsigned spelt_out(unsigned needs)
{
    return needs != 0 && !(needs & SP_AT_WILL) ? needs | SP_RESUMABLE : needs;
}

static void tell_inputs(const sp_step *step)
{
    const spill_ds *ds = step->ds;
    bool keeps = !only_streams(step->op) || (ds->lists_escape && has_lists(ds->is.type));
    for (size_t side = 0; side < 2 && ds->is.inputs[side] != NULL; side++) {
        ds->is.inputs[side]->needs |= spelt_out(step->input_needs[side]);
        ds->is.inputs[side]->lists_escape |= keeps;
    }
}

/* A pin reads a checkpoint, which reads a cache, which reads the dataset's own step; each only if
 * it must. */
static bool plan_dataset(sp_job *job, spill_ds *ds)
{
    bool checkpoints = ds->checkpoint_label != NULL;
    ds->lists_escape |= ds->pin || checkpoints || ds->persist;
    const sp_operator *layers[] = {
        ds->pin ? &sp_pin_operator : NULL,
        checkpoints ? &sp_checkpoint_operator : NULL,
        ds->persist && (!checkpoints || sp_stored_complete(ds->cache)) ? &sp_cache_operator : NULL,
        ds->facts.partitions == 0 ? &sp_empty_operator : ds->is.op,
    };
    sp_step **link = &ds->step;
    unsigned needs = ds->needs;
    for (size_t i = 0; i < SP_LENGTH(layers); i++) {
        if (layers[i] == NULL)
            continue;
        sp_step *step = *link = add_step(job, ds, layers[i], needs);
        if (step == NULL)
            return false;
        if (step->op == ds->is.op)
            tell_inputs(step);
        link = &step->inputs[0];
        needs = step->input_needs[0];
        if (needs == 0)
            break;
    }
    return true;
}

static void find_progress_dirs(spill_ds **lineage, size_t count)
{
    for (size_t i = 0; i < count; i++)
        lineage[i]->fed_dir = NULL;
    for (size_t i = count; i-- > 0;) {
        spill_ds *it = lineage[i];
        if (it->checkpoint_dir != NULL && it->checkpointed == NULL)
            it->fed_dir = it->checkpoint_dir;
        it->progress_dir = it->ctx->resume_dir != NULL ? it->ctx->resume_dir : it->fed_dir;
        for (size_t side = 0; it->fed_dir != NULL && side < 2 && it->is.inputs[side] != NULL;
             side++)
            it->is.inputs[side]->fed_dir = it->fed_dir;
    }
}

bool sp_job_plan(sp_job *job, spill_ds *ds, unsigned needs, bool dry)
{
    if (!sp_dataset_usable(ds) || !sp_keep_going(&ds->ctx->env) ||
        !sp_dataset_lineage(ds, &job->lineage))
        return false;
    spill_ds **lineage = job->lineage.data;
    size_t count = job->lineage.bytes / sizeof(spill_ds *);
    job->dry = dry;
    find_progress_dirs(lineage, count);
    for (size_t i = 0; i < count; i++) {
        lineage[i]->needs = 0;
        lineage[i]->lists_escape = lineage[i] == ds;
        if (!lineage[i]->surveyed &&
            !((!dry || sp_buffer_append(&ds->ctx->env, &job->surveyed_dry, &lineage[i],
                                        sizeof(spill_ds *))) &&
              survey(lineage[i], dry)))
            return false;
    }
    job->tallies = ds->facts.print.tallies;
    ds->needs = spelt_out(needs);
    for (size_t i = count; i-- > 0;) {
        if (lineage[i]->needs != 0 && !plan_dataset(job, lineage[i]))
            return false;
    }
    for (sp_step *step = job->first; step != NULL; step = step->next) {
        for (size_t i = 0; step->op == step->ds->is.op && i < 2; i++)
            step->inputs[i] = step->input_needs[i] != 0 ? step->ds->is.inputs[i]->step : NULL;
    }
    job->result = ds->step;
    return true;
}

/* Placed pieces depend on the facts alone, unless two computations may differ as wholes. Others
 * depend on the very stores that they are read from. */
static void lay_out(sp_step *step)
{
    const spill_ds *ds = step->ds;
    bool stored = sp_stored_complete(step->stored);
    bool has_runs = step->op == ds->is.op && (ds->runs[0] != NULL || ds->runs[1] != NULL);
    for (size_t i = 0; i < 2; i++)
        step->streams[i] =
            step->inputs[i] != NULL && !stored && (!has_runs || (i == 0 && step->sieves > 0));

    sp_digest digest = {step->pieces, 0};
    bool placed = stored || step->op == &sp_cache_operator || (step->needs & SP_PLACED);
    if (ds->facts.print.agreement == SP_SAME_WHOLE || !placed) {
        sp_digest_number(&digest, step->choices);
        sp_digest_number(&digest, stored ? step->stored->store->id : step->needs & SP_PLACED);
        for (size_t i = 0; i < 2; i++) {
            sp_digest_number(&digest, step->streams[i] ? step->inputs[i]->layout : 0);
            sp_digest_number(&digest, has_runs && ds->runs[i] != NULL ? ds->runs[i]->store->id : 0);
        }
    }
    step->layout = digest.low;
}

static bool prepare(sp_job *job)
{
    for (sp_step *step = job->first; step != NULL; step = step->next) {
        if (!sp_stored_complete(step->stored)) {
            if (step->op->prepare == NULL)
                sp_step_follow(step);
            else if (!step->op->prepare(step))
                return false;
        }
        if (sp_stored_complete(step->stored)) {
            step->pieces = step->stored->count;
            step->depth = step->weight = step->sieves = 0;
        }
        lay_out(step);
        sp_dataset_find_depth(step->ds);
    }
    return true;
}

bool sp_job_start(sp_job *job, spill_ds *ds, unsigned needs)
{
    while (!(sp_job_plan(job, ds, needs, false) && prepare(job))) {
        if (!sp_job_retry(job, ds->ctx))
            return false;
    }
    return true;
}

/* Gives whether anything that was damaged has been dropped. */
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
    for (size_t i = 0; i < job->surveyed_dry.bytes / sizeof(spill_ds *); i++) {
        spill_ds *ds = ((spill_ds **)job->surveyed_dry.data)[i];
        ds->surveyed = false;
        sp_dataset_drop_order(ds);
    }
    sp_buffer_free(env, &job->surveyed_dry);
    sp_buffer_free(env, &job->lineage);
    *job = (sp_job){.retries = job->retries, .damage = job->damage};
    bool dropped = env->error.status == SPILL_ERR_DAMAGED && sp_drop_damaged(ctx);
    if (ctx->journals != NULL)
        sp_progress_sweep(ctx);
    return dropped;
}

bool sp_job_retry(sp_job *job, spill_ctx *ctx)
{
    sp_env *env = &ctx->env;
    /* What the failed attempt added to accumulators cannot be taken back. */
    if (env->error.status != SPILL_ERR_DAMAGED || job->tallies || job->retries == RETRIES_MAX ||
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
    bool unmended = job->damage != NULL && env->error.status == SPILL_ERR_IO;
    release(job, ctx);
    if (unmended) {
        sp_error_prefix(env, "%s, and cannot be recomputed", job->damage->message);
        env->error.status = SPILL_ERR_DAMAGED;
        sp_salvage_checkpoints(ctx);
    }
    sp_free(env, job->damage);
    *job = (sp_job){0};
    return env->error.status;
}

spill_status spill_num_partitions(spill_ds *ds, size_t *count)
{
    sp_job job = {0};
    *count = sp_job_plan(&job, ds, 0, false) ? ds->facts.partitions : 0;
    return sp_job_end(&job, ds->ctx);
}
