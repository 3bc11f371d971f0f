/* ops/source/loader.h: builds a dataset from records that the program supplies. They are stored as
 * they come, so they need not fit the budget. A hash of their content is the dataset's fingerprint.
 *
 * Call order: open; for each piece, add its records to `rows`, ending each, and then end the piece;
 * finish, even after an error.
 */
#ifndef SPILL_OPS_SOURCE_LOADER_H
#define SPILL_OPS_SOURCE_LOADER_H

#include "engine/graph/dataset.h"
#include "partition/key_packer.h"
#include "partition/rows.h"

typedef struct sp_loader {
    spill_ctx *ctx;
    sp_builder *rows;
    sp_fingerprint fingerprint;

    /* The rest is private. */
    uint64_t bytes;
    sp_key_packer packer;
    sp_store *store;
    sp_row_writer *writer;
    sp_buffer pieces;
} sp_loader;

SP_MUST_USE bool sp_loader_open(sp_loader *loader, spill_ctx *ctx, const sp_type *type);

/* Call this after adding each record to `rows`. It stores them whenever they fill a batch. */
SP_MUST_USE bool sp_loader_end_record(sp_loader *loader);

/* Ends a piece of this partition, and stores its remaining rows. Every piece must be ended. */
SP_MUST_USE bool sp_loader_end_piece(sp_loader *loader, size_t partition);

/* Returns the dataset, or ctx->inert if the context has failed. Either way, it frees what
 * the loader holds. */
spill_ds *sp_loader_finish(sp_loader *loader, const char *name, size_t partitions);

#endif
