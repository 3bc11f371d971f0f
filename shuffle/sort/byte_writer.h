/* shuffle/sort/byte_writer.h: writes and reads plain bytes as sequences of small chunks. */
#ifndef SPILL_SHUFFLE_SORT_BYTE_WRITER_H
#define SPILL_SHUFFLE_SORT_BYTE_WRITER_H

#include "partition/records.h"

/* Gathers bytes in a buffer, each filling of which becomes one chunk of a sequence. */
typedef struct sp_byte_writer {
    sp_writer *blocks;
    sp_sequence_builder builder;
    sp_chunk_buffer buffer;
    size_t buffer_bytes;
} sp_byte_writer;

/* The bytes that fit before the chunk buffer must be flushed. */
static inline size_t sp_byte_writer_room(const sp_byte_writer *writer)
{
    return (size_t)(writer->buffer.end - writer->buffer.next);
}

/* Borrows blocks. Close is legal after a failure too, and on all zeroes. */
SP_MUST_USE bool sp_byte_writer_open(sp_env *env, sp_byte_writer *writer, sp_writer *blocks,
                                     size_t buffer_bytes);
void sp_byte_writer_close(sp_env *env, sp_byte_writer *writer);
SP_MUST_USE bool sp_byte_writer_add(sp_byte_writer *writer, const void *data, size_t bytes);
/* Ends one sequence and starts the next. */
SP_MUST_USE bool sp_byte_writer_finish(sp_byte_writer *writer, sp_sequence *sequence);

/* Replaces the buffer's content by the reader's next `bytes` bytes, which must be whole chunks. */
SP_MUST_USE bool sp_load_bytes(sp_env *env, sp_reader *reader, size_t bytes, sp_buffer *buffer);

#endif
