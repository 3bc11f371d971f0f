/* storage/io.h: the I/O layer's blocking calls. storage/queue.h has those that overlap.
 *
 * Each call asks the tests' hook (sp_tuning.fault) whether to fail, but for the hints.
 * Short transfers and interruptions are handled, and errors name the file.
 */
#ifndef SPILL_STORAGE_IO_H
#define SPILL_STORAGE_IO_H

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/env.h"

/* Direct I/O works in these units on every common device. */
enum { SP_SECTOR_BYTES = 4096 };

/* As an offset: wherever the file stands, for pipes and terminals. */
#define SP_STREAM UINT64_MAX

/* All zeroes is a closed file. */
typedef struct sp_file {
    const char *name; /* borrowed, for messages */
    int fd;
    bool direct;
} sp_file;

typedef struct sp_path {
    char text[PATH_MAX];
} sp_path;

SP_MUST_USE SP_PRINTF(3) bool sp_path_printf(sp_env *env, sp_path *path, const char *format, ...);

/* Borrows path. mode counts only with O_CREAT. */
SP_MUST_USE bool sp_file_open(sp_env *env, sp_file *file, const char *path, int flags, mode_t mode);

/* Likewise, but leaves file closed if it or its folder is missing. */
SP_MUST_USE bool sp_file_open_if_there(sp_env *env, sp_file *file, const char *path, int flags,
                                       mode_t mode);

/* A file in folder that has no name, and so vanishes with the process. Borrows folder. */
SP_MUST_USE bool sp_file_open_unnamed(sp_env *env, sp_file *file, const char *folder);

/* A second descriptor for one that the process holds. */
SP_MUST_USE bool sp_file_dup(sp_env *env, sp_file *file, int fd, const char *name);

void sp_file_close(sp_file *file);

SP_MUST_USE bool sp_file_stat(sp_env *env, const sp_file *file, struct stat *status);

/* Gives fewer bytes than asked for only at the end of the file. */
SP_MUST_USE bool sp_file_read(sp_env *env, const sp_file *file, void *data, size_t bytes,
                              uint64_t offset, size_t *got);
SP_MUST_USE bool sp_file_write(sp_env *env, const sp_file *file, const void *data, size_t bytes,
                               uint64_t offset);

/* Records that a write failed with the errno value cause, and sets env->error_is_write. An earlier
 * error is kept instead. Returns false. */
bool sp_file_fail_write(sp_env *env, const sp_file *file, int cause);

/* A failure is final: the kernel may have dropped the data. */
SP_MUST_USE bool sp_file_sync(sp_env *env, const sp_file *file);

SP_MUST_USE bool sp_file_truncate(sp_env *env, const sp_file *file, uint64_t bytes);

/* Makes the file direct, if its file system can do that. */
void sp_file_go_direct(sp_file *file);
void sp_file_go_cached(sp_file *file);

/* These are hints. What fails here is reported by a later write or sync. */
void sp_file_start_sync(const sp_file *file, uint64_t offset, uint64_t bytes);
void sp_file_allocate(const sp_file *file, uint64_t offset, uint64_t bytes);
void sp_file_prefetch(const sp_file *file, uint64_t offset, uint64_t bytes);
void sp_file_uncache(const sp_file *file, uint64_t offset, uint64_t bytes);
void sp_file_discard(const sp_file *file, uint64_t offset, uint64_t bytes);

/* Tries once. how is LOCK_SH or LOCK_EX. */
SP_MUST_USE bool sp_file_try_lock(sp_env *env, const sp_file *file, int how, bool *locked);

typedef struct sp_mapping {
    char *data;
    size_t bytes;
} sp_mapping;

/* Maps a range that must exist, charged to the budget. The mapping outlives the descriptor.
 * It is padded, and starts on the page that holds offset. */
SP_MUST_USE bool sp_file_map(sp_env *env, const sp_file *file, uint64_t offset, size_t bytes,
                             sp_mapping *mapping);
void sp_unmap(sp_env *env, sp_mapping *mapping);

/* Follows links. A missing path is an error unless exists is given. */
SP_MUST_USE bool sp_path_stat(sp_env *env, const char *path, struct stat *status, bool *exists);
/* Likewise, for text that may be no name at all: too long, or with a file for a folder. */
SP_MUST_USE bool sp_path_probe(sp_env *env, const char *path, struct stat *status, bool *exists);
SP_MUST_USE bool sp_path_sync(sp_env *env, const char *path);
/* A missing file is no error. */
SP_MUST_USE bool sp_path_remove(sp_env *env, const char *path);
/* flags are those of renameat2. */
SP_MUST_USE bool sp_path_rename(sp_env *env, const char *from, const char *to, unsigned flags);

/* Makes a folder and its missing parents, durably. One that exists is no error. */
SP_MUST_USE bool sp_folder_make(sp_env *env, const char *path, mode_t mode);
/* Likewise, but the last name is left for the caller to sync, if it ever matters. */
SP_MUST_USE bool sp_folder_make_unsynced(sp_env *env, const char *path, mode_t mode);
SP_MUST_USE bool sp_folder_list(sp_env *env, const char *path,
                                bool (*visit)(sp_env *env, void *arg, const char *name), void *arg);

/* The folder that holds path. */
sp_path sp_path_folder(const char *path);

#endif
