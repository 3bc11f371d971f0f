/* ops/action/write/line_writer.h: the sink that prints each worker's batches as lines, and
 * gives the text to the shared output in the right order.
 *
 * Each worker prints into a buffer of its own. If order matters, the worker writes only in its
 * turn, and its buffer is large so that it seldom waits before the end of its piece. Otherwise the
 * buffer is small enough to stay in the CPU's cache, and is written whenever it is full. Either
 * way, the lines of two workers never mix, even if a line is longer than the buffer.
 *
 * In a file, a worker only claims a place in its turn, and writes its text afterwards. Whatever the
 * output, one that ends a piece before its turn leaves the text in the reorder buffer, and starts
 * on the next piece.
 *
 * For a compressed file, the worker prints one member's worth of text at a time, and it is the
 * compressed members that collect in that buffer.
 */
#ifndef SPILL_OPS_ACTION_WRITE_LINE_WRITER_H
#define SPILL_OPS_ACTION_WRITE_LINE_WRITER_H

#include "engine/run/draft.h"
#include "engine/run/stage.h"
#include "ops/action/write/compressor.h"
#include "ops/action/write/format.h"
#include "ops/action/write/output.h"
#include "ops/action/write/reorder.h"

/* What the workers of one write share. */
typedef struct sp_write_state {
    sp_line_format format;
    sp_compressor compressor;
    sp_output_draft draft;
    bool is_one_piece;
    bool ordered;               /* pieces must be written in order */
    atomic_bool awaits_bracket; /* the output is a JSON array, and has no element yet */

    sp_reorder_buffer reorder; /* if order does not matter, its lock guards the output */
    sp_text_output output;
} sp_write_state;

/* The reorder buffer's method, whose arg is the state. */
bool sp_line_writer_place(sp_env *env, void *state, sp_early_piece *early);

/* What each worker asks for, once the compressor is planned. */
sp_grant_request sp_line_writer_request(const sp_env *env, const sp_write_state *state);

/* The stage's arg must be an sp_write_state. Pieces that the draft has already are skipped. */
extern const sp_sink sp_line_writer_sink;

#endif
