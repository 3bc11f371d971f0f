/* ops/wide/prober.h: one worker's reading of a join's probe side, past the key filter. */
#ifndef SPILL_OPS_WIDE_PROBER_H
#define SPILL_OPS_WIDE_PROBER_H

#include "ops/wide/join_step.h"

/* Reads batches, encodes their keys and tests them. The owner seeks `input` itself. */
typedef struct sp_prober {
    const sp_step *step;
    sp_stream *input;
    sp_key_encoder *encoder;
    sp_records records;        /* of the last batch */
    sp_record_arrays *arrays;  /* room for a selection of the records; only with a Bloom filter */
    size_t unfiltered_batches; /* how many more batches to shuffle without testing them */
    uint16_t absent[SP_BATCH_ROWS];
    uint16_t present[SP_BATCH_ROWS];
} sp_prober;

/* The prober must start as all zeroes. Closing is legal at any point. */
SP_MUST_USE bool sp_prober_open(sp_prober *prober, sp_step *step, sp_env *env);
void sp_prober_close(sp_prober *prober, sp_env *env);

/* Returns the next batch and sets `records` to its encoding. NULL at the end of the piece and on
 * error. */
SP_MUST_USE const sp_batch *sp_prober_next(sp_prober *prober);

/* Returns the numbers of the *count rows of that batch that can be output now: the unmatched ones
 * if those are wanted, and otherwise the matched ones. Rows that a Bloom filter leaves in doubt are
 * shuffled instead. NULL on error. */
SP_MUST_USE const uint16_t *sp_prober_filter(sp_prober *prober, size_t *count);

#endif
