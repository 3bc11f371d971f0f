#include "engine/run/stage.h"

#include "engine/resume/progress.h"
#include "storage/segment.h"

enum {
    BATCH_BYTES_MAX = 64 << 10,
    ROW_BYTES_USUAL = 16,
    /* The least that an operator in a chain needs, with its part of the stack. */
    OPERATOR_BYTES = 1536,
    STACK_BYTES_PER_OPERATOR = 256,
    /* Outside the shares: the buffers of readers and writers, and arrays of a batch's length. */
    OVERHEAD_BLOCKS = 16,
    OVERHEAD_BYTES = 320 << 10,
    SHARE_BYTES_MIN = 128 << 10,
};

/* A power cut loses little, and syncing takes at most a tenth of the time, however slow the disk.
 */
static const double commit_seconds_min = 1;
static const double intervals_per_commit = 10;

typedef struct run {
    sp_stage *stage;
    sp_task *tasks; /* one for each worker; its env is set once it has begun */
    bool succeeded;
} run;

sp_sizes sp_sizes_for(const spill_ctx *ctx, size_t worker_bytes, size_t weight, size_t depth)
{
    /* An operator holds its columns and their strings, and each may have room to spare. */
    size_t chain_bytes = sp_min(worker_bytes / 4, (depth + 1) * 4 * BATCH_BYTES_MAX);
    size_t batch_bytes = chain_bytes / 4 / (depth + 1);
    size_t fixed = OVERHEAD_BYTES + OVERHEAD_BLOCKS * ctx->shared.block_bytes + chain_bytes +
                   depth * OPERATOR_BYTES;
    size_t shared = worker_bytes - sp_min(fixed, worker_bytes);
    return (sp_sizes){
        .share_bytes = sp_max(shared / sp_max(weight, 1), SHARE_BYTES_MIN),
        .batch_bytes = sp_max(batch_bytes, ROW_BYTES_USUAL),
        .batch_rows = sp_clamp(batch_bytes / ROW_BYTES_USUAL, 1, SP_BATCH_ROWS),
        .large_bytes = worker_bytes / 8,
    };
}

static size_t depth_of(const sp_stage *stage)
{
    return stage->source != NULL ? stage->source->depth : 0;
}

/* As many workers as the memory feeds. */
static unsigned divide_work(spill_ctx *ctx, const sp_stage *stage, sp_sizes *sizes)
{
    size_t depth = depth_of(stage);
    size_t weight = stage->weight + (stage->source != NULL ? stage->source->weight : 0);
    size_t least = SP_WORKER_BYTES_MIN / 2 + weight * SHARE_BYTES_MIN + 2 * depth * OPERATOR_BYTES;
    size_t work_bytes = sp_max(sp_work_bytes(ctx), stage->set_aside_bytes) - stage->set_aside_bytes;
    size_t workers =
        sp_clamp(work_bytes / least, 1, sp_min(ctx->workers, stage->end - stage->first));
    *sizes = sp_sizes_for(ctx, sp_max(work_bytes / workers, SP_WORKER_BYTES_MIN), weight, depth);
    return (unsigned)workers;
}

size_t sp_stage_share_bytes(spill_ctx *ctx, const sp_stage *stage)
{
    sp_sizes sizes;
    divide_work(ctx, stage, &sizes);
    return sizes.share_bytes;
}

static void pull_piece(sp_stage *stage, sp_task *task, bool wanted)
{
    sp_env *env = task->env;
    if (task->stream == NULL && (task->stream = sp_step_open(stage->source, env)) == NULL)
        return;
    if (!sp_stream_seek(task->stream, task->piece))
        return;
    for (const sp_batch *batch;
         sp_keep_going(env) && (batch = sp_stream_next(task->stream)) != NULL;) {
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
        if (!sp_lot_open(&task->lot, env, stage->journal))
            return false;
        env->tallies = &task->lot.tallies;
    }
    return stage->sink->open == NULL || stage->sink->open(task);
}

static bool end_piece(const sp_stage *stage, sp_task *task)
{
    const sp_sink *sink = stage->sink;
    if ((sink->end_piece != NULL && !sink->end_piece(task)) || !sp_ok(task->env))
        return false;
    if (stage->journal == NULL)
        return true;
    return sp_lot_add(&task->lot, stage->journal_first + task->piece) &&
           (!(sink->is_ripe != NULL ? sink->is_ripe(task) : sp_lot_is_due(&task->lot, 1)) ||
            sink->seal(task));
}

static bool run_piece(sp_env *env, void *arg, size_t piece)
{
    run *it = arg;
    sp_stage *stage = it->stage;
    sp_task *task = &it->tasks[env->index];
    task->piece = piece;
    task->arg = stage->arg;
    bool wanted =
        !is_journalled(stage, piece) && (stage->sink->skips == NULL || !stage->sink->skips(task));
    if (!wanted && (stage->source == NULL || !sp_step_owes(stage->source, piece)))
        return true;
    if (task->env == NULL && !open_task(stage, task, env))
        return false;

    if (stage->source != NULL)
        pull_piece(stage, task, wanted);
    else if (!sp_keep_going(env))
        return false;
    bool ok = wanted ? end_piece(stage, task) : sp_ok(env);
    /* The memory for large records passes on with the turn. */
    if (env->overdrawn) {
        sp_stream_free(task->stream);
        task->stream = NULL;
    }
    sp_count(env, SP_PIECES_DONE, ok && wanted);
    return ok;
}

static bool close_task(sp_env *env, void *arg, size_t worker)
{
    run *it = arg;
    const sp_sink *sink = it->stage->sink;
    sp_task *task = &it->tasks[worker];
    if (task->env == NULL)
        return true;
    sp_stream_free(task->stream);
    bool ok = !it->succeeded ||
              (it->stage->journal != NULL ? task->lot.pieces.bytes == 0 || sink->seal(task)
                                          : sink->finish == NULL || sink->finish(task));
    if (sink->close != NULL)
        sink->close(task);
    env->tallies = NULL;
    sp_lot_close(&task->lot);
    sp_segments_forget(env);
    sp_free(env, task->state);
    return ok;
}

static bool run_pieces(spill_ctx *ctx, run *it, unsigned workers)
{
    sp_stage *stage = it->stage;
    for (size_t first = stage->first; first < stage->end; first = stage->failed) {
        sp_tasks tasks = {run_piece, it, workers, first, stage->end, .pinned = false};
        if (stage->source != NULL && !sp_step_unlock(stage->source, first, &tasks.end))
            return false;
        ctx->may_commit = true;
        bool ok = sp_pool_run(ctx->pool, &tasks) && sp_ok(&ctx->env);
        ctx->may_commit = false;
        stage->failed = tasks.failed;
        if (!ok)
            return false;
    }
    return true;
}

static void begin_report(spill_ctx *ctx, const char *name, size_t pieces, size_t reused)
{
    ctx->stage = (spill_stage){
        .number = ctx->stage.number + 1, .name = name, .pieces = pieces, .pieces_reused = reused};
    ctx->stage_start_seconds = sp_seconds();
    ctx->shared.peak_bytes = ctx->shared.used_bytes;
    for (unsigned i = 0; i < ctx->workers; i++) {
        for (size_t counter = 0; counter < SP_COUNTERS; counter++)
            sp_pool_env(ctx->pool, i)->counters[counter] = 0;
    }
}

static void report(spill_ctx *ctx)
{
    spill_stage *stage = &ctx->stage;
    if (ctx->on_stage == NULL || stage->name == NULL)
        return;
    uint64_t sums[SP_COUNTERS] = {0};
    for (unsigned i = 0; i < ctx->workers; i++) {
        for (size_t counter = 0; counter < SP_COUNTERS; counter++)
            sums[counter] += sp_pool_env(ctx->pool, i)->counters[counter];
    }
    stage->seconds = sp_seconds() - ctx->stage_start_seconds;
    stage->pieces_done = stage->pieces_reused + sums[SP_PIECES_DONE];
    stage->rows_in = sums[SP_ROWS_IN];
    stage->rows_out = sums[SP_ROWS_OUT];
    stage->bytes_read = sums[SP_BYTES_READ];
    stage->bytes_spilled = sums[SP_BYTES_SPILLED];
    stage->peak_memory_bytes = ctx->shared.peak_bytes;
    ctx->on_stage(stage, ctx->on_stage_arg);
}

static void end_report(spill_ctx *ctx)
{
    ctx->stage.finished = true;
    report(ctx);
    ctx->stage.name = NULL;
}

void sp_stage_tick(void *context)
{
    spill_ctx *ctx = context;
    report(ctx);
    double start = sp_seconds();
    if (!ctx->may_commit || !sp_ok(&ctx->env) || ctx->shared.cancelled ||
        start < ctx->commit_due_seconds || start < ctx->shared.start_seconds + commit_seconds_min)
        return;
    if (!sp_progress_commit(ctx))
        spill_cancel(ctx);
    double now = sp_seconds();
    ctx->commit_due_seconds = now + commit_seconds_min + (now - start) * intervals_per_commit;
}

void sp_stage_reused(spill_ctx *ctx, const char *name, size_t pieces)
{
    begin_report(ctx, name, pieces, pieces);
    end_report(ctx);
}

bool sp_stage_run(spill_ctx *ctx, sp_stage *stage)
{
    sp_env *env = &ctx->env;
    stage->failed = stage->first;
    /* A complete journal may be of other pieces. */
    stage->was_complete = stage->journal != NULL && sp_journal_complete(stage->journal);
    for (size_t i = stage->first; stage->journal != NULL && i < stage->end; i++)
        stage->reused += is_journalled(stage, i);
    begin_report(ctx, stage->name, stage->end - stage->first, stage->reused);
    sp_sizes sizes;
    unsigned workers = divide_work(ctx, stage, &sizes);
    for (unsigned i = 0; i < workers; i++)
        sp_pool_env(ctx->pool, i)->sizes = sizes;

    size_t stack_bytes = workers * depth_of(stage) * STACK_BYTES_PER_OPERATOR;
    run it = {.stage = stage, .tasks = sp_alloc(env, workers * sizeof(sp_task))};
    if (it.tasks != NULL && sp_reserve(env, stack_bytes)) {
        it.succeeded = run_pieces(ctx, &it, workers);
        sp_tasks closing = {close_task, &it, workers, 0, workers, .pinned = true};
        it.succeeded = sp_pool_run(ctx->pool, &closing) && it.succeeded;
        sp_release(env, stack_bytes);
    }
    sp_free(env, it.tasks);
    end_report(ctx);
    return it.succeeded;
}
