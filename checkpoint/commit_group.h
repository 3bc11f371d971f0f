/* checkpoint/commit_group.h: some pieces that one thread has finished, and that count all or not at
 * all.
 *
 * A lot's blocks go to the thread's segment, and then its entry. The entry's note is an array of
 * u64: how many more pieces the lot has, their numbers, and then a kind and an amount for each
 * accumulator. It is empty if there is one piece and nothing was added.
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
    sp_writer *writer; /* the one that all of the thread's writers to the journal's store share */
    sp_buffer pieces;
    sp_buffer accumulator_deltas; /* a spill_value for each accumulator, or zeroes */
    double start_seconds;
} sp_commit_group;

/* Borrows a journal that has begun. */
SP_MUST_USE bool sp_commit_group_open(sp_commit_group *lot, sp_env *env, sp_journal *journal);
void sp_commit_group_close(sp_commit_group *lot);

SP_MUST_USE bool sp_commit_group_add(sp_commit_group *lot, size_t piece);

/* Whether it holds enough work, times so much, to be worth what sealing costs. */
bool sp_commit_group_is_due(const sp_commit_group *lot, double times);

/* The lot is a sequence, or some bytes that lead to its sequences. */
SP_MUST_USE bool sp_commit_group_seal(sp_commit_group *lot, size_t partition, sp_sequence sequence);
SP_MUST_USE bool sp_commit_group_seal_bytes(sp_commit_group *lot, const void *data, size_t bytes);

/* Replaces the buffer's content by a sequence of one chunk or none, such as those bytes. */
SP_MUST_USE bool sp_commit_group_read(sp_env *env, sp_store *store, sp_sequence sequence,
                                      sp_buffer *bytes);

/* Sets pieces and tallies to an entry's. The lot needs only its env and journal. */
SP_MUST_USE bool sp_commit_group_load(sp_commit_group *lot, const sp_entry *entry);

/* Longs wrap, since only the total need fit. */
SP_MUST_USE bool sp_accumulator_deltas_add(sp_env *env, sp_buffer *accumulator_deltas,
                                           size_t number, spill_value amount);

#endif
