#include "engine/graph/context.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/machine.h"
#include "formats/remote/client.h"
#include "formats/remote/object.h"
#include "ops/arrow/gate.h"
#include "ops/action/cursor.h"
#include "engine/graph/lifetime.h"
#include "engine/resume/progress.h"
#include "engine/run/stage.h"
#include "storage/queue.h"

enum {
    MEMORY_BYTES_MIN = 4 << 20,
    RECORD_BYTES_MAX = 1 << 30,
    LARGE_RECORDS = 4,
    /* With less, a worker's runs are so few that another worker does not pay; more is no use. */
    WORKER_BYTES_WANTED = 4 << 20,
    WORKER_BYTES_AMPLE = 64 << 20,
    /* A ring, an input, a segment or output, and two scratch files. */
    DESCRIPTORS_PER_WORKER = 5,
    DESCRIPTORS_SPARE = 20,
    OPEN_SEGMENTS_MAX = 256,
    WORKERS_MAX = 1024,
};

/* For when not even a context can be had. Its error keeps every call from writing to it. */
static spill_ctx no_context;
static spill_ds no_dataset = {.ctx = &no_context};
static spill_ctx no_context = {.env = {.error = {SPILL_ERR_MEMORY, "out of memory"}},
                               .inert = &no_dataset};

bool sp_copy_options(sp_env *env, void *to, size_t to_bytes, const void *from, size_t from_bytes)
{
    memset(to, 0, to_bytes);
    if (from == NULL)
        return true;
    memcpy(to, from, sp_min(to_bytes, from_bytes));
    for (size_t i = to_bytes; i < from_bytes; i++) {
        if (((const char *)from)[i] != 0)
            return sp_fail(env, SPILL_ERR_USAGE,
                           "an option needs a later version of spill than " SPILL_VERSION);
    }
    return true;
}

size_t sp_work_bytes(const spill_ctx *ctx)
{
    size_t taken = ctx->shared.used_bytes + sp_scratch_room_bytes(ctx->scratch) +
                   LARGE_RECORDS * ctx->shared.record_bytes_max;
    return ctx->shared.limit_bytes - sp_min(taken, ctx->shared.limit_bytes);
}

void sp_notice(const spill_ctx *ctx, const char *format, ...)
{
    char message[2 * sizeof ctx->env.error.message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    if (ctx->on_notice != NULL)
        ctx->on_notice(message, ctx->on_notice_arg);
}

static size_t descriptors_for_workers(void)
{
    struct rlimit files;
    return getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur != RLIM_INFINITY
               ? files.rlim_cur - sp_min(files.rlim_cur, DESCRIPTORS_SPARE)
               : SIZE_MAX;
}

static unsigned count_workers(unsigned threads, size_t work_bytes)
{
    size_t workers = threads != 0 ? sp_min(threads, work_bytes / SP_WORKER_BYTES_MIN)
                                  : sp_min(sp_machine_cores(), work_bytes / WORKER_BYTES_WANTED);
    return (unsigned)sp_clamp(sp_min(workers, descriptors_for_workers() / DESCRIPTORS_PER_WORKER),
                              1, WORKERS_MAX);
}

static uint64_t draw_nonce(void)
{
    uint64_t nonce;
    if (getrandom(&nonce, sizeof nonce, GRND_NONBLOCK) == sizeof nonce)
        return nonce;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return sp_checksum(&now, sizeof now, (uint64_t)getpid());
}

static void start_progress(spill_ctx *ctx, const spill_options *options)
{
    sp_shared *shared = &ctx->shared;
    size_t each = descriptors_for_workers() / ctx->workers;
    shared->open_segments_max =
        sp_clamp((each - sp_min(each, DESCRIPTORS_PER_WORKER)) / 2, 1, OPEN_SEGMENTS_MAX);
    shared->nonce = draw_nonce();
    shared->start_seconds = sp_seconds();
    ctx->on_notice = options->on_notice;
    ctx->on_notice_arg = options->on_notice_arg;
    ctx->has_checkpoints = options->resume_dir != NULL;
    if (options->resume_dir != NULL && *options->resume_dir == '\0')
        sp_fail(&ctx->env, SPILL_ERR_USAGE, "the resume folder's name is empty");
    else if (options->resume_dir != NULL)
        ctx->resume_dir = sp_arena_text(&ctx->env, &ctx->lasting, options->resume_dir);
}

/* Sets the limits and the number of workers, and gives how much may be held in memory. */
static size_t divide_memory(spill_ctx *ctx, size_t memory_bytes, const spill_options *options)
{
    sp_shared *shared = &ctx->shared;
    shared->limit_bytes = memory_bytes - options->reserved_bytes;
    shared->record_bytes_max = sp_min(memory_bytes / 16, RECORD_BYTES_MAX);
    size_t rest = shared->limit_bytes - LARGE_RECORDS * shared->record_bytes_max;

    size_t work = rest - rest / 6;
    ctx->workers = shared->workers = count_workers(options->threads, work);
    work = sp_min(work, sp_max((size_t)ctx->workers * WORKER_BYTES_AMPLE, rest / 3));
    ctx->sieve_bytes_left = work / 3;
    shared->block_bytes =
        (size_t)1 << sp_log2(sp_clamp(work / ctx->workers / 64, 16 << 10, SP_BLOCK_BYTES_MAX));
    return shared->tuning.hold_nothing ? 0 : rest - work;
}

static bool start(spill_ctx *ctx, const spill_options *options)
{
    sp_env *env = &ctx->env;
    size_t memory_bytes = options->memory_bytes != 0
                              ? options->memory_bytes
                              : sp_max(sp_machine_free_bytes() / 2, 32 * SPILL_MIB);
    if (memory_bytes < MEMORY_BYTES_MIN || options->reserved_bytes > memory_bytes / 2)
        return sp_fail(
            env, SPILL_ERR_USAGE,
            "the memory budget must be at least 4 MiB, and twice what is reserved of it");
    ctx->shared.lz4 = options->lz4;
    ctx->shared.no_io_uring = options->no_io_uring;
    ctx->on_stage = options->on_stage;
    ctx->on_stage_arg = options->on_stage_arg;
    size_t held_bytes = divide_memory(ctx, memory_bytes, options);
    env->index = ctx->workers;
    env->sizes = sp_sizes_for(ctx, SP_WORKER_BYTES_MIN, 1, 0);

    ctx->checkpoint_dir = sp_arena_text(
        env, &ctx->lasting, options->checkpoint_dir != NULL ? options->checkpoint_dir : ".spill");
    start_progress(ctx, options);
    ctx->pool = sp_pool_open(env, ctx->workers, sp_stage_tick, ctx);
    ctx->shared.scratch = ctx->scratch =
        sp_scratch_open(env, &(sp_scratch_options){
                                 .folder = options->tmp_dir,
                                 .lanes = (unsigned)sp_min(ctx->workers, SP_SCRATCH_LANES_MAX),
                                 .held_bytes_max = held_bytes,
                                 .always_direct = options->direct_io,
                             });
    return sp_ok(env) && (ctx->lists = sp_store_temporary(env, ctx->scratch)) != NULL;
}

static spill_ctx *open_context(const spill_options *given, size_t given_bytes,
                               const sp_tuning *tuning)
{
    spill_ctx *ctx = calloc(1, sizeof *ctx + sizeof(spill_ds));
    if (ctx == NULL)
        return &no_context;
    ctx->shared.tuning = *tuning;
    ctx->env.shared = &ctx->shared;
    ctx->inert = (spill_ds *)(ctx + 1);
    ctx->inert->ctx = ctx;

    spill_options options;
    ctx->usable = sp_copy_options(&ctx->env, &options, sizeof options, given, given_bytes) &&
                  start(ctx, &options);
    return ctx;
}

spill_ctx *spill_open_sized(const spill_options *options, size_t options_bytes)
{
    return open_context(options, options_bytes, &(sp_tuning){0});
}

spill_ctx *sp_open_tuned(const spill_options *options, const sp_tuning *tuning)
{
    return open_context(options, sizeof *options, tuning);
}

spill_status spill_check(spill_ctx *ctx, spill_error *err)
{
    if (err != NULL)
        *err = ctx->env.error;
    return ctx->env.error.status;
}

void spill_clear_error(spill_ctx *ctx)
{
    if (!ctx->usable)
        return;
    sp_error_take(&ctx->env, NULL);
    ctx->shared.cancelled = false;
}

void spill_set_checkpoint_dir(spill_ctx *ctx, const char *folder)
{
    if (folder == NULL || *folder == '\0')
        sp_fail(&ctx->env, SPILL_ERR_USAGE, "set_checkpoint_dir: no folder was named");
    else if (sp_is_url(folder))
        sp_fail(&ctx->env, SPILL_ERR_USAGE,
                "set_checkpoint_dir: checkpoints are kept on this machine; name a local folder");
    const char *copy = sp_ok(&ctx->env) ? sp_arena_text(&ctx->env, &ctx->lasting, folder) : NULL;
    if (copy != NULL)
        ctx->checkpoint_dir = copy;
}

void spill_cancel(spill_ctx *ctx)
{
    ctx->shared.cancelled = true;
}

spill_status spill_close(spill_ctx *ctx, spill_error *err)
{
    sp_gate_close(ctx);
    spill_status status = spill_check(ctx, err);
    if (ctx == &no_context)
        return status;

    sp_env *env = &ctx->env;
    sp_cursors_free(ctx);
    if (ctx->usable)
        sp_scratch_retire(sp_pool_env(ctx->pool, 0), ctx->scratch);
    for (spill_ds *ds = ctx->newest_dataset; ds != NULL; ds = ds->older) {
        if (ds->is.op->release_dataset != NULL)
            ds->is.op->release_dataset(ds);
        sp_dataset_drop_stores(ds);
    }
    sp_store_release(env, ctx->lists);
    sp_progress_end(ctx);
    sp_buffer_free(env, &ctx->accumulators);
    sp_buffer_free(env, &ctx->versions);
    sp_scratch_free(env, ctx->scratch);
    for (unsigned i = 0; ctx->pool != NULL && i < ctx->workers; i++)
        sp_queue_close(sp_pool_env(ctx->pool, i));
    sp_pool_free(ctx->pool);
    sp_queue_close(env);
    sp_client_close(env);
    sp_buffer_free(env, &ctx->explanation);
    sp_datasets_free(ctx);
    sp_buffer_free(env, &ctx->types);
    sp_arena_free(env, &ctx->arena);
    sp_arena_free(env, &ctx->lasting);
    assert(ctx->shared.used_bytes == 0 || !ctx->shared.tuning.abort_on_leak);
    free(ctx);
    return status;
}
