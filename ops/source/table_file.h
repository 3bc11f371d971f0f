/* ops/source/table_file.h: the source that reads CSV and JSON files as Rows. */
#ifndef SPILL_OPS_SOURCE_TABLE_FILE_H
#define SPILL_OPS_SOURCE_TABLE_FILE_H

#include "formats/rows/layout.h"

/* Returns the layout (header and separator) that a Row's id stands for, or NULL if no analysed file
 * of the context has it. This works for Rows read from a checkpoint too, since a checkpoint's
 * sources are analysed to identify it. */
const sp_layout *sp_find_layout(const spill_ctx *ctx, int64_t id);

/* Writes Rows as their text. If the path's extension says CSV, TSV or JSON Lines, they are
 * converted to that format, with the columns of the first row's header. */
void sp_write_rows(spill_ds *rows, const char *path);

#endif
