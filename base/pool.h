/* base/pool.h: the worker threads.
 *
 * Tasks are numbered and dealt out in order. When one fails, later ones are abandoned but
 * earlier ones go on, so the error reported is the first in the data's order, whatever the timing.
 *
 * The oldest running task has the turn, and keeps it until it ends. A task waits for the turn
 * (env->wait_until_oldest) to write in order, or to take memory for a large record. The oldest
 * waits for nobody, so there is no deadlock.
 */
#ifndef SPILL_BASE_POOL_H
#define SPILL_BASE_POOL_H

#include "base/env.h"

typedef struct sp_pool sp_pool;

typedef struct sp_tasks {
    bool (*run)(sp_env *env, void *arg, size_t task);
    void *arg;
    unsigned workers; /* the first so many take part */
    size_t first;
    size_t end;
    bool pinned; /* worker i runs task i, even after another has failed: for cleaning up */

    size_t failed; /* out: the first task that failed, or end */
} sp_tasks;

/* Borrows env, the owner's. Threads start when first needed, with signals blocked.
 * tick is called on the owner's thread every tenth of a second that it waits. */
SP_MUST_USE sp_pool *sp_pool_open(sp_env *env, unsigned workers, void (*tick)(void *), void *arg);

/* Returns when every task has ended. A task's error is moved to the owner's env. */
SP_MUST_USE bool sp_pool_run(sp_pool *pool, sp_tasks *tasks);

/* A worker's env. Between runs the owner may use it. */
sp_env *sp_pool_env(sp_pool *pool, unsigned index);

/* Accepts NULL. */
void sp_pool_free(sp_pool *pool);

#endif
