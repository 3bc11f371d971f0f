/* engine/run/context_lock.h: lets the threads of Arrow's consumers use a context one at a time.
 *
 * A consumer reads and releases exported streams on threads of its own, perhaps two at once, or
 * while the context is importing that consumer's output. So all of those calls take one lock. It is
 * reference-counted, because a stream may be released after its context has closed.
 */
#ifndef SPILL_ENGINE_RUN_CONTEXT_LOCK_H
#define SPILL_ENGINE_RUN_CONTEXT_LOCK_H

#include "engine/graph/context.h"

typedef struct sp_context_lock sp_context_lock;

/* The first member of an exported stream's private data, which must come from malloc. */
typedef struct sp_context_lock_cursor {
    spill_cursor *cursor; /* NULL once it has ended, as the context may then free it */
    struct sp_context_lock_cursor *next;
} sp_context_lock_cursor;

/* Returns a reference to the context's lock, which the caller must release. Returns NULL if the
 * context failed to open or memory has run out. */
SP_MUST_USE sp_context_lock *sp_context_lock_retain(spill_ctx *ctx);

/* Drops a reference. It does not touch the context, so it is safe at any time. Takes ownership of
 * `cursor`, which may be NULL: the next thread to enter stops and frees it. */
void sp_context_lock_release(sp_context_lock *lock, sp_context_lock_cursor *cursor);

/* Takes the lock. Returns false if the context has been closed; the caller must leave in either
 * case. */
bool sp_context_lock_enter(sp_context_lock *lock);
void sp_context_lock_leave(sp_context_lock *lock);

/* Waits for the thread that has the lock, and makes every later enter return false. */
void sp_context_lock_close(spill_ctx *ctx);

#endif
