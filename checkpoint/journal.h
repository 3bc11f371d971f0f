/* checkpoint/journal.h: the finished pieces of one stage, in a folder that a later run can find.
 *
 * Checkpoints, shuffles, outputs and the results of actions are all kept this way. Workers append
 * lots (checkpoint/commit_group.h) to segments of their own, which is enough to survive a kill. A
 * commit syncs those and lists the lots in the catalogue, so that they survive a power cut too and
 * need not be checked again.
 *
 * To read: open, probe. To write: open, acquire, begin, seal lots, and then keep or share. Leave
 * and free are legal at any point. The label is locked: shared to read, exclusive to write.
 */
#ifndef SPILL_CHECKPOINT_JOURNAL_H
#define SPILL_CHECKPOINT_JOURNAL_H

#include "base/buffer.h"
#include "storage/catalogue.h"

/* The part of a stamp that is random. The rest counts the runs. */
#define SP_STAMP_NONCE ((UINT64_C(1) << 48) - 1)

typedef struct sp_journal {
    sp_store *store;         /* once the journal is complete, its id is the last lot's stamp */
    struct sp_journal *next; /* its owner's to use */
    bool obsolete;           /* likewise */
    size_t found_count;      /* likewise */

    /* What it holds. */
    sp_buffer label;
    sp_buffer entries; /* those of lots that only this run can read have no pieces */
    size_t pieces;
    size_t done_count;
    bool *done;
    uint64_t layout;
    uint64_t choice;
    sp_buffer
        accumulator_deltas; /* of the lots that were loaded, as in checkpoint/commit_group.h */
    bool checked;           /* every block has been checked, or was written by this run */
    size_t lost_count;      /* the pieces that checking found damaged */

    uint64_t stamp;
    pthread_mutex_t entries_lock;
    pthread_mutex_t commit_lock;
    size_t committed_count;
    bool named; /* the folder's name and the label have been synced */

    bool locked;
    bool writable;
    sp_file lock;
    sp_mapping pinned_lock;
    char label_path[];
} sp_journal;

/* Touches no file. */
SP_MUST_USE sp_journal *sp_journal_open(sp_env *env, const char *path);
/* Accepts NULL. */
void sp_journal_free(sp_env *env, sp_journal *journal);

static inline bool sp_journal_complete(const sp_journal *journal)
{
    return journal->pieces > 0 && journal->done_count == journal->pieces;
}

static inline const sp_entry *sp_journal_entries(const sp_journal *journal, size_t *count)
{
    *count = journal->entries.bytes / sizeof(sp_entry);
    return journal->entries.data;
}

/* Loads what is committed, without writing or waiting. Stays locked unless the journal is missing
 * or being written. Its label is loaded even then. */
SP_MUST_USE bool sp_journal_probe(sp_env *env, sp_journal *journal);

/* Makes it writable, unless another job holds it, and loads all that earlier runs left. With a
 * label it is made if it is missing. */
SP_MUST_USE bool sp_journal_acquire(sp_env *env, sp_journal *journal, const sp_buffer *label);

/* Loads it again from the segments, reading every block, and leaves out the damaged lots. */
SP_MUST_USE bool sp_journal_check(sp_env *env, sp_journal *journal);

/* Readies it for lots from so many threads. Starts over if it holds lots of another kind. */
SP_MUST_USE bool sp_journal_begin(sp_env *env, sp_journal *journal, size_t pieces, uint64_t layout,
                                  uint64_t choice, size_t threads);
SP_MUST_USE bool sp_journal_clear(sp_env *env, sp_journal *journal);

/* For lots. Any thread may call these two. */
SP_MUST_USE bool sp_journal_add(sp_env *env, sp_journal *journal, const sp_entry *entry,
                                const uint64_t *pieces, size_t count);
SP_MUST_USE bool sp_journal_commit(sp_env *env, sp_journal *journal);

/* Keeps the lock without a descriptor, of which a job with hundreds of journals would run out. */
SP_MUST_USE bool sp_journal_keep(sp_env *env, sp_journal *journal);
/* Likewise, but commits first and lets other jobs read. */
SP_MUST_USE bool sp_journal_share(sp_env *env, sp_journal *journal);

/* Between two tries at a lock. */
enum { SP_LOCK_RETRY_MICROSECONDS = 20000, SP_LOCK_RETRIES_PER_SECOND = 50 };

/* Unlocks it and forgets what it holds. If damage was met, the next writer checks every block. */
void sp_journal_leave(sp_env *env, sp_journal *journal);

#endif
