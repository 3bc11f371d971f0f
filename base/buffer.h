/* base/buffer.h: memory that grows. Both kinds start as all zeroes, and both are padded. */
#ifndef SPILL_BASE_BUFFER_H
#define SPILL_BASE_BUFFER_H

#include "base/memory.h"

/* One contiguous array, which moves as it grows. */
typedef struct sp_buffer {
    void *data;
    size_t bytes;
    size_t capacity_bytes;
} sp_buffer;

/* Makes room for total_bytes. On success data is not NULL. */
SP_MUST_USE bool sp_buffer_reserve(sp_env *env, sp_buffer *buffer, size_t total_bytes);
SP_MUST_USE bool sp_buffer_append(sp_env *env, sp_buffer *buffer, const void *data, size_t bytes);
/* Appends text, followed by a NUL that is not counted. */
SP_PRINTF(3) bool sp_buffer_printf(sp_env *env, sp_buffer *buffer, const char *format, ...);
void sp_buffer_free(sp_env *env, sp_buffer *buffer);
/* Empties it, and frees it if it is large: see sp_admit_large. */
void sp_buffer_clear(sp_env *env, sp_buffer *buffer);

/* Many objects that never move and are freed together. */
typedef struct sp_arena {
    char *next;
    size_t room_bytes;
    size_t total_bytes; /* of its chunks; after a reset, what to allocate next */
    struct sp_chunk *chunks;
    bool planned; /* its owner keeps the total within a share, so only one object can be large */
} sp_arena;

SP_MUST_USE bool sp_arena_extend(sp_env *env, sp_arena *arena, size_t bytes);

/* Neither zeroed nor aligned. */
SP_MUST_USE static inline char *sp_arena_bytes(sp_env *env, sp_arena *arena, size_t bytes)
{
    if (SP_RARELY(bytes >= arena->room_bytes) && !sp_arena_extend(env, arena, bytes))
        return NULL;
    char *start = arena->next;
    arena->next += bytes;
    arena->room_bytes -= bytes;
    return start;
}

/* Zeroed and aligned for any of the engine's types. */
SP_MUST_USE void *sp_arena_alloc(sp_env *env, sp_arena *arena, size_t bytes);
SP_MUST_USE void *sp_arena_copy(sp_env *env, sp_arena *arena, const void *data, size_t bytes);
SP_MUST_USE char *sp_arena_text(sp_env *env, sp_arena *arena, const char *text);

/* Forgets the objects. An arena that is refilled alike soon stops allocating. */
void sp_arena_reset(sp_env *env, sp_arena *arena);
void sp_arena_free(sp_env *env, sp_arena *arena);

#endif
