/* ops/wide/group_stream.c: gathers the merged items into lists, one batch of items at a time. A
 * list that outgrows its part of the memory continues as a stored list. */
#include "ops/wide/group_stream.h"

#include "partition/list_builder.h"

/* The values from one input. */
typedef struct group_input {
    sp_list_builder list; /* its rows are the values in `packed`, once unpacked */
    size_t waiting;       /* how many values are in `packed` */
    size_t list_bytes;    /* the size of the current group's list */
    spill_str packed[SP_BATCH_ROWS];
} group_input;

typedef struct group_stream {
    sp_stream stream;
    const sp_step *step;
    sp_store *lists; /* held while the batch has a stored list */
    sp_key_reader reader;

    sp_builder *out;
    size_t out_bytes;
    size_t key_width;
    sp_builder *key_cells;
    size_t keys_waiting;
    spill_str keys[SP_BATCH_ROWS];
    size_t side_count;
    group_input sides[];
} group_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    return sp_key_reader_seek(&((group_stream *)stream)->reader, piece);
}

static bool unpack_into(sp_builder *to, sp_builder *cells, const spill_str *packed, size_t *count)
{
    size_t rows = *count;
    *count = 0;
    return sp_unpack(cells, 0, NULL, packed, rows, NULL) &&
           sp_builder_copy(to, &cells->batch, 0, rows);
}

static sp_list *last_list(const group_stream *self, size_t number)
{
    const sp_batch *out = &self->out->batch;
    return &out->columns[self->key_width + number].lists[out->rows + self->keys_waiting - 1];
}

/* Unpacks the waiting keys and values, which are only views of the merged items. */
static bool copy_span(group_stream *self)
{
    if (!unpack_into(self->out, self->key_cells, self->keys, &self->keys_waiting))
        return false;
    for (size_t i = 0; i < self->side_count; i++) {
        group_input *it = &self->sides[i];
        if (it->list.overflow == NULL) {
            if (!unpack_into(self->out->items[self->key_width + i], it->list.rows, it->packed,
                             &it->waiting))
                return false;
        } else {
            if (!sp_unpack(it->list.rows, 0, NULL, it->packed, it->waiting, NULL) ||
                !sp_list_builder_spill(&it->list, self->lists))
                return false;
            it->waiting = 0;
        }
    }
    return true;
}

static bool start_storing(group_stream *self, size_t number)
{
    group_input *it = &self->sides[number];
    const sp_batch *items = &self->out->items[self->key_width + number]->batch;
    sp_env *env = self->stream.env;
    if (self->lists == NULL)
        self->lists = sp_step_list_store(self->step, env);
    if (!copy_span(self))
        return false;
    sp_builder_clear(it->list.rows);
    self->out_bytes = SIZE_MAX / 2; /* so this group ends the batch */
    sp_list list = *last_list(self, number);
    return sp_list_builder_spill(&it->list, self->lists) &&
           sp_list_builder_store(&it->list, items, list.first, list.count);
}

static bool end_storing(group_stream *self)
{
    for (size_t i = 0; i < self->side_count; i++) {
        group_input *it = &self->sides[i];
        if (it->list.overflow != NULL &&
            !sp_list_builder_finish(&it->list, self->out, self->key_width + i,
                                    self->out->batch.rows - 1))
            return false;
    }
    return true;
}

static void start_group(group_stream *self, spill_str key)
{
    self->keys[self->keys_waiting++] = key;
    self->out_bytes += key.len + self->out->row_bytes;
    for (size_t i = 0; i < self->side_count; i++) {
        group_input *it = &self->sides[i];
        size_t first = self->out->items[self->key_width + i]->batch.rows + it->waiting;
        *last_list(self, i) = (sp_list){.first = (uint32_t)first};
        it->list_bytes = 0;
    }
}

/* Adds to the current group the next items that have the same key and come from the same input. */
static bool take_values(group_stream *self)
{
    const sp_merged *merged = self->reader.merged;
    size_t first = self->reader.at;
    size_t number = merged->tags[first] >> SP_TAG_SIDE_SHIFT;
    group_input *it = &self->sides[number];
    size_t bytes = merged->values[first].len;
    size_t end = first + 1;
    for (; end < self->reader.end && !merged->new_keys[end] &&
           merged->tags[end] >> SP_TAG_SIDE_SHIFT == number;
         end++)
        bytes += merged->values[end].len;
    bytes += (end - first) * it->list.rows->row_bytes;

    it->list_bytes += bytes;
    self->out_bytes += bytes;
    if (SP_RARELY(it->list_bytes > it->list.limit_bytes) && it->list.overflow == NULL &&
        !start_storing(self, number))
        return false;
    for (size_t i = first; i < end; i++)
        it->packed[it->waiting + i - first] = merged->values[i];
    it->waiting += end - first;
    last_list(self, number)->count += (uint32_t)(end - first);
    self->reader.at = end;
    return true;
}

static const sp_batch *next(sp_stream *stream)
{
    group_stream *self = (group_stream *)stream;
    const sp_sizes *sizes = &stream->env->sizes;
    sp_builder *out = self->out;
    sp_builder_clear(out);
    sp_store_release(stream->env, self->lists);
    self->lists = NULL;
    self->out_bytes = 0;
    if (!sp_builder_reserve(out, sizes->batch_rows))
        return NULL;
    for (bool full = false; !full && sp_key_reader_fill(&self->reader);) {
        while (self->reader.at < self->reader.end) {
            if (self->reader.merged->new_keys[self->reader.at]) {
                full = out->batch.rows + self->keys_waiting == sizes->batch_rows ||
                       self->out_bytes >= sizes->batch_bytes;
                if (full)
                    break;
                start_group(self, sp_key_reader_key(&self->reader, self->reader.at));
            }
            if (!take_values(self))
                return NULL;
        }
        if (!copy_span(self))
            return NULL;
    }
    return sp_ok(stream->env) && out->batch.rows > 0 && end_storing(self) ? &out->batch : NULL;
}

static void release(sp_stream *stream)
{
    group_stream *self = (group_stream *)stream;
    sp_key_reader_close(&self->reader);
    sp_builder_free(self->out);
    sp_builder_free(self->key_cells);
    for (size_t i = 0; i < self->side_count; i++) {
        sp_builder_free(self->sides[i].list.rows);
        sp_list_builder_release(&self->sides[i].list);
    }
    sp_store_release(stream->env, self->lists);
}

sp_stream *sp_group_stream_open(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {.seek = seek, .next = next, .release = release};
    const spill_ds *ds = step->ds;
    const sp_sort_spec *specs = ds->def.args;
    size_t sides = ds->def.inputs[1] != NULL ? 2 : 1;
    group_stream *self = sp_stream_alloc(env, &methods, sizeof *self + sides * sizeof(group_input));
    if (self == NULL)
        return NULL;
    self->step = step;
    sp_key_reader_open(&self->reader, step, env);
    self->out = sp_builder_open(env, ds->def.type);
    self->key_width = specs->layout.key->width;
    self->key_cells = sp_builder_open(env, specs->layout.key);
    self->side_count = sides;
    for (size_t i = 0; i < sides; i++)
        self->sides[i].list =
            sp_list_builder_start(sp_builder_open(env, specs[i].layout.value), sp_list_limit(env));
    return sp_stream_ready(&self->stream);
}
