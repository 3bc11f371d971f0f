/* ops/source/table_file.h: the Rows of some files. */
#ifndef SPILL_OPS_SOURCE_TABLE_FILE_H
#define SPILL_OPS_SOURCE_TABLE_FILE_H

#include "formats/rows/layout.h"

/* For a picker: the layout that some file of the context has, or NULL. A Row that comes from a
 * checkpoint finds its own, since a checkpoint is known by its analysed sources. */
const sp_layout *sp_find_layout(const spill_ctx *ctx, int64_t id);

/* Writes Rows as their text. A name that says CSV, TSV or JSON Lines gets that format, under the
 * header of the first row. */
void sp_write_rows(spill_ds *rows, const char *path);

#endif
