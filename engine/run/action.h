/* engine/run/action.h: runs an action so that it recovers from damage, and so that a resumed job
 * does not repeat it.
 *
 * With a resume folder, a finished action leaves a memo: a journal whose one commit group holds the
 * result. A memo is named by the dataset, by a key for the action's name and arguments, and by how
 * many actions came before it. That count is there because a program may repeat an action for its
 * side effects.
 */
#ifndef SPILL_ENGINE_RUN_ACTION_H
#define SPILL_ENGINE_RUN_ACTION_H

#include "engine/run/job.h"
#include "storage/publish.h"

/* Runs an action whose whole result fits in result_bytes. `act` reads the step, which is prepared
 * for `needs`, and fills in the result, which starts as zeroes. It is called again after damage,
 * and not at all if there is a memo. A failure leaves the result zeroed. */
typedef bool sp_action_fn(sp_step *source, void *result, const void *arg);
spill_status sp_run_action(spill_ds *ds, unsigned needs, sp_digest key, sp_action_fn *act,
                           void *result, size_t result_bytes, const void *arg);

/* Runs an action whose result is a file or a folder, unless what is at path is still as an earlier
 * run wrote it. `write` opens the publication, starts the job and writes, and is called again after
 * damage. This function then publishes the output. */
typedef bool sp_save_fn(spill_ds *ds, sp_job *job, sp_publication *out, void *arg);
spill_status sp_run_save(spill_ds *ds, sp_digest key, const char *path, sp_save_fn *write,
                         void *arg);

#endif
