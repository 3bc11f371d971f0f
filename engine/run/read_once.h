/* engine/run/read_once.h: lets a stage forget a pipe's text as it goes, if nothing can need it
 * again.
 *
 * A pipe is otherwise kept whole (formats/files/spool.h). Three things could read it again:
 *
 *   1. A later job. The command knows which action is its last, and the action which job is.
 *   2. The same job. The pipe must have one reader, whose pieces reach the stage one by one.
 *   3. A job that runs out of memory, and starts again frugally (engine/graph/budget.h).
 *
 * To rule out the last, the stage must be one of three kinds. It can go on from the piece that
 * failed, as a count can. Or it has begun to write to a stream, and so may not start again anyway.
 * Or its job only moves whole lines and calls no function, and the room that is kept for large
 * records covers that.
 */
#ifndef SPILL_ENGINE_RUN_READ_ONCE_H
#define SPILL_ENGINE_RUN_READ_ONCE_H

#include "engine/graph/step.h"

/* What each worker adds to the memory for the pipe's text. */
static const sp_grant_request sp_read_once_request = {0, 32 << 20};

/* All zeroes if the stage has no pipe to forget. */
typedef struct sp_read_once {
    const sp_step *source;
    const struct sp_input *input;
    const atomic_bool *has_begun; /* unless NULL, nothing is forgotten until this is set */
} sp_read_once;

/* For a stage that reads `last`. The other arguments are its members. */
sp_read_once sp_read_once_find(const sp_step *last, bool reads_last, bool can_go_on,
                               const atomic_bool *has_begun);

/* Call these before and after the workers run. */
SP_MUST_USE bool sp_read_once_begin(const sp_read_once *it, sp_env *env, size_t memory_bytes);
SP_MUST_USE bool sp_read_once_end(const sp_read_once *it, sp_env *env, bool has_more_pieces);

/* Says that so many of the stage's first pieces have ended. */
void sp_read_once_pass(const sp_read_once *it, size_t pieces);

/* Whether the pipe has ended, and nothing is left for the pieces after this one, up to `end`. */
bool sp_read_once_is_spent(const sp_read_once *it, size_t piece, size_t end);

#endif
