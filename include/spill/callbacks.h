/* spill/callbacks.h: the functions that a program gives the engine, and what they may call. */
#ifndef SPILL_CALLBACKS_H
#define SPILL_CALLBACKS_H

#include "values.h"

SPILL_BEGIN_DECLS

typedef void spill_row_fn(spill_call *call, const spill_row *in);
typedef bool spill_filter_fn(spill_call *call, const spill_row *in);
typedef void spill_batch_fn(spill_call *call, const spill_batch *in);
/* keep has one flag for each row, all false on entry. */
typedef void spill_batch_filter_fn(spill_call *call, const spill_batch *in, bool *keep);
/* Emits the one value that combines a and b. a stands for earlier records than b. */
typedef void spill_reduce_fn(spill_call *call, const spill_row *a, const spill_row *b);

/* A callback's output may depend on its input, params and reads_files, and on nothing else. */
typedef struct spill_fn_options {
    spill_values params;            /* numbers, booleans and strings, for spill_params */
    const char *const *reads_files; /* other files that it reads, ended by NULL */
    const char *version;            /* identifies the code, so checkpoints survive a rebuild */
    void *opaque;                   /* for spill_opaque; no later run reuses the result */
    /* Promises that a reducer is associative and commutative. It is then faster, and gets its
     * values in any order. */
    bool commutative;
} spill_fn_options;

/* Copies one record to the output. Returns false once the job has stopped. */
bool spill_emit(spill_call *call, spill_values fields);
#define SPILL_EMIT(call, ...) spill_emit(call, SPILL_VALUES(__VA_ARGS__))

/* Copies many records to the output. columns has one array for each of the width fields, which must
 * be numbers, booleans or strings. */
bool spill_emit_columns(spill_call *call, size_t rows, const void *const *columns, size_t width);

/* Adds one item to a list that is being built for this field of the next record. Emit the list with
 * spill_appended(). It may grow larger than memory. */
bool spill_append(spill_call *call, size_t field, spill_values item);
#define SPILL_APPEND(call, field, ...) spill_append(call, field, SPILL_VALUES(__VA_ARGS__))

/* Fails the job. The engine adds the operation and, where known, the file and line. */
__attribute__((format(printf, 2, 3))) void spill_fail(spill_call *call, const char *format, ...);

/* These return what the callback's spill_fn_options gave: the params as a row, and the pointer. */
const spill_row *spill_params(spill_call *call);
void *spill_opaque(spill_call *call);

/* Returns working memory for this callback, charged to the budget. It starts zeroed, and keeps its
 * content from call to call within one piece of input. Asking for more may move it. Returns NULL
 * once the job has failed. */
void *spill_scratch(spill_call *call, size_t bytes);

/* ---- Accumulators: totals that callbacks add to, each time that they run ---- */

/* zero is a Long or a Double, and fixes the type. Callbacks get it through their opaque pointer. */
spill_accumulator *spill_accumulator_new(spill_ctx *ctx, spill_value zero);
/* Adds to the total. Outside a callback, pass NULL for call. A Long that overflows fails the job.
 */
void spill_accumulate(spill_call *call, spill_accumulator *accumulator, spill_value amount);
spill_value spill_accumulated(const spill_accumulator *accumulator);
void spill_accumulator_reset(spill_accumulator *accumulator);

SPILL_END_DECLS

#endif
