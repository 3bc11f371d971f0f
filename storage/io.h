/* storage/io.h: the I/O layer's blocking calls. storage/queue.h has those that overlap.
 *
 * Every call that can report an error first asks sp_tuning.fault whether a test wants it to fail.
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

/* Pass this as the offset to use the file's current position, as pipes and terminals need. */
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

/* Like sp_file_open, but if the file or its folder is missing it succeeds and leaves file closed,
 * with a NULL name. */
SP_MUST_USE bool sp_file_open_if_there(sp_env *env, sp_file *file, const char *path, int flags,
                                       mode_t mode);

/* Creates a file in folder that has no name, and so vanishes with the process. Borrows folder. */
SP_MUST_USE bool sp_file_open_unnamed(sp_env *env, sp_file *file, const char *folder);

/* Opens file as a duplicate of the descriptor fd. Borrows name. */
SP_MUST_USE bool sp_file_dup(sp_env *env, sp_file *file, int fd, const char *name);

void sp_file_close(sp_file *file);

typedef struct sp_proc_path {
    char text[32];
} sp_proc_path;

/* A path in /proc that leads to an open file, even one that has no name. */
sp_proc_path sp_file_proc_path(const sp_file *file);

SP_MUST_USE bool sp_file_stat(sp_env *env, const sp_file *file, struct stat *status);

/* Sets *got, which is less than bytes only at the end of the file. */
SP_MUST_USE bool sp_file_read(sp_env *env, const sp_file *file, void *data, size_t bytes,
                              uint64_t offset, size_t *got);
SP_MUST_USE bool sp_file_write(sp_env *env, const sp_file *file, const void *data, size_t bytes,
                               uint64_t offset);

/* Records that a write failed with the errno value cause, and sets env->error_is_write. An earlier
 * error is kept instead. Returns false. */
bool sp_file_fail_write(sp_env *env, const sp_file *file, int cause);

/* Do not retry after a failure: Linux may have dropped the unwritten data. */
SP_MUST_USE bool sp_file_sync(sp_env *env, const sp_file *file);

SP_MUST_USE bool sp_file_truncate(sp_env *env, const sp_file *file, uint64_t bytes);

/* Turns direct I/O on. file->direct has the outcome, since not every file system
 * supports it. */
void sp_file_go_direct(sp_file *file);
/* Opens the same file again, for direct writes. Where that cannot be done, direct stays closed. */
void sp_file_reopen_direct(const sp_file *file, sp_file *direct);

/* These are hints to Linux and report no errors; a real fault shows in a later write or sync. In
 * order, they start write-back, allocate space, read ahead, drop cached pages and punch a hole. */
void sp_file_start_sync(const sp_file *file, uint64_t offset, uint64_t bytes);
void sp_file_allocate(const sp_file *file, uint64_t offset, uint64_t bytes);
void sp_file_prefetch(const sp_file *file, uint64_t offset, uint64_t bytes);
void sp_file_uncache(const sp_file *file, uint64_t offset, uint64_t bytes);
void sp_file_discard(const sp_file *file, uint64_t offset, uint64_t bytes);

/* Whether the byte at offset is in the page cache. If not, Linux may start to read it. */
bool sp_file_is_cached(const sp_file *file, uint64_t offset);

/* Tries to lock the file without waiting, and sets *locked. how is LOCK_SH or LOCK_EX. */
SP_MUST_USE bool sp_file_try_lock(sp_env *env, const sp_file *file, int how, bool *locked);

typedef struct sp_mapping {
    char *data;
    size_t bytes;
} sp_mapping;

/* Maps a range, which must lie within the file, and charges it to the budget. The mapping starts at
 * the page that holds offset, is padded, and stays valid after the file is closed. */
SP_MUST_USE bool sp_file_map(sp_env *env, const sp_file *file, uint64_t offset, size_t bytes,
                             sp_mapping *mapping);
/* Likewise from an offset that is a multiple of SP_HUGE_PAGE_BYTES. The mapping is not padded, and
 * is of huge pages if the page cache can give them. */
SP_MUST_USE bool sp_file_map_huge(sp_env *env, const sp_file *file, uint64_t offset, size_t bytes,
                                  sp_mapping *mapping);
void sp_unmap(sp_env *env, sp_mapping *mapping);

/* Follows links. A missing path is an error unless exists is given. */
SP_MUST_USE bool sp_path_stat(sp_env *env, const char *path, struct stat *status, bool *exists);
/* Like sp_path_stat, for text that may not be a path at all. A name that is too long, or that goes
 * through a file as if it were a folder, counts as missing. */
SP_MUST_USE bool sp_path_probe(sp_env *env, const char *path, struct stat *status, bool *exists);
SP_MUST_USE bool sp_path_sync(sp_env *env, const char *path);
/* Syncs the whole file system that the path is on. */
SP_MUST_USE bool sp_path_sync_all(sp_env *env, const char *path);
/* A missing file is no error. */
SP_MUST_USE bool sp_path_remove(sp_env *env, const char *path);
/* flags are those of renameat2. */
SP_MUST_USE bool sp_path_rename(sp_env *env, const char *from, const char *to, unsigned flags);

/* Makes a folder and its missing parents, and syncs their names. It is no error if it exists. */
SP_MUST_USE bool sp_folder_make(sp_env *env, const char *path, mode_t mode);
/* Like sp_folder_make, but the name of the last folder is not synced. The caller can sync its
 * parent later, if the folder has to survive a power cut. */
SP_MUST_USE bool sp_folder_make_unsynced(sp_env *env, const char *path, mode_t mode);
/* Calls visit for each name in the folder except . and .., and stops if that returns false. */
SP_MUST_USE bool sp_folder_list(sp_env *env, const char *path,
                                bool (*visit)(sp_env *env, void *arg, const char *name), void *arg);
/* Likewise, but also says whether the listing itself shows the name to be a regular file. That is
 * never so of a link, and on some file systems of nothing. */
SP_MUST_USE bool sp_folder_list_kinds(sp_env *env, const char *path,
                                      bool (*visit)(sp_env *env, void *arg, const char *name,
                                                    bool is_file),
                                      void *arg);

/* The folder that holds path. */
sp_path sp_path_folder(const char *path);

#endif
