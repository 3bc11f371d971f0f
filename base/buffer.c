#include "base/buffer.h"

#include <stdio.h>

enum { ALIGN = 8, CHUNK_BYTES_MIN = 256 };

typedef struct sp_chunk {
    struct sp_chunk *older;
    char data[];
} sp_chunk;

bool sp_buffer_reserve(sp_env *env, sp_buffer *buffer, size_t total_bytes)
{
    if (total_bytes <= buffer->capacity_bytes && buffer->data != NULL)
        return true;
    /* Large buffers grow by remapping, which copies nothing, so their steps can be small. */
    size_t had = buffer->capacity_bytes;
    size_t capacity = sp_max(total_bytes, had + (had < env->sizes.large_bytes / 2 ? had : had / 8));
    void *data = sp_admit_large(env, capacity) ? sp_grow(env, buffer->data, capacity) : NULL;
    if (data == NULL)
        return false;
    buffer->data = data;
    buffer->capacity_bytes = capacity;
    return true;
}

bool sp_buffer_append(sp_env *env, sp_buffer *buffer, const void *data, size_t bytes)
{
    if (!sp_buffer_reserve(env, buffer, buffer->bytes + bytes))
        return false;
    memcpy((char *)buffer->data + buffer->bytes, data, bytes);
    buffer->bytes += bytes;
    return true;
}

bool sp_buffer_printf(sp_env *env, sp_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t len = (size_t)vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (!sp_buffer_reserve(env, buffer, buffer->bytes + len + 1))
        return false;

    va_start(args, format);
    vsnprintf((char *)buffer->data + buffer->bytes, len + 1, format, args);
    va_end(args);
    buffer->bytes += len;
    return true;
}

void sp_buffer_free(sp_env *env, sp_buffer *buffer)
{
    sp_free(env, buffer->data);
    *buffer = (sp_buffer){0};
}

void sp_buffer_clear(sp_env *env, sp_buffer *buffer)
{
    if (buffer->capacity_bytes > env->sizes.large_bytes)
        sp_buffer_free(env, buffer);
    buffer->bytes = 0;
}

bool sp_arena_extend(sp_env *env, sp_arena *arena, size_t bytes)
{
    size_t held = arena->chunks == NULL ? 0 : arena->total_bytes;
    size_t step =
        arena->chunks == NULL ? arena->total_bytes : sp_min(held / 2, env->sizes.large_bytes / 2);
    size_t capacity = sp_max(bytes + 1, sp_max(step, CHUNK_BYTES_MIN));
    if (!sp_admit_large(env, arena->budgeted ? bytes : held + capacity))
        return false;
    sp_chunk *chunk = sp_alloc(env, sizeof *chunk + capacity);
    if (chunk == NULL)
        return false;
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    arena->next = chunk->data;
    arena->room_bytes = capacity;
    arena->total_bytes = held + capacity;
    return true;
}

void *sp_arena_alloc(sp_env *env, sp_arena *arena, size_t bytes)
{
    char *start = sp_arena_bytes(env, arena, bytes + ALIGN - 1);
    return start == NULL ? NULL : memset(start + -(uintptr_t)start % ALIGN, 0, bytes);
}

void *sp_arena_copy(sp_env *env, sp_arena *arena, const void *data, size_t bytes)
{
    void *copy = sp_arena_alloc(env, arena, bytes);
    return copy == NULL || bytes == 0 ? copy : memcpy(copy, data, bytes);
}

char *sp_arena_text(sp_env *env, sp_arena *arena, const char *text)
{
    return sp_arena_copy(env, arena, text, strlen(text) + 1);
}

void sp_arena_reset(sp_env *env, sp_arena *arena)
{
    if (arena->chunks == NULL)
        return;
    size_t total = arena->total_bytes;
    bool large = total > env->sizes.large_bytes;
    if (arena->chunks->older == NULL && !large) {
        arena->next = arena->chunks->data;
        arena->room_bytes = total;
        return;
    }
    sp_arena_free(env, arena);
    arena->total_bytes = large ? 0 : total;
}

void sp_arena_free(sp_env *env, sp_arena *arena)
{
    for (sp_chunk *chunk = arena->chunks, *older; chunk != NULL; chunk = older) {
        older = chunk->older;
        sp_free(env, chunk);
    }
    *arena = (sp_arena){.budgeted = arena->budgeted};
}
