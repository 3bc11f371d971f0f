/* formats/rows/simdjson.h: simdjson's first stage, for C. The tokenizer counts its memory. */
#ifndef SPILL_FORMATS_ROWS_SIMDJSON_H
#define SPILL_FORMATS_ROWS_SIMDJSON_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For texts of up to so many bytes, with four bytes of address space for each. NULL on failure. */
void *sp_simdjson_open(size_t capacity_bytes);
void sp_simdjson_free(void *parser);

/* The offset of each token, and then `bytes`. NULL if a string is not closed or holds a control
 * character. Bytes that are not UTF-8 pass. */
uint32_t *sp_simdjson_tokens(void *parser, const char *text, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
