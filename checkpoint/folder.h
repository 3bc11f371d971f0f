/* checkpoint/folder.h: a folder of journals, which may hold anything else too.
 *
 * A journal is named by a fingerprint, in 32 hex digits. Unless it is a checkpoint, a dot and its
 * role follow.
 */
#ifndef SPILL_CHECKPOINT_FOLDER_H
#define SPILL_CHECKPOINT_FOLDER_H

#include "base/hash.h"
#include "storage/io.h"

/* The one role that outlasts its job: the order of shuffled rows that checkpoints depend on. */
#define SP_ROLE_ORDER "order"

/* A journal's link to the unfinished output that it describes, whose name has this start. */
#define SP_DRAFT_LINK "draft"
#define SP_DRAFT_PREFIX ".spill-draft-"

typedef struct sp_listed {
    const char *path;
    const char *name;
    sp_digest digest;
    const char *role; /* empty for a checkpoint */
} sp_listed;

SP_MUST_USE bool sp_journal_path(sp_env *env, sp_path *path, const char *folder, sp_digest digest,
                                 const char *role);

/* A missing folder has none. A link is no journal. */
SP_MUST_USE bool sp_journals_list(sp_env *env, const char *folder,
                                  bool (*visit)(sp_env *env, void *arg, const sp_listed *it),
                                  void *arg);

/* Whether id is a journal's label, or the first 6 or more digits of its name. */
SP_MUST_USE bool sp_journal_matches(sp_env *env, const sp_listed *it, const char *id,
                                    bool *matches);

typedef enum sp_removal { SP_REMOVED, SP_IN_USE, SP_FOREIGN } sp_removal;

/* Removes the files that a journal is made of, and then its folder if that is empty. */
SP_MUST_USE bool sp_journal_remove(sp_env *env, const char *path, sp_removal *outcome);

/* Removes a journal's unfinished output, if it has one. */
SP_MUST_USE bool sp_journal_remove_draft(sp_env *env, const char *path);

#endif
