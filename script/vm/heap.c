#include "script/vm/heap.h"

enum { CHUNK_BYTES_MIN = 4 << 10, CHUNK_BYTES_MAX = 8 << 20, LARGE_BYTES = 2048 };

/* Cells of one size, followed by a mark for each. A large cell has a chunk to itself. */
typedef struct heap_chunk {
    size_t cell_bytes;
    size_t count;
    size_t size; /* its index in the heap's free lists, or SP_HEAP_SIZES for a large cell */
    bool has_pointers;
    bool *marks;
    _Alignas(sp_word) char cells[];
} heap_chunk;

typedef struct word_span {
    const sp_word *words;
    size_t count;
} word_span;

static size_t chunk_count(const sp_heap *heap)
{
    return heap->chunks.bytes / sizeof(heap_chunk *);
}

/* How many chunks start at or before the address. */
static size_t chunks_before(const sp_heap *heap, uintptr_t address)
{
    const uintptr_t *chunks = heap->chunks.data, *low = chunks;
    size_t count = chunk_count(heap);
    if (count == 0)
        return 0;
    /* Its branches could not be predicted, so it has none. */
    for (; count > 1; count -= count / 2)
        low = low[count / 2] <= address ? low + count / 2 : low;
    return (size_t)(low - chunks) + (*low <= address);
}

static heap_chunk *chunk_at(const sp_heap *heap, uintptr_t address)
{
    size_t before = chunks_before(heap, address);
    heap_chunk *chunk = before > 0 ? ((heap_chunk **)heap->chunks.data)[before - 1] : NULL;
    return chunk != NULL && address - (uintptr_t)chunk->cells < chunk->count * chunk->cell_bytes
               ? chunk
               : NULL;
}

size_t sp_heap_cell_bytes(const sp_heap *heap, const void *address)
{
    const heap_chunk *chunk = chunk_at(heap, (uintptr_t)address);
    return chunk != NULL ? chunk->cell_bytes : 0;
}

static _Noreturn void outgrown(const sp_heap *heap)
{
    sp_env *env = heap->m->env;
    if (env->error.status == SPILL_ERR_MEMORY)
        sp_error_prefix(env,
                        "objects and mutable collections do not move to disk, and these have "
                        "grown to %s; use reduceByKey, groupByKey or a join instead",
                        sp_format_size(heap->bytes).text);
    sp_escape(heap->m);
}

/* A heap may grow to this while there is room, and beyond it only on the oldest task. So the other
 * workers' heaps leave that one at least half of the budget. */
static size_t share_bytes(const sp_env *env)
{
    return env->shared->limit_bytes / 2 / env->shared->workers;
}

static heap_chunk *add_chunk(sp_heap *heap, const heap_chunk *shape)
{
    sp_env *env = heap->m->env;
    size_t bytes = shape->count * shape->cell_bytes;
    heap_chunk *chunk = NULL;
    bool is_within_share = heap->bytes + bytes <= share_bytes(env);
    if (!(is_within_share ? sp_wait_for_room(env, bytes) : sp_admit_large(env, SIZE_MAX)) ||
        !sp_buffer_reserve(env, &heap->chunks, heap->chunks.bytes + sizeof(heap_chunk *)) ||
        (chunk = sp_alloc(env, sizeof *chunk + bytes + shape->count)) == NULL)
        outgrown(heap);
    *chunk = *shape;
    chunk->marks = (bool *)(chunk->cells + bytes);
    heap_chunk **chunks = heap->chunks.data;
    size_t at = chunks_before(heap, (uintptr_t)chunk);
    memmove(chunks + at + 1, chunks + at, (chunk_count(heap) - at) * sizeof(heap_chunk *));
    chunks[at] = chunk;
    heap->chunks.bytes += sizeof(heap_chunk *);
    heap->bytes += bytes;
    return chunk;
}

static void list_unmarked(sp_heap *heap, heap_chunk *chunk)
{
    sp_word **list = &heap->free[chunk->has_pointers][chunk->size];
    for (size_t i = chunk->count; i-- > 0;) {
        if (!chunk->marks[i]) {
            sp_word *cell = (sp_word *)(void *)(chunk->cells + i * chunk->cell_bytes);
            cell->object = *list;
            *list = cell;
        }
    }
}

void *sp_heap_alloc(sp_heap *heap, size_t bytes, bool has_pointers)
{
    /* Above the small sizes there are four for each power of two. */
    size_t step =
        bytes <= SP_HEAP_SMALL_BYTES ? SP_HEAP_STEP_BYTES : (size_t)1 << (sp_log2(bytes - 1) - 2);
    size_t steps = (bytes - (bytes > 0)) >> sp_log2(step);
    if (bytes > LARGE_BYTES) {
        bytes = sp_round_up(bytes, sizeof(sp_word));
        heap->room_bytes -= (int64_t)bytes;
        return add_chunk(heap, &(heap_chunk){bytes, 1, SP_HEAP_SIZES, has_pointers, NULL})->cells;
    }
    size_t size = steps + 4 * (size_t)(sp_log2(step) - sp_log2(SP_HEAP_STEP_BYTES));
    bytes = (steps + 1) * step;
    heap->room_bytes -= (int64_t)bytes;
    sp_word **list = &heap->free[has_pointers][size];
    if (SP_RARELY(*list == NULL)) {
        size_t count = sp_clamp(heap->bytes / 8, CHUNK_BYTES_MIN, CHUNK_BYTES_MAX) / bytes;
        list_unmarked(heap, add_chunk(heap, &(heap_chunk){bytes, count, size, has_pointers, NULL}));
    }
    sp_word *cell = *list;
    *list = cell->object; // NOLINT(clang-analyzer-core.NullDereference): a new chunk has cells
    return memset(cell, 0, bytes);
}

void sp_heap_start_marking(sp_heap *heap)
{
    heap_chunk **chunks = heap->chunks.data;
    for (size_t i = 0; i < chunk_count(heap); i++)
        memset(chunks[i]->marks, false, chunks[i]->count);
    heap->unscanned.bytes = 0;
}

/* A long array is scanned a part at a time, so that little waits in `unscanned`. */
void sp_heap_mark(sp_heap *heap, const sp_word *words, size_t count)
{
    enum { PART_WORDS = 128 };
    sp_buffer *waiting = &heap->unscanned;
    uintptr_t lowest = chunk_count(heap) > 0 ? *(uintptr_t *)heap->chunks.data : UINTPTR_MAX;
    for (word_span span = {words, count};;) {
        size_t part = sp_min(span.count, PART_WORDS);
        if (!sp_buffer_reserve(heap->m->env, waiting, waiting->bytes + (part + 1) * sizeof span))
            outgrown(heap);
        word_span *first = waiting->data, *top = first + waiting->bytes / sizeof span;
        if (part < span.count)
            *top++ = (word_span){span.words + part, span.count - part};
        for (size_t i = 0; i < part; i++) {
            uintptr_t address = span.words[i].bits;
            heap_chunk *chunk = address >= lowest ? chunk_at(heap, address) : NULL;
            size_t cell = chunk ? (address - (uintptr_t)chunk->cells) / chunk->cell_bytes : 0;
            if (chunk == NULL || chunk->marks[cell])
                continue;
            chunk->marks[cell] = true;
            if (!chunk->has_pointers)
                continue;
            *top = (word_span){(void *)(chunk->cells + cell * chunk->cell_bytes),
                               chunk->cell_bytes / sizeof(sp_word)};
            __builtin_prefetch(top->words);
            __builtin_prefetch(top->words + top->count - 1);
            top++;
        }
        if (top == first)
            break;
        span = *--top;
        waiting->bytes = (size_t)(top - first) * sizeof span;
    }
}

void sp_heap_sweep(sp_heap *heap)
{
    sp_env *env = heap->m->env;
    heap_chunk **chunks = heap->chunks.data;
    size_t least_bytes = sp_clamp(4 * env->sizes.batch_bytes, CHUNK_BYTES_MIN, SPILL_MIB);
    size_t kept = 0, empty_bytes = 0;
    memset(heap->free, 0, sizeof heap->free);
    heap->live_bytes = 0;
    for (size_t i = 0; i < chunk_count(heap); i++) {
        heap_chunk *chunk = chunks[i];
        size_t live = 0, bytes = chunk->count * chunk->cell_bytes;
        for (size_t cell = 0; cell < chunk->count; cell++)
            live += chunk->marks[cell];
        heap->live_bytes += live * chunk->cell_bytes;
        bool is_large = chunk->size == SP_HEAP_SIZES;
        if (live == 0 && (is_large || empty_bytes + bytes > 2 * least_bytes)) {
            heap->bytes -= bytes;
            sp_free(env, chunk);
            continue;
        }
        empty_bytes += live == 0 ? bytes : 0;
        if (!is_large)
            list_unmarked(heap, chunk);
        chunks[kept++] = chunk;
    }
    heap->chunks.bytes = kept * sizeof(heap_chunk *);
    /* The heap may double before the next collection, or within its share triple, unless the budget
     * is nearly used up. */
    size_t limit_bytes = env->shared->limit_bytes;
    size_t left_bytes = limit_bytes - sp_min(limit_bytes, env->shared->used_bytes);
    size_t unused_bytes = share_bytes(env) - sp_min(share_bytes(env), heap->live_bytes);
    size_t wanted_bytes = sp_clamp(unused_bytes / 2, heap->live_bytes, 2 * heap->live_bytes);
    heap->room_bytes = (int64_t)sp_max(least_bytes, sp_min(wanted_bytes, left_bytes / 8));
}

void sp_heap_free(sp_heap *heap)
{
    sp_env *env = heap->m->env;
    for (size_t i = 0; i < chunk_count(heap); i++)
        sp_free(env, ((heap_chunk **)heap->chunks.data)[i]);
    sp_buffer_free(env, &heap->chunks);
    sp_buffer_free(env, &heap->unscanned);
}
