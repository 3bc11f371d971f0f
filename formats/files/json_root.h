/* formats/files/json_root.h: picks the elements of a named array out of JSON documents of any size.
 *
 * It works on the text in place, as that is decoded. All but the elements is overwritten with
 * spaces, so what is left reads as objects in sequence. Line ends stay, and with them the line
 * numbers of messages. With the root "rows":
 *
 *     {"n":2,"rows":[{"a":1},{"a":2}]}
 *                    {"a":1} {"a":2}
 *
 * Outside the array, only the balance of quotes and brackets is checked.
 */
#ifndef SPILL_FORMATS_FILES_JSON_ROOT_H
#define SPILL_FORMATS_FILES_JSON_ROOT_H

#include "base/memory.h"

enum { SP_ROOT_KEYS_MAX = 16 };

/* Starts as all zeroes but for the path. */
typedef struct sp_json_root {
    const char *path; /* borrowed; keys with dots between, at most SP_ROOT_KEYS_MAX */

    size_t depth; /* of the brackets that are open */
    /* How many of the open objects lead to the array, and where in path each one's key starts. */
    size_t entered;
    size_t key_starts[SP_ROOT_KEYS_MAX];
    size_t matched; /* how far along path the last string went; SIZE_MAX if it was another */
    bool has_colon; /* a colon has followed that string */
    bool quoted;
    bool escaped;
    bool in_array;
    bool found; /* in the current document */
} sp_json_root;

/* Takes the next part of the text, or its end if bytes is 0. Returns NULL, or what is wrong. */
const char *sp_json_root_pick(sp_json_root *root, char *text, size_t bytes);

#endif
