#include "formats/read/buffer.h"

#include <assert.h>

void sp_read_buffer_seek(sp_read_buffer *buffer, uint64_t offset)
{
    buffer->text.bytes = 0;
    buffer->offset = offset;
    buffer->at_end = false;
}

void sp_read_buffer_drop(sp_read_buffer *buffer, size_t bytes)
{
    sp_buffer *text = &buffer->text;
    assert(bytes <= text->bytes);
    buffer->offset += bytes;
    text->bytes -= bytes;
    if (bytes > 0)
        memmove(text->data, (char *)text->data + bytes, text->bytes);
}

bool sp_read_buffer_fill(sp_env *env, sp_read_buffer *buffer, sp_text_reader *reader,
                         const sp_input *input, size_t bytes, bool waits_for_all)
{
    assert(bytes > 0);
    sp_buffer *text = &buffer->text;
    size_t got;
    if (!sp_buffer_reserve(env, text, text->bytes + bytes) ||
        !(waits_for_all ? sp_text_reader_read : sp_text_reader_read_some)(
            env, reader, input, (char *)text->data + text->bytes, bytes,
            buffer->offset + text->bytes, &got))
        return false;
    text->bytes += got;
    buffer->at_end = waits_for_all ? got < bytes : got == 0;
    return true;
}

bool sp_fail_too_long(sp_env *env, const sp_input *input, uint64_t offset, const char *what)
{
    return sp_fail_at(env, input, offset,
                      "%s the limit of %s, which is 1/16 of the memory budget and at most 1 GiB",
                      what, sp_format_size(env->shared->record_bytes_max).text);
}
