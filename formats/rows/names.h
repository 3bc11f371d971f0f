/* formats/rows/names.h: finds a column by its name.
 *
 * A name that is spelt exactly wins. Failing that, letter case and the white space around names are
 * ignored. A search gives the column's index, or one of the two values below.
 */
#ifndef SPILL_FORMATS_ROWS_NAMES_H
#define SPILL_FORMATS_ROWS_NAMES_H

#include "base/buffer.h"

#define SP_NO_COLUMN SIZE_MAX
#define SP_REPEATED_COLUMN (SIZE_MAX - 1)

/* Looks at every name, so it suits a few searches. */
size_t sp_header_find(const spill_header *header, spill_str name);

/* A hash table of names, for many searches. One that is all zeroes is empty. */
typedef struct sp_name_index {
    const spill_str *names;
    struct sp_name_slot *slots;
    size_t slot_count;
} sp_name_index;

/* Makes an empty index in arena, with room for `count` columns of names, which it borrows. */
SP_MUST_USE bool sp_name_index_open(sp_env *env, sp_arena *arena, sp_name_index *index,
                                    const spill_str *names, size_t count);
void sp_name_index_add(sp_name_index *index, size_t column);
size_t sp_name_index_find(const sp_name_index *index, spill_str name);

bool sp_names_are_alike(spill_str a, spill_str b);

/* Writes a message of a few hundred bytes that says why a header has no one column of this name. */
void sp_header_explain(const spill_header *header, spill_str name, char *text, size_t text_bytes);

#endif
