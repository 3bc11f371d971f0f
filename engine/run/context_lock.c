#include "engine/run/context_lock.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

struct sp_context_lock {
    pthread_mutex_t mutex;
    atomic_size_t references;
    bool closed;
    sp_context_lock_cursor *abandoned;
};

sp_context_lock *sp_context_lock_retain(spill_ctx *ctx)
{
    /* The lock may outlive the context, so it is not charged to the budget. */
    if (ctx->lock == NULL && ctx->usable && (ctx->lock = malloc(sizeof *ctx->lock)) != NULL)
        *ctx->lock = (sp_context_lock){.mutex = PTHREAD_MUTEX_INITIALIZER, .references = 1};
    if (ctx->lock == NULL)
        sp_fail_errno(&ctx->env, ENOMEM, "cannot start an Arrow stream");
    else
        ctx->lock->references++;
    return ctx->lock;
}

void sp_context_lock_release(sp_context_lock *lock, sp_context_lock_cursor *cursor)
{
    pthread_mutex_lock(&lock->mutex);
    if (cursor != NULL && !lock->closed && cursor->cursor != NULL) {
        cursor->next = lock->abandoned;
        lock->abandoned = cursor;
    } else {
        free(cursor);
    }
    pthread_mutex_unlock(&lock->mutex);
    if (--lock->references == 0)
        free(lock);
}

bool sp_context_lock_enter(sp_context_lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    for (sp_context_lock_cursor *it; (it = lock->abandoned) != NULL; free(it)) {
        lock->abandoned = it->next;
        spill_cursor_stop(it->cursor);
    }
    return !lock->closed;
}

void sp_context_lock_leave(sp_context_lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

void sp_context_lock_close(spill_ctx *ctx)
{
    if (ctx->lock == NULL)
        return;
    sp_context_lock_enter(ctx->lock);
    ctx->lock->closed = true;
    sp_context_lock_leave(ctx->lock);
    sp_context_lock_release(ctx->lock, NULL);
}
