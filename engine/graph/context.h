/* engine/graph/context.h: what a context owns, and how it divides its memory.
 *
 * The budget has three parts. Four records of the largest size are kept back for the one worker
 * whose turn it is. Stored blocks may be held in memory up to a fixed amount. The rest, less what
 * plans and open cursors are using, is shared among the workers of the running stage.
 */
#ifndef SPILL_ENGINE_GRAPH_CONTEXT_H
#define SPILL_ENGINE_GRAPH_CONTEXT_H

#include "base/buffer.h"
#include "base/pool.h"
#include "storage/store.h"

struct spill_ctx {
    sp_shared shared;
    sp_env env; /* the acting thread's; its error is the context's */
    bool usable;
    unsigned workers;
    sp_pool *pool;
    sp_scratch *scratch;
    size_t key_filter_bytes_left; /* of the workers' part, for what lasts a whole job */

    const char *checkpoint_dir;
    const char *resume_dir;
    bool has_checkpoints;        /* or a resume folder */
    struct sp_journal *journals; /* a list of those in use */
    bool may_commit;             /* the workers are at their pieces */
    double commit_due_seconds;
    const char *last_doubt; /* that was reported */
    bool looked_back;       /* for what has changed since an earlier run */
    size_t lock_retries;    /* so far, for progress that another job holds */
    size_t actions;         /* that have asked for a memo */
    sp_buffer
        stale_progress; /* the fingerprints of freed datasets, whose progress is to be removed */
    sp_buffer accumulators;
    sp_buffer versions; /* each callback that has been given one, with it */

    sp_arena arena;   /* for the datasets that are being made: see engine/run/lifetime.h */
    sp_arena lasting; /* for what lasts until the end */
    sp_buffer types;  /* of datasets, each once */
    sp_store *lists;  /* those that outgrew memory */
    spill_ds *inert;
    spill_ds *newest_dataset;
    size_t dataset_count;
    size_t next_id;
    struct sp_scan_cursor *newest_cursor;
    struct sp_context_lock *lock; /* engine/run/context_lock.h makes it on first use */
    size_t visits;                /* walks of the lineage so far */
    sp_buffer explanation;

    void (*on_stage)(const spill_stage *stage, void *arg);
    void *on_stage_arg;
    void (*on_notice)(const char *message, void *arg);
    void *on_notice_arg;
    spill_stage stage;
    double stage_start_seconds;
};

/* spill_open, for tests. */
spill_ctx *sp_open_tuned(const spill_options *options, const sp_tuning *tuning);

/* Copies an options struct of any version: what the caller's lacks is zero, and what this
 * library's lacks must be. */
SP_MUST_USE bool sp_copy_options(sp_env *env, void *to, size_t to_bytes, const void *from,
                                 size_t from_bytes);

SP_PRINTF(2) void sp_notice(const spill_ctx *ctx, const char *format, ...);

#endif
