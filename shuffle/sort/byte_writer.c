#include "shuffle/sort/byte_writer.h"

/* A loaded buffer has some room to spare, so that it can be reused for a slightly longer load. */
enum { SLACK_BYTES_MAX = 2 << 10 };

bool sp_byte_writer_open(sp_env *env, sp_byte_writer *writer, sp_writer *blocks,
                         size_t buffer_bytes)
{
    char *buffer = sp_alloc(env, buffer_bytes);
    if (buffer != NULL)
        *writer = (sp_byte_writer){blocks, .buffer = {buffer, buffer + buffer_bytes},
                                   .buffer_bytes = buffer_bytes};
    return buffer != NULL;
}

void sp_byte_writer_close(sp_env *env, sp_byte_writer *writer)
{
    if (writer->buffer.end != NULL)
        sp_free(env, writer->buffer.end - writer->buffer_bytes);
    sp_sequence_builder_free(env, &writer->builder);
}

static bool flush(sp_byte_writer *writer)
{
    return sp_chunk_buffer_flush(&writer->buffer, writer->buffer_bytes, writer->blocks,
                                 &writer->builder);
}

bool sp_byte_writer_add(sp_byte_writer *writer, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        if (sp_byte_writer_room(writer) == 0 && !flush(writer))
            return false;
        size_t part = sp_min(bytes - done, sp_byte_writer_room(writer));
        memcpy(writer->buffer.next, (const char *)data + done, part);
        writer->buffer.next += part;
        done += part;
    }
    return true;
}

bool sp_byte_writer_finish(sp_byte_writer *writer, sp_sequence *sequence)
{
    return flush(writer) && sp_writer_finish(writer->blocks, &writer->builder, sequence);
}

bool sp_load_bytes(sp_env *env, sp_reader *reader, size_t bytes, sp_buffer *buffer)
{
    /* Growing it would leave it twice as large as it need be. */
    if (buffer->capacity_bytes < bytes || buffer->capacity_bytes > 2 * bytes)
        sp_buffer_free(env, buffer);
    buffer->bytes = 0;
    if (buffer->data == NULL &&
        !sp_buffer_reserve(env, buffer, bytes + sp_min(bytes / 8, SLACK_BYTES_MAX)))
        return false;
    for (spill_str chunk; buffer->bytes < bytes;) {
        if (!sp_reader_next(reader, &chunk) || !sp_buffer_append(env, buffer, chunk.ptr, chunk.len))
            return false;
    }
    return true;
}
