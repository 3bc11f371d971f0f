/* ops/callback/function.h: a user's callback, with everything that its output may depend on: its
 * code, its parameters and the files that it reads. Together these make its fingerprint. */
#ifndef SPILL_OPS_CALLBACK_FUNCTION_H
#define SPILL_OPS_CALLBACK_FUNCTION_H

#include "engine/graph/dataset.h"
#include "formats/files/input.h"
#include "ops/callback/udf.h"

typedef struct sp_function {
    spill_fn_kind kind;
    const char *name;
    /* The same pointer, under the type that each kind of callback has. */
    union {
        void (*code)(void);
        spill_row_fn *on_row;
        spill_filter_fn *keeps_row;
        spill_batch_fn *on_batch;
        spill_batch_filter_fn *keeps_rows;
        spill_reduce_fn *reduce;
    };
    const sp_udf *udf; /* if set, a script's reducer that runs in place of code */
    sp_batch params;
    void *opaque;
    bool commutative;
    sp_inputs *files;
    sp_fingerprint fingerprint; /* covers all but the files, which may still change */
} sp_function;

/* Takes a function with its kind, name and code, and adds what the options say. Returns a copy in
 * the context's arena, or NULL on failure. */
SP_MUST_USE const sp_function *sp_function_make(spill_ctx *ctx, sp_function function,
                                                const spill_fn_options *options);

/* Adds the identity of a callback's code to a fingerprint. If version is not NULL, that string
 * stands for the code, so that the fingerprint survives a rebuild. */
SP_MUST_USE bool sp_function_add_code(spill_ctx *ctx, sp_fingerprint *fingerprint,
                                      void (*code)(void), const char *version);

/* Adds the function, and the present state of its files, to the dataset's fingerprint. Unless the
 * analysis is dry, that state is fixed from then on. */
SP_MUST_USE bool sp_function_identify(spill_ds *ds, const sp_function *function, bool dry);

/* The analyse method for an operator whose def.args is an sp_function. */
SP_MUST_USE bool sp_analyse_function(spill_ds *ds, bool dry);

/* Fails if a file that the function reads has changed since it was fingerprinted. Call it after the
 * function has run, and before its output is used. */
SP_MUST_USE bool sp_function_verify(sp_env *env, const sp_function *function);

#endif
