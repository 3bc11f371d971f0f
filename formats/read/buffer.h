/* formats/read/buffer.h: the part of an input's text that a reader is working on.
 *
 * A reader parses the complete lines or rows in the buffer, drops them, and fills the buffer again
 * behind the incomplete one that is left.
 */
#ifndef SPILL_FORMATS_READ_BUFFER_H
#define SPILL_FORMATS_READ_BUFFER_H

#include "formats/files/text_reader.h"

/* Starts as all zeroes. The owner frees text. */
typedef struct sp_read_buffer {
    sp_buffer text;
    uint64_t offset; /* where the first byte is in the input's text */
    bool at_end;     /* the last fill found the end of the input's text */
} sp_read_buffer;

/* How much to read at a time: little enough that it is still in the cache when it is parsed. */
static inline size_t sp_usual_read_bytes(const sp_env *env)
{
    return sp_min(2 * env->shared->block_bytes, 128 << 10);
}

/* Empties the buffer, so that the next fill reads from offset. */
void sp_read_buffer_seek(sp_read_buffer *buffer, uint64_t offset);

/* Removes so many bytes from the front. Pointers into the text become invalid. */
void sp_read_buffer_drop(sp_read_buffer *buffer, size_t bytes);

/* Appends up to `bytes` more of the input's text; that must be at least one. With waits_for_all it
 * reads fewer only at the end. Without, it takes whatever is available. The text may move. */
SP_MUST_USE bool sp_read_buffer_fill(sp_env *env, sp_read_buffer *buffer, sp_text_reader *reader,
                                     const sp_input *input, size_t bytes, bool waits_for_all);

/* Fails with an error at offset: `what`, and then "the limit of" and the largest record's size. */
bool sp_fail_too_long(sp_env *env, const sp_input *input, uint64_t offset, const char *what);

#endif
