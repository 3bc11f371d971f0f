/* formats/files/paths.h: which files a user's paths stand for.
 *
 * A name that exists is taken literally, as is "-". Any other is a list of names and globs with
 * commas between, which keeps its order and repeats. A glob has *, ?, [a-z], {a,b} and \, and must
 * match something. Its matches come in name order, and so do the files that a folder stands for.
 * Both leave out hidden names, which start with _ or a dot.
 *
 * URLs follow the same rules, but one that starts with http is always literal, and a comma before a
 * URL always divides a list.
 */
#ifndef SPILL_FORMATS_FILES_PATHS_H
#define SPILL_FORMATS_FILES_PATHS_H

#include "formats/files/input.h"

typedef struct sp_path_rules {
    bool refuses_hidden;   /* a hidden file that is named outright */
    bool skips_subfolders; /* otherwise they are listed, and cannot be read */
} sp_path_rules;

/* Gives the files, maybe none, in arena. They have not been examined. */
SP_MUST_USE sp_inputs *sp_paths_resolve(sp_env *env, sp_arena *arena, const char *const *paths,
                                        size_t count, sp_path_rules rules);

/* Starts at the root, and has no empty, . or .. parts. Links are not followed. */
SP_MUST_USE bool sp_path_absolute(sp_env *env, const char *folder, const char *path, sp_path *out);

#endif
