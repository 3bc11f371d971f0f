/* checkpoint/commit.h: one worker's durable writing of pieces to a checkpoint.
 *
 * A piece is committed in this order: its blocks and its entry are written to the worker's
 * segment; that is synced, and the folder too; the entry goes into the catalogue. Commits are
 * grouped, so that small pieces do not cost a sync each.
 *
 * Call order: open; for each piece, add its batches and end it; flush; free. Free is legal at any
 * point, and the next writer picks up the whole pieces that reached the segment.
 */
#ifndef SPILL_CHECKPOINT_COMMIT_H
#define SPILL_CHECKPOINT_COMMIT_H

#include "checkpoint/checkpoint.h"

typedef struct sp_committer sp_committer;

/* Borrows a checkpoint that has been acquired. */
SP_MUST_USE sp_committer *sp_committer_open(sp_env *env, sp_checkpoint *checkpoint,
                                            const sp_type *type);
SP_MUST_USE bool sp_committer_add(sp_committer *committer, const sp_batch *batch);
SP_MUST_USE bool sp_committer_end_piece(sp_committer *committer, size_t piece, size_t partition);
SP_MUST_USE bool sp_committer_flush(sp_committer *committer);
/* Accepts NULL. */
void sp_committer_free(sp_committer *committer);

#endif
