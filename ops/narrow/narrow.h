/* ops/narrow/narrow.h: what the streams that only rearrange their input's columns and rows share.
 */
#ifndef SPILL_OPS_NARROW_NARROW_H
#define SPILL_OPS_NARROW_NARROW_H

#include "engine/graph/step.h"

/* The first member of such a stream. */
typedef struct sp_narrow {
    sp_stream stream;
    const sp_step *step;
    sp_stream *input;
    sp_batch out; /* of the step's type, with room for its columns */
} sp_narrow;

/* Allocates stream_bytes, and opens the step's input. */
SP_MUST_USE sp_stream *sp_narrow_open(sp_step *step, sp_env *env, const sp_stream_methods *methods,
                                      size_t stream_bytes);

/* Methods that leave all to the input. */
bool sp_narrow_seek(sp_stream *stream, size_t piece);
void sp_narrow_locate(sp_stream *stream, size_t row);
void sp_narrow_drop_batch(sp_stream *stream);
void sp_narrow_release(sp_stream *stream);

/* Shows the columns of from as those of to, starting at a field. */
static inline void sp_put_columns(sp_batch *to, size_t field, const sp_batch *from)
{
    for (size_t i = 0; i < from->type->width; i++)
        to->columns[field + i] = from->columns[i];
}

/* Repeating a row costs only a view, but consumers copy. So a batch of repeats is limited by the
 * size of the largest row that it draws on. */
size_t sp_widest_row_bytes(const sp_batch *batch);
size_t sp_repeated_rows_max(const sp_env *env, size_t widest_bytes);

#endif
