#include "cli/disk/folder.h"

#include <errno.h>
#include <mntent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "storage/scratch.h"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Mounts are listed in the order of mounting, so the last one above path hides the others. */
static void find_mount(const char *path, disk_findings *found)
{
    strcpy(found->device, "an unknown device");
    strcpy(found->file_system, "unknown");
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (mounts == NULL)
        return;
    bool below_root = false;
    for (const struct mntent *mount; (mount = getmntent(mounts)) != NULL;) {
        size_t len = strlen(mount->mnt_dir);
        /* The root is the exception: it may be mounted late, and have the others moved onto it. */
        if (len == 1
                ? below_root
                : !starts_with(path, mount->mnt_dir) || (path[len] != '/' && path[len] != '\0'))
            continue;
        below_root = len > 1;
        snprintf(found->device, sizeof found->device, "%s", mount->mnt_fsname);
        snprintf(found->file_system, sizeof found->file_system, "%s", mount->mnt_type);
    }
    endmntent(mounts);
}

bool describe_folder(sp_env *env, disk_findings *found)
{
    const char *folder = found->plan.folder;
    sp_path real;
    struct statvfs space;
    if (realpath(folder, real.text) == NULL || statvfs(folder, &space) != 0)
        return sp_fail_errno(env, errno, "cannot examine %s", folder);
    found->free_bytes = (uint64_t)space.f_bavail * space.f_frsize;
    find_mount(real.text, found);

    if (sp_folder_is_in_ram(folder) || starts_with(found->device, "/dev/zram") ||
        starts_with(found->device, "/dev/ram"))
        return sp_fail(env, SPILL_ERR_IO,
                       "cannot measure %s: it is in RAM (%s); choose a folder on a disk", folder,
                       found->file_system);
    return true;
}

bool evict(sp_env *env, const sp_file *file)
{
    if (!sp_file_sync(env, file))
        return false;
    sp_file_uncache(file, 0, 0);
    return true;
}

static bool evict_file(sp_env *env, void *folder, const char *name)
{
    sp_path path;
    sp_file file = {0};
    bool ok = sp_path_printf(env, &path, "%s/%s", (const char *)folder, name) &&
              sp_file_open(env, &file, path.text, O_RDONLY, 0) && evict(env, &file);
    sp_file_close(&file);
    return ok;
}

bool evict_files(sp_env *env, const char *folder)
{
    return sp_folder_list(env, folder, evict_file, (void *)folder);
}

static bool remove_file(sp_env *env, void *folder, const char *name)
{
    sp_path path;
    return sp_path_printf(env, &path, "%s/%s", (const char *)folder, name) &&
           sp_path_remove(env, path.text);
}

bool remove_files(sp_env *env, const char *folder)
{
    return sp_folder_list(env, folder, remove_file, (void *)folder);
}

typedef struct cleaner_answer {
    int cause; /* an errno, or 0 */
    sp_path path;
} cleaner_answer;

static _Noreturn void run_cleaner(sp_env *env, sp_path pattern, int socket)
{
    /* The cleaner must survive signals that are sent to the command, whether by its terminal, to
     * its process group or by its name. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "bench-cleanup");

    cleaner_answer answer = {.path = pattern};
    answer.cause = mkdtemp(answer.path.text) == NULL ? errno : 0;
    send(socket, &answer, sizeof answer, 0);
    char nothing;
    while (recv(socket, &nothing, 1, 0) > 0) {
    }
    _exit(answer.cause == 0 &&
          !(remove_files(env, answer.path.text) && sp_path_remove(env, answer.path.text)));
}

bool temporary_folder_make(sp_env *env, temporary_folder *folder, const char *parent)
{
    cleaner_answer answer = {.cause = ECHILD};
    int ends[2];
    if (!sp_path_printf(env, &answer.path, "%s/.spill-bench-XXXXXX", parent))
        return false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return sp_fail_errno(env, errno, "cannot make a folder in %s", parent);

    folder->cleaner = fork();
    if (folder->cleaner == 0) {
        close(ends[0]);
        run_cleaner(env, answer.path, ends[1]);
    }
    if (folder->cleaner < 0)
        answer.cause = errno;
    close(ends[1]);
    folder->socket = ends[0];
    while (recv(folder->socket, &answer, sizeof answer, 0) < 0 && errno == EINTR) {
    }
    folder->path = answer.path;
    return answer.cause == 0 ||
           sp_fail_errno(env, answer.cause, "cannot make a folder in %s", parent);
}

void temporary_folder_remove(temporary_folder *folder)
{
    if (folder->cleaner != 0)
        close(folder->socket);
    if (folder->cleaner > 0)
        waitpid(folder->cleaner, NULL, 0);
}
