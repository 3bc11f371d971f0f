/* base/buffer.h: two kinds of growing memory: a buffer and an arena.
 *
 * Both start as all zeroes, are charged to the budget, and are padded. Growing past
 * env->sizes.large_bytes may block, as sp_admit_large explains, so do not hold a lock meanwhile.
 */
#ifndef SPILL_BASE_BUFFER_H
#define SPILL_BASE_BUFFER_H

#include "base/memory.h"

/* One contiguous array, which moves as it grows. */
typedef struct sp_buffer {
    void *data;
    size_t bytes;
    size_t capacity_bytes;
} sp_buffer;

/* Ensures a capacity of total_bytes. On success data is not NULL, even for a size of 0. */
SP_MUST_USE bool sp_buffer_reserve(sp_env *env, sp_buffer *buffer, size_t total_bytes);
SP_MUST_USE bool sp_buffer_append(sp_env *env, sp_buffer *buffer, const void *data, size_t bytes);
/* Appends text, followed by a NUL that is not counted. */
SP_PRINTF(3) bool sp_buffer_printf(sp_env *env, sp_buffer *buffer, const char *format, ...);
void sp_buffer_free(sp_env *env, sp_buffer *buffer);
/* Empties the buffer. Its memory is kept for reuse unless it exceeds env->sizes.large_bytes. */
void sp_buffer_clear(sp_env *env, sp_buffer *buffer);

/* A bump allocator for many objects that never move and are all freed together. */
typedef struct sp_arena {
    char *next;
    size_t room_bytes;
    size_t total_bytes; /* the size of all its allocations; after a reset, the size of the next */
    struct sp_chunk *chunks;
    /* Set if the owner keeps the total within its own share of the budget. Then only a single large
     * object, and not a large total, has to wait in sp_admit_large. */
    bool budgeted;
} sp_arena;

/* The slow path of sp_arena_bytes: allocates room for more than the given bytes. */
SP_MUST_USE bool sp_arena_extend(sp_env *env, sp_arena *arena, size_t bytes);

/* Allocates bytes that are neither zeroed nor aligned. */
SP_MUST_USE static inline char *sp_arena_bytes(sp_env *env, sp_arena *arena, size_t bytes)
{
    if (SP_RARELY(bytes >= arena->room_bytes) && !sp_arena_extend(env, arena, bytes))
        return NULL;
    char *start = arena->next;
    arena->next += bytes;
    arena->room_bytes -= bytes;
    return start;
}

/* These three allocate memory that is aligned for any of the engine's types: zeroed, a copy of
 * data, or a copy of a C string. */
SP_MUST_USE void *sp_arena_alloc(sp_env *env, sp_arena *arena, size_t bytes);
SP_MUST_USE void *sp_arena_copy(sp_env *env, sp_arena *arena, const void *data, size_t bytes);
SP_MUST_USE char *sp_arena_text(sp_env *env, sp_arena *arena, const char *text);

/* Discards all the objects. The next allocation is sized to hold as much as they did, so an arena
 * that is refilled with similar amounts soon stops allocating. */
void sp_arena_reset(sp_env *env, sp_arena *arena);
void sp_arena_free(sp_env *env, sp_arena *arena);

#endif
