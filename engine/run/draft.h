/* engine/run/draft.h: lets a later run continue an output that was only partly written.
 *
 * The draft has a hidden name beside its target, and a journal links to it. Pieces are written in
 * order, so progress is simply a position. Each commit group covers consecutive pieces and stores
 * where the last one ends. It is sealed only once the output has been synced up to there. A format
 * that ends with an index, as Parquet does, also stores the entries of that index as it goes.
 *
 * Call order: open; then for each piece from `first`, in order: add it and, if a seal is
 * due, flush the output and seal; close. Close is legal at any point.
 */
#ifndef SPILL_ENGINE_RUN_DRAFT_H
#define SPILL_ENGINE_RUN_DRAFT_H

#include "checkpoint/commit_group.h"
#include "engine/graph/step.h"
#include "storage/publish.h"

/* How far the output has been written. Journals store this struct byte for byte. */
typedef struct sp_draft_end {
    uint64_t pieces;
    uint64_t partition; /* in a folder, the part that is being written */
    uint64_t bytes;     /* of that part, or of the file */
} sp_draft_end;

/* Starts as all zeroes. */
typedef struct sp_output_draft {
    sp_journal *journal; /* NULL if the job keeps no progress */
    sp_draft_end end;    /* as of the last seal */
    size_t first;        /* the first piece that this run must write */

    const sp_publication *out;
    sp_env env; /* the group's own, as it passes from worker to worker */
    sp_commit_group group;
    sp_sequence_builder chunks; /* the open group's entries, which it counts, and then its end */
} sp_output_draft;

/* Redirects `out`, which it borrows, to the draft for this step and key: an earlier run's if that
 * is intact, or else a new one. The caller goes on writing at draft->end. If the output cannot be
 * resumed, `out` is unchanged and draft->journal stays NULL. */
SP_MUST_USE bool sp_output_draft_open(sp_output_draft *draft, sp_step *step, sp_digest key,
                                      sp_publication *out);
void sp_output_draft_close(sp_env *env, sp_output_draft *draft);

/* Adds a piece to the open commit group, and sets *due if it is time to seal that. */
SP_MUST_USE bool sp_output_draft_add(sp_env *env, sp_output_draft *draft, size_t piece, bool *due);
/* Adds an entry of the index to it. */
SP_MUST_USE bool sp_output_draft_add_entry(sp_env *env, sp_output_draft *draft, spill_str entry);
/* Syncs the output, which must be written up to `end`, and seals the commit group. */
SP_MUST_USE bool sp_output_draft_seal(sp_env *env, sp_output_draft *draft, sp_draft_end end);

/* Passes each entry that earlier runs sealed to `visit`, in order. Call it before any is added. */
typedef bool sp_index_entry_fn(sp_env *env, void *arg, spill_str entry);
SP_MUST_USE bool sp_output_draft_replay(sp_env *env, const sp_output_draft *draft,
                                        sp_index_entry_fn *visit, void *arg);

/* The path of a partition's part file in a draft that is a folder. */
SP_MUST_USE bool sp_part_path(sp_env *env, const sp_publication *out, size_t partition,
                              sp_path *path);

#endif
