/* formats/source.h: an input's text: its bytes, decompressed and converted to UTF-8, by offset.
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
#ifndef SPILL_FORMATS_SOURCE_H
#define SPILL_FORMATS_SOURCE_H

#include "formats/passes.h"

/* One thread's reading of one input after another. Starts as all zeroes, and must not move. */
typedef struct sp_source {
    sp_input_reader plain;
    sp_place piece;
    sp_place aside; /* for reads outside the piece */
} sp_source;

SP_MUST_USE bool sp_source_begin(sp_env *env, sp_source *source, const sp_split *split);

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

#endif
