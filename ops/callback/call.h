/* ops/callback/call.h: the state behind spill_call, which a callback receives, and the buffers that
 * collect what it emits.
 *
 * A callback cannot be suspended until its output has been consumed. So whatever it emits or
 * appends beyond the memory for a few batches overflows into a block sequence in the scratch space.
 *
 * Each stream that runs a callback has its own spill_call.
 */
#ifndef SPILL_OPS_CALLBACK_CALL_H
#define SPILL_OPS_CALLBACK_CALL_H

#include "ops/callback/function.h"
#include "partition/list_builder.h"
#include "partition/row_view.h"

struct spill_call {
    sp_env *env;
    spill_ctx *ctx;
    const sp_function *function;
    sp_list_builder out;
    sp_store *overflow_store;   /* where out overflows to */
    sp_list_builder *appended;  /* one for each output field, made on first use */
    const struct sp_step *step; /* if set, appended lists last only as long as it needs them */
    sp_store *lists;            /* where appended lists overflow to */
    spill_row params;
    sp_buffer scratch; /* the memory behind spill_scratch */
    bool has_bad_row;  /* see sp_call_fail_row */
};

/* output is the type of the records that the function emits, or NULL if it emits none. Release is
 * legal after a failure too. */
SP_MUST_USE bool sp_call_open(spill_call *call, sp_env *env, spill_ctx *ctx,
                              const sp_function *function, const sp_type *output);
void sp_call_release(spill_call *call);

/* Discards any output, and the content of the memory behind spill_scratch. */
void sp_call_reset(spill_call *call);

/* For an output that has overflowed: stores the rows that are still in memory too, and gives the
 * sequence of all of them. That can be read from call->overflow_store until the overflow is
 * dropped. */
SP_MUST_USE bool sp_call_seal(spill_call *call, sp_sequence *sequence);
void sp_call_drop_overflow(spill_call *call);

/* Checks, after a callback, that it has emitted exactly one record. */
SP_MUST_USE static inline bool sp_call_emitted_one(spill_call *call, size_t rows_before)
{
    size_t emitted = call->out.rows->batch.rows - rows_before;
    return emitted == 1 || sp_fail(call->env, SPILL_ERR_USAGE,
                                   "the callback must emit one record, not %zu", emitted);
}

/* Adds the function's name to the error. If input is not NULL, it also adds where that row of
 * input's last batch came from. A cancellation is left as it is. Always returns false. */
bool sp_call_annotate_error(spill_call *call, sp_stream *input, size_t row);

/* For a stream whose callback has failed on one row, and which will defer the error. It does as
 * sp_call_annotate_error does, but leaves a row that is to blame to sp_call_may_go_on. */
bool sp_call_fail_row(spill_call *call, sp_stream *input, size_t row);
/* Returns true if the stream has no deferred error, or if the row that failed has now been set
 * aside (engine/graph/rejects.h). call->step must be set. */
SP_MUST_USE bool sp_call_may_go_on(spill_call *call, sp_stream *stream, sp_stream *input,
                                   size_t row);

#endif
