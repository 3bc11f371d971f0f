/* engine/run/context_lock.h: how the threads of Arrow's consumers take turns with a context.
 *
 * A consumer reads and releases streams on threads of its own, perhaps two at once, or while the
 * context imports what it makes of them. So all of that passes through one lock, which lasts for as
 * long as the context or any stream does.
 */
#ifndef SPILL_ENGINE_RUN_CONTEXT_LOCK_H
#define SPILL_ENGINE_RUN_CONTEXT_LOCK_H

#include "engine/graph/context.h"

typedef struct sp_context_lock sp_context_lock;

/* The start of a stream's private data, which is from malloc. */
typedef struct sp_context_lock_cursor {
    spill_cursor *cursor; /* NULL once it has ended, as the context may then free it */
    struct sp_context_lock_cursor *next;
} sp_context_lock_cursor;

/* The context's gate, which the caller must release. NULL if the context cannot have one. */
SP_MUST_USE sp_context_lock *sp_context_lock_hold(spill_ctx *ctx);

/* Does not use the context, so it is safe at any time. Takes the cursor, which may be NULL, for
 * whoever enters next to stop and free. */
void sp_context_lock_release(sp_context_lock *gate, sp_context_lock_cursor *cursor);

/* False if the context has been closed. The caller leaves in either case. */
bool sp_context_lock_enter(sp_context_lock *gate);
void sp_context_lock_leave(sp_context_lock *gate);

/* Waits for whoever is inside, and keeps all others from the context. */
void sp_context_lock_close(spill_ctx *ctx);

#endif
