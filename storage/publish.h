/* storage/publish.h: results that appear whole or not at all.
 *
 * Call order: open, write, commit, close. Without the commit, what was there stays as it was.
 */
#ifndef SPILL_STORAGE_PUBLISH_H
#define SPILL_STORAGE_PUBLISH_H

#include "storage/io.h"

/* Starts as all zeroes. */
typedef struct sp_publication {
    sp_file file;   /* the file to write; for a folder, its lock */
    bool streaming; /* it is a pipe, a device or standard output, written as it comes */
    bool is_folder;
    const char *url; /* borrowed; see formats/files/destination.h */
    sp_path target;
    sp_path draft; /* where it is until the commit; empty while a file has no name */
} sp_publication;

/* Follows links, and keeps the mode of a file that it replaces. "-" is standard output.
 * Borrows path. */
SP_MUST_USE bool sp_publish_file(sp_env *env, sp_publication *out, const char *path);

/* Refuses a path that exists. The caller makes and syncs files in out->draft, and the commit
 * adds _SUCCESS. */
SP_MUST_USE bool sp_publish_folder(sp_env *env, sp_publication *out, const char *path);

SP_MUST_USE bool sp_publish_commit(sp_env *env, sp_publication *out);
void sp_publish_close(sp_publication *out);

#endif
