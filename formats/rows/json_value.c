#include "formats/rows/json_value.h"

#include "formats/text/utf8.h"

static const char escapes[] = "b\bf\fn\nr\rt\t";

sp_json_key sp_json_key_of(spill_str name)
{
    char head[2 * sizeof(uint64_t)] = "";
    size_t len = sp_min(name.len, sizeof(uint64_t));
    *(char *)mempcpy(head, name.ptr, len) = '"';
    uint64_t mask = len < 7 ? (1ULL << 8 * (len + 1)) - 1 : UINT64_MAX;
    /* A name with a quote is always written with an escape. Its head is made to match nothing, as
     * it could otherwise match text beyond the end of a key. */
    if (memchr(name.ptr, '"', len) != NULL)
        return (sp_json_key){name, 1, 0};
    return (sp_json_key){name, sp_load64(head) & mask, mask};
}

static int32_t code_unit(const char *digits)
{
    int32_t unit = 0;
    for (size_t i = 0; i < 4; i++)
        unit = 16 * unit + (digits[i] & 15) + (digits[i] > '9' ? 9 : 0);
    return unit;
}

/* Moves past one escape, and gives the length of what it stands for. */
static size_t unescape_one(const char **from, char *out)
{
    const char *at = *from;
    if (at[1] != 'u') {
        const char *known = strchr(escapes, at[1]);
        *out = *(known != NULL ? known + 1 : at + 1);
        *from += 2;
        return 1;
    }
    int32_t code = code_unit(at + 2);
    int32_t low = at[6] == '\\' && at[7] == 'u' ? code_unit(at + 8) : 0;
    bool is_pair = code >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10;
    *from += is_pair ? 12 : 6;
    if (is_pair)
        code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
    return sp_utf8_put(out, code >> 11 == 0xD800 >> 11 ? 0xFFFD : code);
}

bool sp_json_is_key(const char *written, const sp_json_key *key)
{
    size_t matched = 0;
    while (*written != '"') {
        char bytes[SP_CHAR_BYTES_MAX] = {*written};
        size_t len = *written == '\\' ? unescape_one(&written, bytes) : (written++, 1U);
        for (size_t i = 0; i < len; i++, matched++) {
            if (matched == key->name.len || key->name.ptr[matched] != bytes[i])
                return false;
        }
    }
    return matched == key->name.len;
}

sp_json_value sp_json_element(const char *row, sp_parts parts, uint32_t first)
{
    uint32_t at = first;
    size_t arrays = 0;
    do {
        char byte = *sp_json_token(row, parts, at);
        arrays += (size_t)(byte == '[') - (size_t)(byte == ']');
        if (byte == '{' && *sp_json_token(row, parts, at + 1) == '}')
            at++;
        else if (byte == '{')
            while (*sp_json_token(row, parts, at) != '}')
                at = parts.marks[at + 2];
        at++;
    } while (arrays > 0);
    return (sp_json_value){first, at};
}

spill_str sp_json_unescape(spill_str content, char *room)
{
    size_t len = 0;
    for (const char *at = content.ptr; at < content.ptr + content.len;) {
        if (*at == '\\')
            len += unescape_one(&at, room + len);
        else
            room[len++] = *at++;
    }
    return (spill_str){room, len};
}

spill_str sp_json_compact(spill_str source, char *room)
{
    size_t len = 0;
    bool quoted = false;
    for (size_t i = 0; i < source.len; i++) {
        char byte = source.ptr[i];
        quoted ^= byte == '"';
        if (quoted || !sp_json_is_space(byte))
            room[len++] = byte;
        if (byte == '\\')
            room[len++] = source.ptr[++i];
    }
    return (spill_str){room, len};
}
