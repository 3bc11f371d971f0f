#include "ops/wide/ordered_reduce.h"

#include "ops/wide/key_sort.h"
#include "partition/pack.h"

typedef struct ordered_reduce {
    sp_key_sort sort;
    sp_sort_spec spec;
    sp_reduction reduction;
} ordered_reduce;

/* One level of folding: of a piece's values, or of the pieces' results. */
typedef struct fold_level {
    size_t count; /* of folds; the last may go on in the next items */
    sp_value_state folds[SP_BATCH_ROWS + 1];
    void *targets[SP_BATCH_ROWS]; /* the fold that each value goes into */
    sp_buffer carried;            /* the last fold's value, while the reducer is cleared */
} fold_level;

typedef struct ordered_reduce_stream {
    sp_stream stream;
    sp_key_reader reader;
    sp_reducer reducer;
    sp_batch_reducer *folder;
    size_t key_width;
    sp_builder *out;
    fold_level pieces;
    fold_level totals;
    uint32_t last_tag;
    sp_buffer last_key;
    spill_str keys[SP_BATCH_ROWS + 1]; /* of the totals */
    spill_str values[SP_BATCH_ROWS];
} ordered_reduce_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    ordered_reduce_stream *self = (ordered_reduce_stream *)stream;
    self->pieces.count = self->totals.count = 0;
    return sp_key_reader_seek(&self->reader, piece);
}

static bool keep_copy(sp_env *env, sp_buffer *buffer, spill_str *bytes)
{
    if (bytes->ptr == buffer->data)
        return true;
    sp_buffer_clear(env, buffer);
    if (!sp_buffer_reserve(env, buffer, bytes->len + 1))
        return false;
    bytes->ptr = memcpy(buffer->data, bytes->ptr, bytes->len);
    return true;
}

/* Drops all the folds but the last, and moves its value out of the reducer's memory. */
static bool carry(sp_env *env, fold_level *level)
{
    spill_str value = sp_state_value(&level->folds[level->count - 1]);
    bool has_value = value.ptr != NULL;
    if (has_value && !keep_copy(env, &level->carried, &value))
        return false;
    level->count = 1;
    level->folds[0] = (sp_value_state){has_value ? level->carried.data : NULL, (uint32_t)value.len,
                                       .capacity_bytes = (uint32_t)value.len};
    return true;
}

static void start_fold(fold_level *level)
{
    level->folds[level->count++] = (sp_value_state){0};
}

/* Ends the last fold of a piece's values. Its result will go into the last total. */
static void end_piece_fold(ordered_reduce_stream *self)
{
    self->totals.targets[self->pieces.count - 1] = &self->totals.folds[self->totals.count - 1];
}

static bool fold_items(ordered_reduce_stream *self)
{
    sp_key_reader *reader = &self->reader;
    const sp_merged *merged = reader->merged;
    fold_level *pieces = &self->pieces;
    size_t first = reader->at;
    for (size_t i = first; i < reader->end; i++) {
        if (merged->new_keys[i] || merged->tags[i] != self->last_tag) {
            if (pieces->count > 0)
                end_piece_fold(self);
            start_fold(pieces);
        }
        if (merged->new_keys[i]) {
            self->keys[self->totals.count] = sp_key_reader_key(reader, i);
            start_fold(&self->totals);
        }
        self->last_tag = merged->tags[i];
        pieces->targets[i - first] = &pieces->folds[pieces->count - 1];
    }
    reader->at = reader->end;
    return sp_batch_reducer_add(self->folder, pieces->targets, merged->values + first,
                                reader->end - first);
}

static const spill_str *values_of(ordered_reduce_stream *self, const fold_level *level,
                                  size_t count)
{
    for (size_t i = 0; i < count; i++)
        self->values[i] = sp_state_value(&level->folds[i]);
    return self->values;
}

static const sp_batch *next(sp_stream *stream)
{
    ordered_reduce_stream *self = (ordered_reduce_stream *)stream;
    sp_env *env = stream->env;
    if (self->totals.count > 0) {
        self->keys[0] = self->keys[self->totals.count - 1];
        if (!keep_copy(env, &self->last_key, self->keys) || !carry(env, &self->pieces) ||
            !carry(env, &self->totals))
            return NULL;
    }
    sp_batch_reducer_clear(self->folder);
    bool goes_on = sp_key_reader_fill(&self->reader);
    if (goes_on ? !fold_items(self) : !sp_ok(env) || self->totals.count == 0)
        return NULL;
    if (!goes_on)
        end_piece_fold(self);
    size_t results = self->pieces.count - goes_on;
    size_t rows = self->totals.count - goes_on;
    if (!goes_on)
        self->pieces.count = self->totals.count = 0;
    return sp_batch_reducer_add(self->folder, self->totals.targets,
                                values_of(self, &self->pieces, results), results) &&
                   sp_unpack(self->out, self->key_width, self->keys,
                             values_of(self, &self->totals, rows), rows, NULL)
               ? &self->out->batch
               : NULL;
}

static void release(sp_stream *stream)
{
    ordered_reduce_stream *self = (ordered_reduce_stream *)stream;
    sp_key_reader_close(&self->reader);
    sp_batch_reducer_free(self->folder);
    sp_reducer_trim(&self->reducer);
    sp_builder_free(self->out);
    sp_buffer_free(stream->env, &self->pieces.carried);
    sp_buffer_free(stream->env, &self->totals.carried);
    sp_buffer_free(stream->env, &self->last_key);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {.seek = seek, .next = next, .release = release};
    const sp_reduction *reduction = &((const ordered_reduce *)step->state)->reduction;
    ordered_reduce_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    sp_key_reader_open(&self->reader, step, env);
    sp_reducer_start(&self->reducer, env, step->ds->ctx, reduction);
    self->folder = sp_batch_reducer_open(env, self->reducer.combiner.reducing);
    self->key_width = reduction->layout.key->width;
    self->out = sp_builder_open(env, step->ds->def.type);
    return sp_stream_ready(&self->stream);
}

static bool plan(sp_step *step)
{
    ordered_reduce *it = (ordered_reduce *)step->state;
    it->reduction = *(const sp_reduction *)step->ds->def.args;
    if (it->reduction.combiner.kind != SP_COMBINE_FUNCTION)
        it->reduction.combiner = (sp_combiner){SP_COMBINE_FUNCTION, .reducing.shape = SP_LEFT_FOLD};
    it->spec = (sp_sort_spec){.layout = it->reduction.layout, .limit = UINT64_MAX};
    it->sort.sort.specs = &it->spec;
    it->sort.sort.reduction = &it->reduction;
    return sp_external_sort_plan(step);
}

const sp_operator sp_ordered_reduce_operator = {.state_bytes = sizeof(ordered_reduce),
                                                .plan = plan,
                                                .prepare = sp_key_sort_prepare,
                                                .partition_of = sp_key_sort_partition_of,
                                                .open = open_stream,
                                                .release = sp_external_sort_release};
