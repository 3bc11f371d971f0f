#include "ops/wide/catch.h"

#include "engine/resume/progress.h"
#include "shuffle/hash/scatter.h"

typedef struct sp_catcher {
    sp_scatter *scatter;
    sp_commit_group lot;
    bool idle; /* the journal has what this piece gives */
} sp_catcher;

/* What a filter catches depends on its size and on the very runs that it was loaded from. */
bool sp_catch_open(sp_step *step)
{
    static const sp_purpose purpose = {"runs-caught", "the filtered shuffle"};
    sp_match *it = sp_match_of(step);
    spill_ctx *ctx = step->ds->ctx;
    const sp_runs *keyed = it->exchange.keyed;
    sp_digest layout = {keyed->store->id, step->inputs[0]->layout};
    sp_digest_number(&layout, it->key_filter_bytes);
    if (it->streamed_pieces > 0 && !sp_progress_open(step, purpose, &it->journal))
        return false;
    /* As the choice, since not even a complete journal of another filter is any use. */
    if (it->journal != NULL &&
        !sp_progress_begin(step, purpose, it->journal, it->streamed_pieces, 0, layout.low))
        return false;
    it->exchange.left =
        sp_exchange_runs(ctx, it->journal, keyed->cut, ctx->workers,
                         sp_matching_of(step)->sides[1 - it->held].keying.value->width > 0);
    return it->exchange.left != NULL &&
           (it->catchers = sp_alloc(&ctx->env, ctx->workers * sizeof(sp_catcher))) != NULL;
}

bool sp_catch_add(const sp_match *it, sp_env *env, sp_records records)
{
    sp_catcher *catcher = it->catchers != NULL ? &it->catchers[env->index] : NULL;
    return catcher == NULL || catcher->idle || sp_scatter_add(catcher->scatter, &records);
}

bool sp_catch_start_piece(const sp_match *it, sp_env *env, size_t piece)
{
    sp_catcher *catcher = &it->catchers[env->index];
    sp_runs *runs = it->exchange.left;
    catcher->idle = it->journal != NULL && it->journal->done[piece];
    if (catcher->idle || catcher->scatter != NULL)
        return true;
    return (it->journal == NULL || sp_commit_group_open(&catcher->lot, env, it->journal)) &&
           (catcher->scatter = sp_scatter_open(env, runs, env->index, 0, sp_cut_runs(runs->cut),
                                               env->sizes.share_bytes)) != NULL;
}

static bool finish_catch(const sp_match *it, sp_catcher *catcher)
{
    return it->journal == NULL ? sp_scatter_finish(catcher->scatter)
                               : catcher->lot.pieces.bytes == 0 ||
                                     (sp_scatter_finish(catcher->scatter) &&
                                      sp_exchange_seal(&catcher->lot, it->exchange.left));
}

bool sp_catch_end_piece(const sp_match *it, sp_env *env, size_t piece)
{
    sp_catcher *catcher = &it->catchers[env->index];
    if (it->journal == NULL || catcher->idle)
        return true;
    catcher->idle = true;
    return sp_commit_group_add(&catcher->lot, piece) &&
           (!sp_commit_group_is_due(&catcher->lot, 1) || finish_catch(it, catcher));
}

static bool end_catcher(sp_env *env, void *arg, size_t worker)
{
    (void)env;
    sp_step *step = arg;
    const sp_match *it = sp_match_of(step);
    sp_catcher *catcher = &it->catchers[worker];
    bool wanted = sp_ok(sp_step_env(step));
    bool ok = catcher->scatter == NULL || !wanted || finish_catch(it, catcher);
    sp_scatter_free(catcher->scatter);
    sp_commit_group_close(&catcher->lot);
    return ok;
}

bool sp_catch_close(sp_step *step)
{
    sp_match *it = sp_match_of(step);
    spill_ctx *ctx = step->ds->ctx;
    if (it->catchers == NULL)
        return true;
    sp_tasks tasks = {end_catcher, step, ctx->workers, 0, ctx->workers, .pinned = true};
    bool ok = sp_pool_run(ctx->pool, &tasks);
    sp_free(&ctx->env, it->catchers);
    it->catchers = NULL;
    return ok && (it->journal == NULL || !sp_ok(&ctx->env) ||
                  sp_exchange_unite(&ctx->env, it->journal, it->exchange.left));
}
