/* checkpoint/checkpoint.h: a dataset in a folder named by its fingerprint.
 *
 * Call order: open; probe; unless it is complete, acquire; unless it is complete now, commit the
 * missing pieces (checkpoint/commit.h) and share. Free is legal at any point.
 * The folder is locked with flock: shared while it is read, exclusive while it is written.
 */
#ifndef SPILL_CHECKPOINT_CHECKPOINT_H
#define SPILL_CHECKPOINT_CHECKPOINT_H

#include "checkpoint/fingerprint.h"
#include "partition/stored.h"

typedef struct sp_checkpoint {
    sp_store *store;
    sp_stored *stored; /* the pieces that are committed; NULL if nothing is known */
    bool resumable;
    pthread_mutex_t commit_lock;

    sp_file lock;
    sp_mapping pinned_lock;
    char lock_path[];
} sp_checkpoint;

/* Touches no file. */
SP_MUST_USE sp_checkpoint *sp_checkpoint_open(sp_env *env, const char *folder,
                                              const sp_fingerprint *print);
/* Accepts NULL. */
void sp_checkpoint_free(sp_env *env, sp_checkpoint *checkpoint);

/* Sets stored to what is there, without writing or waiting. Stays locked only if it is complete. */
SP_MUST_USE bool sp_checkpoint_probe(sp_env *env, sp_checkpoint *checkpoint);

/* Waits until the checkpoint is complete, or this job may write it. Sets stored either way. */
SP_MUST_USE bool sp_checkpoint_acquire(sp_env *env, sp_checkpoint *checkpoint, size_t pieces,
                                       const char *label);

/* Lets other jobs read what has been written. */
SP_MUST_USE bool sp_checkpoint_share(sp_env *env, sp_checkpoint *checkpoint);

/* For one in which a reader has met damage: unlocks it, and has the next writer find out which
 * pieces were hit. It can then be probed anew. */
void sp_checkpoint_distrust(sp_env *env, sp_checkpoint *checkpoint);

/* Unlocks one that was not completed. It can then be probed anew. */
void sp_checkpoint_abandon(sp_env *env, sp_checkpoint *checkpoint);

#endif
