#include "engine/graph/plan.h"

#include <assert.h>

#include "engine/graph/empty.h"
#include "engine/graph/pushdown.h"

static void swap(sp_arena *a, sp_arena *b)
{
    sp_arena was_a = *a;
    *a = *b;
    *b = was_a;
}

/* An operator allocates from the context's arena, but what it learns must last as long as the
 * dataset. So the dataset's arena takes that place during the call. It is also given an empty
 * digest and no doubt, so that what it adds can be kept apart from its inputs' fingerprints. */
static bool call_analyse(spill_ds *ds, bool dry)
{
    sp_fingerprint *fingerprint = &ds->facts.fingerprint;
    sp_fingerprint before = *fingerprint;
    fingerprint->digest = (sp_digest){0};
    fingerprint->unknown = NULL;
    swap(&ds->ctx->arena, sp_dataset_arena(ds));
    bool ok = ds->def.op->analyse(ds, dry);
    swap(&ds->ctx->arena, sp_dataset_arena(ds));
    sp_digest_add(&ds->facts.job, &fingerprint->digest, sizeof(sp_digest));
    sp_fingerprint_add(&ds->facts.own, fingerprint);
    fingerprint->digest = before.digest;
    fingerprint->unknown = before.unknown != NULL ? before.unknown : fingerprint->unknown;
    return ok;
}

static bool analyse(spill_ds *ds, bool dry)
{
    sp_env *env = &ds->ctx->env;
    sp_facts *facts = &ds->facts;
    *facts = (sp_facts){.fingerprint = sp_fingerprint_start(env)};
    sp_digest_text(&facts->job, ds->def.name);
    sp_digest_text(&facts->job, ds->def.type->text);
    facts->own.digest = facts->job;
    sp_digest_number(&facts->job, ds->def.partitions);
    facts->plan = sp_checksum(ds->def.name, strlen(ds->def.name), 0);
    for (size_t i = 0; i < 2 && ds->def.inputs[i] != NULL; i++) {
        assert(ds->def.inputs[i]->analysed);
        const sp_facts *input = &ds->def.inputs[i]->facts;
        facts->bytes = sp_min(facts->bytes + input->bytes, INT64_MAX);
        facts->chosen_partitions = sp_max(facts->chosen_partitions, input->chosen_partitions);
        sp_fingerprint_add(&facts->fingerprint, &input->fingerprint);
        sp_digest_add(&facts->job, &input->job, sizeof input->job);
        facts->plan = sp_checksum(&input->plan, sizeof input->plan, facts->plan);
    }
    facts->partitions = ds->def.partitions != 0     ? ds->def.partitions
                        : ds->def.inputs[0] != NULL ? ds->def.inputs[0]->facts.partitions
                                                    : SP_PARTITIONS_DEFAULT;

    if (ds->def.op->analyse != NULL && !call_analyse(ds, dry))
        return false;
    if (ds->def.partitions != 0 || ds->def.inputs[0] == NULL)
        facts->chosen_partitions = facts->partitions;
    sp_digest_add(&facts->fingerprint.digest, &facts->job, sizeof facts->job);
    sp_digest_add(&facts->fingerprint.digest, &facts->files, sizeof facts->files);
    sp_digest_number(&facts->fingerprint.digest, facts->partitions);
    sp_digest_number(&facts->fingerprint.digest, facts->chosen_partitions);
    /* An incremental run keeps the additions with the files, so its other journals lack them. */
    if (ds->ctx->incremental != NULL && facts->fingerprint.accumulates)
        sp_digest_text(&facts->fingerprint.digest, "incremental");
    ds->analysed = facts->partitions <= SP_PARTITIONS_MAX;
    return ds->analysed || sp_fail(env, SPILL_ERR_USAGE, "%s: partitions are limited to %d",
                                   ds->def.name, SP_PARTITIONS_MAX);
}

/* Plans one step and puts it at the head of the job's list, ahead of its consumers. */
static sp_step *add_step(sp_job *job, spill_ds *ds, const sp_operator *op, unsigned needs)
{
    if (needs & SP_FIXED_PIECES)
        needs |= SP_FIXED_ORDER;
    if (op->choose != NULL)
        op = op->choose(ds, needs);
    sp_step *step = sp_alloc(&ds->ctx->env, sizeof *step + op->state_bytes);
    if (step == NULL)
        return NULL;
    step->op = op;
    step->ds = ds;
    step->job = job;
    step->arena = &job->arena;
    step->needs = needs;
    step->lists_escape = ds->planning.lists_escape;
    step->may_reject = op->blames_rows && ds->def.inputs[0]->planning.has_origin;
    step->next = job->first;
    job->first = step;
    bool prints = ds->def.udf != NULL && ds->facts.fingerprint.prints;
    for (size_t i = 0; op->plan == NULL && i < 2 && ds->def.inputs[i] != NULL; i++)
        step->input_needs[i] = needs | (prints ? SP_FIXED_ORDER : 0);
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

/* Whether the operator is known to keep no rows of its input. One that does has a state or a plan
 * of its own. */
static bool only_streams(const sp_operator *op)
{
    return op->state_bytes == 0 &&
           (op->plan == NULL || (op->plan == sp_plan_fixed_pieces && op->prepare == NULL));
}

/* A consumer without random access reads to the end, which implies SP_RESUMABLE. */
static unsigned with_implied_needs(unsigned needs)
{
    needs &= ~(unsigned)SP_CONTRIBUTES;
    return needs != 0 && !(needs & SP_RANDOM_ACCESS) ? needs | SP_RESUMABLE : needs;
}

static void pass_needs_to_inputs(const sp_step *step)
{
    const spill_ds *ds = step->ds;
    bool keeps = !only_streams(step->op) || (ds->planning.lists_escape && has_lists(ds->def.type));
    for (size_t side = 0; side < 2 && ds->def.inputs[side] != NULL; side++) {
        ds->def.inputs[side]->planning.needs |= with_implied_needs(step->input_needs[side]);
        ds->def.inputs[side]->planning.lists_escape |= keeps;
        ds->def.inputs[side]->planning.needs_origin |=
            ds->ctx->rejects != NULL && ds->def.inputs[side]->planning.has_origin &&
            (step->may_reject || ds->planning.needs_origin);
    }
}

/* Plans a step for each mark, on top of the dataset's own: a checkpoint reads a cache, which reads
 * the operator. The chain ends at the first step that needs no input. */
static bool plan_dataset(sp_job *job, spill_ds *ds)
{
    ds->planning.lists_escape |= ds->marks.checkpoint != NULL || ds->marks.cache != NULL;
    bool uses_cache = !ds->planning.needs_origin &&
                      (ds->marks.checkpoint == NULL || sp_stored_complete(ds->kept.cache));
    const sp_operator *layers[] = {
        ds->marks.checkpoint,
        uses_cache ? ds->marks.cache : NULL,
        ds->facts.partitions == 0 ? &sp_empty_operator : ds->def.op,
    };
    sp_step **link = &ds->planning.step;
    unsigned needs = ds->planning.needs;
    for (size_t i = 0; i < SP_LENGTH(layers); i++) {
        if (layers[i] == NULL)
            continue;
        sp_step *step = *link = add_step(job, ds, layers[i], needs);
        if (step == NULL)
            return false;
        if (sp_step_computes(step)) {
            if (!sp_pushdown_plan(step))
                return false;
            pass_needs_to_inputs(step);
        }
        link = &step->inputs[0];
        needs = step->input_needs[0];
        if (needs == 0)
            break;
    }
    return true;
}

/* The ancestors of an unfinished checkpoint keep their progress in its folder, unless the context
 * has a resume folder. */
static void find_progress_dirs(spill_ds **lineage, size_t count)
{
    for (size_t i = 0; i < count; i++)
        lineage[i]->planning.pending_checkpoint_dir = NULL;
    for (size_t i = count; i-- > 0;) {
        spill_ds *it = lineage[i];
        if (it->marks.checkpoint_dir != NULL && it->kept.checkpointed == NULL)
            it->planning.pending_checkpoint_dir = it->marks.checkpoint_dir;
        it->planning.progress_dir =
            it->ctx->resume_dir != NULL ? it->ctx->resume_dir : it->planning.pending_checkpoint_dir;
        for (size_t side = 0; it->planning.pending_checkpoint_dir != NULL && side < 2 &&
                              it->def.inputs[side] != NULL;
             side++)
            it->def.inputs[side]->planning.pending_checkpoint_dir =
                it->planning.pending_checkpoint_dir;
    }
}

/* The answer must not depend on the memory, so it is no after a join, which may or may not stream
 * its input. Stored rows have no origin. A cache is passed over where one is needed, unless
 * computing its rows again would show. */
static bool has_origin(const spill_ds *ds)
{
    const sp_operator *op = ds->def.op;
    const sp_fingerprint *fingerprint = &ds->facts.fingerprint;
    bool would_show = fingerprint->varies || fingerprint->prints || ds->ctx->accumulators.bytes > 0;
    bool has = !op->shuffles && !op->orders && (ds->def.inputs[1] == NULL || op->concatenates) &&
               ds->marks.checkpoint == NULL && (ds->marks.cache == NULL || !would_show);
    for (size_t i = 0; i < 2 && ds->def.inputs[i] != NULL; i++)
        has &= ds->def.inputs[i]->planning.has_origin;
    return has;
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
        lineage[i]->planning.needs = 0;
        lineage[i]->planning.has_consumer = false;
        lineage[i]->planning.lists_escape = lineage[i] == ds;
        if (!lineage[i]->analysed &&
            !((!dry || sp_buffer_append(&ds->ctx->env, &job->analysed_dry, &lineage[i],
                                        sizeof(spill_ds *))) &&
              analyse(lineage[i], dry)))
            return false;
        lineage[i]->planning.has_origin = has_origin(lineage[i]);
        lineage[i]->planning.needs_origin = false;
    }
    job->accumulates = ds->facts.fingerprint.accumulates;
    ds->planning.needs = with_implied_needs(needs & ~(unsigned)SP_NO_FIELDS);
    ds->planning.pushdown = (sp_pushdown){.is_projected = (needs & SP_NO_FIELDS) != 0};
    for (size_t i = count; i-- > 0;) {
        if (lineage[i]->planning.needs != 0 && !plan_dataset(job, lineage[i]))
            return false;
    }
    for (sp_step *step = job->first; step != NULL; step = step->next) {
        for (size_t i = 0; sp_step_computes(step) && i < 2; i++)
            step->inputs[i] =
                step->input_needs[i] != 0 ? step->ds->def.inputs[i]->planning.step : NULL;
    }
    job->result = ds->planning.step;
    return true;
}

size_t sp_step_readers(const sp_step *step)
{
    size_t readers = step == step->job->result;
    for (const sp_step *it = step->next; it != NULL; it = it->next)
        readers += (size_t)(it->inputs[0] == step) + (it->inputs[1] == step);
    return readers;
}
