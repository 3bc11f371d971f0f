#include "formats/rows/json_value.h"

#include "formats/text/utf8.h"
#include "formats/typed/text.h"

sp_json_key sp_json_key_of(spill_str name)
{
    char head[2 * sizeof(uint64_t)] = "";
    size_t len = sp_min(name.len, sizeof(uint64_t));
    *(char *)mempcpy(head, name.ptr, len) = '"';
    uint64_t mask = len < 7 ? (1ULL << 8 * (len + 1)) - 1 : UINT64_MAX;
    /* A name with a quote is always written with an escape. Its head is made to match nothing, as
     * it could otherwise match text beyond the end of a key. */
    if (memchr(name.ptr, '"', len) != NULL)
        return (sp_json_key){name, 0, UINT64_MAX};
    return (sp_json_key){name, sp_load64(head) & mask, mask};
}

bool sp_json_is_key(const char *written, const sp_json_key *key)
{
    size_t matched = 0;
    while (*written != '"') {
        char bytes[SP_CHAR_BYTES_MAX] = {*written};
        size_t len = *written == '\\' ? sp_json_unescape_one(&written, bytes) : (written++, 1U);
        for (size_t i = 0; i < len; i++, matched++) {
            if (matched == key->name.len || key->name.ptr[matched] != bytes[i])
                return false;
        }
    }
    return matched == key->name.len;
}

bool sp_json_member_is(const char *row, sp_parts parts, uint32_t colon, const sp_json_key *key)
{
    const char *written = sp_json_token(row, parts, colon - 1) + 1;
    return ((sp_load64(written) & key->mask) == key->head || parts.escaped) &&
           sp_json_is_key(written, key);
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
                at = sp_json_value_after(parts, at + 2).end;
        at++;
    } while (arrays > 0);
    return (sp_json_value){first, at};
}

spill_str sp_json_compact(spill_str source, char *room)
{
    size_t len = 0;
    bool quoted = false;
    for (size_t i = 0; i < source.len; i++) {
        char byte = source.ptr[i];
        quoted ^= byte == '"';
        room[len] = byte;
        len += quoted | !sp_json_is_space(byte);
        if (byte == '\\')
            room[len++] = source.ptr[++i];
    }
    return (spill_str){room, len};
}

static sp_json_value element_named(const char *row, sp_parts parts, sp_json_value array,
                                   spill_str index)
{
    size_t wanted = index.len > 0 ? 0 : UINT32_MAX;
    for (size_t i = 0; i < index.len && wanted < UINT32_MAX; i++) {
        unsigned digit = (unsigned char)(index.ptr[i] - '0');
        wanted = digit <= 9 ? 10 * wanted + digit : UINT32_MAX;
    }
    for (uint32_t at = array.first + 1; wanted < UINT32_MAX && at + 1 < array.end; wanted--) {
        sp_json_value element = sp_json_element(row, parts, at);
        if (wanted == 0)
            return element;
        at = element.end + 1;
    }
    return (sp_json_value){0, 0};
}

/* Returns the colon of an object's last member with this name, or 0. */
static __attribute__((noinline)) uint32_t compare_keys(const char *row, const sp_parts *parts,
                                                       sp_json_value object, const sp_json_key *key)
{
    uint32_t found = 0;
    for (uint32_t colon = object.first + 2; colon < object.end;
         colon = sp_json_next_colon(*parts, colon))
        found = sp_json_member_is(row, *parts, colon, key) ? colon : found;
    return found;
}

/* Compares a key that has no escape, and takes `room` bytes with its quotes and colon. */
SP_INLINE bool is_plain_key(const char *written, size_t room, spill_str name)
{
    return name.len + strlen("\"\":") <= room && written[name.len] == '"' &&
           memcmp(written, name.ptr, name.len) == 0;
}

/* Does what compare_keys does by the heads of the keys, unless those leave a doubt. The object has
 * a member. is_long says that the name does not fit in its head. */
SP_INLINE size_t compare_heads(const char *row, const sp_parts *parts, sp_json_value object,
                               const sp_json_key *key, sp_json_key own, bool has_escapes,
                               bool is_long)
{
    const uint64_t ones = 0x0101010101010101;
    const char *keys = row + 1 - parts->origin;
    const uint32_t *marks = parts->marks;
    uint64_t backslashes = 0;
    size_t found = 0, colon = object.first + 2;
    do {
        uint64_t head = sp_load64(keys + marks[colon - 1]) & own.mask, others = head ^ ones * '\\';
        found = head == own.head ? colon : found;
        backslashes |= has_escapes ? (others - ones) & ~others & ones << 7 : 0;
        if (SP_RARELY(marks[colon] > INT32_MAX)) {
            /* This keeps the branch, which lets the next key be read before this mark is. */
            __asm__ volatile("");
            colon = ~marks[colon] - 2;
        }
    } while ((colon += 4) < object.end);
    if (backslashes != 0 ||
        (is_long && found > 0 &&
         !(has_escapes ? sp_json_is_key(keys + marks[found - 1], key)
                       : is_plain_key(keys + marks[found - 1], marks[found + 1] - marks[found - 1],
                                      own.name))))
        return compare_keys(row, parts, object, key);
    return found;
}

SP_INLINE sp_json_value member_after(const sp_parts *parts, size_t colon)
{
    return SP_RARELY(colon == 0) ? (sp_json_value){0, 0}
                                 : sp_json_value_after(*parts, (uint32_t)colon);
}

/* The slow path, for any value of any row. */
static __attribute__((noinline)) sp_json_value
step_into(const char *row, const sp_parts *parts, sp_json_value value, const sp_json_key *key)
{
    char initial = *sp_json_token(row, *parts, value.first);
    if (initial == '[')
        return element_named(row, *parts, value, key->name);
    return member_after(parts, initial == '{' && value.first + 2 < value.end
                                   ? compare_heads(row, parts, value, key, *key, true,
                                                   key->name.len >= sizeof key->head)
                                   : 0);
}

SP_INLINE void step_all(const spill_str *rows, const sp_parts *parts, size_t count,
                        const sp_json_key *key, sp_json_value *values, bool is_whole, bool is_long)
{
    const sp_json_key own = *key;
    for (const sp_parts *end = parts + count; parts < end; parts++, rows++, values++) {
        sp_json_value value = {is_whole ? 0 : values->first, is_whole ? parts->count : values->end};
        if (SP_RARELY(parts->escaped || value.first + 2 >= value.end ||
                      (!is_whole && *sp_json_token(rows->ptr, *parts, value.first) != '{')))
            *values = step_into(rows->ptr, parts, value, key);
        else
            *values = member_after(
                parts, compare_heads(rows->ptr, parts, value, key, own, false, is_long));
    }
}

void sp_json_follow(const spill_str *rows, const sp_parts *parts, size_t count,
                    const sp_json_key *path, size_t depth, sp_json_value *values)
{
    /* Each call is compiled into a loop for its own case. */
    if (path->name.len < sizeof path->head)
        step_all(rows, parts, count, path, values, true, false);
    else
        step_all(rows, parts, count, path, values, true, true);
    for (size_t i = 1; i < depth; i++)
        sp_json_step_into(rows, parts, count, &path[i], values);
}

void sp_json_step_into(const spill_str *rows, const sp_parts *parts, size_t count,
                       const sp_json_key *key, sp_json_value *values)
{
    if (key->name.len < sizeof key->head)
        step_all(rows, parts, count, key, values, false, false);
    else
        step_all(rows, parts, count, key, values, false, true);
}

char *sp_json_put_typed(char *at, const sp_schema *type, spill_str text)
{
    if (text.ptr == NULL)
        return mempcpy(at, "null", 4);
    if (type->kind == SP_DATA_JSON && text.len > 0)
        return at + sp_json_compact(text, at).len;
    return sp_text_is_bare_json(type, text) ? mempcpy(at, text.ptr, text.len)
                                            : sp_json_put(at, text);
}
