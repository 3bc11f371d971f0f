#include "formats/utf8.h"

#include <utf8proc.h>

enum { BAD_BYTE = 0xDC00 };

int32_t sp_utf8_next_wide(spill_str text, size_t *at)
{
    const uint8_t *bytes = (const uint8_t *)text.ptr + *at;
    int32_t character;
    utf8proc_ssize_t len = utf8proc_iterate(bytes, (utf8proc_ssize_t)(text.len - *at), &character);
    *at += len > 0 ? (size_t)len : 1;
    return len > 0 ? character : BAD_BYTE + *bytes;
}

size_t sp_utf8_put(char *out, int64_t character)
{
    if (character >= BAD_BYTE + 0x80 && character <= BAD_BYTE + 0xFF) {
        *out = (char)(character - BAD_BYTE);
        return 1;
    }
    return (size_t)utf8proc_encode_char((int32_t)character, (uint8_t *)out);
}

size_t sp_utf8_length(spill_str text)
{
    if (sp_is_ascii(text))
        return text.len;
    size_t count = 0;
    for (size_t at = 0; at < text.len; count++)
        sp_utf8_next(text, &at);
    return count;
}

size_t sp_utf8_skip(spill_str text, size_t characters)
{
    if (characters > text.len)
        return SIZE_MAX;
    if (sp_is_ascii(sp_substring(text, 0, characters)))
        return characters;
    size_t at = 0;
    for (; characters > 0 && at < text.len; characters--)
        sp_utf8_next(text, &at);
    return characters == 0 ? at : SIZE_MAX;
}
