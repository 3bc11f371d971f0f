/* checkpoint/folder.h: names, lists and removes the journals in a folder, which may hold other
 * files too.
 *
 * A journal is a sub-folder named by a fingerprint in 32 hex digits. Unless it is a checkpoint, a
 * dot and its role follow. The role tells apart the journals of one dataset, and docs/format.md
 * lists them.
 */
#ifndef SPILL_CHECKPOINT_FOLDER_H
#define SPILL_CHECKPOINT_FOLDER_H

#include "base/hash.h"
#include "storage/io.h"

/* The one role that outlasts its job: the order of shuffled rows that checkpoints depend on. */
#define SP_ROLE_ORDER "order"

/* The name of a journal's symbolic link to its draft, and the start of that draft's own name. */
#define SP_DRAFT_LINK "draft"
#define SP_DRAFT_PREFIX ".spill-draft-"

/* A journal that sp_journals_list has found. It is valid only during the visit. */
typedef struct sp_listed_journal {
    const char *path;
    const char *name;
    sp_digest digest;
    const char *role; /* empty for a checkpoint */
} sp_listed_journal;

SP_MUST_USE bool sp_journal_path(sp_env *env, sp_path *path, const char *folder, sp_digest digest,
                                 const char *role);

/* Calls visit for each journal in the folder. A missing folder has none, and symbolic links are
 * ignored. */
SP_MUST_USE bool
sp_journals_list(sp_env *env, const char *folder,
                 bool (*visit)(sp_env *env, void *arg, const sp_listed_journal *it), void *arg);

/* Whether id is a journal's label, or the first 6 or more digits of its name. */
SP_MUST_USE bool sp_journal_matches(sp_env *env, const sp_listed_journal *it, const char *id,
                                    bool *matches);

/* A journal is left alone if a job has it locked, or if it is foreign: it has no label that spill
 * wrote. */
typedef enum sp_removal { SP_REMOVED, SP_IN_USE, SP_FOREIGN } sp_removal;

/* Removes the files that a journal is made of, and then its folder if that is empty. */
SP_MUST_USE bool sp_journal_remove(sp_env *env, const char *path, sp_removal *outcome);

/* Whether the last component of path starts with SP_DRAFT_PREFIX. */
bool sp_is_journalled_draft(const char *path);

/* Removes a journal's unfinished output, if it has one. */
SP_MUST_USE bool sp_journal_remove_draft(sp_env *env, const char *path);

#endif
