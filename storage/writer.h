/* storage/writer.h: writes block sequences to a store. A writer belongs to one thread.
 *
 * Call order: for each sequence, add chunks to an sp_sequence_builder and finish it. Several
 * sequences may be in progress at once. A finished sequence can be read after the next flush. Free
 * is legal at any point.
 */
#ifndef SPILL_STORAGE_WRITER_H
#define SPILL_STORAGE_WRITER_H

#include "base/buffer.h"
#include "storage/block.h"
#include "storage/store.h"

typedef struct sp_writer sp_writer;

/* A sequence being written. Starts as all zeroes, and is so again once finished. */
typedef struct sp_sequence_builder {
    uint64_t rows; /* the caller counts these, since the writer sees only bytes */
    uint64_t bytes;
    sp_buffer refs; /* references that are not yet in an index block, oldest first */
    uint8_t counts[SP_INDEX_LEVELS]; /* how many of refs are at each level of the tree */
} sp_sequence_builder;

/* Borrows store. If the store has shared writers, this may return another reference to the one that
 * this thread has open. */
SP_MUST_USE sp_writer *sp_writer_open(sp_env *env, sp_store *store);
/* Accepts NULL. */
void sp_writer_free(sp_writer *writer);

/* Adds a chunk, or a part of one: rest_bytes is how much of the chunk later calls will add. */
SP_MUST_USE bool sp_writer_add(sp_writer *writer, sp_sequence_builder *builder, const char *data,
                               size_t bytes, size_t rest_bytes);
/* Appends a finished sequence by reference, without copying it. It must be in the writer's store;
 * or else both stores must be temporary, and the sequence's must stay alive for as long as the
 * result is read. */
SP_MUST_USE bool sp_writer_link(sp_writer *writer, sp_sequence_builder *builder,
                                sp_sequence sequence);
/* Writes the remaining index blocks, sets sequence, and resets the builder. */
SP_MUST_USE bool sp_writer_finish(sp_writer *writer, sp_sequence_builder *builder,
                                  sp_sequence *sequence);
void sp_sequence_builder_free(sp_env *env, sp_sequence_builder *builder);

/* Writes an uncompressed entry block, which is part of no sequence, for sp_segment_scan to find. */
SP_MUST_USE bool sp_writer_add_entry(sp_writer *writer, const void *entry, size_t bytes);

SP_MUST_USE bool sp_writer_flush(sp_writer *writer);

/* Flushes, and makes all that was written to a durable store survive a power cut. */
SP_MUST_USE bool sp_writer_sync(sp_writer *writer);

#endif
