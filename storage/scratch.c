#include "storage/scratch.h"

#include <assert.h>
#include <errno.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/vfs.h>

#include "base/buffer.h"
#include "base/machine.h"
#include "storage/queue.h"

typedef struct scratch_file {
    sp_file file;
    uint32_t extents;
    sp_buffer free_list; /* the indexes of freed extents, reused so that offsets stay small */
} scratch_file;

struct sp_scratch {
    sp_scratch_options options;
    atomic_size_t allowed_bytes;
    atomic_size_t memory_bytes;

    pthread_mutex_t lock;
    bool measured;
    size_t cached_extents_left;
    scratch_file files[2 * SP_SCRATCH_STRIPES_MAX]; /* for each stripe: cached, direct */
    bool retired;
    bool in_ram;
    char folder[];
};

bool sp_folder_is_in_ram(const char *folder)
{
    struct statfs system;
    return statfs(folder, &system) == 0 &&
           (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

static bool check_folder(sp_env *env, const char *folder)
{
    struct stat status;
    if (!sp_path_stat(env, folder, &status, NULL) ||
        !(S_ISDIR(status.st_mode) || sp_fail_errno(env, ENOTDIR, "cannot open %s", folder)))
        return sp_error_prefix(env, "the scratch folder");
    return true;
}

sp_scratch *sp_scratch_open(sp_env *env, const sp_scratch_options *options)
{
    assert(options->stripes > 0 && options->stripes <= SP_SCRATCH_STRIPES_MAX);
    const char *folder = options->folder;
    if (folder == NULL) {
        folder = secure_getenv("TMPDIR");
        if (folder == NULL || *folder == '\0' || sp_folder_is_in_ram(folder))
            folder = "/var/tmp";
    } else if (!check_folder(env, folder)) {
        return NULL;
    }

    size_t folder_bytes = strlen(folder) + 1;
    sp_scratch *scratch = sp_alloc(env, sizeof *scratch + folder_bytes);
    if (scratch == NULL)
        return NULL;
    scratch->options = *options;
    scratch->in_ram = options->folder == NULL && sp_folder_is_in_ram(folder);
    memcpy(scratch->folder, folder, folder_bytes);
    pthread_mutex_init(&scratch->lock, NULL);
    return scratch;
}

static const char scratch_key;

void sp_scratch_attach(sp_env *env, sp_scratch *scratch)
{
    sp_attach(&env->shared->attachments, &scratch_key, scratch);
}

sp_scratch *sp_scratch_of(const sp_env *env)
{
    return sp_attached(&env->shared->attachments, &scratch_key);
}

void sp_scratch_free(sp_env *env, sp_scratch *scratch)
{
    if (scratch == NULL)
        return;
    for (size_t i = 0; i < SP_LENGTH(scratch->files); i++) {
        sp_file_close(&scratch->files[i].file);
        sp_buffer_free(env, &scratch->files[i].free_list);
    }
    pthread_mutex_destroy(&scratch->lock);
    sp_free(env, scratch);
}

void sp_scratch_retire(sp_env *env, sp_scratch *scratch)
{
    int fds[SP_LENGTH(scratch->files)];
    size_t count = 0;
    for (size_t i = 0; i < SP_LENGTH(fds); i++) {
        if (scratch->files[i].file.name != NULL)
            fds[count++] = scratch->files[i].file.fd;
    }
    sp_queue_defer_close(env, fds, count);
    scratch->retired = true;
}

void sp_scratch_allow(sp_scratch *scratch, size_t bytes)
{
    scratch->allowed_bytes = bytes;
}

bool sp_scratch_reserve_memory(const sp_env *env, sp_scratch *scratch, size_t bytes, bool for_index)
{
    if (!sp_has_room(env, bytes))
        return false;
    size_t most = scratch->allowed_bytes;
    if (!for_index)
        most -= sp_min(most / 2, 4 * SPILL_MIB);
    size_t used = atomic_load(&scratch->memory_bytes);
    do {
        if (used + bytes > most)
            return false;
    } while (!atomic_compare_exchange_weak(&scratch->memory_bytes, &used, used + bytes));
    return true;
}

void sp_scratch_release_memory(sp_scratch *scratch, size_t bytes)
{
    atomic_fetch_sub(&scratch->memory_bytes, bytes);
}

size_t sp_scratch_held_bytes(const sp_scratch *scratch)
{
    return scratch->memory_bytes;
}

const char *sp_scratch_folder(sp_env *env, sp_scratch *scratch)
{
    if (!scratch->in_ram)
        return scratch->folder;
    sp_fail(env, SPILL_ERR_IO, "cannot spill to %s: it is in RAM; choose a scratch folder (--tmp)",
            scratch->folder);
    return NULL;
}

static bool alloc_extent_locked(sp_env *env, sp_scratch *scratch, sp_extent *extent)
{
    if (!scratch->measured && !scratch->options.always_direct)
        scratch->cached_extents_left = sp_machine_free_bytes() / 2 / SP_EXTENT_BYTES;
    scratch->measured = true;

    bool direct = scratch->cached_extents_left == 0;
    size_t number = 2 * (env->index % scratch->options.stripes) + direct;
    scratch_file *file = &scratch->files[number];
    if (file->file.name == NULL) {
        const char *folder = sp_scratch_folder(env, scratch);
        if (folder == NULL)
            return false;
        if (!sp_file_open_unnamed(env, &file->file, folder))
            return sp_scratch_advise(env);
        if (direct)
            sp_file_go_direct(&file->file);
    }

    extent->file = (uint16_t)(number + 1);
    if (file->free_list.bytes > 0) {
        file->free_list.bytes -= sizeof(uint32_t);
        extent->index = sp_load32((char *)file->free_list.data + file->free_list.bytes);
    } else {
        /* Grow the free list now, so that freeing an extent cannot fail. sp_buffer_reserve will not
         * do: it may wait to be the oldest task, and the lock is held here. */
        size_t needed = (file->extents + 1) * sizeof(uint32_t);
        if (needed > file->free_list.capacity_bytes) {
            void *grown = sp_grow(env, file->free_list.data, 2 * needed);
            if (grown == NULL)
                return false;
            file->free_list = (sp_buffer){.data = grown, .capacity_bytes = 2 * needed};
        }
        extent->index = file->extents++;
    }
    scratch->cached_extents_left -= !direct;
    return true;
}

bool sp_scratch_alloc_extent(sp_env *env, sp_scratch *scratch, sp_extent *extent)
{
    pthread_mutex_lock(&scratch->lock);
    bool ok = alloc_extent_locked(env, scratch, extent);
    pthread_mutex_unlock(&scratch->lock);
    return ok;
}

void sp_scratch_free_extent(sp_scratch *scratch, sp_extent extent)
{
    if (scratch->retired)
        return;
    size_t number = extent.file - 1U;
    scratch_file *file = &scratch->files[number];
    sp_file_discard(&file->file, (uint64_t)extent.index * SP_EXTENT_BYTES, SP_EXTENT_BYTES);

    pthread_mutex_lock(&scratch->lock);
    memcpy((char *)file->free_list.data + file->free_list.bytes, &extent.index, sizeof(uint32_t));
    file->free_list.bytes += sizeof(uint32_t);
    scratch->cached_extents_left += number % 2 == 0;
    pthread_mutex_unlock(&scratch->lock);
}

const sp_file *sp_scratch_file(const sp_scratch *scratch, uint16_t file)
{
    return &scratch->files[file - 1].file;
}

bool sp_scratch_advise(sp_env *env)
{
    if (env->error.status == SPILL_ERR_IO)
        sp_error_suffix(env, "; %schoose another scratch folder (--tmp)",
                        env->error_is_write ? "free some space or " : "");
    return false;
}
