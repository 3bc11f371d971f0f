/* formats/rows/tokenizer.h: where the tokens of some JSON are, within the budget. */
#ifndef SPILL_FORMATS_ROWS_TOKENIZER_H
#define SPILL_FORMATS_ROWS_TOKENIZER_H

#include "base/memory.h"

typedef struct sp_tokenizer sp_tokenizer;

/* As sp_simdjson_tokens, with an error if memory is short. *tokenizer starts as NULL. The caller
 * may change the tokens, which last until the next call. */
SP_MUST_USE uint32_t *sp_tokenize(sp_env *env, sp_tokenizer **tokenizer, spill_str text);

/* Accepts NULL. */
void sp_tokenizer_free(sp_env *env, sp_tokenizer *tokenizer);

#endif
