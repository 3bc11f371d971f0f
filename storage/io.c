#include "storage/io.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/memory.h"

/* Older versions of glibc do not name it. */
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

static bool fault(sp_env *env, sp_call_kind kind, int fd)
{
    return sp_fault(env, &(sp_call){kind, fd, 0});
}

bool sp_path_printf(sp_env *env, sp_path *path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int len = vsnprintf(path->text, sizeof path->text, format, args);
    va_end(args);
    return (size_t)len < sizeof path->text ||
           sp_fail_errno(env, ENAMETOOLONG, "cannot use %.200s...", path->text);
}

bool sp_file_open_if_there(sp_env *env, sp_file *file, const char *path, int flags, mode_t mode)
{
    int fd = fault(env, SP_CALL_OPEN, -1) ? -1 : open(path, flags | O_CLOEXEC | O_NOCTTY, mode);
    *file = fd >= 0 ? (sp_file){.name = path, .fd = fd} : (sp_file){0};
    return fd >= 0 || errno == ENOENT || sp_fail_errno(env, errno, "cannot open %s", path);
}

bool sp_file_open(sp_env *env, sp_file *file, const char *path, int flags, mode_t mode)
{
    return sp_file_open_if_there(env, file, path, flags, mode) &&
           (file->name != NULL || sp_fail_errno(env, ENOENT, "cannot open %s", path));
}

/* For file systems without O_TMPFILE, such as NFS. */
static int open_and_unlink(const char *folder)
{
    sp_path path;
    snprintf(path.text, sizeof path.text, "%s/.spill-XXXXXX", folder);
    int fd = mkostemp(path.text, O_CLOEXEC);
    if (fd >= 0)
        unlink(path.text);
    return fd;
}

bool sp_file_open_unnamed(sp_env *env, sp_file *file, const char *folder)
{
    int fd = fault(env, SP_CALL_OPEN, -1) ? -1 : open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EOPNOTSUPP)
        fd = open_and_unlink(folder);
    if (fd < 0)
        return sp_fail_errno(env, errno, "cannot make a file in %s", folder);
    *file = (sp_file){.name = folder, .fd = fd};
    return true;
}

bool sp_file_dup(sp_env *env, sp_file *file, int fd, const char *name)
{
    int copy = fault(env, SP_CALL_OPEN, -1) ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy < 0)
        return sp_fail_errno(env, errno, "cannot open %s", name);
    *file = (sp_file){.name = name, .fd = copy};
    return true;
}

void sp_file_close(sp_file *file)
{
    if (file->name != NULL)
        close(file->fd);
    *file = (sp_file){0};
}

bool sp_file_stat(sp_env *env, const sp_file *file, struct stat *status)
{
    return (!fault(env, SP_CALL_OTHER, file->fd) && fstat(file->fd, status) == 0) ||
           sp_fail_errno(env, errno, "cannot examine %s", file->name);
}

/* Whether a transfer that failed is worth trying again. Waits if the descriptor is not ready. */
static bool retry(const sp_file *file, short events)
{
    if (errno == EAGAIN)
        return poll(&(struct pollfd){.fd = file->fd, .events = events}, 1, -1) >= 0 ||
               errno == EINTR;
    return errno == EINTR;
}

/* Waits for input, checking for cancellation meanwhile, since a pipe may stay silent for ever. */
static bool await_input(sp_env *env, const sp_file *file)
{
    while (sp_keep_going(env) &&
           poll(&(struct pollfd){.fd = file->fd, .events = POLLIN}, 1, 100) <= 0) {
    }
    return sp_ok(env);
}

bool sp_file_read(sp_env *env, const sp_file *file, void *data, size_t bytes, uint64_t offset,
                  size_t *got)
{
    for (*got = 0; *got < bytes;) {
        if (offset == SP_STREAM && !await_input(env, file))
            return false;
        sp_call call = {SP_CALL_READ, file->fd, bytes - *got};
        char *to = (char *)data + *got;
        ssize_t done = sp_fault(env, &call) ? -1
                       : offset == SP_STREAM
                           ? read(file->fd, to, call.bytes)
                           : pread(file->fd, to, call.bytes, (off_t)(offset + *got));
        if (done == 0)
            break;
        if (done > 0)
            *got += (size_t)done;
        else if (!retry(file, POLLIN))
            return sp_fail_errno(env, errno, "cannot read %s", file->name);
    }
    return true;
}

bool sp_file_fail_write(sp_env *env, const sp_file *file, int cause)
{
    if (!sp_ok(env))
        return false;
    sp_fail_errno(env, cause, "cannot write to %s", file->name);
    env->error_is_write = true;
    return false;
}

bool sp_file_write(sp_env *env, const sp_file *file, const void *data, size_t bytes,
                   uint64_t offset)
{
    for (size_t put = 0; put < bytes;) {
        sp_call call = {SP_CALL_WRITE, file->fd, bytes - put};
        const char *from = (const char *)data + put;
        ssize_t done = sp_fault(env, &call) ? -1
                       : offset == SP_STREAM
                           ? write(file->fd, from, call.bytes)
                           : pwrite(file->fd, from, call.bytes, (off_t)(offset + put));
        if (done >= 0)
            put += (size_t)done;
        else if (!retry(file, POLLOUT))
            return sp_file_fail_write(env, file, errno);
    }
    return true;
}

bool sp_file_sync(sp_env *env, const sp_file *file)
{
    /* EINVAL: some file systems cannot sync a folder, and have no need to. */
    return (!fault(env, SP_CALL_SYNC, file->fd) && fsync(file->fd) == 0) || errno == EINVAL ||
           sp_fail_errno(env, errno, "cannot sync %s", file->name);
}

bool sp_file_truncate(sp_env *env, const sp_file *file, uint64_t bytes)
{
    return (!fault(env, SP_CALL_OTHER, file->fd) && ftruncate(file->fd, (off_t)bytes) == 0) ||
           sp_file_fail_write(env, file, errno);
}

void sp_file_go_direct(sp_file *file)
{
    file->direct = fcntl(file->fd, F_SETFL, O_DIRECT) == 0;
}

sp_proc_path sp_file_proc_path(const sp_file *file)
{
    sp_proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", file->fd);
    return path;
}

void sp_file_reopen_direct(const sp_file *file, sp_file *direct)
{
    int fd = open(sp_file_proc_path(file).text, O_WRONLY | O_DIRECT | O_CLOEXEC);
    if (fd >= 0)
        *direct = (sp_file){file->name, fd, true};
}

void sp_file_start_sync(const sp_file *file, uint64_t offset, uint64_t bytes)
{
    sync_file_range(file->fd, (off_t)offset, (off_t)bytes, SYNC_FILE_RANGE_WRITE);
}

void sp_file_allocate(const sp_file *file, uint64_t offset, uint64_t bytes)
{
    fallocate(file->fd, 0, (off_t)offset, (off_t)bytes);
}

void sp_file_prefetch(const sp_file *file, uint64_t offset, uint64_t bytes)
{
    posix_fadvise(file->fd, (off_t)offset, (off_t)bytes, POSIX_FADV_WILLNEED);
}

void sp_file_uncache(const sp_file *file, uint64_t offset, uint64_t bytes)
{
    posix_fadvise(file->fd, (off_t)offset, (off_t)bytes, POSIX_FADV_DONTNEED);
}

void sp_file_discard(const sp_file *file, uint64_t offset, uint64_t bytes)
{
    fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)bytes);
}

bool sp_file_is_cached(const sp_file *file, uint64_t offset)
{
    char byte;
    return preadv2(file->fd, &(struct iovec){&byte, 1}, 1, (off_t)offset, RWF_NOWAIT) >= 0 ||
           errno != EAGAIN;
}

bool sp_file_try_lock(sp_env *env, const sp_file *file, int how, bool *locked)
{
    *locked = !fault(env, SP_CALL_OTHER, file->fd) && flock(file->fd, how | LOCK_NB) == 0;
    return *locked || errno == EWOULDBLOCK ||
           sp_fail_errno(env, errno, "cannot lock %s", file->name);
}

/* Populating turns a bad sector into an error. Linux before 5.14 answers EINVAL. */
static bool populate(char *start, size_t bytes)
{
    return madvise(start, bytes, MADV_POPULATE_READ) == 0 || errno == EINVAL;
}

static bool fail_to_map(sp_env *env, const sp_file *file, sp_mapping *mapping)
{
    sp_fail_errno(env, errno == EFAULT ? EIO : errno, "cannot read %s", file->name);
    sp_unmap(env, mapping);
    return false;
}

bool sp_file_map(sp_env *env, const sp_file *file, uint64_t offset, size_t bytes,
                 sp_mapping *mapping)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t file_bytes = sp_round_up(offset % page + sp_max(bytes, 1), page);
    size_t whole = file_bytes + page;
    if (!sp_reserve(env, whole))
        return false;

    /* The padding is a page of zeroes, since reading past the file's end would raise SIGBUS. */
    char *start = fault(env, SP_CALL_READ, file->fd)
                      ? MAP_FAILED
                      : mmap(NULL, whole, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        sp_release(env, whole);
        return sp_fail_errno(env, errno, "cannot map %s", file->name);
    }
    *mapping = (sp_mapping){start, whole};

    if (mmap(start, file_bytes, PROT_READ, MAP_SHARED | MAP_FIXED, file->fd,
             (off_t)(offset - offset % page)) != MAP_FAILED &&
        (bytes == 0 || populate(start, file_bytes)))
        return true;
    return fail_to_map(env, file, mapping);
}

bool sp_file_map_huge(sp_env *env, const sp_file *file, uint64_t offset, size_t bytes,
                      sp_mapping *mapping)
{
    if (!sp_reserve(env, bytes))
        return false;
    char *start = fault(env, SP_CALL_READ, file->fd)
                      ? MAP_FAILED
                      : mmap(NULL, bytes, PROT_READ, MAP_SHARED, file->fd, (off_t)offset);
    if (start == MAP_FAILED) {
        sp_release(env, bytes);
        return sp_fail_errno(env, errno, "cannot map %s", file->name);
    }
    *mapping = (sp_mapping){start, bytes};
    madvise(start, bytes, MADV_HUGEPAGE);
    return populate(start, bytes) || fail_to_map(env, file, mapping);
}

void sp_unmap(sp_env *env, sp_mapping *mapping)
{
    if (mapping->data != NULL) {
        munmap(mapping->data, mapping->bytes);
        sp_release(env, mapping->bytes);
    }
    *mapping = (sp_mapping){0};
}

bool sp_path_stat(sp_env *env, const char *path, struct stat *status, bool *exists)
{
    bool found = !fault(env, SP_CALL_OTHER, -1) && stat(path, status) == 0;
    if (exists != NULL)
        *exists = found;
    return found || (exists != NULL && errno == ENOENT) ||
           sp_fail_errno(env, errno, "cannot open %s", path);
}

bool sp_path_probe(sp_env *env, const char *path, struct stat *status, bool *exists)
{
    *exists = !fault(env, SP_CALL_OTHER, -1) && stat(path, status) == 0;
    return *exists || errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG ||
           sp_fail_errno(env, errno, "cannot open %s", path);
}

bool sp_path_sync(sp_env *env, const char *path)
{
    sp_file file = {0};
    bool ok = sp_file_open(env, &file, path, O_RDONLY, 0) && sp_file_sync(env, &file);
    sp_file_close(&file);
    return ok;
}

bool sp_path_sync_all(sp_env *env, const char *path)
{
    sp_file file = {0};
    bool ok = sp_file_open(env, &file, path, O_RDONLY, 0) &&
              ((!fault(env, SP_CALL_SYNC, file.fd) && syncfs(file.fd) == 0) || errno == EINVAL ||
               sp_fail_errno(env, errno, "cannot sync %s", path));
    sp_file_close(&file);
    return ok;
}

bool sp_path_remove(sp_env *env, const char *path)
{
    return (!fault(env, SP_CALL_OTHER, -1) && (remove(path) == 0 || errno == ENOENT)) ||
           sp_fail_errno(env, errno, "cannot remove %s", path);
}

bool sp_path_rename(sp_env *env, const char *from, const char *to, unsigned flags)
{
    /* EINVAL: the file system does not know the flags. */
    return (!fault(env, SP_CALL_OTHER, -1) &&
            (renameat2(AT_FDCWD, from, AT_FDCWD, to, flags) == 0 ||
             (errno == EINVAL && rename(from, to) == 0))) ||
           sp_fail_errno(env, errno, "cannot write to %s", to);
}

bool sp_folder_make(sp_env *env, const char *path, mode_t mode)
{
    sp_path prefix;
    if (!sp_path_printf(env, &prefix, "%s/", path))
        return false;
    for (char *slash = prefix.text; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        if (fault(env, SP_CALL_OTHER, -1) || mkdir(prefix.text, mode) != 0) {
            if (errno == EEXIST)
                continue;
            return sp_fail_errno(env, errno, "cannot make the folder %s", prefix.text);
        }
        sp_path parent = sp_path_folder(prefix.text);
        if (!sp_path_sync(env, parent.text))
            return false;
    }
    return true;
}

bool sp_folder_make_unsynced(sp_env *env, const char *path, mode_t mode)
{
    sp_path parent = sp_path_folder(path);
    return sp_folder_make(env, parent.text, mode) &&
           ((!fault(env, SP_CALL_OTHER, -1) && mkdir(path, mode) == 0) || errno == EEXIST ||
            sp_fail_errno(env, errno, "cannot make the folder %s", path));
}

bool sp_folder_list_kinds(sp_env *env, const char *path,
                          bool (*visit)(sp_env *env, void *arg, const char *name, bool is_file),
                          void *arg)
{
    DIR *folder = fault(env, SP_CALL_OPEN, -1) ? NULL : opendir(path);
    if (folder == NULL)
        return sp_fail_errno(env, errno, "cannot list %s", path);

    bool ok = true;
    while (ok) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (entry == NULL) {
            ok = errno == 0 || sp_fail_errno(env, errno, "cannot list %s", path);
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            ok = visit(env, arg, entry->d_name, entry->d_type == DT_REG);
    }
    closedir(folder);
    return ok;
}

typedef struct name_visitor {
    bool (*visit)(sp_env *env, void *arg, const char *name);
    void *arg;
} name_visitor;

static bool visit_name(sp_env *env, void *arg, const char *name, bool is_file)
{
    (void)is_file;
    const name_visitor *it = arg;
    return it->visit(env, it->arg, name);
}

bool sp_folder_list(sp_env *env, const char *path,
                    bool (*visit)(sp_env *env, void *arg, const char *name), void *arg)
{
    return sp_folder_list_kinds(env, path, visit_name, &(name_visitor){visit, arg});
}

sp_path sp_path_folder(const char *path)
{
    sp_path copy;
    sp_path folder;
    snprintf(copy.text, sizeof copy.text, "%s", path);
    snprintf(folder.text, sizeof folder.text, "%s", dirname(copy.text));
    return folder;
}
