#include "formats/files/window.h"

#include <assert.h>

#include "base/memory.h"

typedef struct sp_text_chunk {
    struct sp_text_chunk *next;
    uint64_t start;
    size_t bytes;
    char text[];
} chunk;

static void retire_oldest(sp_text_window *window)
{
    chunk *it = window->oldest;
    window->oldest = it->next;
    it->next = window->spare;
    window->spare = it;
}

static bool overflow(sp_env *env, sp_text_window *window)
{
    const chunk *it = window->oldest;
    const char *folder = sp_scratch_folder(env, window->scratch);
    if (folder == NULL)
        return false;
    if ((window->overflow.name == NULL && !sp_file_open_unnamed(env, &window->overflow, folder)) ||
        !sp_file_write(env, &window->overflow, it->text, it->bytes, it->start))
        return sp_scratch_advise(env);
    sp_count(env, SP_BYTES_SPILLED, it->bytes);
    retire_oldest(window);
    return true;
}

static bool add_chunk(sp_env *env, sp_text_window *window, size_t held_bytes_max)
{
    if (window->spare == NULL && window->oldest != window->newest &&
        window->held_bytes + window->chunk_bytes > held_bytes_max && !overflow(env, window))
        return false;
    chunk *it = window->spare;
    if (it != NULL)
        window->spare = it->next;
    else if ((it = sp_alloc(env, sizeof *it + window->chunk_bytes)) != NULL)
        window->held_bytes += window->chunk_bytes;
    else
        return false;
    *it = (chunk){.start = window->end};
    *(window->newest != NULL ? &window->newest->next : &window->oldest) = it;
    window->newest = it;
    return true;
}

char *sp_text_window_room(sp_env *env, sp_text_window *window, size_t held_bytes_max,
                          size_t least_bytes, size_t *room_bytes)
{
    least_bytes = sp_max(least_bytes, window->chunk_bytes / 4);
    if ((window->newest == NULL || window->chunk_bytes - window->newest->bytes < least_bytes) &&
        !add_chunk(env, window, held_bytes_max))
        return NULL;
    *room_bytes = window->chunk_bytes - window->newest->bytes;
    return window->newest->text + window->newest->bytes;
}

void sp_text_window_extend(sp_text_window *window, size_t bytes)
{
    assert(bytes <= window->chunk_bytes - window->newest->bytes);
    window->newest->bytes += bytes;
    window->end += bytes;
}

bool sp_text_window_read(sp_env *env, const sp_text_window *window, void *data, size_t bytes,
                         uint64_t offset, size_t *got)
{
    assert(offset >= window->start && offset < window->end);
    const chunk *it = window->oldest;
    uint64_t file_end = it != NULL ? it->start : window->end;
    if (offset < file_end)
        return sp_file_read(env, &window->overflow, data, sp_min(bytes, file_end - offset), offset,
                            got);
    while (offset >= it->start + it->bytes)
        it = it->next;
    *got = sp_min(bytes, it->start + it->bytes - offset);
    memcpy(data, it->text + (offset - it->start), *got);
    return true;
}

void sp_text_window_drop(sp_text_window *window, uint64_t offset)
{
    window->start = sp_clamp(offset, window->start, window->end);
    while (window->oldest != window->newest && window->oldest->next->start <= window->start)
        retire_oldest(window);
    uint64_t passed = window->start / SP_EXTENT_BYTES * SP_EXTENT_BYTES;
    if (window->overflow.name != NULL && passed > window->discarded_bytes) {
        sp_file_discard(&window->overflow, window->discarded_bytes,
                        passed - window->discarded_bytes);
        window->discarded_bytes = passed;
    }
}

static void free_chunks(sp_env *env, sp_text_window *window)
{
    while (window->oldest != NULL)
        retire_oldest(window);
    for (chunk *it; (it = window->spare) != NULL; sp_free(env, it))
        window->spare = it->next;
    window->newest = NULL;
    window->held_bytes = 0;
}

bool sp_text_window_evict(sp_env *env, sp_text_window *window)
{
    while (window->oldest != NULL && window->start < window->end) {
        if (!overflow(env, window))
            return false;
    }
    free_chunks(env, window);
    return true;
}

void sp_text_window_free(sp_env *env, sp_text_window *window)
{
    free_chunks(env, window);
    sp_file_close(&window->overflow);
}
