#include "engine/run/action.h"

#include <inttypes.h>
#include <stdio.h>

#include "checkpoint/folder.h"
#include "engine/resume/progress.h"
#include "engine/run/stage.h"
#include "formats/files/destination.h"
#include "formats/remote/object.h"

/* A shorter action is not worth a sync. */
static const double synced_seconds_min = 1;

/* Returns the action's memo with its store held, or NULL if it has none. */
static sp_journal *open_memo(spill_ds *ds, sp_digest key)
{
    spill_ctx *ctx = ds->ctx;
    if (ctx->resume_dir == NULL)
        return NULL;
    char role[sizeof "result-0123456789abcdef"];
    sp_digest_number(&key, ctx->actions++);
    snprintf(role, sizeof role, "result-%016" PRIx64, key.low);
    sp_job job = {0};
    sp_step step = {.ds = ds, .job = &job, .needs = SP_CHECKED};
    sp_journal *memo = NULL;
    if (sp_job_plan(&job, ds, 0, false) &&
        sp_progress_open(&step, (sp_purpose){role, "the result"}, &memo) && memo != NULL)
        sp_store_retain(memo->store);
    else
        memo = NULL;
    sp_job_end(&job, ctx);
    return memo;
}

static bool read_memo(sp_env *env, sp_journal *memo, void *result, size_t result_bytes)
{
    sp_buffer kept = {0};
    size_t count;
    bool found =
        memo != NULL && sp_journal_complete(memo) &&
        sp_read_chunk(env, memo->store, sp_journal_entries(memo, &count)->sequence, &kept) &&
        kept.bytes == result_bytes;
    if (found)
        memcpy(result, kept.data, result_bytes);
    sp_buffer_free(env, &kept);
    return found;
}

static bool write_memo(spill_ctx *ctx, sp_journal *memo, const void *result, size_t result_bytes,
                       bool synced)
{
    sp_env *env = &ctx->env;
    sp_commit_group group = {0};
    env->packed_pointer = false;
    bool ok = sp_journal_clear(env, memo) &&
              sp_journal_begin(env, memo, 1, 0, 0, ctx->workers + 1) &&
              sp_commit_group_open(&group, env, memo) && sp_commit_group_add(&group, 0) &&
              sp_commit_group_seal_bytes(&group, result, result_bytes) &&
              (!synced || sp_journal_commit(env, memo));
    sp_commit_group_close(&group);
    return ok;
}

static bool has_unfinished_checkpoint(spill_ds *ds)
{
    sp_buffer lineage = {0};
    bool found = !sp_dataset_lineage(ds, &lineage);
    for (size_t i = 0; !found && i < lineage.bytes / sizeof(spill_ds *); i++) {
        const spill_ds *it = ((spill_ds **)lineage.data)[i];
        found = it->marks.checkpoint_label != NULL && it->kept.checkpointed == NULL;
    }
    sp_buffer_free(&ds->ctx->env, &lineage);
    return found;
}

/* Does what an action would do apart from its result, which a memo has supplied: it completes
 * checkpoints, and adds to accumulators. */
static bool redo_side_effects(sp_job *job, spill_ds *ds, unsigned needs)
{
    static const sp_sink nowhere = {0};
    bool accumulates = ds->facts.fingerprint.accumulates;
    if (!accumulates && !has_unfinished_checkpoint(ds))
        return true;
    return sp_job_start(job, ds, needs) &&
           (!accumulates || sp_stage_run(ds->ctx, &(sp_stage){"tally", job->result, &nowhere,
                                                              .end = job->result->pieces}));
}

static spill_status end(sp_job *job, spill_ctx *ctx, sp_journal *memo)
{
    if (memo != NULL)
        sp_store_release(&ctx->env, memo->store);
    return sp_job_end(job, ctx);
}

spill_status sp_run_action(spill_ds *ds, unsigned needs, sp_digest key, sp_action_fn *act,
                           void *result, size_t result_bytes, const void *arg)
{
    spill_ctx *ctx = ds->ctx;
    sp_job job = {.is_last = ds == ctx->last_action};
    double start = sp_seconds();
    sp_journal *memo = open_memo(ds, key);
    bool ok;
    if (read_memo(&ctx->env, memo, result, result_bytes)) {
        sp_notice(ctx, "reusing the result of an action on %s", ds->def.name);
        ok = redo_side_effects(&job, ds, needs);
    } else {
        do {
            memset(result, 0, result_bytes);
            ok = sp_job_start(&job, ds, needs) && act(job.result, result, arg);
        } while (!ok && sp_job_retry(&job, ctx));
        ok = ok && (memo == NULL || write_memo(ctx, memo, result, result_bytes,
                                               sp_seconds() - start > synced_seconds_min));
    }
    spill_status status = end(&job, ctx, memo);
    if (!ok || status != SPILL_OK)
        memset(result, 0, result_bytes);
    return status;
}

/* A hash of an output's inodes, sizes and mtimes. It tells that output from any other, and
 * publishing does not change it. */
typedef struct output_identity {
    const char *folder;
    uint64_t sum;
} output_identity;

static void add_file(output_identity *it, const struct stat *status)
{
    int64_t facts[] = {(int64_t)status->st_ino, status->st_size, status->st_mtim.tv_sec,
                       status->st_mtim.tv_nsec};
    it->sum += sp_checksum(facts, sizeof facts, 0);
}

static bool add_part(sp_env *env, void *arg, const char *name)
{
    output_identity *it = arg;
    sp_path path;
    struct stat status;
    if (strncmp(name, "part-", strlen("part-")) != 0 && strchr(name, '=') == NULL)
        return true;
    if (!sp_path_printf(env, &path, "%s/%s", it->folder, name) ||
        !sp_path_stat(env, path.text, &status, NULL))
        return false;
    output_identity inner = {path.text, 0};
    if (!S_ISDIR(status.st_mode))
        add_file(&inner, &status);
    else if (!sp_folder_list(env, path.text, add_part, &inner))
        return false;
    it->sum += inner.sum;
    return true;
}

static bool identify(sp_env *env, const struct stat *status, const char *path, uint64_t *sum)
{
    output_identity it = {path, status->st_ino};
    if (!S_ISDIR(status->st_mode))
        add_file(&it, status);
    else if (!sp_folder_list(env, path, add_part, &it))
        return false;
    *sum = it.sum;
    return true;
}

static bool is_saved(sp_env *env, sp_journal *memo, const char *path)
{
    uint64_t then;
    uint64_t now;
    struct stat status;
    bool exists;
    if (sp_is_url(path))
        return read_memo(env, memo, &then, sizeof then) &&
               sp_destination_identify(env, path, &now) && now == then;
    return read_memo(env, memo, &then, sizeof then) && sp_path_probe(env, path, &status, &exists) &&
           exists && identify(env, &status, path, &now) && now == then;
}

/* The memo is written before the output is published. Otherwise a kill between the two would leave
 * a folder that the next run neither recognises nor may overwrite. */
static bool publish(spill_ctx *ctx, sp_journal *memo, sp_publication *out)
{
    sp_env *env = &ctx->env;
    struct stat status;
    uint64_t sum;
    /* An object at a URL has no version until it is uploaded, so there the memo comes second. */
    if (out->url != NULL)
        return sp_keep_going(env) && sp_destination_commit(env, out) &&
               (memo == NULL || !sp_destination_identify(env, out->url, &sum) ||
                write_memo(ctx, memo, &sum, sizeof sum, true));
    return sp_keep_going(env) &&
           (memo == NULL || out->streaming ||
            (sp_file_stat(env, &out->file, &status) &&
             identify(env, &status, out->draft.text, &sum) &&
             write_memo(ctx, memo, &sum, sizeof sum, true))) &&
           sp_publish_commit(env, out);
}

static void close_output(sp_env *env, sp_publication *out)
{
    /* A draft that belongs to a journal must stay for the next run. */
    if (sp_is_journalled_draft(out->draft.text))
        out->draft.text[0] = '\0';
    sp_destination_close(env, out);
    *out = (sp_publication){0};
}

spill_status sp_run_save(spill_ds *ds, sp_digest key, const char *path, sp_save_fn *write,
                         void *arg)
{
    spill_ctx *ctx = ds->ctx;
    sp_env *env = &ctx->env;
    if (!sp_dataset_usable(ds) || path == NULL) {
        sp_fail(env, SPILL_ERR_USAGE, "the output's path is NULL");
        return env->error.status;
    }
    sp_job job = {0};
    sp_digest_text(&key, path);
    sp_journal *memo = strcmp(path, "-") != 0 ? open_memo(ds, key) : NULL;
    if (is_saved(env, memo, path)) {
        sp_notice(ctx, "reusing %s, which an earlier run wrote", path);
        redo_side_effects(&job, ds, SP_READ | SP_FIXED_PIECES);
        return end(&job, ctx, memo);
    }
    sp_publication out = {0};
    bool ok;
    do {
        close_output(env, &out);
        ok = sp_ok(env) && write(ds, &job, &out, arg);
    } while (!ok && (!out.streaming || out.is_untouched) && sp_job_retry(&job, ctx));
    if (sp_job_end(&job, ctx) == SPILL_OK && ok)
        publish(ctx, memo, &out);
    close_output(env, &out);
    return end(&job, ctx, memo);
}
