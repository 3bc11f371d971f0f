/* engine/run/draft.h: an output that is written in the order of its pieces, and that a later run
 * can go on with.
 *
 * It has a hidden name beside its target, to which its journal links. A lot is a run of pieces
 * and says where the last one ends. It is sealed once the output has been synced up to there.
 *
 * Call order: open; for each piece from `first`, with the turn: add it, and if that is due, finish
 * writing and seal; close. Close is legal at any point.
 */
#ifndef SPILL_ENGINE_RUN_DRAFT_H
#define SPILL_ENGINE_RUN_DRAFT_H

#include "checkpoint/commit_group.h"
#include "engine/graph/step.h"
#include "storage/publish.h"

/* Stored as it stands. */
typedef struct sp_draft_end {
    uint64_t pieces;
    uint64_t partition; /* in a folder, the part that is being written */
    uint64_t bytes;     /* of that part, or of the file */
} sp_draft_end;

/* Starts as all zeroes. */
typedef struct sp_output_draft {
    sp_journal *journal; /* NULL if the job keeps no progress */
    sp_draft_end end;    /* of what is sealed */
    size_t first;

    const sp_publication *out;
    sp_env env; /* for whichever worker has the turn */
    sp_commit_group lot;
} sp_output_draft;

/* Turns out to the draft of this step and key, cut back to end. Borrows out. */
SP_MUST_USE bool sp_output_draft_open(sp_output_draft *draft, sp_step *step, sp_digest key,
                                      sp_publication *out);
void sp_output_draft_close(sp_env *env, sp_output_draft *draft);

SP_MUST_USE bool sp_output_draft_add(sp_env *env, sp_output_draft *draft, size_t piece, bool *due);
SP_MUST_USE bool sp_output_draft_seal(sp_env *env, sp_output_draft *draft, sp_draft_end end);

SP_MUST_USE bool sp_part_path(sp_env *env, const sp_publication *out, size_t partition,
                              sp_path *path);

#endif
