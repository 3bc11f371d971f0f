/* formats/files/source.h: an input's text, decompressed and as UTF-8, by offset.
 *
 * Every format reads through this, whatever the input is. The text's length may be unknown until
 * its end is read, so go by what a read gives, never by sp_input.bytes. A UTF-8 byte-order mark is
 * part of the text.
 *
 * Any offset may be read. But compressed text can only be decoded from its start, so what is cheap
 * is to read a piece: begin, read on from its start and as far past its end as need be, finish.
 * Until then a piece may be read again, unless it is open-ended. Any other read decodes all that
 * comes before it, which suits a header or an error's line number.
 */
#ifndef SPILL_FORMATS_FILES_SOURCE_H
#define SPILL_FORMATS_FILES_SOURCE_H

#include "formats/files/passes.h"
#include "formats/files/window.h"

/* One thread's reading of one input after another. Starts as all zeroes, and must not move. */
typedef struct sp_source {
    sp_split split;
    sp_input_reader plain;
    sp_text_window kept;
    bool keeps;
    sp_place piece;
    sp_place aside; /* for reads outside the piece */
} sp_source;

SP_MUST_USE bool sp_source_begin(sp_env *env, sp_source *source, const sp_split *split);

/* Says that the piece's text from offset on will be read twice, so that a URL's is fetched once;
 * and then that no more of it will. */
void sp_source_keep_from(sp_env *env, sp_source *source, uint64_t offset);

static inline void sp_source_keep_no_more(sp_source *source)
{
    source->keeps = false;
}

/* Gives fewer bytes than asked for only at the end of the text, and none past it. */
SP_MUST_USE bool sp_source_read(sp_env *env, sp_source *source, const sp_input *input, void *data,
                                size_t bytes, uint64_t offset, size_t *got);

/* Likewise, but gives what is at hand, which is nothing only at the end. So it does not wait for a
 * slow pipe, and gives the text before a fault first. */
SP_MUST_USE bool sp_source_read_some(sp_env *env, sp_source *source, const sp_input *input,
                                     void *data, size_t bytes, uint64_t offset, size_t *got);

/* Lets go of the piece. Fails if what has been read may not be what was examined. */
SP_MUST_USE bool sp_source_finish(sp_env *env, sp_source *source);
void sp_source_close(sp_env *env, sp_source *source);

/* The number of the line that holds offset. It counts from the start of the text, which only an
 * error can afford, and gives 0 if that fails. env may have an error already, and keeps it. */
unsigned long long sp_source_line_number(sp_env *env, const sp_input *input, uint64_t offset);

/* These name the file and that line, in a new error and in the one that env has. */
SP_PRINTF(4)
bool sp_fail_at(sp_env *env, const sp_input *input, uint64_t offset, const char *format, ...);
void sp_source_locate(sp_env *env, const sp_input *input, uint64_t offset);

#endif
