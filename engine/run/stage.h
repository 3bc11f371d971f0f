/* engine/run/stage.h: the scheduler. A stage has the workers pull a step's pieces into a sink. */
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
    sp_stream *stream;
    sp_commit_group group; /* if the stage has a journal */
} sp_task;

/* Any method may be NULL. */
typedef struct sp_sink {
    size_t state_bytes;
    /* Before the worker's first piece. */
    bool (*open)(sp_task *task);
    bool (*skips)(sp_task *task);
    /* False without an error: that is enough of this piece. */
    bool (*consume)(sp_task *task, const sp_batch *batch);
    /* Without a source, this is the piece's work. With one, it is called even after an error. */
    bool (*end_piece)(sp_task *task);
    /* After the last piece, if all went well. */
    bool (*finish)(sp_task *task);
    void (*close)(sp_task *task);

    /* With a journal, these take the place of finish. Between pieces, the first says whether to end
     * the task's lot; by default, when that is due. The second seals it, and starts afresh. */
    bool (*is_ripe)(sp_task *task);
    bool (*seal)(sp_task *task);
} sp_sink;

typedef struct sp_stage {
    const char *name;
    sp_step *source; /* or NULL */
    const sp_sink *sink;
    void *arg;
    size_t weight;          /* 1 if the sink needs a share of the memory */
    size_t set_aside_bytes; /* what the sink needs apart from its workers */
    size_t first;
    size_t end;
    size_t reused;        /* how many pieces the sink will skip */
    sp_journal *journal;  /* or NULL; the pieces that it has are skipped too */
    size_t journal_first; /* its number for piece 0 */

    size_t failed; /* out: the first piece that failed, or end */
    bool was_complete;
} sp_stage;

SP_MUST_USE bool sp_stage_run(spill_ctx *ctx, sp_stage *stage);

/* The share_bytes that the stage's operators would get, were it to start now. */
size_t sp_stage_share_bytes(spill_ctx *ctx, const sp_stage *stage);

/* For the acting thread, while it waits: reports the stage, and commits the journals when due. */
void sp_stage_tick(void *context);

#endif
