/* partition/stored.h: a dataset whose pieces, or some of them so far, are block sequences. */
#ifndef SPILL_PARTITION_STORED_H
#define SPILL_PARTITION_STORED_H

#include "partition/stream.h"

typedef struct sp_stored_piece {
    atomic_bool claimed;
    atomic_bool present; /* the rest is set, and will not change */
    size_t partition;
    sp_sequence sequence;
} sp_stored_piece;

typedef struct sp_stored {
    size_t holders;
    sp_store *store;
    atomic_size_t present_count;
    size_t count;
    sp_stored_piece pieces[];
} sp_stored;

/* Each starts with one holder and no piece present. The first holds store. */
SP_MUST_USE sp_stored *sp_stored_open(sp_env *env, sp_store *store, size_t count);
SP_MUST_USE sp_stored *sp_stored_temporary(sp_env *env, sp_scratch *scratch, size_t count);

/* Both accept NULL, and are for the context's own thread. */
sp_stored *sp_stored_hold(sp_stored *stored);
void sp_stored_release(sp_env *env, sp_stored *stored);

/* Any thread may put a piece that no other is putting. A piece that is present stays as it is. */
void sp_stored_put(sp_stored *stored, size_t piece, size_t partition, sp_sequence sequence);

static inline bool sp_stored_complete(const sp_stored *stored)
{
    return stored != NULL && stored->present_count == stored->count;
}

/* If the env's error is damage, adds which piece it is in. */
void sp_stored_locate(sp_env *env, const sp_stored *stored, size_t piece);

/* A piece that is not present is an error. Borrows stored. */
SP_MUST_USE sp_stream *sp_stored_stream(sp_env *env, const sp_stored *stored, const sp_type *type);

#endif
