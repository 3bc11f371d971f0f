/* ops/wide/reducer.h: gives an aggregation table the function with which to combine packed values.
 *
 * It unpacks pairs of values, applies a callback, a UDF or built-in minima and maxima, and packs
 * the results. Each worker has its own.
 */
#ifndef SPILL_OPS_WIDE_REDUCER_H
#define SPILL_OPS_WIDE_REDUCER_H

#include "ops/callback/call.h"
#include "shuffle/hash/aggregation_table.h"
#include "shuffle/hash/key_encoder.h"

/* How a dataset's values are combined. The last three members matter for SP_COMBINE_FUNCTION. */
typedef struct sp_reduction {
    sp_key_layout layout;
    sp_combiner combiner;
    const sp_function *function;     /* the user's callback or UDF; or NULL */
    const spill_combiner *combiners; /* one for each field of the value; or NULL */
    bool commutes;                   /* the function is associative and commutative */
} sp_reduction;

/* Starts as all zeroes. It must not be moved once started, since its combiner points to it. */
typedef struct sp_reducer {
    sp_combiner combiner;

    sp_env *env;
    spill_ctx *ctx;
    const sp_reduction *reduction;
    struct sp_reducer_buffers *buffers; /* allocated on first use */
} sp_reducer;

/* Sets reducer->combiner, which can then be given to a table. Borrows reduction. */
void sp_reducer_start(sp_reducer *reducer, sp_env *env, spill_ctx *ctx,
                      const sp_reduction *reduction);

/* Frees the reducer's buffers. It can still be used, and needs no other clean-up. */
void sp_reducer_trim(sp_reducer *reducer);

#endif
