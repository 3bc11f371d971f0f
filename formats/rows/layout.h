/* formats/rows/layout.h: how to read the text of a Row.
 *
 * A Row is its text and the id of its layout. An id holds the dialect and a hash of the header, so
 * it means the same in every run, and costs a shuffle eight bytes however wide the header is.
 */
#ifndef SPILL_FORMATS_ROWS_LAYOUT_H
#define SPILL_FORMATS_ROWS_LAYOUT_H

#include "formats/rows/cut.h"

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

/* The header under which rows of CSV go to a file whose name says `wanted`. A .csv keeps any
 * separator but that of a TSV. */
spill_header sp_header_for(spill_header own, spill_format wanted, bool is_tsv);

/* Writes a header that has names, with this separator, and gives its end. */
char *sp_header_put(char *at, const spill_header *header, char separator);

static inline size_t sp_header_bytes_max(const spill_header *header)
{
    return 2 * header->text.len + 3 * header->width;
}

#endif
