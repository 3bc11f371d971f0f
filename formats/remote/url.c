#include "formats/remote/url.h"

#include <ctype.h>
#include <stdlib.h>

/* Unlike isalnum, this does not depend on the locale. */
static bool is_unreserved(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || sp_is_among(byte, "-._~");
}

sp_url sp_url_parts(const char *text)
{
    const char *user = strstr(text, "://") + 3;
    const char *path = user + strcspn(user, "/?#");
    const char *at = memrchr(user, '@', (size_t)(path - user));
    const char *host = at != NULL ? at + 1 : user;
    return (sp_url){sp_str_between(text, user), sp_str_between(user, host),
                    sp_str_between(host, path), path};
}

static bool is_escape(const char *text, size_t len)
{
    return len >= 3 && text[0] == '%' && isxdigit((unsigned char)text[1]) &&
           isxdigit((unsigned char)text[2]);
}

void sp_url_encode(sp_env *env, sp_buffer *out, spill_str text, const char *kept)
{
    if (!sp_buffer_reserve(env, out, out->bytes + 3 * text.len + 1))
        return;
    char *to = (char *)out->data + out->bytes;
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.ptr[i];
        if (is_unreserved(byte) ||
            (sp_is_among(byte, kept) && (byte != '%' || is_escape(text.ptr + i, text.len - i)))) {
            *to++ = byte;
        } else {
            *to++ = '%';
            *to++ = "0123456789ABCDEF"[(unsigned char)byte >> 4];
            *to++ = "0123456789ABCDEF"[byte & 15];
        }
    }
    *to = '\0';
    out->bytes = (size_t)(to - (char *)out->data);
}

void sp_url_decode(sp_buffer *text)
{
    char *bytes = text->data;
    size_t len = 0;
    for (size_t i = 0; i < text->bytes; i++) {
        if (is_escape(bytes + i, text->bytes - i)) {
            bytes[len++] = (char)strtol((char[]){bytes[i + 1], bytes[i + 2], '\0'}, NULL, 16);
            i += 2;
        } else {
            bytes[len++] = (char)(bytes[i] == '+' ? ' ' : bytes[i]);
        }
    }
    bytes[text->bytes = len] = '\0';
}
