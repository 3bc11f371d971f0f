/* formats/rows/json_value.h: the values in a JSON row that formats/rows/json.h has checked. */
#ifndef SPILL_FORMATS_ROWS_JSON_VALUE_H
#define SPILL_FORMATS_ROWS_JSON_VALUE_H

#include "formats/rows/cut.h"

/* The tokens of a row from first up to end. There is no value if first is end. */
typedef struct sp_json_value {
    uint32_t first;
    uint32_t end;
} sp_json_value;

/* A name, made ready to be looked for in many rows. */
typedef struct sp_json_key {
    spill_str name;
    uint64_t head; /* its first bytes as they would be written, up to the closing quote */
    uint64_t mask;
} sp_json_key;

static inline bool sp_json_is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

sp_json_key sp_json_key_of(spill_str name);
bool sp_json_is_key(const char *written, const sp_json_key *key);

SP_INLINE const char *sp_json_token(const char *row, sp_parts parts, uint32_t index)
{
    return row + (parts.marks[index] - parts.origin);
}

/* The last member of that name, if within is an object. */
SP_INLINE sp_json_value sp_json_member(const char *row, sp_parts parts, sp_json_value within,
                                       const sp_json_key *key)
{
    uint32_t found = 0;
    if (*sp_json_token(row, parts, within.first) != '{')
        return (sp_json_value){0, 0};
    bool is_simple = !parts.escaped && key->name.len < sizeof key->head;
    const char *names = row + 1 - parts.origin;
    const uint64_t mask = key->mask;
    const uint64_t head = key->head;
    /* From colon to colon. */
    for (size_t at = within.first + 2; is_simple && at < within.end;
         at = parts.marks[at] + (size_t)2)
        found = (sp_load64(names + parts.marks[at - 1]) & mask) == head ? (uint32_t)at : found;
    for (uint32_t at = within.first + 2; !is_simple && at < within.end; at = parts.marks[at] + 2) {
        const char *written = names + parts.marks[at - 1];
        if (((sp_load64(written) & mask) == head || parts.escaped) && sp_json_is_key(written, key))
            found = at;
    }
    return found == 0 ? (sp_json_value){0, 0} : (sp_json_value){found + 1, parts.marks[found]};
}

/* The element of an array that starts at this token. The next starts at its end + 1. */
sp_json_value sp_json_element(const char *row, sp_parts parts, uint32_t first);

/* As it is written. The value is not the whole row. */
SP_INLINE spill_str sp_json_source(const char *row, sp_parts parts, sp_json_value value)
{
    const char *start = sp_json_token(row, parts, value.first);
    const char *end = sp_json_token(row, parts, value.end);
    while ((unsigned char)end[-1] <= ' ')
        end--;
    return (spill_str){start, (size_t)(end - start)};
}

/* These write no more than they are given: the content of a string, and any value. */
spill_str sp_json_unescape(spill_str content, char *room);
spill_str sp_json_compact(spill_str source, char *room);

/* Writes text as a string, in at most 6 * text.len + 2 bytes, and gives its end. */
char *sp_json_put(char *at, spill_str text);

#endif
