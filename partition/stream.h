/* partition/stream.h: a dataset's pieces, each pulled as a series of batches.
 *
 * A partition is a run of pieces, the unit of scheduling and of commit. Each worker has its own
 * stream, and moves it from piece to piece so that its buffers are reused.
 */
#ifndef SPILL_PARTITION_STREAM_H
#define SPILL_PARTITION_STREAM_H

#include "partition/batch.h"

typedef struct sp_stream sp_stream;

typedef struct sp_stream_methods {
    bool (*seek)(sp_stream *stream, size_t piece);
    const sp_batch *(*next)(sp_stream *stream);
    /* Optional. Adds to the error where a row of the last batch came from. */
    void (*locate)(sp_stream *stream, size_t row);
    /* Optional. Releases what the stream holds, which may be half built. */
    void (*release)(sp_stream *stream);
    /* Optional. The last batch will not be read again, so its memory may go. */
    void (*drop_batch)(sp_stream *stream);
    /* Optional, for Strings. Those that lack this padded text, which it borrows, may be left out.
     */
    void (*require)(sp_stream *stream, spill_str part);
} sp_stream_methods;

/* The first member of each kind of stream. */
struct sp_stream {
    const sp_stream_methods *methods;
    sp_env *env;
    spill_error *deferred;
};

/* A zeroed stream of stream_bytes. */
SP_MUST_USE void *sp_stream_alloc(sp_env *env, const sp_stream_methods *methods,
                                  size_t stream_bytes);
/* Gives the stream if its parts were made without error, and otherwise frees it. */
SP_MUST_USE sp_stream *sp_stream_ready(sp_stream *stream);
/* Accepts NULL. */
void sp_stream_free(sp_stream *stream);

SP_MUST_USE bool sp_stream_seek(sp_stream *stream, size_t piece);

/* Up to SP_BATCH_ROWS rows, maybe none, valid until the next call. NULL at the end and on error. */
SP_MUST_USE const sp_batch *sp_stream_next(sp_stream *stream);

void sp_stream_locate(sp_stream *stream, size_t row);
void sp_stream_drop_batch(sp_stream *stream);

/* Holds the env's error back until the stream ends, so that the rows before it come out first.
 * Whoever stops reading before then never sees it. False if it could not be held. */
SP_MUST_USE bool sp_stream_defer_error(sp_stream *stream);

#endif
