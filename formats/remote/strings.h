/* formats/remote/strings.h: small helpers for the strings in settings, URLs and replies. */
#ifndef SPILL_FORMATS_REMOTE_STRINGS_H
#define SPILL_FORMATS_REMOTE_STRINGS_H

#include "formats/text/compare.h"

static inline spill_str sp_buffer_str(const sp_buffer *buffer)
{
    return (spill_str){buffer->data != NULL ? buffer->data : sp_empty, buffer->bytes};
}

/* Whether text equals wanted. False if its ptr is NULL. */
bool sp_str_is(spill_str text, const char *wanted);
/* Parses 1 to 18 digits, and nothing else. Unlike sp_parse_long, it needs no padding. */
bool sp_str_number(spill_str text, uint64_t *number);

/* Returns an environment variable, or NULL if it is unset or empty. */
const char *sp_getenv(const char *name);

static inline bool sp_is_among(char byte, const char *bytes)
{
    return byte != '\0' && strchr(bytes, byte) != NULL;
}

static inline spill_str sp_str_between(const char *start, const char *end)
{
    return (spill_str){start, (size_t)(end - start)};
}

#endif
