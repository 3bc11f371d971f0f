/* partition/stream.h: the iterator through which operators pull a dataset's rows.
 *
 * A partition consists of consecutive pieces, and a piece is the unit of scheduling and of commit.
 * A reader seeks to a piece and then calls next until that returns NULL. Each worker has its own
 * stream, and moves it from piece to piece so that its buffers are reused.
 */
#ifndef SPILL_PARTITION_STREAM_H
#define SPILL_PARTITION_STREAM_H

#include "partition/batch.h"

typedef struct sp_stream sp_stream;

typedef struct sp_stream_methods {
    bool (*seek)(sp_stream *stream, size_t piece);
    const sp_batch *(*next)(sp_stream *stream);
    /* Optional. Adds to env's error where a row of the last batch came from, such as a file and
     * line. */
    void (*locate)(sp_stream *stream, size_t row);
    /* Optional. Releases what the stream holds, which may be half built. */
    void (*release)(sp_stream *stream);
    /* Optional. The last batch will not be read again, so its memory may be freed. */
    void (*drop_batch)(sp_stream *stream);
    /* Optional, for streams of Strings. Tells the stream that the reader wants only strings that
     * contain part, so it may skip others. part is padded, and the stream borrows it. */
    void (*require)(sp_stream *stream, spill_str part);
} sp_stream_methods;

/* The first member of each kind of stream. */
struct sp_stream {
    const sp_stream_methods *methods;
    sp_env *env;
    spill_error *deferred;
};

/* Allocates a zeroed struct of stream_bytes, and sets up the sp_stream at its start. */
SP_MUST_USE void *sp_stream_alloc(sp_env *env, const sp_stream_methods *methods,
                                  size_t stream_bytes);
/* Ends a stream's construction. Returns the stream if its env has no error, and otherwise frees it
 * and returns NULL. */
SP_MUST_USE sp_stream *sp_stream_ready(sp_stream *stream);
/* Accepts NULL. */
void sp_stream_free(sp_stream *stream);

SP_MUST_USE bool sp_stream_seek(sp_stream *stream, size_t piece);

/* Returns up to SP_BATCH_ROWS rows, possibly none, which are valid until the next call. Returns
 * NULL at the end of the piece and on error. */
SP_MUST_USE const sp_batch *sp_stream_next(sp_stream *stream);

void sp_stream_locate(sp_stream *stream, size_t row);
void sp_stream_drop_batch(sp_stream *stream);

/* Takes the error out of env, and raises it again when the stream next returns NULL, so that the
 * rows before the failure come out first. A reader that stops before then never sees the error.
 * Returns false, leaving the error in env, if there is no memory to save it. */
SP_MUST_USE bool sp_stream_defer_error(sp_stream *stream);

#endif
