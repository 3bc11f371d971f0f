/* engine/run/cursor.h: the actions that hand rows to the caller, and the context's list of their
 * cursors.
 */
#ifndef SPILL_ENGINE_RUN_CURSOR_H
#define SPILL_ENGINE_RUN_CURSOR_H

#include "spill.h"

/* Copies the row that spill_scan's cursor is on, and ends its job. The copy lasts until the next
 * sweep. */
const spill_row *sp_cursor_keep_row(spill_cursor *cursor);

/* Frees those that have ended, and marks the datasets that the others are reading. */
void sp_cursors_sweep(spill_ctx *ctx);

void sp_cursors_free(spill_ctx *ctx);

#endif
