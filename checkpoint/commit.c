#include "checkpoint/commit.h"

#include "partition/rows.h"
#include "storage/catalogue.h"

enum { GROUP_PIECES_MAX = 256 };

/* A power cut loses little, and syncing takes at most a tenth of the time, however slow the disk.
 */
static const double interval_seconds_min = 0.1;
static const double intervals_per_commit = 10;

struct sp_committer {
    sp_env *env;
    sp_checkpoint *checkpoint;
    sp_row_writer *rows;
    double due_seconds;
    size_t count;
    sp_entry entries[GROUP_PIECES_MAX];
};

sp_committer *sp_committer_open(sp_env *env, sp_checkpoint *checkpoint, const sp_type *type)
{
    sp_row_writer *rows = sp_row_writer_open(env, checkpoint->store, type);
    sp_committer *committer = rows == NULL ? NULL : sp_alloc(env, sizeof *committer);
    if (committer == NULL) {
        sp_row_writer_free(rows);
        return NULL;
    }
    committer->env = env;
    committer->checkpoint = checkpoint;
    committer->rows = rows;
    return committer;
}

bool sp_committer_add(sp_committer *committer, const sp_batch *batch)
{
    return sp_row_writer_add(committer->rows, batch, 0, batch->rows);
}

bool sp_committer_end_piece(sp_committer *committer, size_t piece, size_t partition)
{
    sp_entry *entry = &committer->entries[committer->count++];
    *entry = (sp_entry){piece, committer->checkpoint->stored->count, partition, {.rows = 0}};
    if (!sp_row_writer_finish(committer->rows, &entry->sequence) ||
        !sp_writer_add_entry(committer->rows->blocks, entry, sizeof *entry))
        return false;
    bool due = committer->count == GROUP_PIECES_MAX || sp_seconds() >= committer->due_seconds ||
               committer->env->shared->tuning.commit_each_piece;
    return !due || sp_committer_flush(committer);
}

bool sp_committer_flush(sp_committer *committer)
{
    sp_checkpoint *checkpoint = committer->checkpoint;
    double start = sp_seconds();
    if (committer->count == 0)
        return true;
    if (!sp_writer_sync(committer->rows->blocks))
        return false;
    pthread_mutex_lock(&checkpoint->commit_lock);
    bool ok = sp_catalogue_commit(committer->env, checkpoint->store, committer->entries,
                                  committer->count);
    pthread_mutex_unlock(&checkpoint->commit_lock);

    for (const sp_entry *it = committer->entries; ok && it < committer->entries + committer->count;
         it++)
        sp_stored_put(checkpoint->stored, it->piece, it->partition, it->sequence);
    committer->count = 0;
    double now = sp_seconds();
    committer->due_seconds = now + interval_seconds_min + (now - start) * intervals_per_commit;
    return ok;
}

void sp_committer_free(sp_committer *committer)
{
    if (committer != NULL) {
        sp_row_writer_free(committer->rows);
        sp_free(committer->env, committer);
    }
}
