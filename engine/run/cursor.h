/* engine/run/cursor.h: the cursors through which spill_scan hands rows to the program. The context
 * keeps a list of them, and frees them in sweeps (engine/run/lifetime.h). */
#ifndef SPILL_ENGINE_RUN_CURSOR_H
#define SPILL_ENGINE_RUN_CURSOR_H

#include "spill.h"

typedef struct sp_cursor_options {
    bool reads_all; /* the reader is not expected to stop early */
    bool is_last;   /* as in sp_job */
} sp_cursor_options;

/* spill_scan, for a reader of which more is known. */
spill_cursor *sp_cursor_open(spill_ds *ds, sp_cursor_options options);

/* Copies the row that spill_scan's cursor is on, and ends its job. The copy lasts until the next
 * sweep. */
const spill_row *sp_cursor_keep_row(spill_cursor *cursor);

/* Frees the cursors that have ended, and marks the datasets of the others as being read. */
void sp_cursors_sweep(spill_ctx *ctx);

/* Stops and frees every cursor, when the context closes. */
void sp_cursors_free(spill_ctx *ctx);

#endif
