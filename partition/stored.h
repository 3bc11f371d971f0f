/* partition/stored.h: a dataset that is kept in a store, as one block sequence for each piece.
 *
 * Caches and checkpoints are filled piece by piece, so some pieces may not be present yet.
 */
#ifndef SPILL_PARTITION_STORED_H
#define SPILL_PARTITION_STORED_H

#include "partition/stream.h"

typedef struct sp_stored_piece {
    /* A worker sets this while it is writing the piece, so that no other does. */
    atomic_bool claimed;
    atomic_bool present; /* partition and sequence are set, and will not change */
    size_t partition;
    sp_sequence sequence;
} sp_stored_piece;

typedef struct sp_stored {
    size_t references;
    sp_store *store;
    atomic_size_t present_count;
    size_t count;
    sp_stored_piece pieces[];
} sp_stored;

/* Each returns a dataset of count pieces, none of them present, with one reference. The first takes
 * a reference to store, and the second makes a new temporary store. */
SP_MUST_USE sp_stored *sp_stored_open(sp_env *env, sp_store *store, size_t count);
SP_MUST_USE sp_stored *sp_stored_temporary(sp_env *env, sp_scratch *scratch, size_t count);

/* These add and drop a reference. Both accept NULL, and only the driver may call them. */
sp_stored *sp_stored_retain(sp_stored *stored);
void sp_stored_release(sp_env *env, sp_stored *stored);

/* Makes a piece present, unless it is already. Any thread may call this, but two must not put the
 * same piece at once. */
void sp_stored_put(sp_stored *stored, size_t piece, size_t partition, sp_sequence sequence);

static inline bool sp_stored_complete(const sp_stored *stored)
{
    return stored != NULL && stored->present_count == stored->count;
}

/* If env's error is SPILL_ERR_DAMAGED, appends the piece's number and partition to its message. */
void sp_stored_locate(sp_env *env, const sp_stored *stored, size_t piece);

/* Opens a stream of the rows. Seeking to a piece that is not present fails. Borrows stored. */
SP_MUST_USE sp_stream *sp_stored_stream(sp_env *env, const sp_stored *stored, const sp_type *type);

#endif
