#include "checkpoint/checkpoint.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "storage/catalogue.h"

enum { RETRY_MICROSECONDS = 20000 };

/* The file that is locked. It holds the label, for people. */
static const char lock_name[] = "label";

sp_checkpoint *sp_checkpoint_open(sp_env *env, const char *folder, const sp_fingerprint *print)
{
    sp_path path;
    if (!sp_path_printf(env, &path, "%s/%016" PRIx64 "%016" PRIx64, folder, print->digest.high,
                        print->digest.low))
        return NULL;
    sp_store *store = sp_store_durable(env, path.text);
    size_t path_bytes = strlen(path.text) + 1 + sizeof lock_name;
    sp_checkpoint *checkpoint =
        store == NULL ? NULL : sp_alloc(env, sizeof *checkpoint + path_bytes);
    if (checkpoint == NULL) {
        sp_store_release(env, store);
        return NULL;
    }
    checkpoint->store = store;
    checkpoint->resumable = print->agreement != SP_SAME_WHOLE;
    pthread_mutex_init(&checkpoint->commit_lock, NULL);
    snprintf(checkpoint->lock_path, path_bytes, "%s/%s", path.text, lock_name);
    return checkpoint;
}

void sp_checkpoint_free(sp_env *env, sp_checkpoint *checkpoint)
{
    if (checkpoint == NULL)
        return;
    sp_checkpoint_abandon(env, checkpoint);
    sp_store_release(env, checkpoint->store);
    pthread_mutex_destroy(&checkpoint->commit_lock);
    sp_free(env, checkpoint);
}

static bool note_entry(sp_env *env, void *arg, const sp_entry *entry)
{
    sp_checkpoint *checkpoint = arg;
    if (checkpoint->stored == NULL &&
        (checkpoint->stored = sp_stored_open(env, checkpoint->store, entry->pieces)) == NULL)
        return false;
    if (entry->pieces != checkpoint->stored->count || entry->piece >= entry->pieces)
        return sp_fail(env, SPILL_ERR_DAMAGED, "%s holds pieces of another dataset; remove it",
                       checkpoint->store->folder);
    sp_stored_put(checkpoint->stored, entry->piece, entry->partition, entry->sequence);
    return true;
}

static void forget(sp_env *env, sp_checkpoint *checkpoint)
{
    sp_stored_release(env, checkpoint->stored);
    checkpoint->stored = NULL;
}

/* A lock lasts while anything refers to its open file, and a mapping does so without a descriptor,
 * of which a job with hundreds of checkpoints would run out. */
static bool pin_lock(sp_env *env, sp_checkpoint *checkpoint)
{
    bool ok = sp_file_map(env, &checkpoint->lock, 0, 0, &checkpoint->pinned_lock);
    sp_file_close(&checkpoint->lock);
    return ok;
}

bool sp_checkpoint_probe(sp_env *env, sp_checkpoint *checkpoint)
{
    forget(env, checkpoint);
    struct stat status;
    bool exists;
    bool locked = false;
    bool ok =
        sp_path_stat(env, checkpoint->lock_path, &status, &exists) &&
        (!exists || (sp_file_open(env, &checkpoint->lock, checkpoint->lock_path, O_RDONLY, 0) &&
                     sp_file_try_lock(env, &checkpoint->lock, LOCK_SH, &locked))) &&
        (!locked || sp_catalogue_read(env, checkpoint->store, note_entry, checkpoint));
    if (ok && sp_stored_complete(checkpoint->stored))
        return pin_lock(env, checkpoint);
    sp_file_close(&checkpoint->lock);
    return ok;
}

static bool remove_data(sp_env *env, void *arg, const char *name)
{
    const sp_checkpoint *checkpoint = arg;
    sp_path path;
    return sp_segment_number(name) == 0 ||
           (sp_path_printf(env, &path, "%s/%s", checkpoint->store->folder, name) &&
            sp_path_remove(env, path.text));
}

/* Drops an unfinished attempt whose pieces might not agree with new ones. */
static bool start_over(sp_env *env, sp_checkpoint *checkpoint)
{
    sp_store *store = checkpoint->store;
    forget(env, checkpoint);
    return sp_catalogue_distrust(env, store) &&
           sp_folder_list(env, store->folder, remove_data, checkpoint) &&
           sp_path_sync(env, store->folder) && sp_catalogue_repair(env, store);
}

static bool take_over(sp_env *env, sp_checkpoint *checkpoint, size_t pieces, const char *label)
{
    forget(env, checkpoint);
    sp_store *store = checkpoint->store;
    struct stat status;
    if (!sp_file_stat(env, &checkpoint->lock, &status) ||
        (status.st_size == 0 && !sp_file_write(env, &checkpoint->lock, label, strlen(label), 0)) ||
        !sp_catalogue_repair(env, store) ||
        (checkpoint->stored = sp_stored_open(env, store, pieces)) == NULL ||
        !sp_catalogue_read(env, store, note_entry, checkpoint))
        return false;
    if (checkpoint->resumable || store->last_segment == 0 || sp_stored_complete(checkpoint->stored))
        return true;
    return start_over(env, checkpoint) &&
           (checkpoint->stored = sp_stored_open(env, store, pieces)) != NULL;
}

bool sp_checkpoint_acquire(sp_env *env, sp_checkpoint *checkpoint, size_t pieces, const char *label)
{
    /* A job that finishes it keeps a shared lock, so waiting for the exclusive one would not do. */
    while (sp_keep_going(env) && sp_checkpoint_probe(env, checkpoint)) {
        if (sp_stored_complete(checkpoint->stored))
            return true;
        bool locked;
        if (!sp_folder_make(env, checkpoint->store->folder, 0700) ||
            !sp_file_open(env, &checkpoint->lock, checkpoint->lock_path, O_RDWR | O_CREAT, 0600) ||
            !sp_file_try_lock(env, &checkpoint->lock, LOCK_EX, &locked))
            return false;
        if (locked)
            return take_over(env, checkpoint, pieces, label);
        sp_file_close(&checkpoint->lock);
        usleep(RETRY_MICROSECONDS);
    }
    return false;
}

bool sp_checkpoint_share(sp_env *env, sp_checkpoint *checkpoint)
{
    if (checkpoint->pinned_lock.data != NULL)
        return true;
    bool locked;
    while (sp_keep_going(env) && sp_file_try_lock(env, &checkpoint->lock, LOCK_SH, &locked)) {
        if (locked)
            return pin_lock(env, checkpoint);
        usleep(RETRY_MICROSECONDS);
    }
    return false;
}

void sp_checkpoint_abandon(sp_env *env, sp_checkpoint *checkpoint)
{
    forget(env, checkpoint);
    sp_file_close(&checkpoint->lock);
    sp_unmap(env, &checkpoint->pinned_lock);
}

void sp_checkpoint_distrust(sp_env *env, sp_checkpoint *checkpoint)
{
    checkpoint->store->damaged = false;
    sp_catalogue_distrust(env, checkpoint->store);
    sp_checkpoint_abandon(env, checkpoint);
}
