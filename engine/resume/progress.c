#include "engine/resume/progress.h"

#include <stdlib.h>
#include <unistd.h>

#include "checkpoint/folder.h"
#include "engine/graph/accumulator.h"
#include "engine/graph/plan.h"
#include "engine/resume/provenance.h"

/* A power cut loses little, and syncing takes at most a tenth of the time, however slow the disk.
 */
static const double commit_seconds_min = 1;
static const double intervals_per_commit = 10;

/* A hash of the functions that a stream of each of the step's inputs runs now. */
static uint64_t span_of(const sp_step *step)
{
    sp_digest digest = {step->ds->id, 0};
    for (sp_step *it = step->job->first; it != NULL && it != step; it = it->next) {
        sp_digest span = {0};
        for (size_t i = 0; i < 2; i++)
            sp_digest_number(&span, it->streams[i] ? it->inputs[i]->span : 0);
        sp_digest_add(&span, &it->ds->facts.fingerprint.digest, sizeof span);
        it->span =
            it->ds->facts.fingerprint.accumulates && !sp_stored_complete(it->stored) ? span.low : 0;
    }
    for (size_t i = 0; i < 2; i++)
        sp_digest_number(&digest, step->inputs[i] != NULL ? step->inputs[i]->span : 0);
    return digest.low;
}

static bool is_progress(const char *role)
{
    return *role != '\0' && strcmp(role, SP_ROLE_ORDER) != 0;
}

static bool name_journal(const sp_step *step, const char *folder, const char *role, sp_path *path)
{
    sp_env *env = sp_step_env(step);
    const sp_fingerprint *fingerprint = &step->ds->facts.fingerprint;
    sp_digest digest = fingerprint->digest;
    /* The high half stays, by which a dataset's journals are found to be removed. */
    if (fingerprint->accumulates)
        digest.low ^= span_of(step);
    else if (fingerprint->prints && is_progress(role))
        digest.low ^= step->ds->id;
    return sp_journal_path(env, path, folder, digest, role);
}

static sp_journal *look_up(const spill_ctx *ctx, const char *path)
{
    sp_journal *journal = ctx->journals;
    while (journal != NULL && strcmp(journal->store->folder, path) != 0)
        journal = journal->next;
    return journal;
}

sp_journal *sp_progress_journal(const sp_step *step, const char *folder, const char *role)
{
    spill_ctx *ctx = step->ds->ctx;
    sp_path path;
    if (!name_journal(step, folder, role, &path))
        return NULL;
    sp_journal *journal = look_up(ctx, path.text);
    if (journal == NULL && (journal = sp_journal_open(&ctx->env, path.text)) != NULL) {
        journal->next = ctx->journals;
        ctx->journals = journal;
    }
    return journal;
}

bool sp_progress_check(const sp_step *step, sp_journal *journal)
{
    spill_ctx *ctx = step->ds->ctx;
    if (journal->checked || !(step->job->accumulates || (step->needs & SP_CHECKED)))
        return true;
    if (!sp_journal_check(&ctx->env, journal))
        return false;
    if (journal->lost_count > 0)
        sp_notice(ctx, "%s is damaged; recomputing %zu of its pieces", journal->store->folder,
                  journal->lost_count);
    return true;
}

/* A job that has just been killed holds its locks until the kernel has freed its memory. */
static bool acquire_patiently(spill_ctx *ctx, sp_journal *journal, const sp_buffer *label)
{
    while (sp_keep_going(&ctx->env) && sp_journal_acquire(&ctx->env, journal, label)) {
        if (journal->writable || journal->label.bytes == 0 ||
            ctx->lock_retries == SP_LOCK_RETRIES_PER_SECOND)
            return true;
        ctx->lock_retries++;
        usleep(SP_LOCK_RETRY_MICROSECONDS);
    }
    return false;
}

static bool acquire(sp_step *step, sp_purpose purpose, const sp_buffer *label, sp_journal **out)
{
    spill_ctx *ctx = step->ds->ctx;
    sp_env *env = &ctx->env;
    sp_journal *journal = sp_progress_journal(step, step->ds->planning.progress_dir, purpose.role);
    if (journal == NULL || journal->store->holders > 1)
        return journal != NULL;
    journal->store->scattered = true;
    if (!journal->writable && !acquire_patiently(ctx, journal, label))
        return false;
    if (!journal->writable) {
        if (label != NULL)
            sp_notice(ctx, "another job holds %s, so this one keeps no progress of %s",
                      journal->store->folder, purpose.noun);
        return true;
    }
    journal->obsolete = false;
    *out = journal;
    return sp_journal_keep(env, journal) && sp_progress_check(step, journal);
}

bool sp_progress_find(sp_step *step, sp_purpose purpose, sp_journal **journal)
{
    *journal = NULL;
    if (!sp_keeps_progress(step->ds) || step->ds->facts.fingerprint.accumulates || step->job->dry)
        return true;
    if (!acquire(step, purpose, NULL, journal))
        return false;
    if (*journal != NULL && !sp_journal_complete(*journal))
        *journal = NULL;
    return true;
}

bool sp_progress_open(sp_step *step, sp_purpose purpose, sp_journal **journal)
{
    const spill_ds *ds = step->ds;
    spill_ctx *ctx = ds->ctx;
    const char *doubt = ds->facts.fingerprint.unknown;
    *journal = NULL;
    if (ctx->resume_dir != NULL && doubt != NULL && doubt != ctx->last_doubt)
        sp_notice(ctx, "cannot keep the progress of %s: %s", ds->def.name, ctx->last_doubt = doubt);
    if (!sp_keeps_progress(ds))
        return true;
    sp_buffer label = {0};
    bool ok = sp_provenance_label(ds, &step->job->lineage, &label) &&
              acquire(step, purpose, &label, journal) &&
              (*journal == NULL || (*journal)->done_count > 0 ||
               sp_provenance_explain(ds, ds->planning.progress_dir, purpose.role, &label));
    sp_buffer_free(&ctx->env, &label);
    return ok;
}

bool sp_progress_take_up(const sp_step *step, sp_purpose purpose, sp_journal *journal)
{
    spill_ctx *ctx = step->ds->ctx;
    const char *name = step->ds->def.name;
    if (sp_journal_complete(journal))
        sp_notice(ctx, "reusing %s of %s", purpose.noun, name);
    else if (journal->done_count > 0)
        sp_notice(ctx, "reusing %zu of %zu pieces of %s of %s", journal->done_count,
                  journal->pieces, purpose.noun, name);
    bool ok = sp_accumulate_all(ctx, &journal->accumulator_deltas);
    sp_buffer_free(&ctx->env, &journal->accumulator_deltas);
    return ok;
}

bool sp_progress_begin(const sp_step *step, sp_purpose purpose, sp_journal *journal, size_t pieces,
                       uint64_t layout, uint64_t choice)
{
    spill_ctx *ctx = step->ds->ctx;
    size_t had = journal->done_count;
    if (!(sp_journal_complete(journal) && journal->choice == choice) &&
        !sp_journal_begin(&ctx->env, journal, pieces, layout, choice, ctx->workers + 1))
        return false;
    if (journal->done_count < had)
        sp_notice(ctx, "starting %s of %s over, as its pieces are no longer the same", purpose.noun,
                  step->ds->def.name);
    return sp_progress_take_up(step, purpose, journal);
}

bool sp_progress_commit(spill_ctx *ctx)
{
    for (sp_journal *it = ctx->journals; it != NULL; it = it->next) {
        if (it->writable && !it->obsolete && !sp_journal_commit(&ctx->env, it))
            return false;
    }
    return true;
}

bool sp_progress_commit_if_due(spill_ctx *ctx)
{
    double start = sp_seconds();
    if (!sp_ok(&ctx->env) || ctx->shared.cancelled || start < ctx->commit_due_seconds ||
        start < ctx->shared.start_seconds + commit_seconds_min)
        return true;
    bool ok = sp_progress_commit(ctx);
    double now = sp_seconds();
    ctx->commit_due_seconds = now + commit_seconds_min + (now - start) * intervals_per_commit;
    return ok;
}

typedef struct removal {
    spill_ctx *ctx;
    sp_buffer prints; /* their high halves */
    bool only_runs;
} removal;

static int by_value(const void *a, const void *b)
{
    return (sp_load64(a) > sp_load64(b)) - (sp_load64(a) < sp_load64(b));
}

static bool note_print(sp_buffer *prints, const spill_ds *ds)
{
    return !ds->analysed || sp_buffer_append(&ds->ctx->env, prints,
                                             &ds->facts.fingerprint.digest.high, sizeof(uint64_t));
}

static bool remove_if_ours(sp_env *env, void *arg, const sp_listed *listed)
{
    const removal *it = arg;
    if (!(it->only_runs ? strncmp(listed->role, "runs", strlen("runs")) == 0
                        : is_progress(listed->role)))
        return true;
    sp_removal outcome;
    if (bsearch(&listed->digest.high, it->prints.data, it->prints.bytes / sizeof(uint64_t),
                sizeof(uint64_t), by_value) == NULL)
        return true;
    sp_journal *held = look_up(it->ctx, listed->path);
    if (held != NULL)
        held->obsolete = true;
    return held != NULL || sp_journal_remove(env, listed->path, &outcome);
}

static bool remove_from(removal *it, const char *folder)
{
    if (folder == NULL || it->prints.bytes == 0)
        return true;
    qsort(it->prints.data, it->prints.bytes / sizeof(uint64_t), sizeof(uint64_t), by_value);
    return sp_journals_list(&it->ctx->env, folder, remove_if_ours, it);
}

bool sp_progress_drop(spill_ctx *ctx, const sp_buffer *lineage)
{
    spill_ds **datasets = lineage->data;
    size_t count = lineage->bytes / sizeof(spill_ds *);
    removal it = {ctx, .only_runs = true};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        sp_dataset_drop_runs(datasets[i]);
        ok = datasets[i]->facts.fingerprint.accumulates || note_print(&it.prints, datasets[i]);
    }
    ok = ok && remove_from(&it, datasets[count - 1]->planning.progress_dir);
    sp_buffer_free(&ctx->env, &it.prints);
    return ok;
}

void sp_progress_sweep(spill_ctx *ctx)
{
    sp_env *env = &ctx->env;
    for (sp_journal **link = &ctx->journals, *it; (it = *link) != NULL;) {
        if (it->store->holders > 1) {
            link = &it->next;
            continue;
        }
        *link = it->next;
        sp_journal_leave(env, it);
        sp_removal outcome;
        if (it->obsolete && sp_ok(env) && !sp_journal_remove(env, it->store->folder, &outcome))
            sp_error_prefix(env, "after a checkpoint");
        sp_journal_free(env, it);
    }
}

bool sp_progress_mark_stale(const spill_ds *ds)
{
    return ds->ctx->resume_dir == NULL || note_print(&ds->ctx->stale_progress, ds);
}

void sp_progress_end(spill_ctx *ctx)
{
    sp_env *env = &ctx->env;
    sp_progress_sweep(ctx);
    removal it = {ctx, .prints = ctx->stale_progress};
    bool ok = ctx->resume_dir != NULL && sp_keep_going(env);
    for (const spill_ds *ds = ctx->newest_dataset; ok && ds != NULL; ds = ds->older)
        ok = note_print(&it.prints, ds);
    /* Runs take long to remove. A job that is killed meanwhile must still know its results. */
    removal runs = {ctx, .prints = it.prints, .only_runs = true};
    if (ok && !(remove_from(&runs, ctx->resume_dir) && remove_from(&it, ctx->resume_dir)))
        sp_notice(ctx, "the job is done, but its progress remains: %s", env->error.message);
    sp_buffer_free(env, &it.prints);
}
