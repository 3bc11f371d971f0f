/* checkpoint/commit_group.h: finished pieces that enter a journal together, or not at all.
 *
 * A shuffle mixes the rows of many pieces in its buffers, so it cannot save one piece alone.
 * Instead a thread notes the pieces that it finishes, and now and then flushes its buffers and
 * seals them as a group. Sealing appends an entry to the thread's segment, after the group's
 * blocks.
 *
 * The entry holds the first piece's number, and refers to a note with the rest. The note is an
 * array of u64: how many more pieces there are, their numbers, and then a kind and an amount for
 * each accumulator. It is empty if there is one piece and no accumulator was added to.
 *
 * Call order: open; add pieces and seal, repeatedly; close. Close is legal at any point.
 */
#ifndef SPILL_CHECKPOINT_COMMIT_GROUP_H
#define SPILL_CHECKPOINT_COMMIT_GROUP_H

#include "checkpoint/journal.h"
#include "storage/writer.h"

/* Starts as all zeroes. */
typedef struct sp_commit_group {
    sp_env *env;
    sp_journal *journal;
    sp_writer *writer; /* shared with this thread's other writers to the journal's store */
    sp_buffer pieces;  /* the numbers of those added since the last seal, as u64 */
    sp_buffer accumulator_deltas; /* a spill_value for each accumulator, or zeroes */
    double start_seconds;
} sp_commit_group;

/* Borrows the journal, on which sp_journal_begin must have been called. */
SP_MUST_USE bool sp_commit_group_open(sp_commit_group *group, sp_env *env, sp_journal *journal);
void sp_commit_group_close(sp_commit_group *group);

SP_MUST_USE bool sp_commit_group_add(sp_commit_group *group, size_t piece);

/* Whether the group holds enough work to be worth the cost of sealing. `times` multiplies the usual
 * interval. */
bool sp_commit_group_is_due(const sp_commit_group *group, double times);

/* These seal a group of at least one piece, and leave it empty for the next. Its content is either
 * a sequence of rows, or some bytes that say where its sequences are. */
SP_MUST_USE bool sp_commit_group_seal(sp_commit_group *group, size_t partition,
                                      sp_sequence sequence);
SP_MUST_USE bool sp_commit_group_seal_bytes(sp_commit_group *group, const void *data, size_t bytes);

/* Reads a sequence of at most one chunk, as sp_commit_group_seal_bytes writes, and replaces the
 * buffer's content with it. */
SP_MUST_USE bool sp_commit_group_read(sp_env *env, sp_store *store, sp_sequence sequence,
                                      sp_buffer *bytes);

/* Sets the group's pieces and accumulator deltas to those of an entry. The group need not be open:
 * only its env and journal are used. */
SP_MUST_USE bool sp_commit_group_load(sp_commit_group *group, const sp_entry *entry);

/* Adds to the delta of the accumulator with this number. Longs wrap, since only the final total has
 * to fit. */
SP_MUST_USE bool sp_accumulator_deltas_add(sp_env *env, sp_buffer *accumulator_deltas,
                                           size_t number, spill_value amount);

#endif
