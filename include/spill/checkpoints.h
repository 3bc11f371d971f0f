/* spill/checkpoints.h: keeping what was computed. The first four functions mark the dataset that
 * they are given, and return that same dataset. */
#ifndef SPILL_CHECKPOINTS_H
#define SPILL_CHECKPOINTS_H

#include "context.h"

SPILL_BEGIN_DECLS

/* Keeps what actions compute of ds, in memory while there is room and then on disk. */
spill_ds *spill_persist(spill_ds *ds);

/* Drops what is kept of ds, its shuffle included. */
spill_ds *spill_unpersist(spill_ds *ds);

/* The next action stores ds durably and cuts its lineage. A later run with the same code and
 * inputs reuses whatever was stored. label may be NULL. */
spill_ds *spill_checkpoint(spill_ds *ds, const char *label);

/* Like spill_checkpoint, but ds is stored in the scratch space, and only this context can use it.
 */
spill_ds *spill_local_checkpoint(spill_ds *ds);

/* Reads a stored checkpoint, even if its inputs have changed or another build wrote it. id is
 * either the path of its folder, or selects one in the checkpoint folder: by its label, or by six
 * or more digits of its folder's name. */
spill_ds *spill_checkpoint_file(spill_ctx *ctx, const char *id);

/* Bounds what a loop holds on to. It frees every dataset but the kept ones, with its caches and
 * shuffles, and also every cursor that has ended and every row that an action returned. None of
 * those may be used again. Whatever a kept dataset or an open cursor needs is not freed, nor are
 * the files of complete checkpoints. */
void spill_keep_only(spill_ctx *ctx, spill_ds *const *kept, size_t count);

SPILL_END_DECLS

#endif
