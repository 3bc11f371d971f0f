/* ops/action/cursor.h: the actions that hand rows to the caller, and the context's list of their cursors.
 */
#ifndef SPILL_OPS_ACTION_CURSOR_H
#define SPILL_OPS_ACTION_CURSOR_H

#include "spill.h"

/* Frees those that have ended, and marks the datasets that the others are reading. */
void sp_cursors_sweep(spill_ctx *ctx);

void sp_cursors_free(spill_ctx *ctx);

#endif
