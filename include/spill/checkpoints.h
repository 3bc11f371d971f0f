/* spill/checkpoints.h: keeping what was computed. A mark returns the dataset that it was given. */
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

/* The same for this context alone, in its scratch space. */
spill_ds *spill_local_checkpoint(spill_ds *ds);

/* A stored checkpoint, whatever has become of its inputs and whichever build wrote it. id is its
 * label, or six or more digits of its folder's name, in the checkpoint folder; or that folder's
 * path. */
spill_ds *spill_checkpoint_file(spill_ctx *ctx, const char *id);

/* For loops. Frees every dataset but these, every cursor that has ended and every row that an
 * action gave, with their caches and shuffles: none of those may be used again. Whatever a kept
 * dataset or an open cursor needs stays, and so do the files of complete checkpoints. */
void spill_keep_only(spill_ctx *ctx, spill_ds *const *kept, size_t count);

SPILL_END_DECLS

#endif
