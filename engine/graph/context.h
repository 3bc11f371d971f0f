/* engine/graph/context.h: a context, which owns the workers, the scratch space and every dataset.
 *
 * Only the driver changes it, apart from the atomics in `shared`. engine/run/open.c opens and
 * closes it, and engine/graph/budget.h divides its memory.
 */
#ifndef SPILL_ENGINE_GRAPH_CONTEXT_H
#define SPILL_ENGINE_GRAPH_CONTEXT_H

#include "base/buffer.h"
#include "base/pool.h"
#include "storage/store.h"

struct spill_ctx {
    sp_shared shared;
    sp_env env;  /* the driver's; its error is the context's */
    bool usable; /* it opened without error */
    unsigned workers;
    sp_pool *pool;
    bool driver_may_work; /* its thread is fit for sp_tasks.uses_caller */
    bool driver_works;    /* it does so in the latest stage */
    sp_scratch *scratch;
    size_t scratch_bytes_max;        /* the most memory that the scratch space is ever allowed */
    size_t key_filter_bytes_left;    /* the memory that key filters may still take */
    const struct sp_job *frugal_job; /* NULL, or a job that ran out of memory and started again */
    /* NULL, or the dataset of the running action, after which the program reads no input. */
    const spill_ds *last_action;

    struct sp_rejects *rejects; /* NULL unless bad rows are set aside */
    const char *checkpoint_dir;
    const char *resume_dir;
    struct sp_incremental *incremental; /* NULL unless it has an incremental folder */
    bool has_checkpoints;        /* a durable checkpoint or a resume folder has been asked for */
    bool reuses_progress;        /* it has found a checkpoint or progress of an earlier run */
    struct sp_journal *journals; /* the list of engine/resume/registry.h */
    bool may_commit; /* workers are running pieces, so the driver may commit meanwhile */
    double commit_due_seconds;
    const char *last_unknown_reason; /* the last reason given for keeping no progress */
    bool changes_explained;          /* sp_provenance_explain has run */
    size_t lock_retries;             /* how often it has waited for another job's progress */
    size_t actions;                  /* how many have looked for a memo: see engine/run/action.h */
    sp_buffer stale_progress;        /* the freed datasets: see sp_cleanup_later */
    sp_buffer accumulators;          /* pointers to them, by number */
    sp_buffer versions;              /* each callback that has a .version, with that version */

    sp_arena arena;   /* for the datasets made since the last sweep: see generation.h */
    sp_arena lasting; /* for what lasts until the context closes */
    sp_buffer types;  /* one copy of each dataset type */
    sp_store *lists;  /* the stored lists that may be referred to until the context closes */
    spill_ds *inert;  /* what a failed call returns in place of NULL; using it is an error */
    spill_ds *newest_dataset; /* the head of a list of all datasets, linked by `older` */
    size_t dataset_count;
    size_t next_id;
    struct sp_scan_cursor *newest_cursor;
    struct sp_context_lock *lock; /* engine/run/context_lock.h makes it on first use */
    size_t visits;         /* numbers the walks of the lineage, so that none has to clear marks */
    sp_buffer explanation; /* the text that spill_explain and its like last returned */

    void (*on_stage)(const spill_stage *stage, void *arg);
    void *on_stage_arg;
    void (*on_notice)(const char *message, void *arg);
    void *on_notice_arg;
    spill_stage stage; /* the running stage, as on_stage sees it */
    double stage_start_seconds;
    struct {
        uint64_t input_bytes;
        uint64_t first_bytes; /* of scratch files, when the stage began */
        bool has_warned;
    } scratch_use;               /* see engine/run/scratch_use.h */
    uint64_t driver_nanoseconds; /* its CPU time when the last stage ended, or the job started */
};

/* Whether a later run may rely on the fingerprints that are made now. */
static inline bool sp_keeps_fingerprints(const spill_ctx *ctx)
{
    return ctx->has_checkpoints || ctx->incremental != NULL;
}

/* spill_open with a tuning, for tests. */
spill_ctx *sp_open_tuned(const spill_options *options, const sp_tuning *tuning);

/* Copies an options struct from a caller that may have been compiled for another version. Members
 * that the caller's struct lacks become zero. Fails if it sets one that this library lacks. */
SP_MUST_USE bool sp_copy_options(sp_env *env, void *to, size_t to_bytes, const void *from,
                                 size_t from_bytes);

/* Passes a message to the program's on_notice callback, if there is one. */
SP_PRINTF(2) void sp_notice(const spill_ctx *ctx, const char *format, ...);

#endif
