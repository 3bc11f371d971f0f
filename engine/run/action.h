/* engine/run/action.h: actions that recover from damage, and that a resumed job does not repeat.
 *
 * With a resume folder, a finished action leaves a memo: a journal of one lot. It is known by the
 * dataset, by a key for the action's name and arguments, and by how many actions came before it,
 * since one that is repeated may be meant for its side effects.
 */
#ifndef SPILL_ENGINE_RUN_ACTION_H
#define SPILL_ENGINE_RUN_ACTION_H

#include "engine/run/job.h"
#include "storage/publish.h"

/* Runs an action whose whole result is some bytes, which start as zeroes. */
typedef bool sp_action_fn(sp_step *source, void *result, const void *arg);
spill_status sp_run_action(spill_ds *ds, sp_digest key, sp_action_fn *act, void *result,
                           size_t result_bytes, const void *arg);

/* Runs an action whose result is a file or a folder, unless an earlier run has made what is at
 * path. write opens the publication, starts the job and writes; it may be called again. */
typedef bool sp_save_fn(spill_ds *ds, sp_job *job, sp_publication *out, void *arg);
spill_status sp_run_save(spill_ds *ds, sp_digest key, const char *path, sp_save_fn *write,
                         void *arg);

#endif
