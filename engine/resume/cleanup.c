#include "engine/resume/cleanup.h"

#include <stdlib.h>

#include "engine/resume/registry.h"

typedef struct removal {
    spill_ctx *ctx;
    sp_buffer digests; /* the high half of the fingerprint of each dataset to clean up after */
    bool only_runs;    /* remove only the journals of shuffles and sorts */
} removal;

static int by_value(const void *a, const void *b)
{
    return (sp_load64(a) > sp_load64(b)) - (sp_load64(a) < sp_load64(b));
}

static bool note_digest(sp_buffer *digests, const spill_ds *ds)
{
    return !ds->analysed || sp_buffer_append(&ds->ctx->env, digests,
                                             &ds->facts.fingerprint.digest.high, sizeof(uint64_t));
}

static bool remove_if_listed(sp_env *env, void *arg, const sp_listed_journal *listed)
{
    const removal *it = arg;
    if (!(it->only_runs ? strncmp(listed->role, "runs", strlen("runs")) == 0
                        : sp_role_is_progress(listed->role)))
        return true;
    sp_removal outcome;
    if (bsearch(&listed->digest.high, it->digests.data, it->digests.bytes / sizeof(uint64_t),
                sizeof(uint64_t), by_value) == NULL)
        return true;
    /* A journal that this context has open is removed when the registry closes it. */
    sp_journal *held = sp_registry_find(it->ctx, listed->path);
    if (held != NULL)
        held->obsolete = true;
    return held != NULL || sp_journal_remove(env, listed->path, &outcome);
}

static bool remove_from(removal *it, const char *folder)
{
    if (folder == NULL || it->digests.bytes == 0)
        return true;
    qsort(it->digests.data, it->digests.bytes / sizeof(uint64_t), sizeof(uint64_t), by_value);
    return sp_journals_list(&it->ctx->env, folder, remove_if_listed, it);
}

bool sp_cleanup_shuffles(spill_ctx *ctx, const sp_buffer *lineage)
{
    spill_ds **datasets = lineage->data;
    size_t count = lineage->bytes / sizeof(spill_ds *);
    removal it = {ctx, .only_runs = true};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        sp_dataset_drop_runs(datasets[i]);
        ok = datasets[i]->facts.fingerprint.accumulates || note_digest(&it.digests, datasets[i]);
    }
    ok = ok && remove_from(&it, datasets[count - 1]->planning.progress_dir);
    sp_buffer_free(&ctx->env, &it.digests);
    return ok;
}

bool sp_cleanup_later(const spill_ds *ds)
{
    return ds->ctx->resume_dir == NULL || note_digest(&ds->ctx->stale_progress, ds);
}

void sp_cleanup_progress(spill_ctx *ctx)
{
    sp_env *env = &ctx->env;
    sp_registry_sweep(ctx);
    removal it = {ctx, .digests = ctx->stale_progress};
    bool ok = ctx->resume_dir != NULL && sp_keep_going(env);
    for (const spill_ds *ds = ctx->newest_dataset; ok && ds != NULL; ds = ds->older)
        ok = note_digest(&it.digests, ds);
    /* Runs take long to remove, so they go first: a job that is killed meanwhile must still find
     * the results of its actions. */
    removal runs = {ctx, .digests = it.digests, .only_runs = true};
    if (ok && !(remove_from(&runs, ctx->resume_dir) && remove_from(&it, ctx->resume_dir)))
        sp_notice(ctx, "the job is done, but its progress remains: %s", env->error.message);
    sp_buffer_free(env, &it.digests);
}
