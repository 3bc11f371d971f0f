#include "engine/run/context_lock.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

struct sp_context_lock {
    pthread_mutex_t lock;
    atomic_size_t holders;
    bool closed;
    sp_context_lock_cursor *abandoned;
};

sp_context_lock *sp_context_lock_hold(spill_ctx *ctx)
{
    /* Not from the budget, which it may outlive. */
    if (ctx->lock == NULL && ctx->usable && (ctx->lock = malloc(sizeof *ctx->lock)) != NULL)
        *ctx->lock = (sp_context_lock){.lock = PTHREAD_MUTEX_INITIALIZER, .holders = 1};
    if (ctx->lock == NULL)
        sp_fail_errno(&ctx->env, ENOMEM, "cannot start an Arrow stream");
    else
        ctx->lock->holders++;
    return ctx->lock;
}

void sp_context_lock_release(sp_context_lock *gate, sp_context_lock_cursor *cursor)
{
    pthread_mutex_lock(&gate->lock);
    if (cursor != NULL && !gate->closed && cursor->cursor != NULL) {
        cursor->next = gate->abandoned;
        gate->abandoned = cursor;
    } else {
        free(cursor);
    }
    pthread_mutex_unlock(&gate->lock);
    if (--gate->holders == 0)
        free(gate);
}

bool sp_context_lock_enter(sp_context_lock *gate)
{
    pthread_mutex_lock(&gate->lock);
    for (sp_context_lock_cursor *it; (it = gate->abandoned) != NULL; free(it)) {
        gate->abandoned = it->next;
        spill_cursor_stop(it->cursor);
    }
    return !gate->closed;
}

void sp_context_lock_leave(sp_context_lock *gate)
{
    pthread_mutex_unlock(&gate->lock);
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
