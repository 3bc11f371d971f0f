#include "ops/arrow/gate.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

struct sp_gate {
    pthread_mutex_t lock;
    atomic_size_t holders;
    bool closed;
    sp_gate_cursor *abandoned;
};

sp_gate *sp_gate_hold(spill_ctx *ctx)
{
    /* Not from the budget, which it may outlive. */
    if (ctx->gate == NULL && ctx->usable && (ctx->gate = malloc(sizeof *ctx->gate)) != NULL)
        *ctx->gate = (sp_gate){.lock = PTHREAD_MUTEX_INITIALIZER, .holders = 1};
    if (ctx->gate == NULL)
        sp_fail_errno(&ctx->env, ENOMEM, "cannot start an Arrow stream");
    else
        ctx->gate->holders++;
    return ctx->gate;
}

void sp_gate_release(sp_gate *gate, sp_gate_cursor *cursor)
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

bool sp_gate_enter(sp_gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    for (sp_gate_cursor *it; (it = gate->abandoned) != NULL; free(it)) {
        gate->abandoned = it->next;
        spill_cursor_stop(it->cursor);
    }
    return !gate->closed;
}

void sp_gate_leave(sp_gate *gate)
{
    pthread_mutex_unlock(&gate->lock);
}

void sp_gate_close(spill_ctx *ctx)
{
    if (ctx->gate == NULL)
        return;
    sp_gate_enter(ctx->gate);
    ctx->gate->closed = true;
    sp_gate_leave(ctx->gate);
    sp_gate_release(ctx->gate, NULL);
}
