/* ops/callback/function.h: a user's callback, with all that its output may depend on. */
#ifndef SPILL_OPS_CALLBACK_FUNCTION_H
#define SPILL_OPS_CALLBACK_FUNCTION_H

#include "engine/graph/dataset.h"
#include "formats/files/input.h"
#include "ops/callback/udf.h"

typedef struct sp_function {
    spill_fn_kind kind;
    const char *name;
    union {
        void (*code)(void);
        spill_row_fn *on_row;
        spill_filter_fn *keeps_row;
        spill_batch_fn *on_batch;
        spill_batch_filter_fn *keeps_rows;
        spill_reduce_fn *reduce;
    };
    const sp_udf *udf; /* reduces in place of code */
    sp_batch params;
    void *opaque;
    sp_inputs *files;
    sp_fingerprint fingerprint; /* of all but the files */
} sp_function;

/* Completes a function from its options, and copies it to the context's arena. */
SP_MUST_USE const sp_function *sp_function_make(spill_ctx *ctx, sp_function function,
                                                const spill_fn_options *options);

/* Adds a callback's code to a fingerprint, or else the version that stands for it. */
SP_MUST_USE bool sp_function_add_code(spill_ctx *ctx, sp_fingerprint *fingerprint,
                                      void (*code)(void), const char *version);

/* Adds the function to the dataset's fingerprint. */
SP_MUST_USE bool sp_function_identify(spill_ds *ds, const sp_function *function, bool dry);

/* The analysis of an operator whose arguments are a function. */
SP_MUST_USE bool sp_analyse_function(spill_ds *ds, bool dry);

/* Comes after the function has run: what it made counts only if its files are as they were. */
SP_MUST_USE bool sp_function_verify(sp_env *env, const sp_function *function);

#endif
