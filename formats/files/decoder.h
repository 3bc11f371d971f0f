/* formats/files/decoder.h: an input's text from start to end, decompressed and as UTF-8.
 *
 * Any thread may read a decoder, one at a time, and others may help meanwhile. After a cancellation
 * it can go on; after any other failure it can only be freed.
 */
#ifndef SPILL_FORMATS_FILES_DECODER_H
#define SPILL_FORMATS_FILES_DECODER_H

#include "formats/files/decode_ahead.h"

typedef struct sp_decoder sp_decoder;

/* What the user says of an input's text. The strings may be NULL. */
typedef struct sp_text_form {
    const char *encoding; /* a byte-order mark overrules it */
    const char *root;     /* see formats/files/json_root.h */
    bool is_binary;       /* it is not text at all, and is only to be decompressed */
} sp_text_form;

/* Reads the first bytes of an examined input, and records in it whether it needs a decoder. Fails
 * if that would not fit in the budget, or if the input is a binary format or belies its name. It
 * borrows the form's strings. */
SP_MUST_USE bool sp_decoder_choose(sp_env *env, sp_input *input, sp_text_form form);

/* Examines an input and, unless it is a stream or a URL, chooses its decoder. It opens it once. */
SP_MUST_USE bool sp_decoder_examine(sp_env *env, sp_input *input, sp_text_form form);

/* Does the same for text without reading any, by taking it to be compressed as `like` is. Its
 * decoder then looks at the first bytes, so a wrong guess affects only the plan. Such an input
 * cannot be split. */
void sp_decoder_guess(sp_input *input, const sp_input *like, sp_text_form form);

/* Finds out whether an input that has no encoding or root must be decoded, as a guess does not
 * tell. It reads the first bytes through `reader`. */
SP_MUST_USE bool sp_decoder_is_needed(sp_env *env, sp_input_reader *reader, const sp_input *input,
                                      bool *is_needed);

SP_MUST_USE sp_decoder *sp_decoder_open(sp_env *env, const sp_input *input);
/* Accepts NULL. */
void sp_decoder_free(sp_env *env, sp_decoder *decoder);

/* Reads the next bytes of text. *got is 0 only at the end, once all the input has passed its
 * checks. */
SP_MUST_USE bool sp_decoder_read(sp_env *env, sp_decoder *decoder, char *out, size_t room_bytes,
                                 size_t *got);

/* What other threads may help with. It lasts as long as the decoder. */
sp_decode_ahead *sp_decoder_ahead(sp_decoder *decoder);

#endif
