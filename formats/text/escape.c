#include "formats/text/escape.h"

#include <string.h>

char *sp_csv_double_quotes(char *at, spill_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if ((*at++ = text.ptr[i]) == '"')
            *at++ = '"';
    }
    return at;
}

char *sp_csv_put(char *at, spill_str value, char separator)
{
    bool plain = !sp_is_single_quoted(value);
    for (size_t i = 0; i < value.len; i++)
        plain &= !sp_csv_needs_quotes(value, i, separator);
    if (plain)
        return mempcpy(at, value.ptr, value.len);
    *at++ = '"';
    at = sp_csv_double_quotes(at, value);
    *at++ = '"';
    return at;
}

char *sp_json_escape(char *at, char byte)
{
    *at++ = '\\';
    if (byte == '"' || byte == '\\') {
        *at++ = byte;
    } else if (byte == '\n' || byte == '\r' || byte == '\t') {
        *at++ = (char)(byte == '\n' ? 'n' : byte == '\r' ? 'r' : 't');
    } else {
        at = mempcpy(at, "u00", 3);
        *at++ = (char)('0' + (byte >> 4));
        *at++ = "0123456789abcdef"[byte & 15];
    }
    return at;
}

char *sp_json_put(char *at, spill_str text)
{
    *at++ = '"';
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.ptr[i];
        if (byte == '"' || byte == '\\' || (unsigned char)byte < ' ')
            at = sp_json_escape(at, byte);
        else
            *at++ = byte;
    }
    *at++ = '"';
    return at;
}
