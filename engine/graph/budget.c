#include "engine/graph/budget.h"

#include <assert.h>
#include <sys/resource.h>

#include "engine/graph/accumulator.h"
#include "partition/batch.h"
#include "storage/queue.h"

enum {
    RECORD_BYTES_MAX = 1 << 30,
    /* Grants leave room for so many large records. All but one of them are the headroom. */
    LARGE_RECORDS = 4,
    WORKER_BYTES_MIN = 1 << 20,
    /* Unless the user chose the threads, a worker is added only if each can have this much. With
     * less, a worker can write so few runs at once that another thread does not pay. */
    WORKER_BYTES_WANTED = 4 << 20,
    /* Blocks cannot be evicted, so the scratch space leaves this much to each later worker. If the
     * workers are few, it leaves them more, and room for the key filters besides. */
    WORKER_BYTES_KEPT = 12 << 20,
    FEW_WORKERS_BYTES_KEPT = 64 << 20,
    /* More than this makes a worker little faster, so the scratch space comes first for the rest.
     */
    WORKER_BYTES_AMPLE = 64 << 20,
    INDEX_BYTES = 4 << 20,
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
    /* Outside the grants: the buffers of readers and writers, and arrays of a batch's length. */
    OVERHEAD_BLOCKS = 16,
    OVERHEAD_BYTES = 320 << 10,
    BATCHES_BYTES_MIN = 192 << 10,
    /* A frugal job keeps this part of its grants. With only the least it would hardly move. */
    FRUGAL_DIVISOR = 8,
};

static size_t descriptors_for_workers(void)
{
    struct rlimit files;
    return getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur != RLIM_INFINITY
               ? files.rlim_cur - sp_min(files.rlim_cur, DESCRIPTORS_SPARE)
               : SIZE_MAX;
}

static unsigned count_workers(unsigned threads, unsigned cores, size_t work_bytes)
{
    size_t workers = threads != 0 ? sp_min(threads, work_bytes / WORKER_BYTES_MIN)
                                  : sp_min(cores, work_bytes / WORKER_BYTES_WANTED);
    return (unsigned)sp_clamp(sp_min(workers, descriptors_for_workers() / DESCRIPTORS_PER_WORKER),
                              1, WORKERS_MAX);
}

/* What all the tenants share, the scratch space among them. */
static size_t grantable_bytes(const sp_shared *shared)
{
    return shared->limit_bytes - LARGE_RECORDS * shared->record_bytes_max;
}

static size_t scratch_least_bytes(const sp_shared *shared)
{
    return grantable_bytes(shared) / 6;
}

/* The sizes for a worker that has so many bytes, and chains so many operators. */
static sp_sizes sizes_for(size_t worker_bytes, size_t depth)
{
    /* An operator holds its columns and their strings, and each may have room to spare. */
    size_t batch_bytes = sp_min(worker_bytes / 4 / 4 / (depth + 1), BATCH_BYTES_MAX);
    return (sp_sizes){
        .batch_bytes = sp_max(batch_bytes, ROW_BYTES_USUAL),
        .batch_rows = sp_clamp(batch_bytes / ROW_BYTES_USUAL, 1, SP_BATCH_ROWS),
        .large_bytes = worker_bytes / 8,
    };
}

void sp_budget_open(spill_ctx *ctx, const spill_options *options, unsigned cores)
{
    size_t memory_bytes = options->memory_bytes;
    assert(options->reserved_bytes <= memory_bytes / 2);
    sp_shared *shared = &ctx->shared;
    shared->limit_bytes = memory_bytes - options->reserved_bytes;
    shared->record_bytes_max = sp_min(memory_bytes / 16, RECORD_BYTES_MAX);
    shared->headroom_bytes = (LARGE_RECORDS - 1) * shared->record_bytes_max;
    assert(LARGE_RECORDS * shared->record_bytes_max < shared->limit_bytes);
    size_t grantable = grantable_bytes(shared);

    size_t work = grantable - scratch_least_bytes(shared);
    ctx->workers = shared->workers = count_workers(options->threads, cores, work);
    size_t each = descriptors_for_workers() / ctx->workers;
    shared->open_segments_max =
        sp_clamp((each - sp_min(each, DESCRIPTORS_PER_WORKER)) / 2, 1, OPEN_SEGMENTS_MAX);
    shared->block_bytes =
        (size_t)1 << sp_log2(sp_clamp(work / ctx->workers / 64, 16 << 10, SP_BLOCK_BYTES_MAX));
    ctx->key_filter_bytes_left = grantable / 4;
    size_t kept = sp_max((size_t)ctx->workers * WORKER_BYTES_KEPT,
                         FEW_WORKERS_BYTES_KEPT + ctx->key_filter_bytes_left);
    ctx->scratch_bytes_max = shared->tuning.always_spill ? 0 : grantable - sp_min(kept, work);
    ctx->env.sizes = sizes_for(WORKER_BYTES_MIN, 0);
}

static size_t less(size_t bytes, size_t taken_bytes)
{
    return bytes - sp_min(bytes, taken_bytes);
}

static size_t free_bytes(const spill_ctx *ctx)
{
    return less(grantable_bytes(&ctx->shared), ctx->shared.used_bytes);
}

/* The memory that the scratch space is sure to get in the next stage, beyond what it holds. */
static size_t scratch_promise_bytes(const spill_ctx *ctx)
{
    size_t held = sp_scratch_held_bytes(ctx->scratch);
    size_t least = scratch_least_bytes(&ctx->shared);
    size_t wanted = sp_max(least, held + sp_min(least / 2, INDEX_BYTES));
    return less(sp_min(wanted, ctx->scratch_bytes_max), held);
}

size_t sp_work_bytes(const spill_ctx *ctx)
{
    return less(free_bytes(ctx), scratch_promise_bytes(ctx));
}

size_t sp_key_filter_grant(const spill_ctx *ctx)
{
    return ctx->frugal_job != NULL ? 0 : sp_min(ctx->key_filter_bytes_left, sp_work_bytes(ctx));
}

sp_grants sp_budget_deal(const spill_ctx *ctx, const sp_stage_demand *stage)
{
    bool is_frugal = ctx->frugal_job != NULL;
    size_t overhead =
        OVERHEAD_BYTES + OVERHEAD_BLOCKS * ctx->shared.block_bytes + stage->depth * OPERATOR_BYTES;
    size_t least =
        overhead + BATCHES_BYTES_MIN + stage->depth * OPERATOR_BYTES + stage->tenants.least_bytes;
    size_t work = less(sp_work_bytes(ctx), stage->set_aside_bytes);
    size_t workers = sp_clamp(work / least, 1, is_frugal ? 1 : sp_min(ctx->workers, stage->pieces));

    size_t held = sp_scratch_held_bytes(ctx->scratch);
    size_t all = less(free_bytes(ctx), stage->set_aside_bytes);
    size_t beside_scratch = less(all, less(ctx->scratch_bytes_max, held));
    /* It is worth the workers' making do with less if much less then has to go to disk. But a sort
     * with short runs may have to merge them twice. */
    uint64_t wanted = stage->input_bytes / (stage->makes_sorted_runs ? 1 : 2);
    size_t ample =
        wanted <= less(ctx->scratch_bytes_max, held) ? WORKER_BYTES_KEPT : WORKER_BYTES_AMPLE;
    if (stage->bypasses_cache)
        overhead += 2 * sp_queue_bytes(&ctx->shared);
    else
        work = sp_min(work, sp_max(workers * sp_max(least, ample), beside_scratch));
    size_t each = sp_max(work / workers, WORKER_BYTES_MIN);

    sp_sizes sizes = sizes_for(each, stage->depth);
    overhead += 4 * (stage->depth + 1) * sizes.batch_bytes;
    sizes.extra_bytes = sp_demand_extra_bytes(
        &stage->tenants, less(each, overhead) / (is_frugal ? FRUGAL_DIVISOR : 1));

    /* Lists and long records ask for no grant, so some room is left for those. */
    size_t used = sp_min(each, overhead + sp_demand_bytes(&stage->tenants, sizes.extra_bytes) +
                                   2 * sizes.large_bytes);
    size_t scratch_bytes = sp_min(held + less(all, workers * used), ctx->scratch_bytes_max);
    return (sp_grants){(unsigned)workers, sizes, least, is_frugal ? 0 : scratch_bytes};
}

/* Whether the job may have stored rows whose making added to an accumulator. A second attempt would
 * not make those again, so the additions could be neither kept nor taken back. */
static bool keeps_accumulated(const sp_job *job)
{
    for (const sp_step *step = job->first; step != NULL; step = step->next) {
        const spill_ds *ds = step->ds;
        bool keeps = step->op->mark != NULL;
        for (size_t i = 0; i < SP_LENGTH(ds->kept.runs); i++)
            keeps |= ds->kept.runs[i] != NULL;
        bool reads = step->inputs[0] != NULL || step->inputs[1] != NULL;
        if (ds->facts.fingerprint.accumulates && ds->ctx->accumulators.bytes > 0 &&
            ((keeps && reads) || ds->planning.progress_dir != NULL))
            return true;
    }
    return false;
}

bool sp_budget_turn_frugal(const sp_job *job)
{
    spill_ctx *ctx = job->result->ds->ctx;
    const sp_fingerprint *fingerprint = &job->result->ds->facts.fingerprint;
    if (ctx->env.error.status != SPILL_ERR_MEMORY ||
        !atomic_exchange(&ctx->shared.refused, false) || ctx->frugal_job != NULL ||
        fingerprint->prints || fingerprint->acts || keeps_accumulated(job))
        return false;
    ctx->frugal_job = job;
    sp_accumulators_roll_back(ctx);
    sp_error_take(&ctx->env, NULL);
    return true;
}
