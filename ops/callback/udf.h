/* ops/callback/udf.h: a callback that works on the engine's own batches, as compiled scripts do.
 *
 * It is spill_map_batches without the copying: it is pulled, and its output may be a view of its
 * input. Its identity is a digest, since its code is data.
 */
#ifndef SPILL_OPS_CALLBACK_UDF_H
#define SPILL_OPS_CALLBACK_UDF_H

#include "checkpoint/fingerprint.h"
#include "partition/batch.h"

/* A kernel may hold this many times sizes.batch_bytes, unless a single row needs more. */
enum { SP_UDF_BATCHES = 16 };

typedef struct sp_udf sp_udf;

typedef struct sp_udf_methods {
    /* One thread's state. Close is not called after a failure to open. */
    void *(*open)(const sp_udf *udf, sp_env *env);
    void (*close)(void *state);
    /* Borrows the columns of a batch, which is not empty, until next has ended. Stored lists in
     * the output need last no longer than that, unless they escape. */
    void (*start)(void *state, const sp_batch *in, bool lists_escape);
    /* As sp_stream_next. The rows before the first that fails come out before its error. */
    const sp_batch *(*next)(void *state);
    /* The input row that made a row of the last output or, after an error, that failed. */
    size_t (*source)(void *state, size_t row);
} sp_udf_methods;

/* Whoever makes one keeps it for as long as an action may run a dataset whose kernel it is. */
struct sp_udf {
    const sp_udf_methods *methods;
    const char *name;
    sp_fingerprint fingerprint;
    spill_str required; /* it does nothing with a String that lacks this */
};

spill_ds *sp_transform(spill_ds *ds, const sp_udf *udf, const char *type);

#endif
