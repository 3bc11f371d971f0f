#include "ops/wide/probe_shuffle.h"

#include "ops/wide/shuffle_journal.h"
#include "shuffle/hash/scatter.h"

typedef struct sp_probe_writer {
    sp_scatter *scatter;
    sp_commit_group group;
    bool idle; /* there is nothing to write: the journal already has this piece */
} sp_probe_writer;

/* Which rows a filter lets through depends on its size and on the runs that it was loaded from. */
bool sp_probe_shuffle_open(sp_step *step)
{
    sp_hash_join *it = sp_hash_join_of(step);
    spill_ctx *ctx = step->ds->ctx;
    const sp_runs *build = it->exchange.runs;
    sp_digest identity = {build->store->id, step->inputs[0]->layout};
    sp_digest_number(&identity, it->key_filter_bytes);
    /* The filter is given as the choice, not the layout: even a complete journal is of no use if it
     * was made with another filter. */
    sp_shuffle_setup setup = {.pieces = it->probe_pieces, .choice = identity.low};
    if (!sp_shuffle_journal_begin(step, SP_SHUFFLE_FILTERED, &setup, &it->journal))
        return false;
    it->exchange.probe =
        sp_shuffle_runs_open(&ctx->env, it->journal, build->partitioning, ctx->workers,
                             sp_join_spec_of(step)->sides[1 - it->build].layout.value->width > 0);
    if (it->exchange.probe == NULL)
        return false;
    it->exchange.probe->outgrows_cache = build->outgrows_cache;
    return (it->writers = sp_alloc(&ctx->env, ctx->workers * sizeof(sp_probe_writer))) != NULL;
}

bool sp_probe_shuffle_lacks(const sp_hash_join *it, size_t piece)
{
    return it->writers != NULL && (it->journal == NULL || !it->journal->done[piece]);
}

bool sp_probe_shuffle_add(const sp_hash_join *it, sp_env *env, sp_records records)
{
    sp_probe_writer *writer = it->writers != NULL ? &it->writers[env->index] : NULL;
    return writer == NULL || writer->idle || sp_scatter_add(writer->scatter, &records);
}

bool sp_probe_shuffle_start_piece(const sp_hash_join *it, sp_env *env, size_t piece)
{
    sp_probe_writer *writer = &it->writers[env->index];
    sp_runs *runs = it->exchange.probe;
    writer->idle = !sp_probe_shuffle_lacks(it, piece);
    if (writer->idle || writer->scatter != NULL)
        return true;
    return (it->journal == NULL || sp_commit_group_open(&writer->group, env, it->journal)) &&
           (writer->scatter =
                sp_scatter_open(env, runs, env->index, 0, sp_run_count(runs->partitioning),
                                sp_grant(env, sp_scatter_request_for(runs)))) != NULL;
}

static bool finish_writer(const sp_hash_join *it, sp_probe_writer *writer)
{
    return it->journal == NULL ? sp_scatter_finish(writer->scatter)
                               : writer->group.note.pieces.bytes == 0 ||
                                     (sp_scatter_finish(writer->scatter) &&
                                      sp_shuffle_runs_seal(&writer->group, it->exchange.probe));
}

bool sp_probe_shuffle_end_piece(const sp_hash_join *it, sp_env *env, size_t piece)
{
    sp_probe_writer *writer = &it->writers[env->index];
    if (it->journal == NULL || writer->idle)
        return true;
    writer->idle = true;
    return sp_commit_group_add(&writer->group, piece) &&
           (!sp_commit_group_is_due(&writer->group, 1) || finish_writer(it, writer));
}

static bool close_writer(sp_env *env, void *arg, size_t worker)
{
    (void)env;
    sp_step *step = arg;
    const sp_hash_join *it = sp_hash_join_of(step);
    sp_probe_writer *writer = &it->writers[worker];
    bool wanted = sp_ok(sp_step_env(step));
    bool ok = writer->scatter == NULL || !wanted || finish_writer(it, writer);
    sp_scatter_free(writer->scatter);
    sp_commit_group_close(&writer->group);
    return ok;
}

bool sp_probe_shuffle_close(sp_step *step)
{
    sp_hash_join *it = sp_hash_join_of(step);
    spill_ctx *ctx = step->ds->ctx;
    if (it->writers == NULL)
        return true;
    sp_tasks tasks = {close_writer,
                      step,
                      ctx->workers,
                      0,
                      ctx->workers,
                      .pinned = true,
                      .uses_caller = ctx->driver_works};
    bool ok = sp_pool_run(ctx->pool, &tasks);
    sp_free(&ctx->env, it->writers);
    it->writers = NULL;
    return ok && (it->journal == NULL || !sp_ok(&ctx->env) ||
                  sp_shuffle_runs_gather(&ctx->env, it->journal, it->exchange.probe));
}
