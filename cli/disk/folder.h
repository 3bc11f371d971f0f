/* cli/disk/folder.h: the benchmark's folder: its device, a temporary folder in it, and cache
 * eviction. */
#ifndef SPILL_CLI_DISK_FOLDER_H
#define SPILL_CLI_DISK_FOLDER_H

#include "cli/disk/findings.h"
#include "storage/io.h"

/* Sets the device, the file system and the free space. A folder in RAM is an error. */
SP_MUST_USE bool describe_folder(sp_env *env, disk_findings *found);

/* A folder for files that need names, as LMDB's and segments do. A second process, the cleaner,
 * makes it, waits for this process to close a socket, and then removes it. So the folder is removed
 * even after `kill -9`. Starts as all zeroes. */
typedef struct temporary_folder {
    sp_path path;
    pid_t cleaner;
    int socket;
} temporary_folder;

SP_MUST_USE bool temporary_folder_make(sp_env *env, temporary_folder *folder, const char *parent);
/* Waits until the folder is removed. Accepts one that could not be made. */
void temporary_folder_remove(temporary_folder *folder);

/* Writes a file's pages out and drops them from the page cache. */
SP_MUST_USE bool evict(sp_env *env, const sp_file *file);

/* These evict, or remove, every file in a folder. */
SP_MUST_USE bool evict_files(sp_env *env, const char *folder);
bool remove_files(sp_env *env, const char *folder);

#endif
