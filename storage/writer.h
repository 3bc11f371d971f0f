/* storage/writer.h: one thread's way of adding block sequences to a store.
 *
 * Call order: for each sequence, add chunks to a draft and finish it; drafts may interleave.
 * A sequence can be read after the next flush. Free is legal at any point.
 */
#ifndef SPILL_STORAGE_WRITER_H
#define SPILL_STORAGE_WRITER_H

#include "base/buffer.h"
#include "storage/block.h"
#include "storage/store.h"

typedef struct sp_writer sp_writer;

/* A sequence being written. Starts as all zeroes, and is so again once finished. */
typedef struct sp_sequence_builder {
    uint64_t rows; /* the caller's to count */
    uint64_t bytes;
    sp_buffer refs;                  /* those not yet in an index block, oldest first */
    uint8_t counts[SP_INDEX_LEVELS]; /* how many of them are of each height */
} sp_sequence_builder;

/* Borrows store. If that has lanes, this may give another hold on a writer that is open. */
SP_MUST_USE sp_writer *sp_writer_open(sp_env *env, sp_store *store);
/* Accepts NULL. */
void sp_writer_free(sp_writer *writer);

/* Adds a chunk or, if rest_bytes of it are still to come, its next part. */
SP_MUST_USE bool sp_writer_add(sp_writer *writer, sp_sequence_builder *builder, const char *data,
                               size_t bytes, size_t rest_bytes);
/* Adds a sequence's chunks and rows without copying them. It must be in the same store, or both
 * must be temporary and the sequence's last as long as the result is read. */
SP_MUST_USE bool sp_writer_link(sp_writer *writer, sp_sequence_builder *builder,
                                sp_sequence sequence);
SP_MUST_USE bool sp_writer_finish(sp_writer *writer, sp_sequence_builder *builder,
                                  sp_sequence *sequence);
void sp_sequence_builder_free(sp_env *env, sp_sequence_builder *builder);

/* Adds a raw block that is part of no sequence, for sp_segment_scan to find. */
SP_MUST_USE bool sp_writer_add_entry(sp_writer *writer, const void *entry, size_t bytes);

SP_MUST_USE bool sp_writer_flush(sp_writer *writer);

/* Flushes, and makes all that was written to a durable store survive a power cut. */
SP_MUST_USE bool sp_writer_sync(sp_writer *writer);

#endif
