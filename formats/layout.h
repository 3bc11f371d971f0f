/* formats/layout.h: how to read the text of a Row.
 *
 * A Row is its text and the id of its layout. An id holds the dialect and a hash of the header, so
 * it means the same in every run, and costs a shuffle eight bytes however wide the header is.
 */
#ifndef SPILL_FORMATS_LAYOUT_H
#define SPILL_FORMATS_LAYOUT_H

#include "formats/cut.h"

typedef struct sp_layout {
    int64_t id;
    sp_dialect dialect;
    spill_header header;
} sp_layout;

int64_t sp_layout_id(const sp_dialect *dialect, spill_str header);

/* All but the width. */
sp_dialect sp_layout_dialect(int64_t id);

static inline bool sp_layout_has_header(int64_t id)
{
    return (uint64_t)id >> 16 != 0;
}

/* The last column of that name or, failing that, of that name but for letter case and the white
 * space round it. SIZE_MAX if there is none. */
size_t sp_header_find(const spill_header *header, spill_str name);

#endif
