/* formats/files/decoder.h: an input's text from start to end, decompressed and as UTF-8.
 *
 * Any thread may use a decoder, one at a time. After a cancellation it can go on; after any other
 * failure it can only be freed.
 */
#ifndef SPILL_FORMATS_FILES_DECODER_H
#define SPILL_FORMATS_FILES_DECODER_H

#include "formats/files/input.h"

/* Room for what any character converts to. */
enum { SP_DECODE_BYTES_MIN = 16 };

typedef struct sp_decoder sp_decoder;

/* Sets *encoding to NULL if it is UTF-8, and fails if iconv does not know it. */
SP_MUST_USE bool sp_encoding_check(sp_env *env, const char **encoding);

/* Learns from an examined input's first bytes whether it needs a decoder, and refuses it if that
 * cannot fit in the budget. Borrows encoding, which a byte-order mark overrules. */
SP_MUST_USE bool sp_decoder_choose(sp_env *env, sp_input *input, const char *encoding);

/* How much is decoded at a time. */
size_t sp_decode_bytes(const sp_env *env);

SP_MUST_USE sp_decoder *sp_decoder_open(sp_env *env, const sp_input *input);
/* Accepts NULL. */
void sp_decoder_free(sp_env *env, sp_decoder *decoder);

/* Gives the next bytes, which are none only once the whole input has proved sound. */
SP_MUST_USE bool sp_decoder_read(sp_env *env, sp_decoder *decoder, char *out, size_t room_bytes,
                                 size_t *got);

#endif
