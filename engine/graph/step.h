/* engine/graph/step.h: a step is one dataset's part in one job. */
#ifndef SPILL_ENGINE_GRAPH_STEP_H
#define SPILL_ENGINE_GRAPH_STEP_H

#include "engine/graph/dataset.h"

struct sp_step {
    const sp_operator *op;
    spill_ds *ds;
    struct sp_job *job;
    sp_step *inputs[2];
    sp_step *next; /* in the order of preparing */
    unsigned needs;
    bool lists_escape; /* a stored list in a batch may be read after the stream has moved on */
    size_t number;     /* in an explanation */

    /* Set by plan. */
    unsigned input_needs[2];
    const char *stages[2]; /* for each input that prepare will read: to what end */
    const char *note;

    /* Set by plan or prepare. If stored is complete, it is read and no other method is called. */
    sp_stored *stored;
    size_t pieces;
    size_t depth;       /* how many operators a stream of it chains */
    size_t weight;      /* how many of them need a share of the memory */
    size_t key_filters; /* how many of them are sieves */
    bool has_barrier;   /* some pieces must be read to the end before others are unlocked */
    uint64_t choices;   /* those that shape its pieces, apart from their number and its runs */

    /* Set after prepare. */
    bool streams[2]; /* a stream of it reads that input */
    uint64_t layout; /* where two runs agree on this, a piece has the same rows in both */
    uint64_t span;   /* engine/resume/progress.c's */

    _Alignas(max_align_t) char state[];
};

/* These call the step's method, or do without it. */
size_t sp_step_partition(const sp_step *step, size_t piece);
SP_MUST_USE bool sp_step_pass_barrier(sp_step *step, size_t first, size_t *end);
bool sp_step_must_read(const sp_step *step, size_t piece);
SP_MUST_USE sp_stream *sp_step_open(sp_step *step, sp_env *env);

/* A placed step's partitions are runs of its pieces. Past the last, this gives their number. */
size_t sp_step_first_piece(const sp_step *step, size_t partition);

/* A store for the lists that a stream makes of one piece, to release when it moves on. Their space
 * is then freed, unless they escape. */
SP_MUST_USE sp_store *sp_step_list_store(const sp_step *step, sp_env *env);

/* The plan of a step whose output depends on where its inputs' records are. */
bool sp_plan_fixed_pieces(sp_step *step);

/* The partition_of of a step that has as many pieces in each partition. */
size_t sp_partition_of_equal_runs(const sp_step *step, size_t piece);

/* Gives the step its input's pieces, and adds it to that chain of operators. */
void sp_step_follow(sp_step *step);

static inline sp_env *sp_step_env(const sp_step *step)
{
    return &step->ds->ctx->env;
}

#endif
