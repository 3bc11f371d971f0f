/* shuffle/hash/scatter.c: each run gathers its records in pages, which come from one pool.
 *
 * Small blocks are slow to read back, and a buffer of a fixed size is half empty on average. So
 * when the pool has no page left, the runs take turns to give up theirs, as one block each. The run
 * whose turn it is has waited longest, and has about twice the average. The turns also leave
 * neighbouring runs close together on the disk, so that space is freed as they are read in order.
 *
 * With enough memory, a page is as large as a block, and each run simply keeps its own.
 */
#include "shuffle/hash/scatter.h"

#include <assert.h>

enum {
    /* For each run. With less, its blocks are too small. */
    RUN_BYTES_WANTED = 10 << 10,
    /* Larger blocks only push one another out of the processor's cache, unless they are to be read
     * from the disk itself. */
    CACHED_CHUNK_BYTES = 32 << 10,
    PAGE_BYTES_MIN = 256,
    PAGE_BYTES_MAX = 4 << 10,
    PAGES_PER_RUN = 8,
    BUILDER_BYTES = SP_INDEX_REFS * sizeof(sp_ref) + 256,
    FAN_OUT_MIN = 16,
    FAN_OUT_MAX = 2048,
    PREFETCH_ROWS = 32,
};

typedef struct run_buffer {
    sp_chunk_buffer buffer; /* the rest of its last page */
    uint64_t rows;
    uint32_t first_page;
    uint32_t full_pages;
} run_buffer;

struct sp_scatter {
    sp_env *env;
    sp_runs *runs;
    size_t part;
    size_t first;
    size_t count;
    sp_writer *writer;
    sp_sequence_builder *builders;

    size_t page_bytes;
    char *pages;
    uint32_t *links;    /* for each page, the next of its run, or the next free one */
    size_t spare_pages; /* beyond one for each run */
    size_t free_pages;
    uint32_t first_free;
    size_t turn;
    size_t chunk_bytes;
    char *chunk; /* where a run's pages are joined */

    uint32_t targets[SP_BATCH_ROWS + PREFETCH_ROWS];
    run_buffer outputs[];
};

sp_grant_request sp_scatter_request(size_t runs)
{
    return (sp_grant_request){sp_max(runs * SP_RUN_BYTES_MIN, SP_GRANT_BYTES_MIN),
                              (runs != 0 ? runs : FAN_OUT_MAX) *
                                  (CACHED_CHUNK_BYTES + BUILDER_BYTES)};
}

sp_grant_request sp_scatter_request_for(const sp_runs *runs)
{
    size_t count = sp_run_count(runs->partitioning);
    sp_grant_request request = sp_scatter_request(count);
    if (runs->outgrows_cache)
        request.most_bytes = count * SP_BLOCK_BYTES_MAX;
    return request;
}

size_t sp_scatter_fan_out(size_t memory_bytes)
{
    return sp_clamp(memory_bytes / (RUN_BYTES_WANTED + BUILDER_BYTES), FAN_OUT_MIN, FAN_OUT_MAX);
}

/* Pages are padded, which also keeps them from sharing cache sets. */
static sp_chunk_buffer page_at(const sp_scatter *scatter, size_t page)
{
    char *start = scatter->pages + page * (scatter->page_bytes + SP_PAD);
    return (sp_chunk_buffer){start, start + scatter->page_bytes};
}

static void free_page(sp_scatter *scatter, uint32_t page)
{
    scatter->links[page] = scatter->first_free;
    scatter->first_free = page;
    scatter->free_pages++;
}

static void choose_sizes(sp_scatter *scatter, size_t memory_bytes)
{
    size_t count = scatter->count;
    size_t bytes = memory_bytes - sp_min(memory_bytes, count * BUILDER_BYTES);
    size_t each = bytes / count;
    size_t most = sp_min(scatter->runs->outgrows_cache ? SIZE_MAX : CACHED_CHUNK_BYTES,
                         scatter->env->shared->block_bytes);
    if (2 * each > most + most / 2 || count < PAGES_PER_RUN || each < 4 * (size_t)PAGE_BYTES_MIN) {
        scatter->page_bytes = sp_clamp(each, PAGE_BYTES_MIN, most) / SP_PAD * SP_PAD;
        return;
    }
    size_t page_bytes =
        sp_clamp(each / PAGES_PER_RUN, PAGE_BYTES_MIN, PAGE_BYTES_MAX) / SP_PAD * SP_PAD;
    scatter->page_bytes = page_bytes;
    scatter->chunk_bytes = sp_min(most, 3 * each) / page_bytes * page_bytes;
    scatter->spare_pages =
        (bytes - scatter->chunk_bytes) / (page_bytes + SP_PAD + sizeof *scatter->links) - count;
}

sp_scatter *sp_scatter_open(sp_env *env, sp_runs *runs, size_t part, size_t first, size_t count,
                            size_t memory_bytes)
{
    assert(part < runs->parts);
    assert(count > 0 && first + count <= sp_run_count(runs->partitioning));
    sp_scatter *scatter = sp_alloc(env, sizeof *scatter + count * sizeof(run_buffer));
    if (scatter == NULL)
        return NULL;
    scatter->env = env;
    scatter->runs = runs;
    scatter->part = part;
    scatter->first = first;
    scatter->count = count;
    choose_sizes(scatter, memory_bytes);
    size_t pages = count + scatter->spare_pages;
    scatter->writer = sp_writer_open(env, runs->store);
    scatter->builders = sp_alloc(env, count * sizeof(sp_sequence_builder));
    scatter->pages = sp_alloc(env, pages * (scatter->page_bytes + SP_PAD));
    scatter->links = sp_alloc(env, pages * sizeof *scatter->links);
    scatter->chunk = sp_alloc(env, scatter->chunk_bytes);
    if (!sp_ok(env)) {
        sp_scatter_free(scatter);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++)
        scatter->outputs[i] = (run_buffer){page_at(scatter, i), .first_page = i};
    while (pages > count)
        free_page(scatter, (uint32_t)--pages);
    return scatter;
}

static size_t room_of(const run_buffer *run)
{
    return (size_t)(run->buffer.end - run->buffer.next);
}

/* Writes what the run holds as one chunk. It keeps only its last page. */
static bool flush(sp_scatter *scatter, run_buffer *run)
{
    sp_sequence_builder *builder = &scatter->builders[run - scatter->outputs];
    size_t page_bytes = scatter->page_bytes;
    if (run->full_pages == 0)
        return sp_chunk_buffer_flush(&run->buffer, page_bytes, scatter->writer, builder);

    char *at = scatter->chunk;
    for (; run->full_pages > 0; run->full_pages--) {
        uint32_t page = run->first_page;
        at = mempcpy(at, page_at(scatter, page).next, page_bytes);
        run->first_page = scatter->links[page];
        free_page(scatter, page);
    }
    at = mempcpy(at, run->buffer.end - page_bytes, page_bytes - room_of(run));
    run->buffer = page_at(scatter, run->first_page);
    return sp_writer_add(scatter->writer, builder, scatter->chunk, (size_t)(at - scatter->chunk),
                         0);
}

/* The pool must have the pages that this takes. */
static void append(sp_scatter *scatter, run_buffer *run, spill_str bytes)
{
    for (;;) {
        size_t part = sp_min(bytes.len, room_of(run));
        run->buffer.next = mempcpy(run->buffer.next, bytes.ptr, part);
        bytes = (spill_str){bytes.ptr + part, bytes.len - part};
        if (bytes.len == 0)
            return;
        size_t last = (size_t)(run->buffer.end - scatter->pages) / (scatter->page_bytes + SP_PAD);
        uint32_t page = scatter->links[last] = scatter->first_free;
        scatter->first_free = scatter->links[page];
        scatter->free_pages--;
        run->full_pages++;
        run->buffer = page_at(scatter, page);
    }
}

/* Adds a record that may not fit in the run's last page. */
static bool add_across_pages(sp_scatter *scatter, run_buffer *run, spill_str key, spill_str value)
{
    size_t page_bytes = scatter->page_bytes;
    size_t bytes = SP_RECORD_HEAD_BYTES_MAX + key.len + value.len;
    if (bytes > sp_min(scatter->chunk_bytes, scatter->spare_pages * page_bytes))
        return flush(scatter, run) &&
               sp_chunk_buffer_overflow(scatter->env, &run->buffer, page_bytes, scatter->writer,
                                        &scatter->builders[run - scatter->outputs], key, &value);

    size_t held_bytes = (run->full_pages + 1) * page_bytes - room_of(run);
    if (held_bytes + bytes > scatter->chunk_bytes && !flush(scatter, run))
        return false;
    while (room_of(run) + scatter->free_pages * page_bytes < bytes) {
        run_buffer *next = &scatter->outputs[scatter->turn];
        scatter->turn = (scatter->turn + 1) % scatter->count;
        if (next->full_pages > 0 && !flush(scatter, next))
            return false;
    }
    char head[SP_RECORD_HEAD_BYTES_MAX];
    append(scatter, run,
           (spill_str){head, (size_t)(sp_record_put_head(head, key.len, value.len) - head)});
    append(scatter, run, key);
    append(scatter, run, value);
    return true;
}

SP_INLINE bool add(sp_scatter *scatter, const sp_records *records, bool with_values,
                   bool short_keys)
{
    const spill_str *keys = records->keys;
    const spill_str *values = records->values;
    const uint32_t *targets = scatter->targets;
    run_buffer *outputs = scatter->outputs;
    for (size_t i = 0, count = records->count; i < count; i++) {
        const char *ahead = outputs[targets[i + PREFETCH_ROWS]].buffer.next;
        __builtin_prefetch(ahead, 1);
        __builtin_prefetch(ahead + (short_keys ? SP_PAD / 2 : SP_PAD), 1);
        run_buffer *it = &outputs[targets[i]];
        const spill_str *value = with_values ? &values[i] : NULL;
        it->rows++;
        if (!sp_chunk_buffer_put(&it->buffer, keys[i], value, short_keys) &&
            !add_across_pages(scatter, it, keys[i], sp_value_at(values, i)))
            return false;
    }
    return true;
}

bool sp_scatter_add(sp_scatter *scatter, const sp_records *records)
{
    sp_partitioning partitioning = scatter->runs->partitioning;
    size_t first = scatter->first;
    size_t lengths = 0;
    for (size_t i = 0, count = records->count; i < count; i++) {
        scatter->targets[i] = (uint32_t)(sp_run_of_hash(partitioning, records->hashes[i]) - first);
        lengths |= records->keys[i].len;
    }
    if (lengths < 16)
        return records->values != NULL ? add(scatter, records, true, true)
                                       : add(scatter, records, false, true);
    return records->values != NULL ? add(scatter, records, true, false)
                                   : add(scatter, records, false, false);
}

bool sp_scatter_finish(sp_scatter *scatter)
{
    sp_runs *runs = scatter->runs;
    for (size_t i = 0; i < scatter->count; i++) {
        sp_sequence_builder *builder = &scatter->builders[i];
        builder->rows = scatter->outputs[i].rows;
        scatter->outputs[i].rows = 0;
        if (!flush(scatter, &scatter->outputs[i]) ||
            !sp_writer_finish(
                scatter->writer, builder,
                &runs->sequences[(scatter->first - runs->first + i) * runs->parts + scatter->part]))
            return false;
    }
    return sp_writer_flush(scatter->writer);
}

void sp_scatter_free(sp_scatter *scatter)
{
    if (scatter == NULL)
        return;
    sp_env *env = scatter->env;
    sp_writer_free(scatter->writer);
    for (size_t i = 0; scatter->builders != NULL && i < scatter->count; i++)
        sp_sequence_builder_free(env, &scatter->builders[i]);
    sp_free(env, scatter->builders);
    sp_free(env, scatter->pages);
    sp_free(env, scatter->links);
    sp_free(env, scatter->chunk);
    sp_free(env, scatter);
}

bool sp_scatter_run(sp_record_reader *reader, const sp_runs *from, size_t run, sp_runs *to,
                    size_t first, size_t count, size_t memory_bytes)
{
    if (sp_runs_size(from, run, run + 1).rows == 0)
        return true;
    sp_scatter *scatter = sp_scatter_open(reader->env, to, 0, first, count, memory_bytes);
    if (scatter == NULL)
        return false;
    sp_runs_start(from, run, reader);
    for (sp_records records; sp_runs_next(reader, to->partitioning.seed, &records) &&
                             sp_scatter_add(scatter, &records);) {
    }
    bool ok = sp_ok(reader->env) && sp_scatter_finish(scatter);
    sp_scatter_free(scatter);
    return ok;
}
