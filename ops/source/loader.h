/* ops/source/loader.h: a dataset of the caller's records. They are stored as they come, so that
 * they need not fit the budget, and their content is the dataset's fingerprint.
 *
 * Call order: open; for each piece, add records to rows and end it; finish, even after an error.
 */
#ifndef SPILL_OPS_SOURCE_LOADER_H
#define SPILL_OPS_SOURCE_LOADER_H

#include "engine/graph/dataset.h"
#include "partition/rows.h"

typedef struct sp_loader {
    spill_ctx *ctx;
    sp_builder *rows;
    sp_fingerprint fingerprint;

    uint64_t bytes;
    sp_packer packer;
    sp_store *store;
    sp_row_writer *writer;
    sp_buffer pieces;
} sp_loader;

SP_MUST_USE bool sp_loader_open(sp_loader *loader, spill_ctx *ctx, const sp_type *type);

/* Follows each record that is added to rows. */
SP_MUST_USE bool sp_loader_added(sp_loader *loader);
SP_MUST_USE bool sp_loader_end_piece(sp_loader *loader, size_t partition);

/* Frees what the loader holds. Gives the inert dataset if the context has failed. */
spill_ds *sp_loader_finish(sp_loader *loader, const char *name, size_t partitions);

#endif
