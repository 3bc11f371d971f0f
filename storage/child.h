/* storage/child.h: a program of the user's, with a pipe to it and one from it.
 *
 * Call order: start; wait, send and receive, until both pipes are closed; finish. Release is legal
 * at any point. Only for workers, where a closed pipe raises no signal. The child shares standard
 * error, and its memory is outside the budget.
 */
#ifndef SPILL_STORAGE_CHILD_H
#define SPILL_STORAGE_CHILD_H

#include "storage/io.h"

/* Starts as all zeroes. */
typedef struct sp_child {
    const char *program;
    pid_t id;
    sp_file input; /* close it when all has been sent */
    sp_file output;
} sp_child;

/* Looks for argv[0] in PATH, and borrows it. */
SP_MUST_USE bool sp_child_start(sp_env *env, sp_child *child, const char *const *argv);

/* Returns when an open pipe is ready, or fails when the job has stopped. */
SP_MUST_USE bool sp_child_wait(sp_env *env, const sp_child *child);

/* Neither waits. Each closes its pipe once the child has closed the other end. */
SP_MUST_USE bool sp_child_send(sp_env *env, sp_child *child, spill_str *rest);
SP_MUST_USE bool sp_child_receive(sp_env *env, sp_child *child, char *data, size_t bytes,
                                  size_t *got);

/* Waits for the child to end, and fails unless it succeeded. */
SP_MUST_USE bool sp_child_finish(sp_env *env, sp_child *child);

/* Kills a child that has not finished. */
void sp_child_release(sp_child *child);

#endif
