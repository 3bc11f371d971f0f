#include "base/pool.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

#include "base/memory.h"
#include "base/monitor.h"

/* The stack has room for the longest chain of operators. Only STACK_CHARGE_BYTES of it is charged
 * to the budget, since few jobs touch more. */
enum { GUARD_BYTES = 64 << 10, STACK_CHARGE_BYTES = 64 << 10 };
#define IDLE SIZE_MAX
static const double tick_seconds = 0.1;
/* Another worker costs about half of this, for its thread and the first touch of its memory. */
static const double alone_seconds = 0.0008;

typedef struct worker {
    sp_env env; /* first, so that a pointer to it can be cast to the worker */
    sp_pool *pool;
    pthread_t thread;
    pthread_cond_t work; /* signalled when its thread has work, or must end */
    pthread_cond_t turn; /* signalled when its task has become the oldest */
    char *stack;         /* NULL until its thread has started */
    size_t task;
    uint64_t counted_nanoseconds; /* its thread's CPU time when its last task there ended */
    bool has_work;    /* it takes part in the current sp_pool_run, and has not finished */
    bool has_turn;    /* its task has waited to be the oldest */
    bool is_serial;   /* so the rest of that task counts as serial, unless the caller works alone */
    bool leaves_rest; /* it starts no more of the current tasks */
} worker;

struct sp_pool {
    sp_env *env;
    void (*tick)(void *);
    void *tick_arg;

    pthread_mutex_t lock;
    pthread_cond_t done;
    sp_tasks *tasks;
    size_t next_task;
    unsigned busy;
    bool closing;
    spill_error error;

    bool has_started;      /* no thread has failed to start for these tasks */
    bool is_alone;         /* the caller works on them, and may yet call for the other workers */
    double ticked_seconds; /* when it began to work, or last ticked */
    uint64_t lent_nanoseconds; /* the CPU time that the caller has spent as worker 0 */

    unsigned count;
    unsigned used; /* the workers after so many have never had work */
    worker workers[];
};

static worker *oldest_worker(sp_pool *pool)
{
    worker *oldest = pool->workers;
    for (unsigned i = 1; i < pool->used; i++) {
        if (pool->workers[i].task < oldest->task)
            oldest = &pool->workers[i];
    }
    return oldest;
}

static bool wait_until_oldest(sp_env *env)
{
    worker *self = (worker *)env;
    sp_pool *pool = self->pool;
    if (!self->has_turn) {
        pthread_mutex_lock(&pool->lock);
        while (oldest_worker(pool) != self)
            pthread_cond_wait(&self->turn, &pool->lock);
        self->is_serial = pool->busy > 0;
        pthread_mutex_unlock(&pool->lock);
        self->has_turn = true;
        if (self->is_serial)
            sp_serial_begin(env);
    }
    return sp_keep_going(env);
}

static void record_failure(worker *self)
{
    sp_pool *pool = self->pool;
    bool first = self->task < pool->tasks->failed;
    sp_error_take(&self->env, first ? &pool->error : NULL);
    if (!first)
        return;
    pool->tasks->failed = self->task;
    for (unsigned i = 0; i < pool->used; i++) {
        if (pool->workers[i].task != IDLE && pool->workers[i].task > self->task)
            atomic_store(&pool->workers[i].env.abandoned, true);
    }
}

static bool run_task(worker *self, const sp_tasks *tasks)
{
    sp_env *env = &self->env;
    bool ok = tasks->run(env, tasks->arg, self->task) && sp_ok(env);
    if (self->is_serial)
        sp_serial_end(env);
    self->has_turn = self->is_serial = false;
    if (env->tick == NULL) {
        uint64_t used = sp_cpu_nanoseconds();
        sp_count(env, SP_CPU_NANOSECONDS, used - self->counted_nanoseconds);
        self->counted_nanoseconds = used;
    }
    return ok;
}

/* Runs tasks until none is left. The lock is held on entry and on return. */
static void run_tasks(worker *self)
{
    sp_pool *pool = self->pool;
    sp_tasks *tasks = pool->tasks;

    while (self->task != IDLE ||
           (!tasks->pinned && !self->leaves_rest && pool->next_task < tasks->failed)) {
        if (self->task == IDLE)
            self->task = pool->next_task++;
        pthread_mutex_unlock(&pool->lock);
        bool ok = run_task(self, tasks);
        pthread_mutex_lock(&pool->lock);

        if (!ok)
            record_failure(self);
        self->task = IDLE;
        self->env.holds_large_record = false;
        atomic_store(&self->env.abandoned, false);
        worker *oldest = oldest_worker(pool);
        if (oldest->task != IDLE)
            pthread_cond_signal(&oldest->turn);
    }
}

static void *serve(void *arg)
{
    worker *self = arg;
    sp_pool *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (!self->has_work) {
            pthread_cond_wait(&self->work, &pool->lock);
            continue;
        }
        run_tasks(self);
        self->has_work = false;
        if (--pool->busy == 0)
            pthread_cond_signal(&pool->done);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Workers block signals: handling them is the application's business, and writing to a closed pipe
 * must give an error instead of killing the process. */
static int create_thread(worker *self)
{
    sigset_t blocked;
    sigfillset(&blocked);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < SP_LENGTH(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, self->stack + GUARD_BYTES, SP_STACK_BYTES - GUARD_BYTES);
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int cause = pthread_create(&self->thread, &attributes, serve, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return cause;
}

static bool start_worker(worker *self)
{
    sp_pool *pool = self->pool;
    if (!sp_reserve(pool->env, STACK_CHARGE_BYTES))
        return false;
    self->stack = mmap(NULL, SP_STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    int cause = errno;
    if (self->stack != MAP_FAILED) {
        /* A huge page would make 2 MiB of each stack resident. */
        madvise(self->stack, SP_STACK_BYTES, MADV_NOHUGEPAGE);
        mprotect(self->stack, GUARD_BYTES, PROT_NONE);
        cause = create_thread(self);
        if (cause == 0)
            return true;
        munmap(self->stack, SP_STACK_BYTES);
    }
    self->stack = NULL;
    sp_release(pool->env, STACK_CHARGE_BYTES);
    return sp_fail_errno(pool->env, cause, "cannot start a worker thread");
}

sp_pool *sp_pool_open(sp_env *env, unsigned workers, void (*tick)(void *), void *arg)
{
    sp_pool *pool = sp_alloc(env, sizeof *pool + workers * sizeof(worker));
    if (pool == NULL)
        return NULL;
    pool->env = env;
    pool->tick = tick;
    pool->tick_arg = arg;
    pool->count = workers;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->done, NULL);
    for (unsigned i = 0; i < workers; i++) {
        worker *self = &pool->workers[i];
        self->env.shared = env->shared;
        self->env.index = i;
        self->env.sizes = env->sizes;
        self->env.wait_until_oldest = wait_until_oldest;
        self->pool = pool;
        self->task = IDLE;
        pthread_cond_init(&self->work, NULL);
        pthread_cond_init(&self->turn, NULL);
    }
    return pool;
}

static void wait_until_idle(sp_pool *pool)
{
    while (pool->busy > 0) {
        if (!sp_wait_briefly(&pool->done, &pool->lock)) {
            pthread_mutex_unlock(&pool->lock);
            pool->tick(pool->tick_arg);
            pthread_mutex_lock(&pool->lock);
        }
    }
}

/* Sets the workers from `first` up to `end` to work, or none if a thread cannot be started. The
 * lock is held. */
static bool enlist(sp_pool *pool, unsigned first, unsigned end)
{
    for (unsigned i = first; i < end; i++) {
        if (pool->workers[i].stack == NULL && !start_worker(&pool->workers[i]))
            return false;
    }
    pool->used = (unsigned)sp_max(pool->used, end);
    for (unsigned i = first; i < end; i++) {
        pool->workers[i].has_work = true;
        pool->workers[i].leaves_rest = false;
        pool->workers[i].task = pool->tasks->pinned ? i : IDLE;
        pool->busy++;
        pthread_cond_signal(&pool->workers[i].work);
    }
    return true;
}

void sp_pool_expect_delay(sp_env *env)
{
    sp_pool *pool = env->tick != NULL ? ((worker *)env)->pool : NULL;
    if (pool == NULL || !pool->is_alone)
        return;
    pool->is_alone = false;
    pthread_mutex_lock(&pool->lock);
    size_t left = pool->tasks->failed - pool->next_task;
    pool->has_started = enlist(pool, 1, (unsigned)sp_min(pool->tasks->workers, 1 + left));
    pthread_mutex_unlock(&pool->lock);
}

void sp_pool_leave_rest(sp_env *env)
{
    worker *self = (worker *)env;
    self->leaves_rest = env->index > 0;
    if (env->tick != NULL)
        self->pool->is_alone = false;
}

static void tick_if_due(sp_env *env)
{
    sp_pool *pool = ((worker *)env)->pool;
    double seconds = sp_seconds() - pool->ticked_seconds;
    if (seconds >= alone_seconds)
        sp_pool_expect_delay(env);
    if (seconds >= tick_seconds) {
        pool->tick(pool->tick_arg);
        pool->ticked_seconds = sp_seconds();
    }
}

/* Acts as worker 0, and then excuses the workers that have not woken yet, as no task is left. */
static void work_on_caller(sp_pool *pool)
{
    pool->ticked_seconds = sp_seconds();
    pool->used = (unsigned)sp_max(pool->used, 1);
    pool->workers->task = pool->tasks->pinned ? 0 : IDLE;
    uint64_t before = sp_cpu_nanoseconds();
    pool->workers->env.tick = tick_if_due;
    run_tasks(pool->workers);
    pool->workers->env.tick = NULL;
    uint64_t used = sp_cpu_nanoseconds() - before;
    sp_count(&pool->workers->env, SP_CPU_NANOSECONDS, used);
    pool->lent_nanoseconds += used;
    for (worker *it = pool->workers; it < pool->workers + pool->used; it++) {
        if (it->has_work && it->task == IDLE) {
            it->has_work = false;
            pool->busy--;
        }
    }
}

uint64_t sp_pool_caller_nanoseconds(const sp_pool *pool)
{
    uint64_t used = sp_cpu_nanoseconds();
    return used - sp_min(used, pool != NULL ? pool->lent_nanoseconds : 0);
}

bool sp_pool_run(sp_pool *pool, sp_tasks *tasks)
{
    assert(tasks->first <= tasks->end);
    unsigned workers = (unsigned)sp_min(tasks->workers, tasks->end - tasks->first);
    /* A worker that never had work has nothing to clean up. */
    if (tasks->pinned)
        workers = (unsigned)sp_min(workers, pool->used);
    pthread_mutex_lock(&pool->lock);
    pool->tasks = tasks;
    pool->next_task = tasks->first;
    pool->is_alone = tasks->uses_caller && !tasks->pinned;
    pool->has_started = pool->is_alone || enlist(pool, tasks->uses_caller, workers);
    tasks->failed = pool->has_started ? tasks->end : tasks->first;
    if (tasks->uses_caller && workers > 0 && pool->has_started)
        work_on_caller(pool);
    wait_until_idle(pool);
    pthread_mutex_unlock(&pool->lock);

    return pool->has_started &&
           (tasks->failed == tasks->end || sp_fail_with(pool->env, &pool->error));
}

size_t sp_pool_oldest_task(sp_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    size_t task = oldest_worker(pool)->task;
    pthread_mutex_unlock(&pool->lock);
    return task;
}

sp_env *sp_pool_env(sp_pool *pool, unsigned index)
{
    return &pool->workers[index].env;
}

void sp_pool_free(sp_pool *pool)
{
    if (pool == NULL)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->count; i++)
        pthread_cond_signal(&pool->workers[i].work);

    for (worker *it = pool->workers; it < pool->workers + pool->count; it++) {
        if (it->stack != NULL) {
            pthread_join(it->thread, NULL);
            munmap(it->stack, SP_STACK_BYTES);
            sp_release(pool->env, STACK_CHARGE_BYTES);
        }
        pthread_cond_destroy(&it->work);
        pthread_cond_destroy(&it->turn);
    }
    pthread_cond_destroy(&pool->done);
    pthread_mutex_destroy(&pool->lock);
    sp_free(pool->env, pool);
}
