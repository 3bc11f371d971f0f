#include "shuffle/hash/scatter.h"

#include <assert.h>

enum {
    /* A full buffer becomes a block, and smaller blocks are slow to read back. Larger buffers only
     * push one another out of the cache. */
    BUFFER_BYTES_WANTED = 16 << 10,
    BUFFER_BYTES_MAX = 32 << 10,
    BUFFER_BYTES_MIN = 256,
    BUILDER_BYTES = SP_INDEX_REFS * sizeof(sp_ref) + 256,
    FAN_OUT_MIN = 16,
    FAN_OUT_MAX = 2048,
    PREFETCH_ROWS = 12,
};

typedef struct run_buffer {
    sp_chunk_buffer buffer;
    uint64_t rows;
} run_buffer;

struct sp_scatter {
    sp_env *env;
    sp_runs *runs;
    size_t part;
    size_t first;
    size_t count;
    sp_writer *writer;
    size_t buffer_bytes;
    char *buffers;
    sp_sequence_builder *builders;
    uint32_t targets[SP_BATCH_ROWS + PREFETCH_ROWS];
    run_buffer outputs[];
};

sp_grant_request sp_scatter_request(size_t runs)
{
    return (sp_grant_request){sp_max(runs * SP_RUN_BYTES_MIN, SP_GRANT_BYTES_MIN),
                              (runs != 0 ? runs : FAN_OUT_MAX) *
                                  (BUFFER_BYTES_MAX + BUILDER_BYTES)};
}

size_t sp_scatter_fan_out(size_t memory_bytes)
{
    return sp_clamp(memory_bytes / (BUFFER_BYTES_WANTED + BUILDER_BYTES), FAN_OUT_MIN, FAN_OUT_MAX);
}

sp_scatter *sp_scatter_open(sp_env *env, sp_runs *runs, size_t part, size_t first, size_t count,
                            size_t memory_bytes)
{
    assert(part < runs->parts);
    assert(count > 0 && first + count <= sp_run_count(runs->partitioning));
    size_t each = memory_bytes / count;
    size_t most = sp_min(BUFFER_BYTES_MAX, env->shared->block_bytes);
    size_t buffer_bytes =
        sp_clamp(each - sp_min(each, BUILDER_BYTES), BUFFER_BYTES_MIN, most) / SP_PAD * SP_PAD;
    sp_scatter *scatter = sp_alloc(env, sizeof *scatter + count * sizeof(run_buffer));
    if (scatter == NULL)
        return NULL;
    scatter->env = env;
    scatter->runs = runs;
    scatter->part = part;
    scatter->first = first;
    scatter->count = count;
    scatter->buffer_bytes = buffer_bytes;
    scatter->writer = sp_writer_open(env, runs->store);
    scatter->builders = sp_alloc(env, count * sizeof(sp_sequence_builder));
    /* The padding also keeps the buffers from sharing cache sets. */
    scatter->buffers = sp_alloc(env, count * (buffer_bytes + SP_PAD));
    if (!sp_ok(env)) {
        sp_scatter_free(scatter);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        char *start = scatter->buffers + i * (buffer_bytes + SP_PAD);
        scatter->outputs[i].buffer = (sp_chunk_buffer){start, start + buffer_bytes};
    }
    return scatter;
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
            !sp_chunk_buffer_overflow(scatter->env, &it->buffer, scatter->buffer_bytes,
                                      scatter->writer, &scatter->builders[it - outputs], keys[i],
                                      value))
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
        if (!sp_chunk_buffer_flush(&scatter->outputs[i].buffer, scatter->buffer_bytes,
                                   scatter->writer, builder) ||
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
    sp_free(env, scatter->buffers);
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
