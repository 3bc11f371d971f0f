/* engine/graph/step.h: what an operator is, and a step: one dataset's part in one job.
 *
 * A job takes each dataset in its lineage through four phases:
 *
 *   survey    once in the context, oldest first: partitions, size and fingerprint
 *   plan      newest first: what the step needs of its inputs, which may be nothing
 *   prepare   oldest first: run the stages that must come before, and count the pieces
 *   open      on each worker: a stream of those pieces
 *
 * Every method may be NULL, and then does what suits a narrow step over one input.
 */
#ifndef SPILL_ENGINE_GRAPH_STEP_H
#define SPILL_ENGINE_GRAPH_STEP_H

#include "engine/graph/dataset.h"

/* What a step's consumers need of it. */
enum {
    SP_READ = 1,
    /* Each record in its own partition, and in the same piece whatever the memory and threads. */
    SP_PLACED = 2,
    /* Pieces may be skipped, or read long after one another. */
    SP_AT_WILL = 4,
    /* The consumer cannot start again, so what an earlier run stored is checked beforehand. */
    SP_CHECKED = 8,
    /* It is read to its end, except for the pieces that a resumed stage has already. */
    SP_RESUMABLE = 16,
};

typedef struct sp_step sp_step;

typedef struct sp_operator {
    const char *mark; /* the name, if it is a mark's */
    bool shuffles;
    bool orders;
    bool takes_partitions;
    size_t state_bytes;

    /* The facts start as the inputs' and need only be corrected. With `dry` nothing may be
     * consumed. */
    bool (*survey)(spill_ds *ds, bool dry);
    void (*release_dataset)(spill_ds *ds);

    bool (*plan)(sp_step *step);
    bool (*prepare)(sp_step *step);
    size_t (*partition_of)(const sp_step *step, size_t piece);
    /* Only for a gated step: readies the pieces from first, and lowers *end to where they stop. */
    bool (*unlock)(sp_step *step, size_t first, size_t *end);
    /* Likewise: whether a piece must be read even by a consumer that has no use for its rows. */
    bool (*owes)(const sp_step *step, size_t piece);
    sp_stream *(*open)(sp_step *step, sp_env *env);
    void (*release)(sp_step *step);

    /* Adds the arguments to an explanation. */
    void (*describe)(const spill_ds *ds, sp_buffer *text);
} sp_operator;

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
    size_t depth;     /* how many operators a stream of it chains */
    size_t weight;    /* how many of them need a share of the memory */
    size_t sieves;    /* how many of them are sieves */
    bool gated;       /* some pieces must be read to the end before others are unlocked */
    uint64_t choices; /* those that shape its pieces, apart from their number and its runs */

    /* Set after prepare. */
    bool streams[2]; /* a stream of it reads that input */
    uint64_t layout; /* where two runs agree on this, a piece has the same rows in both */
    uint64_t span;   /* engine/resume/progress.c's */

    _Alignas(max_align_t) char state[];
};

/* These call the step's method, or do without it. */
size_t sp_step_partition(const sp_step *step, size_t piece);
SP_MUST_USE bool sp_step_unlock(sp_step *step, size_t first, size_t *end);
bool sp_step_owes(const sp_step *step, size_t piece);
SP_MUST_USE sp_stream *sp_step_open(sp_step *step, sp_env *env);

/* A placed step's partitions are runs of its pieces. Past the last, this gives their number. */
size_t sp_step_first_piece(const sp_step *step, size_t partition);

/* A store for the lists that a stream makes of one piece, to release when it moves on. Their space
 * is then freed, unless they escape. */
SP_MUST_USE sp_store *sp_step_list_store(const sp_step *step, sp_env *env);

/* The plan of a step whose output depends on where its inputs' records are. */
bool sp_plan_placed(sp_step *step);

/* The partition_of of a step that has as many pieces in each partition. */
size_t sp_partition_of_equal_runs(const sp_step *step, size_t piece);

/* Gives the step its input's pieces, and adds it to that chain of operators. */
void sp_step_follow(sp_step *step);

static inline sp_env *sp_step_env(const sp_step *step)
{
    return &step->ds->ctx->env;
}

/* The steps that a dataset's marks put on top of its own. */
extern const sp_operator sp_cache_operator;
extern const sp_operator sp_checkpoint_operator;
extern const sp_operator sp_pin_operator;

/* Stands in for the operator of any dataset that has no partitions. */
extern const sp_operator sp_empty_operator;

#endif
