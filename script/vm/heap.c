#include "script/vm/heap.h"

enum {
    CHUNK_BYTES_MIN = 4 << 10,
    CHUNK_BYTES_MAX = 4 << 20,
    LARGE_BYTES = 2048,
    ZEROED_BYTES = 4096
};

/* Cells of one size, followed by a mark for each. A large cell has a chunk to itself. */
typedef struct heap_chunk {
    size_t cell_bytes;
    size_t count;
    size_t size; /* its index in the heap's supplies, or SP_HEAP_SIZES for a large cell */
    bool has_pointers;
    bool is_young;
    bool *marks;
    size_t live;             /* how many cells the last sweep found marked */
    struct heap_chunk *next; /* in its supply */
    /* This makes the header a cache line long, so that fewer cells lie across two. */
    _Alignas(SP_HEAP_STEP_BYTES) char cells[];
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

static bool is_within(const heap_chunk *chunk, uintptr_t address)
{
    return address - (uintptr_t)chunk->cells < chunk->count * chunk->cell_bytes;
}

size_t sp_heap_cell_bytes(const sp_heap *heap, const void *address)
{
    size_t before = chunks_before(heap, (uintptr_t)address);
    const heap_chunk *chunk = before > 0 ? ((heap_chunk **)heap->chunks.data)[before - 1] : NULL;
    return chunk != NULL && is_within(chunk, (uintptr_t)address) ? chunk->cell_bytes : 0;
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
    return env->shared->limit_bytes / 2 / sp_max(env->shared->workers - 1, 1);
}

static heap_chunk *add_chunk(sp_heap *heap, const heap_chunk *shape)
{
    sp_env *env = heap->m->env;
    size_t bytes = shape->count * shape->cell_bytes;
    size_t whole_bytes = sizeof *shape + bytes + shape->count;
    heap_chunk *chunk = NULL;
    bool is_within_share = heap->bytes + bytes <= share_bytes(env);
    if (!(is_within_share ? sp_wait_for_room(env, bytes) : sp_admit_large(env, SIZE_MAX)) ||
        !sp_buffer_reserve(env, &heap->chunks, heap->chunks.bytes + sizeof(heap_chunk *)) ||
        (chunk = whole_bytes >= SP_HUGE_PAGE_BYTES ? sp_alloc_pages(env, whole_bytes)
                                                   : sp_alloc(env, whole_bytes)) == NULL)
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

static sp_cell_supply *supply_of(sp_heap *heap, const heap_chunk *shape)
{
    return &heap->supplies[shape->is_young][shape->has_pointers][shape->size];
}

static void go_to_next_chunk(sp_heap *heap, sp_cell_supply *supply, heap_chunk *shape)
{
    heap_chunk **link = supply->chunk != NULL ? &supply->chunk->next : &supply->first;
    if (*link == NULL) {
        size_t bytes = sp_clamp(supply->bytes / 2, CHUNK_BYTES_MIN, CHUNK_BYTES_MAX);
        shape->count = bytes / shape->cell_bytes;
        *link = add_chunk(heap, shape);
        supply->bytes += bytes;
    }
    supply->chunk = *link;
    supply->index = 0;
}

/* Finds the next free cells, in a new chunk if need be. */
static void refill(sp_heap *heap, heap_chunk *shape)
{
    sp_cell_supply *supply = supply_of(heap, shape);
    size_t cell_bytes = shape->cell_bytes;
    if (supply->chunk == NULL)
        go_to_next_chunk(heap, supply, shape);
    for (;; go_to_next_chunk(heap, supply, shape)) {
        heap_chunk *chunk = supply->chunk;
        const bool *mark =
            memchr(chunk->marks + supply->index, false, chunk->count - supply->index);
        if (mark == NULL)
            continue;
        size_t first = (size_t)(mark - chunk->marks), count = 1;
        size_t most = sp_min(chunk->count - first, ZEROED_BYTES / cell_bytes);
        while (count < most && !mark[count])
            count++;
        supply->index = first + count;
        supply->next = memset(chunk->cells + first * cell_bytes, 0, count * cell_bytes);
        supply->end = supply->next + count * cell_bytes;
        return;
    }
}

void *sp_heap_alloc(sp_heap *heap, size_t bytes, bool has_pointers)
{
    /* Above the small sizes there are four for each power of two. */
    size_t step =
        bytes <= SP_HEAP_SMALL_BYTES ? SP_HEAP_STEP_BYTES : (size_t)1 << (sp_log2(bytes - 1) - 2);
    size_t steps = (bytes - (bytes > 0)) >> sp_log2(step);
    bool is_young = heap->makes_young;
    if (bytes > LARGE_BYTES) {
        bytes = sp_round_up(bytes, sizeof(sp_word));
        heap->room_bytes -= (int64_t)bytes;
        heap_chunk shape = {bytes, 1, SP_HEAP_SIZES, has_pointers, .is_young = is_young};
        return add_chunk(heap, &shape)->cells;
    }
    size_t size = steps + 4 * (size_t)(sp_log2(step) - sp_log2(SP_HEAP_STEP_BYTES));
    bytes = (steps + 1) * step;
    *(is_young ? &heap->young_room_bytes : &heap->room_bytes) -= (int64_t)bytes;
    sp_cell_supply *supply = &heap->supplies[is_young][has_pointers][size];
    if (SP_RARELY(supply->next == supply->end))
        refill(heap, &(heap_chunk){bytes, 0, size, has_pointers, .is_young = is_young});
    supply->next += bytes;
    return supply->next - bytes;
}

void sp_heap_remember(sp_heap *heap, sp_word address)
{
    heap->young_room_bytes -= (int64_t)sizeof address;
    if (!sp_buffer_append(heap->m->env, &heap->remembered, &address, sizeof address))
        outgrown(heap);
}

static size_t least_room(const sp_env *env)
{
    return sp_clamp(4 * env->sizes.batch_bytes, CHUNK_BYTES_MIN, SPILL_MIB);
}

void sp_heap_start_marking(sp_heap *heap, bool is_minor)
{
    heap_chunk **chunks = heap->chunks.data;
    heap->is_minor = is_minor;
    heap->unscanned.bytes = 0;
    /* Each round reads the young chunks' marks and the roots, so it grows with those. */
    heap->young_room_bytes = (int64_t)sp_max(least_room(heap->m->env) / 2, heap->bytes / 256);
    if (is_minor) {
        sp_heap_mark(heap, heap->remembered.data, heap->remembered.bytes / sizeof(sp_word));
        return;
    }
    /* The marks no longer say which cells are free, even if the collection fails. */
    memset(heap->supplies, 0, sizeof heap->supplies);
    for (size_t i = 0; i < chunk_count(heap); i++)
        memset(chunks[i]->marks, false, chunks[i]->count);
}

/* A long array is scanned a part at a time, so that little waits in `unscanned`. */
void sp_heap_mark(sp_heap *heap, const sp_word *words, size_t count)
{
    enum { PART_WORDS = 128 };
    sp_buffer *waiting = &heap->unscanned;
    if (chunk_count(heap) == 0 || count == 0)
        return;
    heap->young_room_bytes += (int64_t)(count * sizeof *words);
    heap_chunk **chunks = heap->chunks.data, *chunk = chunks[chunk_count(heap) - 1];
    uintptr_t lowest = (uintptr_t)*chunks;
    size_t span_bytes = (uintptr_t)chunk->marks - lowest;
    for (word_span span = {words, count};;) {
        size_t part = sp_min(span.count, PART_WORDS);
        if (!sp_buffer_reserve(heap->m->env, waiting, waiting->bytes + (part + 1) * sizeof span)) {
            /* Marks that are half made must not be trusted, so a major collection comes next. */
            heap->room_bytes = -1;
            outgrown(heap);
        }
        word_span *first = waiting->data, *top = first + waiting->bytes / sizeof span;
        if (part < span.count)
            *top++ = (word_span){span.words + part, span.count - part};
        for (size_t i = 0; i < part; i++) {
            uintptr_t address = span.words[i].bits;
            if (address - lowest >= span_bytes)
                continue;
            /* Neighbours often point into the same chunk. */
            if (!is_within(chunk, address))
                chunk = chunks[chunks_before(heap, address) - 1];
            size_t cell = (address - (uintptr_t)chunk->cells) / chunk->cell_bytes;
            if (cell >= chunk->count || (heap->is_minor && !chunk->is_young) || chunk->marks[cell])
                continue;
            chunk->marks[cell] = true;
            heap->room_bytes -= chunk->size < SP_HEAP_SIZES ? (int64_t)chunk->cell_bytes : 0;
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

/* The heap may double before the next collection, or within its share triple, unless the budget is
 * nearly used up. */
static size_t room_after_collection(const sp_heap *heap)
{
    const sp_env *env = heap->m->env;
    size_t limit_bytes = env->shared->limit_bytes;
    size_t left_bytes = limit_bytes - sp_min(limit_bytes, env->shared->used_bytes);
    size_t unused_bytes = share_bytes(env) - sp_min(share_bytes(env), heap->live_bytes);
    size_t wanted_bytes = sp_clamp(unused_bytes / 2, heap->live_bytes, 2 * heap->live_bytes);
    left_bytes += heap->bytes - heap->live_bytes;
    return sp_max(least_room(env), sp_min(wanted_bytes, left_bytes / 8));
}

static void sweep_all(sp_heap *heap)
{
    heap_chunk **chunks = heap->chunks.data;
    heap->live_bytes = 0;
    for (size_t i = 0; i < chunk_count(heap); i++) {
        size_t live = 0;
        for (size_t cell = 0; cell < chunks[i]->count; cell++)
            live += chunks[i]->marks[cell];
        chunks[i]->live = live;
        heap->live_bytes += live * chunks[i]->cell_bytes;
    }
    /* Empty chunks are kept as far as they will be filled again before the next collection. */
    size_t room_bytes = room_after_collection(heap), kept = 0, empty_bytes = 0;
    for (size_t i = 0; i < chunk_count(heap); i++) {
        heap_chunk *chunk = chunks[i];
        size_t bytes = chunk->count * chunk->cell_bytes;
        bool is_large = chunk->size == SP_HEAP_SIZES;
        if (chunk->live == 0 &&
            (is_large || empty_bytes + bytes > sp_max(room_bytes, 2 * least_room(heap->m->env)))) {
            heap->bytes -= bytes;
            sp_free(heap->m->env, chunk);
            continue;
        }
        empty_bytes += chunk->live == 0 ? bytes : 0;
        chunks[kept++] = chunk;
        if (is_large)
            continue;
        sp_cell_supply *supply = supply_of(heap, chunk);
        supply->bytes += bytes;
        chunk->next = supply->first;
        supply->first = chunk;
    }
    heap->chunks.bytes = kept * sizeof(heap_chunk *);
    heap->room_bytes = (int64_t)room_bytes;
}

void sp_heap_sweep(sp_heap *heap)
{
    heap->remembered.bytes = 0;
    if (!heap->is_minor) {
        sweep_all(heap);
        return;
    }
    for (size_t i = 0; i < (size_t)2 * SP_HEAP_SIZES; i++) {
        sp_cell_supply *supply = &heap->supplies[true][i % 2][i / 2];
        *supply = (sp_cell_supply){.first = supply->first, .bytes = supply->bytes};
    }
}

void sp_heap_free(sp_heap *heap)
{
    sp_env *env = heap->m->env;
    for (size_t i = 0; i < chunk_count(heap); i++)
        sp_free(env, ((heap_chunk **)heap->chunks.data)[i]);
    sp_buffer_free(env, &heap->chunks);
    sp_buffer_free(env, &heap->unscanned);
    sp_buffer_free(env, &heap->remembered);
}
