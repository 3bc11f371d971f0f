/* base/pool.h: the worker threads.
 *
 * Tasks are numbered, and workers start them in that order. When one fails, later tasks are
 * abandoned but earlier ones go on. So the error that is reported is the first in the data's order,
 * whatever the timing.
 *
 * The running task with the lowest number is the oldest task, and stays so until it ends. A task
 * calls env->wait_until_oldest before it writes ordered output or uses the budget's headroom.
 * The oldest task waits for no other, so this cannot deadlock.
 */
#ifndef SPILL_BASE_POOL_H
#define SPILL_BASE_POOL_H

#include "base/env.h"

/* The addresses that a worker takes beyond the budget: its stack, and its arena in malloc. */
enum { SP_STACK_BYTES = 16 << 20, SP_WORKER_ADDRESS_BYTES = SP_STACK_BYTES + (64 << 20) };

typedef struct sp_pool sp_pool;

/* The tasks numbered from first up to, but not including, end. */
typedef struct sp_tasks {
    bool (*run)(sp_env *env, void *arg, size_t task);
    void *arg;
    unsigned workers; /* how many of the pool's workers take part */
    size_t first;
    size_t end;
    /* If set, worker i runs task i, even after another has failed. This is for cleaning up. */
    bool pinned;
    /* If set, the calling thread acts as worker 0. That saves starting and waking a thread, which
     * is much of a small job. It needs SP_STACK_BYTES of stack to spare, and must survive SIGPIPE
     * and SIGXFSZ. Meanwhile tick runs within sp_keep_going, so it may need no lock that a task
     * holds there. */
    bool uses_caller;

    size_t failed; /* out: the first task that failed, or end */
} sp_tasks;

/* Borrows env, which belongs to the thread that will call sp_pool_run. Threads start when they are
 * first needed, with signals blocked. While sp_pool_run waits, it calls tick(arg) every tenth of a
 * second. */
SP_MUST_USE sp_pool *sp_pool_open(sp_env *env, unsigned workers, void (*tick)(void *), void *arg);

/* Runs the tasks and waits for all of them. The earliest error is moved to the pool's env. */
SP_MUST_USE bool sp_pool_run(sp_pool *pool, sp_tasks *tasks);

/* The number of the oldest task that is running. Only a task may ask. */
size_t sp_pool_oldest_task(sp_pool *pool);

/* A caller that acts as worker 0 is alone at first, in case the tasks are brief. sp_keep_going
 * calls for the others once they are not, and so does this. It comes before anything that may take
 * long without sp_keep_going. It accepts any env. */
void sp_pool_expect_delay(sp_env *env);

/* A task says that those after it are too brief to share. Unless its worker is the first, which
 * then runs them all, it takes no more of them. */
void sp_pool_leave_rest(sp_env *env);

/* The CPU time of the calling thread, apart from what it has spent as worker 0. Accepts NULL. */
uint64_t sp_pool_caller_nanoseconds(const sp_pool *pool);

/* Returns a worker's env. The pool's owner may use it while no tasks are running. */
sp_env *sp_pool_env(sp_pool *pool, unsigned index);

/* Accepts NULL. */
void sp_pool_free(sp_pool *pool);

#endif
