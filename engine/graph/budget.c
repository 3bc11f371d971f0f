#include "engine/graph/budget.h"

#include <assert.h>
#include <sys/resource.h>

#include "base/machine.h"
#include "partition/batch.h"

enum {
    RECORD_BYTES_MAX = 1 << 30,
    LARGE_RECORDS = 4,
    /* Unless the user chose the threads, a worker is added only if each can have this much. With
     * less, a worker can write so few runs at once that another thread does not pay. */
    WORKER_BYTES_WANTED = 4 << 20,
    /* More than this makes a worker little faster, so the scratch space gets most of the excess. */
    WORKER_BYTES_AMPLE = 64 << 20,
    /* An io_uring, an input, a segment or an output, and two scratch files. */
    DESCRIPTORS_PER_WORKER = 5,
    DESCRIPTORS_SPARE = 20,
    OPEN_SEGMENTS_MAX = 256,
    WORKERS_MAX = 1024,
};

enum {
    BATCH_BYTES_MAX = 64 << 10,
    ROW_BYTES_USUAL = 16,
    /* The least that an operator in a chain needs, with its part of the stack. */
    OPERATOR_BYTES = 1536,
    /* Outside the shares: the buffers of readers and writers, and arrays of a batch's length. */
    OVERHEAD_BLOCKS = 16,
    OVERHEAD_BYTES = 320 << 10,
    SHARE_BYTES_MIN = 128 << 10,
};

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

size_t sp_divide_budget(spill_ctx *ctx, size_t memory_bytes, const spill_options *options)
{
    assert(options->reserved_bytes <= memory_bytes / 2);
    sp_shared *shared = &ctx->shared;
    shared->limit_bytes = memory_bytes - options->reserved_bytes;
    shared->record_bytes_max = sp_min(memory_bytes / 16, RECORD_BYTES_MAX);
    assert(LARGE_RECORDS * shared->record_bytes_max < shared->limit_bytes);
    size_t rest = shared->limit_bytes - LARGE_RECORDS * shared->record_bytes_max;

    size_t work = rest - rest / 6;
    ctx->workers = shared->workers = count_workers(options->threads, work);
    size_t each = descriptors_for_workers() / ctx->workers;
    shared->open_segments_max =
        sp_clamp((each - sp_min(each, DESCRIPTORS_PER_WORKER)) / 2, 1, OPEN_SEGMENTS_MAX);
    work = sp_min(work, sp_max((size_t)ctx->workers * WORKER_BYTES_AMPLE, rest / 3));
    assert(work <= rest);
    ctx->key_filter_bytes_left = work / 3;
    shared->block_bytes =
        (size_t)1 << sp_log2(sp_clamp(work / ctx->workers / 64, 16 << 10, SP_BLOCK_BYTES_MAX));
    return shared->tuning.always_spill ? 0 : rest - work;
}

size_t sp_work_bytes(const spill_ctx *ctx)
{
    /* The scratch space's unused memory counts as taken, since it may fill during the stage. */
    size_t taken = ctx->shared.used_bytes + sp_scratch_room_bytes(ctx->scratch) +
                   LARGE_RECORDS * ctx->shared.record_bytes_max;
    return ctx->shared.limit_bytes - sp_min(taken, ctx->shared.limit_bytes);
}

sp_sizes sp_sizes_for(const spill_ctx *ctx, size_t worker_bytes, size_t weight, size_t depth)
{
    assert(worker_bytes >= SP_WORKER_BYTES_MIN);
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

unsigned sp_divide_work(const spill_ctx *ctx, sp_demand demand, sp_sizes *sizes)
{
    size_t least = SP_WORKER_BYTES_MIN / 2 + demand.weight * SHARE_BYTES_MIN +
                   2 * demand.depth * OPERATOR_BYTES;
    size_t work_bytes = sp_max(sp_work_bytes(ctx), demand.set_aside_bytes) - demand.set_aside_bytes;
    size_t workers = sp_clamp(work_bytes / least, 1, sp_min(ctx->workers, demand.pieces));
    assert(workers >= 1 && workers <= ctx->workers);
    *sizes = sp_sizes_for(ctx, sp_max(work_bytes / workers, SP_WORKER_BYTES_MIN), demand.weight,
                          demand.depth);
    return (unsigned)workers;
}
