/* engine/run/stage.h: the scheduler. In a stage the workers pull the pieces of a step into a sink.
 *
 * Pieces are handed out in order. Each worker opens one stream of the source, seeks it to each
 * piece that it is given, and passes the batches to the sink, which shuffles, writes or counts
 * them. The driver waits meanwhile, reporting progress and committing journals. In the
 * command it works on a small stage itself.
 */
#ifndef SPILL_ENGINE_RUN_STAGE_H
#define SPILL_ENGINE_RUN_STAGE_H

#include "checkpoint/commit_group.h"
#include "engine/graph/budget.h"
#include "engine/graph/step.h"
#include "engine/run/report.h"

/* One worker's part in a stage. */
typedef struct sp_task {
    sp_env *env;
    void *arg;   /* the stage's */
    void *state; /* the sink's, zeroed at first */
    size_t piece;
    size_t span_end; /* the worker has the pieces up to here, and stays the oldest once it is */
    sp_stream *stream;
    sp_commit_group group; /* if the stage has a journal */
} sp_task;

/* What a stage does with its batches. The methods run on the workers. Any may be NULL, except that
 * a stage with a journal needs seal. */
typedef struct sp_sink {
    size_t state_bytes; /* the size of each task's state */
    /* Before the worker's first piece. */
    bool (*open)(sp_task *task);
    /* Whether task->piece is not wanted. It may be called before open. */
    bool (*skips)(sp_task *task);
    /* Takes a batch that is not empty. Returning false without an error ends the piece early. */
    bool (*consume)(sp_task *task, const sp_batch *batch);
    /* Called after each piece, even one whose stream failed. In a stage without a source, it does
     * the piece's work. */
    bool (*end_piece)(sp_task *task);
    /* Called after the worker's last piece, if the whole stage has succeeded and has no journal. */
    bool (*finish)(sp_task *task);
    /* Frees the state, whether or not the stage or open succeeded. */
    void (*close)(sp_task *task);

    /* With a journal: says after each piece whether to seal the task's commit group now. The
     * default is sp_commit_group_is_due. */
    bool (*should_seal)(sp_task *task);
    /* With a journal: writes out all that the sink holds, seals the commit group, and starts
     * afresh. It is also called for the last group, in place of finish. */
    bool (*seal)(sp_task *task);

    /* Before each piece that is wanted, and after open. */
    bool (*begin_piece)(sp_task *task);
} sp_sink;

typedef struct sp_stage {
    const char *name;
    sp_step *source; /* or NULL */
    const sp_sink *sink;
    void *arg;
    sp_grant_request request; /* the sink's, for each worker */
    size_t set_aside_bytes;   /* what the sink needs apart from its workers */
    size_t first;             /* the stage covers the pieces from first up to end */
    size_t end;
    size_t span;            /* how many consecutive pieces a worker takes at a time; 0 means 1 */
    size_t reused;          /* how many pieces the sink will skip */
    sp_journal *journal;    /* or NULL; the pieces that it has are skipped too */
    size_t journal_first;   /* the journal's number for the source's piece 0 */
    bool makes_sorted_runs; /* which are as long as its grant allows */
    bool reads_last;        /* it reads each piece once, and its job has no later use for them */
    /* The next two let it forget a pipe that it has read: see engine/run/read_once.h. */
    bool can_go_on; /* when reads_once is set and memory runs out, it is rerun from `failed` */
    const atomic_bool *has_begun; /* unless NULL, says when output has gone to a stream */

    bool reads_once;   /* out: it forgot a pipe. With can_go_on, no piece after `failed` ended */
    size_t failed;     /* out: the first piece of the first span that failed, or end */
    bool was_complete; /* out: the journal was complete before the stage began */
} sp_stage;

/* Deals out the memory, runs the stage, and returns when every worker has stopped. */
SP_MUST_USE bool sp_stage_run(spill_ctx *ctx, sp_stage *stage);

/* The grant that the stage's sink would get, were it to start now. */
size_t sp_stage_grant(spill_ctx *ctx, const sp_stage *stage);

/* The pool calls this on the waiting driver. It reports the stage's progress, and commits the
 * journals when that is due. */
void sp_stage_tick(void *context);

#endif
