/* engine/graph/operator.h: what an operator is.
 *
 * A job takes each dataset in its lineage through four phases:
 *
 *   analyse    once in the context, oldest first: partitions, size and fingerprint
 *   plan      newest first: what the step needs of its inputs, which may be nothing
 *   prepare   oldest first: run the stages that must come before, and count the pieces
 *   open      on each worker: a stream of those pieces
 *
 * Every method may be NULL, and then does what suits a narrow step over one input.
 */
#ifndef SPILL_ENGINE_GRAPH_OPERATOR_H
#define SPILL_ENGINE_GRAPH_OPERATOR_H

#include "base/buffer.h"
#include "partition/stream.h"

/* What a step's consumers need of it. */
enum {
    SP_READ = 1,
    /* Each record in its own partition, and in the same piece whatever the memory and threads. */
    SP_FIXED_PIECES = 2,
    /* Pieces may be skipped, or read long after one another. */
    SP_RANDOM_ACCESS = 4,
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
    bool (*analyse)(spill_ds *ds, bool dry);
    void (*release_dataset)(spill_ds *ds);

    bool (*plan)(sp_step *step);
    bool (*prepare)(sp_step *step);
    size_t (*partition_of)(const sp_step *step, size_t piece);
    /* Only for a has_barrier step: readies the pieces from first, and lowers *end to where they
     * stop. */
    bool (*pass_barrier)(sp_step *step, size_t first, size_t *end);
    /* Likewise: whether a piece must be read even by a consumer that has no use for its rows. */
    bool (*must_read)(const sp_step *step, size_t piece);
    sp_stream *(*open)(sp_step *step, sp_env *env);
    void (*release)(sp_step *step);

    /* For a source of files, once it is analysed: which they are. */
    const struct sp_inputs *(*input_files)(const spill_ds *ds);

    /* Adds the arguments to an explanation. */
    void (*describe)(const spill_ds *ds, sp_buffer *text);
} sp_operator;

#endif
