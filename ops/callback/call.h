/* ops/callback/call.h: what a callback sees of the engine, and where its output goes.
 *
 * A callback cannot be suspended, so what it emits or appends beyond the memory for a few batches
 * overflows into a block sequence.
 */
#ifndef SPILL_OPS_CALLBACK_CALL_H
#define SPILL_OPS_CALLBACK_CALL_H

#include "ops/callback/function.h"
#include "partition/row_view.h"

typedef struct sp_outbox {
    sp_builder *rows;
    sp_row_writer *overflow; /* holds the rows before those, if any */
} sp_outbox;

struct spill_call {
    sp_env *env;
    spill_ctx *ctx;
    const sp_function *function;
    sp_outbox out;
    sp_store *overflow_store;
    size_t overflow_bytes;
    sp_outbox *appended;        /* one for each field, made on first use */
    const struct sp_step *step; /* if set, appended lists last only as long as it needs them */
    sp_store *lists;
    spill_row params;
    sp_buffer scratch;
};

/* output is NULL if the function emits nothing. Release is legal after a failure too. */
SP_MUST_USE bool sp_call_open(spill_call *call, sp_env *env, spill_ctx *ctx,
                              const sp_function *function, const sp_type *output);
void sp_call_release(spill_call *call);

/* Forgets the scratch memory and any output. */
void sp_call_reset(spill_call *call);

/* Moves the rest of an output that has overflowed into the sequence, in call->overflow_store. */
SP_MUST_USE bool sp_call_seal(spill_call *call, sp_sequence *sequence);
void sp_call_drop_overflow(spill_call *call);

/* Checks, after a callback, that it has emitted exactly one record. */
SP_MUST_USE static inline bool sp_call_emitted_one(spill_call *call, size_t rows_before)
{
    size_t emitted = call->out.rows->batch.rows - rows_before;
    return emitted == 1 || sp_fail(call->env, SPILL_ERR_USAGE,
                                   "the callback must emit one record, not %zu", emitted);
}

/* Adds to the error the function's name and, if input is given, the place of a row. Returns false.
 */
bool sp_call_blame(spill_call *call, sp_stream *input, size_t row);

#endif
