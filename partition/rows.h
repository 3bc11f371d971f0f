/* partition/rows.h: writes batches to block sequences, and reads them back. */
#ifndef SPILL_PARTITION_ROWS_H
#define SPILL_PARTITION_ROWS_H

#include "partition/pack.h"
#include "partition/records.h"

/* Writes one sequence after another. In a durable store, the stored lists that rows refer to are
 * copied along with them. */
typedef struct sp_row_writer {
    sp_packer packer; /* first, so that its hook can cast it to the writer */
    sp_writer *blocks;
    bool borrows_blocks;
    sp_sequence_builder sequence;
    sp_chunk_buffer buffer;
    size_t buffer_bytes;
    sp_column *slice;
} sp_row_writer;

/* Borrows store. */
SP_MUST_USE sp_row_writer *sp_row_writer_open(sp_env *env, sp_store *store, const sp_type *type);
/* Accepts NULL. */
void sp_row_writer_free(sp_row_writer *writer);

/* Makes the writer copy stored lists in a temporary store too. */
void sp_row_writer_copy_lists(sp_row_writer *writer);

/* The batch may be of any length. */
SP_MUST_USE bool sp_row_writer_add(sp_row_writer *writer, const sp_batch *batch, size_t first,
                                   size_t count);

/* Both end the sequence, so that the next rows start a new one. It can be read only after
 * writer->blocks is flushed or synced, and the second function does that flush. */
SP_MUST_USE bool sp_row_writer_finish(sp_row_writer *writer, sp_sequence *sequence);
SP_MUST_USE bool sp_row_writer_finish_and_flush(sp_row_writer *writer, sp_sequence *sequence);

typedef struct sp_row_reader sp_row_reader;

SP_MUST_USE sp_row_reader *sp_row_reader_open(sp_env *env, const sp_type *type);
/* Accepts NULL. */
void sp_row_reader_free(sp_row_reader *reader);

/* Borrows store until the next start. */
void sp_row_reader_start(sp_row_reader *reader, sp_store *store, sp_sequence sequence);

/* Returns the next batch, which is never empty and is valid until the next call. Returns NULL at
 * the end and on error. */
SP_MUST_USE const sp_batch *sp_row_reader_next(sp_row_reader *reader);

#endif
