/* ops/wide/reducer.h: a worker's combiner, which may run a callback on packed values. */
#ifndef SPILL_OPS_WIDE_REDUCER_H
#define SPILL_OPS_WIDE_REDUCER_H

#include "ops/callback/call.h"
#include "shuffle/hash/key_encoder.h"
#include "shuffle/hash/totals.h"

/* How values are combined. */
typedef struct sp_reduction {
    sp_key_layout keying;
    sp_combiner combiner;
    const sp_function *function; /* for merging; or else */
    const spill_combiner
        *combiners; /* one for each field of the value; with neither, the earliest wins */
} sp_reduction;

/* Starts as all zeroes, and must stay in place. */
typedef struct sp_reducer {
    sp_combiner combiner;

    sp_env *env;
    spill_ctx *ctx;
    const sp_reduction *reduction;
    struct sp_merging *merging; /* made by the first merge */
} sp_reducer;

/* Borrows reduction. */
void sp_reducer_start(sp_reducer *reducer, sp_env *env, spill_ctx *ctx,
                      const sp_reduction *reduction);

/* Frees its buffers. It can still be used. */
void sp_reducer_trim(sp_reducer *reducer);

#endif
