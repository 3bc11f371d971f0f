/* engine/run/open.c: opens and closes a context. */
#include <assert.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/machine.h"
#include "engine/graph/budget.h"
#include "engine/graph/rejects.h"
#include "engine/resume/cleanup.h"
#include "engine/resume/incremental.h"
#include "engine/run/context_lock.h"
#include "engine/run/cursor.h"
#include "engine/run/lifetime.h"
#include "engine/run/stage.h"
#include "formats/files/archive.h"
#include "formats/files/paths.h"
#include "formats/remote/client.h"
#include "formats/remote/object.h"
#include "formats/rows/layout_registry.h"
#include "partition/dictionary.h"
#include "storage/queue.h"

enum { MEMORY_BYTES_MIN = 4 << 20 };

/* Returned when a context cannot be allocated. Its error keeps every call from writing to it. */
static spill_ctx no_context;
static spill_ds no_dataset = {.ctx = &no_context};
static spill_ctx no_context = {.env = {.error = {SPILL_ERR_MEMORY, "out of memory"}},
                               .inert = &no_dataset};

static uint64_t draw_nonce(void)
{
    uint64_t nonce;
    if (getrandom(&nonce, sizeof nonce, GRND_NONBLOCK) == sizeof nonce)
        return nonce;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return sp_checksum(&now, sizeof now, (uint64_t)getpid());
}

/* Copies the name of a folder that the context is to write in, which may be NULL. */
static const char *local_folder(spill_ctx *ctx, const char *purpose, const char *folder)
{
    sp_env *env = &ctx->env;
    if (folder == NULL)
        return NULL;
    if (*folder == '\0')
        sp_fail(env, SPILL_ERR_USAGE, "the %s folder's name is empty", purpose);
    else if (sp_is_url(folder))
        sp_fail(env, SPILL_ERR_USAGE, "the %s folder cannot be a URL; name a local folder",
                purpose);
    return sp_ok(env) ? sp_arena_text(env, &ctx->lasting, sp_path_of_file_url(folder)) : NULL;
}

static void start_progress(spill_ctx *ctx, const spill_options *options)
{
    sp_shared *shared = &ctx->shared;
    shared->nonce = draw_nonce();
    shared->start_seconds = sp_seconds();
    ctx->on_notice = options->on_notice;
    ctx->on_notice_arg = options->on_notice_arg;
    ctx->has_checkpoints = options->resume_dir != NULL;
    ctx->resume_dir = local_folder(ctx, "resume", options->resume_dir);
}

/* Chooses the default budget, and fits the threads within any limit on addresses. Workers take at
 * most half of those. The budget is half of the rest, since a growing buffer is mapped twice for a
 * moment, and files are read through mappings too. */
static void fit_to_machine(spill_options *options, unsigned wanted)
{
    size_t room = sp_machine_address_bytes();
    size_t workers = sp_clamp(room / 2 / SP_WORKER_ADDRESS_BYTES, 1, wanted);
    if (workers < wanted)
        options->threads = (unsigned)workers;
    room -= sp_min(workers * SP_WORKER_ADDRESS_BYTES, room);
    if (options->memory_bytes == 0)
        options->memory_bytes = sp_max(sp_min(sp_machine_free_bytes(), room) / 2, 32 * SPILL_MIB);
}

static bool start(spill_ctx *ctx, spill_options *options)
{
    sp_env *env = &ctx->env;
    unsigned cores = options->threads != 0 ? options->threads : sp_machine_cores();
    fit_to_machine(options, cores);
    size_t memory_bytes = ctx->stage.memory_budget_bytes = options->memory_bytes;
    if (memory_bytes < MEMORY_BYTES_MIN || options->reserved_bytes > memory_bytes / 2)
        return sp_fail(
            env, SPILL_ERR_USAGE,
            "the memory budget must be at least 4 MiB, and twice what is reserved of it");
    ctx->shared.lz4 = options->lz4;
    ctx->shared.no_io_uring = options->no_io_uring;
    ctx->on_stage = options->on_stage;
    ctx->on_stage_arg = options->on_stage_arg;
    sp_budget_open(ctx, options, cores);
    env->index = ctx->workers;
    if (!sp_region_open(env))
        return false;

    ctx->checkpoint_dir = local_folder(
        ctx, "checkpoint", options->checkpoint_dir != NULL ? options->checkpoint_dir : ".spill");
    start_progress(ctx, options);
    ctx->pool = sp_pool_open(env, ctx->workers, sp_stage_tick, ctx);
    ctx->scratch =
        sp_scratch_open(env, &(sp_scratch_options){
                                 .folder = options->tmp_dir,
                                 .stripes = (unsigned)sp_min(ctx->workers, SP_SCRATCH_STRIPES_MAX),
                                 .always_direct = options->direct_io,
                             });
    if (!sp_ok(env))
        return false;
    sp_scratch_attach(env, ctx->scratch);
    sp_scratch_allow(ctx->scratch, ctx->scratch_bytes_max);
    return (ctx->lists = sp_store_temporary(env, ctx->scratch)) != NULL &&
           sp_dictionary_open(env, ctx->lists) && sp_layout_registry_open(env) &&
           sp_rejects_open(ctx, options) &&
           sp_incremental_open(ctx, local_folder(ctx, "incremental", options->incremental_dir));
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

spill_status spill_close(spill_ctx *ctx, spill_error *err)
{
    sp_context_lock_close(ctx);
    if (ctx == &no_context)
        return spill_check(ctx, err);

    sp_env *env = &ctx->env;
    sp_cursors_free(ctx);
    sp_rejects_close(ctx);
    spill_status status = spill_check(ctx, err);
    if (ctx->usable)
        sp_scratch_retire(sp_pool_env(ctx->pool, 0), ctx->scratch);
    for (spill_ds *ds = ctx->newest_dataset; ds != NULL; ds = ds->older) {
        if (ds->def.op->release_dataset != NULL)
            ds->def.op->release_dataset(ds);
        sp_dataset_drop_stores(ds);
    }
    sp_dictionary_close(env);
    sp_store_release(env, ctx->lists);
    sp_cleanup_progress(ctx);
    sp_incremental_close(ctx);
    sp_buffer_free(env, &ctx->accumulators);
    sp_buffer_free(env, &ctx->versions);
    sp_archives_close(env);
    sp_scratch_free(env, ctx->scratch);
    for (unsigned i = 0; ctx->pool != NULL && i < ctx->workers; i++)
        sp_queue_close(sp_pool_env(ctx->pool, i));
    sp_pool_free(ctx->pool);
    sp_queue_close(env);
    sp_client_close(env);
    sp_buffer_free(env, &ctx->explanation);
    sp_datasets_free(ctx);
    sp_layout_registry_close(env);
    sp_buffer_free(env, &ctx->types);
    sp_arena_free(env, &ctx->arena);
    sp_arena_free(env, &ctx->lasting);
    sp_region_close(env);
    assert(ctx->shared.used_bytes == 0 || !ctx->shared.tuning.abort_on_leak);
    free(ctx);
    return status;
}
