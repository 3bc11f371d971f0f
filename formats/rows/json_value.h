/* formats/rows/json_value.h: finds and decodes the values in a row that formats/rows/json.h has
 * parsed. */
#ifndef SPILL_FORMATS_ROWS_JSON_VALUE_H
#define SPILL_FORMATS_ROWS_JSON_VALUE_H

#include "formats/rows/parser.h"
#include "formats/text/escape.h"
#include "formats/typed/schema.h"

enum { SP_JSON_DEPTH_MAX = 1024 };

/* A value, as the indexes of its tokens from first up to end. It is absent if the two are equal. */
typedef struct sp_json_value {
    uint32_t first;
    uint32_t end;
} sp_json_value;

/* A member's name, prepared so that one 64-bit comparison rules out most other keys. */
typedef struct sp_json_key {
    spill_str name;
    uint64_t head; /* the first eight bytes of the name and its closing quote */
    uint64_t mask;
} sp_json_key;

sp_json_key sp_json_key_of(spill_str name);
/* Whether a key in a row is this name, once unescaped. written points just past its opening quote.
 */
bool sp_json_is_key(const char *written, const sp_json_key *key);

SP_INLINE const char *sp_json_token(const char *row, sp_parts parts, uint32_t index)
{
    return row + (parts.marks[index] - parts.origin);
}

/* Returns the value after this colon. */
SP_INLINE sp_json_value sp_json_value_after(sp_parts parts, uint32_t colon)
{
    uint32_t mark = parts.marks[colon];
    return (sp_json_value){colon + 1, mark > INT32_MAX ? ~mark : colon + 2};
}

/* Returns the colon of the next member, which is past the object if there is none. The first colon
 * of an object is two tokens after its brace. */
SP_INLINE uint32_t sp_json_next_colon(sp_parts parts, uint32_t colon)
{
    return sp_json_value_after(parts, colon).end + 2;
}

/* Whether the member whose colon is this token has this name. */
bool sp_json_member_is(const char *row, sp_parts parts, uint32_t colon, const sp_json_key *key);

/* Replaces each of the values, which are of these rows, by its last member with this name, or by
 * its element with this index. The result is absent if there is none. */
void sp_json_step_into(const spill_str *rows, const sp_parts *parts, size_t count,
                       const sp_json_key *key, sp_json_value *values);

/* Sets the values to where a path of at least one such step leads from the whole rows. */
void sp_json_follow(const spill_str *rows, const sp_parts *parts, size_t count,
                    const sp_json_key *path, size_t depth, sp_json_value *values);

/* Returns the array element that starts at this token. The next one starts at its end + 1. */
sp_json_value sp_json_element(const char *row, sp_parts parts, uint32_t first);

/* Returns the key before this colon, with its quotes and escapes. */
SP_INLINE spill_str sp_json_key_source(const char *row, sp_parts parts, uint32_t colon)
{
    const char *start = sp_json_token(row, parts, colon - 1);
    const char *end = sp_json_token(row, parts, colon + 1) - 1;
    while (end[-1] != '"')
        end--;
    return (spill_str){start, (size_t)(end - start)};
}

/* Returns a value's text as it is in the row. The value must not be the whole row. */
SP_INLINE spill_str sp_json_source(const char *row, sp_parts parts, sp_json_value value)
{
    const char *start = sp_json_token(row, parts, value.first);
    const char *end = sp_json_token(row, parts, value.end);
    while ((unsigned char)end[-1] <= ' ')
        end--;
    return (spill_str){start, (size_t)(end - start)};
}

/* Copies a value without the white space between its tokens. room is as large, and may be source.
 */
spill_str sp_json_compact(spill_str source, char *room);

/* Writes a typed value as JSON, given its text or a NULL ptr. It takes at most 6 * text.len + 4
 * bytes. */
char *sp_json_put_typed(char *at, const sp_schema *type, spill_str text);

#endif
