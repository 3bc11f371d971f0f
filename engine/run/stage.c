#include "engine/run/stage.h"

#include <assert.h>

#include "engine/graph/rejects.h"
#include "engine/resume/registry.h"
#include "engine/run/read_once.h"
#include "engine/run/scratch_use.h"
#include "storage/segment.h"

enum { STACK_BYTES_PER_OPERATOR = 256 };

typedef struct running_stage {
    sp_stage *stage;
    sp_task *tasks;     /* one for each worker; its env is set once it has begun */
    size_t least_bytes; /* what a worker needs to begin */
    size_t first;       /* the pieces between the two barriers at hand */
    size_t end;
    sp_read_once once;
    bool succeeded;
} running_stage;

static size_t depth_of(const sp_stage *stage)
{
    return stage->source != NULL ? stage->source->depth : 0;
}

static size_t span_of(const sp_stage *stage)
{
    return sp_max(stage->span, 1);
}

static uint64_t input_bytes_of(const sp_stage *stage)
{
    return stage->source != NULL ? stage->source->ds->facts.bytes : 0;
}

static sp_grants deal(const spill_ctx *ctx, const sp_stage *stage)
{
    sp_stage_demand demand = {sp_div_up(stage->end - stage->first, span_of(stage)), depth_of(stage),
                              .set_aside_bytes = stage->set_aside_bytes, input_bytes_of(stage)};
    demand.makes_sorted_runs = stage->makes_sorted_runs;
    /* The page cache would have to hold both the input and its runs. */
    demand.bypasses_cache =
        sp_scratch_is_direct(ctx->scratch) || sp_outgrows_cache(2 * demand.input_bytes);
    if (stage->source != NULL)
        demand.tenants = stage->source->demand;
    sp_demand_add(&demand.tenants, stage->request);
    if (stage->reads_once)
        sp_demand_add(&demand.tenants, sp_read_once_request);
    return sp_budget_deal(ctx, &demand);
}

size_t sp_stage_grant(spill_ctx *ctx, const sp_stage *stage)
{
    return sp_grant(&(sp_env){.shared = &ctx->shared, .sizes = deal(ctx, stage).sizes},
                    stage->request);
}

static void pull_piece(sp_stage *stage, sp_task *task, bool wanted)
{
    sp_env *env = task->env;
    if (task->stream == NULL && (task->stream = sp_step_open(stage->source, env)) == NULL)
        return;
    if (!sp_stream_seek(task->stream, task->piece))
        return;
    for (const sp_batch *batch; sp_keep_going(env) && sp_wait_for_room(env, 0) &&
                                (batch = sp_stream_next(task->stream)) != NULL;) {
        sp_count(env, SP_ROWS_OUT, batch->rows);
        if (wanted && batch->rows > 0 && stage->sink->consume != NULL &&
            !stage->sink->consume(task, batch))
            return;
    }
}

static bool is_journalled(const sp_stage *stage, size_t piece)
{
    return stage->journal != NULL &&
           (stage->was_complete || stage->journal->done[stage->journal_first + piece]);
}

static bool open_task(const sp_stage *stage, sp_task *task, sp_env *env)
{
    if ((task->state = sp_alloc(env, stage->sink->state_bytes)) == NULL)
        return false;
    task->env = env;
    env->packed_pointer = false;
    if (stage->journal != NULL) {
        if (!sp_commit_group_open(&task->group, env, stage->journal))
            return false;
        env->accumulator_deltas = &task->group.note.accumulator_deltas;
        env->reject_copies = &task->group.rejects;
    }
    return stage->sink->open == NULL || stage->sink->open(task);
}

static bool end_piece(const sp_stage *stage, sp_task *task)
{
    const sp_sink *sink = stage->sink;
    if (stage->reads_once && stage->can_go_on && sp_ok(task->env))
        task->env->wait_until_oldest(task->env);
    if ((sink->end_piece != NULL && !sink->end_piece(task)) || !sp_ok(task->env))
        return false;
    if (stage->journal == NULL)
        return true;
    return sp_commit_group_add(&task->group, stage->journal_first + task->piece) &&
           (!(sink->should_seal != NULL ? sink->should_seal(task)
                                        : sp_commit_group_is_due(&task->group, 1)) ||
            sink->seal(task));
}

/* How many of the first pieces have ended, when this one just has. */
static size_t count_ended(const running_stage *it, size_t piece)
{
    size_t span = span_of(it->stage);
    size_t oldest = it->first + sp_pool_oldest_task(it->stage->source->ds->ctx->pool) * span;
    return piece < oldest + span ? piece + 1 : oldest;
}

static bool run_piece(sp_env *env, running_stage *it, size_t piece)
{
    sp_stage *stage = it->stage;
    sp_task *task = &it->tasks[env->index];
    task->piece = piece;
    task->arg = stage->arg;
    bool wanted =
        !is_journalled(stage, piece) && (stage->sink->skips == NULL || !stage->sink->skips(task));
    if (!wanted && (stage->source == NULL || !sp_step_must_read(stage->source, piece)))
        return true;
    if (!sp_wait_for_room(env, task->env == NULL ? it->least_bytes : 0) ||
        (task->env == NULL && !open_task(stage, task, env)) ||
        (wanted && stage->sink->begin_piece != NULL && !stage->sink->begin_piece(task)))
        return false;

    if (stage->source != NULL)
        pull_piece(stage, task, wanted);
    else if (!sp_keep_going(env))
        return false;
    bool ok = wanted ? end_piece(stage, task) : sp_ok(env);
    if (ok && stage->reads_once && (ok = sp_keep_going(env)))
        sp_read_once_pass(&it->once, count_ended(it, piece));
    /* A short pipe leaves hundreds of empty pieces, which the workers would end in turn. */
    if (ok && stage->reads_once && sp_read_once_is_spent(&it->once, piece, it->end))
        sp_pool_leave_rest(env);
    /* The headroom passes to the next oldest task, so the stream must let go of it. */
    if (env->holds_large_record) {
        sp_stream_free(task->stream);
        task->stream = NULL;
    }
    sp_count(env, SP_PIECES_DONE, ok && wanted);
    return ok;
}

static bool run_span(sp_env *env, void *arg, size_t number)
{
    running_stage *it = arg;
    size_t piece = it->first + number * span_of(it->stage);
    size_t end = it->tasks[env->index].span_end = sp_min(piece + span_of(it->stage), it->end);
    while (piece < end && run_piece(env, it, piece))
        piece++;
    return piece == end;
}

static bool close_task(sp_env *env, void *arg, size_t worker)
{
    running_stage *it = arg;
    const sp_sink *sink = it->stage->sink;
    sp_task *task = &it->tasks[worker];
    if (task->env == NULL)
        return true;
    sp_stream_free(task->stream);
    bool ok = !it->succeeded ||
              (it->stage->journal != NULL ? task->group.note.pieces.bytes == 0 || sink->seal(task)
                                          : sink->finish == NULL || sink->finish(task));
    if (sink->close != NULL)
        sink->close(task);
    env->accumulator_deltas = NULL;
    env->reject_copies = NULL;
    sp_commit_group_close(&task->group);
    sp_segments_close(env);
    sp_free(env, task->state);
    return ok;
}

/* Runs the pieces from one barrier to the next, until all are done. */
static bool run_pieces(spill_ctx *ctx, running_stage *it, unsigned workers)
{
    sp_stage *stage = it->stage;
    for (it->first = stage->first; it->first < stage->end; it->first = stage->failed) {
        it->end = stage->end;
        if (stage->source != NULL && !sp_step_pass_barrier(stage->source, it->first, &it->end))
            return false;
        sp_tasks tasks = {run_span, it, workers,
                          .end = sp_div_up(it->end - it->first, span_of(stage)),
                          .uses_caller = ctx->driver_works};
        ctx->may_commit = true;
        bool ok = sp_pool_run(ctx->pool, &tasks) && sp_ok(&ctx->env);
        ctx->may_commit = false;
        stage->failed = sp_min(it->first + tasks.failed * span_of(stage), it->end);
        if (!ok)
            return false;
    }
    return true;
}

/* A driver that works ticks less regularly, and journals must be committed on time. A stage without
 * a source works on what the one before it made. A pipe may well be small. */
static bool suits_driver(const spill_ctx *ctx, const sp_stage *stage)
{
    return ctx->driver_may_work && ctx->journals == NULL &&
           (stage->source != NULL ? sp_dataset_is_small(stage->source->ds) || stage->reads_once
                                  : ctx->driver_works);
}

static bool close_tasks(spill_ctx *ctx, running_stage *it, unsigned workers)
{
    while (workers > 0 && it->tasks[workers - 1].env == NULL)
        workers--;
    sp_tasks tasks = {
        close_task, it, workers, 0, workers, .pinned = true, .uses_caller = ctx->driver_works};
    return sp_pool_run(ctx->pool, &tasks);
}

void sp_stage_tick(void *context)
{
    spill_ctx *ctx = context;
    sp_report_progress(ctx);
    sp_scratch_use_check(ctx);
    if (ctx->may_commit && !sp_registry_commit_if_due(ctx))
        spill_cancel(ctx);
}

bool sp_stage_run(spill_ctx *ctx, sp_stage *stage)
{
    sp_env *env = &ctx->env;
    assert(stage->journal == NULL || stage->sink->seal != NULL);
    stage->failed = stage->first;
    /* A complete journal may have been written with other pieces, so its `done` cannot be indexed.
     */
    stage->was_complete = stage->journal != NULL && sp_journal_complete(stage->journal);
    for (size_t i = stage->first; stage->journal != NULL && i < stage->end; i++)
        stage->reused += is_journalled(stage, i);
    sp_report_begin(ctx, stage->name, stage->end - stage->first, stage->reused);
    sp_scratch_use_begin(ctx, input_bytes_of(stage));
    spill_ds *consumed = stage->reads_last ? sp_scratch_use_consume(stage->source) : NULL;
    sp_read_once once = sp_read_once_find(stage->journal == NULL ? stage->source : NULL,
                                          stage->reads_last, stage->can_go_on, stage->has_begun);
    stage->reads_once = once.input != NULL;
    sp_grants grants = deal(ctx, stage);
    unsigned workers = grants.workers;
    ctx->driver_works = suits_driver(ctx, stage);
    sp_scratch_allow(ctx->scratch, grants.scratch_bytes);
    for (unsigned i = 0; i < workers; i++)
        sp_pool_env(ctx->pool, i)->sizes = grants.sizes;

    size_t stack_bytes = workers * depth_of(stage) * STACK_BYTES_PER_OPERATOR;
    running_stage it = {stage, sp_alloc(env, workers * sizeof(sp_task)),
                        .least_bytes = grants.least_bytes, .once = once};
    size_t pipe_bytes = workers * sp_grant(sp_pool_env(ctx->pool, 0), sp_read_once_request);
    if (it.tasks != NULL && sp_read_once_begin(&once, env, pipe_bytes) &&
        sp_reserve(env, stack_bytes)) {
        it.succeeded = run_pieces(ctx, &it, workers);
        it.succeeded = close_tasks(ctx, &it, workers) && it.succeeded;
        sp_release(env, stack_bytes);
    }
    sp_free(env, it.tasks);
    if (stage->reads_once && !sp_read_once_end(&once, env, stage->end < stage->source->pieces))
        it.succeeded = false;
    sp_scratch_allow(ctx->scratch, ctx->scratch_bytes_max);
    sp_scratch_use_end(ctx, consumed);
    sp_report_end(ctx);
    return it.succeeded && sp_rejects_check(ctx, false);
}
