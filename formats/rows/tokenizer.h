/* formats/rows/tokenizer.h: finds the tokens of JSON text with simdjson, within the memory budget.
 */
#ifndef SPILL_FORMATS_ROWS_TOKENIZER_H
#define SPILL_FORMATS_ROWS_TOKENIZER_H

#include "base/memory.h"

typedef struct sp_tokenizer sp_tokenizer;

/* Returns an array of the offset of each token, followed by text.len. The caller may change it, and
 * it lasts until the next call. *tokenizer starts as NULL, and is made or enlarged as needed.
 *
 * Returns NULL with an error if memory is short, and with no error if a string is not closed or
 * holds a control character.
 */
SP_MUST_USE uint32_t *sp_tokenize(sp_env *env, sp_tokenizer **tokenizer, spill_str text);

/* Accepts NULL. */
void sp_tokenizer_free(sp_env *env, sp_tokenizer *tokenizer);

#endif
