#include "ops/wide/merge_join.h"

#include "ops/wide/join_step.h"
#include "ops/wide/joined_rows.h"
#include "ops/wide/key_sort.h"
#include "shuffle/hash/scatter.h"

/* The sort's inputs. */
enum { SORTED_RIGHT, SORTED_LEFT };

typedef struct merge_join {
    sp_key_sort sort;
    sp_sort_spec specs[2];
} merge_join;

/* The current key's right values. */
typedef struct right_values {
    bool exist;
    sp_buffer views; /* a spill_str for each that is not stored */
    size_t copied;   /* how many of those point into `copies`, and not to merged items */
    sp_arena copies;
    size_t copied_bytes;
    sp_runs *stored;     /* a single run, once they have outgrown the memory */
    sp_scatter *scatter; /* while that is being written */
    sp_record_reader *reader;
} right_values;

typedef struct sorted_join_stream {
    sp_stream stream;
    const sp_join_spec *spec;
    sp_key_reader reader;
    right_values right;
    spill_str key;
    sp_buffer key_copy;
    bool is_matched; /* the right values have been output */
    /* The left value that is being paired, and the right values that it has yet to meet. */
    bool is_pairing;
    spill_str left;
    const spill_str *partners;
    size_t partner_count;
    sp_joined joined;
    size_t joined_bytes;
    sp_builder *out;
} sorted_join_stream;

static size_t view_count(const right_values *right)
{
    return right->views.bytes / sizeof(spill_str);
}

static void forget_right(sp_env *env, right_values *right)
{
    if (right->stored != NULL) {
        sp_record_reader_free(right->reader);
        sp_scatter_free(right->scatter);
        sp_runs_release(env, right->stored);
        right->reader = NULL;
        right->scatter = NULL;
        right->stored = NULL;
    }
    right->exist = false;
    right->views.bytes = right->copied = right->copied_bytes = 0;
}

static bool store_right(sp_env *env, right_values *right)
{
    static const uint64_t hashes[SP_BATCH_ROWS];
    if (right->stored == NULL &&
        ((right->stored = sp_runs_open_range(env, (sp_partitioning){1, SP_PARTITION_SHIFT, 0}, 0, 1,
                                             false)) == NULL ||
         (right->scatter =
              sp_scatter_open(env, right->stored, 0, 0, 1, env->shared->block_bytes)) == NULL))
        return false;
    for (size_t first = 0, count = view_count(right); first < count; first += SP_BATCH_ROWS) {
        sp_records records = {sp_min(count - first, SP_BATCH_ROWS),
                              (spill_str *)right->views.data + first, NULL, hashes};
        if (!sp_scatter_add(right->scatter, &records))
            return false;
    }
    right->views.bytes = right->copied = 0;
    return true;
}

/* Makes the current key and its right values outlast the merged items. */
static bool hold_right(sorted_join_stream *self)
{
    sp_env *env = self->stream.env;
    right_values *right = &self->right;
    spill_str *views = right->views.data;
    if (right->copied == 0)
        sp_arena_reset(env, &right->copies);
    if (view_count(right) == right->copied)
        return true;
    if (self->key.ptr != self->key_copy.data) {
        sp_buffer_clear(env, &self->key_copy);
        if (!sp_buffer_reserve(env, &self->key_copy, self->key.len + 1))
            return false;
        self->key.ptr = memcpy(self->key_copy.data, self->key.ptr, self->key.len);
    }
    for (size_t i = right->copied; i < view_count(right); i++)
        right->copied_bytes += sizeof *views + views[i].len;
    if (right->copied_bytes > env->sizes.large_bytes / 4)
        return store_right(env, right);
    for (; right->copied < view_count(right); right->copied++) {
        spill_str *view = &views[right->copied];
        char *copy = sp_arena_bytes(env, &right->copies, view->len + 1);
        if (copy == NULL)
            return false;
        view->ptr = memcpy(copy, view->ptr, view->len);
    }
    return true;
}

static bool start_pairing(sorted_join_stream *self, spill_str left)
{
    sp_env *env = self->stream.env;
    right_values *right = &self->right;
    if (right->stored != NULL && right->reader == NULL &&
        !(store_right(env, right) && sp_scatter_finish(right->scatter) &&
          (right->reader = sp_record_reader_open(env)) != NULL))
        return false;
    if (right->stored != NULL)
        sp_runs_start(right->stored, 0, right->reader);
    self->is_pairing = self->is_matched = true;
    self->left = left;
    self->partners = right->views.data;
    self->partner_count = view_count(right);
    return true;
}

static void put_row(sorted_join_stream *self, spill_str left, spill_str right)
{
    sp_joined *joined = &self->joined;
    joined->keys[joined->count] = self->key;
    joined->values[SP_LEFT][joined->count] = left;
    joined->values[SP_RIGHT][joined->count++] = right;
    self->joined_bytes += self->key.len + left.len + right.len;
}

/* Makes the left value's next row. Returns false if the rows so far must be output first, because
 * they point to stored values that reading on would replace. */
static bool pair(sorted_join_stream *self)
{
    sp_records records;
    if (self->partner_count > 0) {
        self->partner_count--;
        put_row(self, self->left, *self->partners++);
    } else if (self->right.stored != NULL && self->joined.count > 0) {
        return false;
    } else if (self->right.stored != NULL && sp_record_reader_next(self->right.reader, &records)) {
        self->partners = records.keys;
        self->partner_count = records.count;
    } else {
        self->is_pairing = false;
    }
    return sp_ok(self->stream.env);
}

/* Whether the key that has just ended has right values that still have to make rows alone. */
static bool has_unmatched_right(const sorted_join_stream *self)
{
    return self->right.exist && !self->is_matched && self->spec->keeps_unmatched[SP_RIGHT];
}

static bool take_item(sorted_join_stream *self)
{
    sp_key_reader *reader = &self->reader;
    const sp_join_spec *spec = self->spec;
    right_values *right = &self->right;
    if (reader->merged->new_keys[reader->at]) {
        if (has_unmatched_right(self))
            return start_pairing(self, (spill_str){0});
        forget_right(self->stream.env, right);
        self->is_matched = false;
    }
    size_t item = reader->at++;
    spill_str value = reader->merged->values[item];
    self->key = sp_key_reader_key(reader, item);
    if (reader->merged->tags[item] >> SP_TAG_SIDE_SHIFT == SORTED_RIGHT) {
        right->exist = true;
        return !spec->joins ||
               sp_buffer_append(self->stream.env, &right->views, &value, sizeof value);
    }
    if (spec->joins && right->exist)
        return start_pairing(self, value);
    if (right->exist != spec->keeps_unmatched[SP_LEFT])
        put_row(self, value, (spill_str){0});
    return true;
}

/* Does the next bit of work. Returns false when the batch must end, and on error. */
static bool advance(sorted_join_stream *self)
{
    if (self->is_pairing)
        return pair(self);
    if (self->reader.at < self->reader.end)
        return take_item(self);
    if (self->joined.count > 0 || !hold_right(self))
        return false;
    return sp_key_reader_fill(&self->reader) ||
           (sp_ok(self->stream.env) && has_unmatched_right(self) &&
            start_pairing(self, (spill_str){0}));
}

static const sp_batch *next(sp_stream *stream)
{
    sorted_join_stream *self = (sorted_join_stream *)stream;
    const sp_sizes *sizes = &stream->env->sizes;
    self->joined.count = self->joined_bytes = 0;
    while (self->joined.count < sizes->batch_rows && self->joined_bytes < sizes->batch_bytes &&
           advance(self)) {
    }
    return sp_ok(stream->env) && self->joined.count > 0
               ? sp_unpack_joined(self->out, self->spec, &self->joined)
               : NULL;
}

static bool seek(sp_stream *stream, size_t piece)
{
    sorted_join_stream *self = (sorted_join_stream *)stream;
    forget_right(stream->env, &self->right);
    self->is_pairing = false;
    return sp_key_reader_seek(&self->reader, piece);
}

static void release(sp_stream *stream)
{
    sorted_join_stream *self = (sorted_join_stream *)stream;
    forget_right(stream->env, &self->right);
    sp_buffer_free(stream->env, &self->right.views);
    sp_arena_free(stream->env, &self->right.copies);
    sp_buffer_free(stream->env, &self->key_copy);
    sp_key_reader_close(&self->reader);
    sp_builder_free(self->out);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {.seek = seek, .next = next, .release = release};
    sorted_join_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->spec = sp_join_spec_of(step);
    sp_key_reader_open(&self->reader, step, env);
    self->out = sp_builder_open(env, step->ds->def.type);
    return sp_stream_ready(&self->stream);
}

static bool plan(sp_step *step)
{
    merge_join *it = (merge_join *)step->state;
    const sp_reduction *sides = sp_join_spec_of(step)->sides;
    it->specs[SORTED_RIGHT] = (sp_sort_spec){.layout = sides[SP_RIGHT].layout, .limit = UINT64_MAX};
    it->specs[SORTED_LEFT] = (sp_sort_spec){.layout = sides[SP_LEFT].layout, .limit = UINT64_MAX};
    it->sort.sort.specs = it->specs;
    if (!sp_external_sort_plan(step))
        return false;
    unsigned right_needs = step->input_needs[SORTED_RIGHT];
    step->input_needs[SP_LEFT] = step->input_needs[SORTED_LEFT];
    step->input_needs[SP_RIGHT] = right_needs;
    return true;
}

static bool prepare(sp_step *step)
{
    sp_step *left = step->inputs[SP_LEFT];
    step->inputs[SORTED_RIGHT] = step->inputs[SP_RIGHT];
    step->inputs[SORTED_LEFT] = left;
    return sp_key_sort_prepare(step);
}

const sp_operator sp_merge_join_operator = {.state_bytes = sizeof(merge_join),
                                            .plan = plan,
                                            .prepare = prepare,
                                            .partition_of = sp_key_sort_partition_of,
                                            .open = open_stream,
                                            .release = sp_external_sort_release};
