/* formats/files/archive.h: zip and tar archives, as folders of their members.
 *
 * Members are wanted in order of name, side by side, and more than once. So an archive is gone
 * through once, from start to end, and after that a member is a range of a file. It can be split
 * among workers, and may itself be compressed. In a plain, local tar that file is the tar itself.
 * Other members, and sparse ones, are unpacked into an unnamed file in scratch space. Nothing is
 * ever created under a member's name.
 *
 * A context keeps what it has unpacked until it closes. Only the driver calls these functions.
 */
#ifndef SPILL_FORMATS_FILES_ARCHIVE_H
#define SPILL_FORMATS_FILES_ARCHIVE_H

#include "formats/files/input.h"

typedef struct sp_archive {
    size_t count;
    const sp_member *members; /* in order of name; of several with one name, the last */
} sp_archive;

/* Examines a file whose name is that of an archive, and unpacks it unless this version of it has
 * been already. Returns NULL on failure. */
SP_MUST_USE const sp_archive *sp_archive_open(sp_env *env, sp_inputs *file);

/* Returns the first member whose name does not sort before this one, or the end of the members. */
const sp_member *sp_archive_seek(const sp_archive *archive, const char *name);

/* Frees all the archives of the context. */
void sp_archives_close(sp_env *env);

#endif
