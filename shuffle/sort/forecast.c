#include "shuffle/sort/forecast.h"

#include <assert.h>

typedef struct merge_start {
    uint64_t rank;       /* how many items are in the slices that it skips */
    sp_sequence opening; /* an array of the first slice to read from each run */
} merge_start;

struct sp_forecast {
    sp_store *store;
    sp_store *run_store;
    size_t run_count;
    size_t tag_bytes;
    size_t start_count;
    sp_sequence *segments; /* for each start, an array of the slices needed until the next */
    merge_start starts[];
};

/* How far the merge of the fence keys has come in one run. */
typedef struct run_position {
    sp_sequence slice;
    size_t pages_read;
    sp_buffer pages; /* one chunk of the run's list of pages */
} run_position;

typedef struct forecaster {
    sp_env *env;
    sp_sorted_runs runs;
    sp_forecast *forecast;
    size_t starts_made;
    uint64_t passed_rows;
    uint64_t open_rows; /* in the current slices of all the runs */
    sp_reader *reader;
    sp_byte_writer writer;
    run_position *positions;
} forecaster;

struct sp_merge_cursor {
    sp_env *env;
    const sp_forecast *forecast;
    size_t slice_bytes;
    sp_loser_tree *tree;
    sp_reader *lists;
    sp_reader *slices;
    sp_buffer listed; /* the slices that the reader `slices` has been started on */
    size_t next;      /* the index of the next of those */
};

size_t sp_forecast_run_bytes(const sp_env *env, const sp_store *store, const sp_sorted_run *run)
{
    return 5 * sp_slice_bytes(env, store) / 2 + 1024 + run->longest_bytes;
}

/* A reader for each run would take more memory than all the rest, so the one reader finds its
 * place in the list again. That happens once in many thousand slices. */
static bool list_pages(forecaster *it, size_t run, size_t chunk_number)
{
    sp_buffer *pages = &it->positions[run].pages;
    pages->bytes = 0;
    sp_reader_start(it->reader, it->runs.store, &it->runs.runs[run].pages, 1);
    spill_str chunk;
    for (size_t i = 0; i <= chunk_number; i++) {
        if (!sp_reader_next(it->reader, &chunk))
            return sp_ok(it->env);
    }
    return sp_buffer_append(it->env, pages, chunk.ptr, chunk.len);
}

static bool load_page(void *arg, size_t run, size_t last_bytes, sp_buffer *fences)
{
    (void)last_bytes;
    forecaster *it = arg;
    run_position *in = &it->positions[run];
    size_t per_chunk = sp_slice_bytes(it->env, it->runs.store) / sizeof(sp_sequence);
    size_t index = in->pages_read % per_chunk;
    if (index == 0 && !list_pages(it, run, in->pages_read / per_chunk))
        return false;
    if (index == in->pages.bytes / sizeof(sp_sequence))
        return true;
    in->pages_read++;
    const sp_sequence *page = (sp_sequence *)in->pages.data + index;
    sp_reader_start(it->reader, it->runs.store, page, 1);
    return sp_load_bytes(it->env, it->reader, page->bytes, fences);
}

static bool make_start(forecaster *it)
{
    sp_forecast *forecast = it->forecast;
    size_t number = it->starts_made++;
    merge_start *made = &forecast->starts[number];
    if (number > 0 && !sp_byte_writer_finish(&it->writer, &forecast->segments[number - 1]))
        return false;
    if (number > 0 && made[-1].rank == it->passed_rows) {
        *made = made[-1];
        return true;
    }
    made->rank = it->passed_rows;
    for (size_t i = 0; i < it->runs.count; i++) {
        if (!sp_byte_writer_add(&it->writer, &it->positions[i].slice, sizeof(sp_sequence)))
            return false;
    }
    return sp_byte_writer_finish(&it->writer, &made->opening);
}

static bool pass_fences(forecaster *it, const sp_merged *fences, sp_merge_starts starts)
{
    for (size_t i = 0; i < fences->count; i++) {
        while (it->starts_made < starts.count &&
               !starts.passes(starts.arg, it->starts_made, fences->keys[i],
                              it->passed_rows + it->open_rows)) {
            if (!make_start(it))
                return false;
        }
        sp_sequence *slice = &it->positions[fences->sources[i]].slice;
        it->passed_rows += slice->rows;
        it->open_rows -= slice->rows;
        memcpy(slice, fences->values[i].ptr, sizeof *slice);
        it->open_rows += slice->rows;
        if (!sp_byte_writer_add(&it->writer, slice, sizeof *slice))
            return false;
    }
    return true;
}

static bool plan(forecaster *it, sp_loser_tree *tree, sp_merge_starts starts)
{
    for (size_t i = 0; i < it->runs.count; i++) {
        it->positions[i].slice = it->runs.runs[i].first;
        it->open_rows += it->positions[i].slice.rows;
    }
    if (!make_start(it) || !sp_loser_tree_start(tree, 0))
        return false;
    for (const sp_merged *fences;
         (fences = sp_loser_tree_next(tree)) != NULL && pass_fences(it, fences, starts);) {
    }
    while (sp_ok(it->env) && it->starts_made < starts.count && make_start(it)) {
    }
    return sp_ok(it->env) &&
           sp_byte_writer_finish(&it->writer, &it->forecast->segments[starts.count - 1]) &&
           sp_writer_flush(it->writer.blocks);
}

static bool passes_all(const void *arg, size_t start_number, spill_str key, uint64_t rank)
{
    (void)arg, (void)start_number, (void)key, (void)rank;
    return true;
}

sp_forecast *sp_forecast_make(sp_env *env, sp_sorted_runs runs, sp_merge_starts starts)
{
    assert(starts.count > 0);
    sp_forecast *forecast = sp_alloc(
        env, sizeof *forecast + starts.count * (sizeof(merge_start) + sizeof(sp_sequence)));
    if (forecast == NULL)
        return NULL;
    *forecast = (sp_forecast){sp_store_temporary(env, sp_scratch_of(env)),
                              runs.store,
                              runs.count,
                              runs.tag_bytes,
                              starts.count,
                              (sp_sequence *)(forecast->starts + starts.count)};
    forecaster it = {env, runs, forecast, .reader = sp_reader_open(env),
                     .positions = sp_alloc(env, runs.count * sizeof(run_position))};
    sp_loser_tree *tree = sp_loser_tree_open(env, runs.count, runs.tag_bytes, load_page, &it);
    sp_writer *blocks = sp_ok(env) ? sp_writer_open(env, forecast->store) : NULL;
    bool ok = blocks != NULL &&
              sp_byte_writer_open(env, &it.writer, blocks, sp_slice_bytes(env, forecast->store)) &&
              plan(&it, tree, starts);

    sp_byte_writer_close(env, &it.writer);
    sp_writer_free(blocks);
    sp_loser_tree_free(tree);
    sp_reader_free(it.reader);
    for (size_t i = 0; it.positions != NULL && i < runs.count; i++)
        sp_buffer_free(env, &it.positions[i].pages);
    sp_free(env, it.positions);
    if (ok)
        return forecast;
    sp_forecast_free(env, forecast);
    return NULL;
}

void sp_forecast_free(sp_env *env, sp_forecast *forecast)
{
    if (forecast != NULL)
        sp_store_release(env, forecast->store);
    sp_free(env, forecast);
}

static void turn_to_listed(sp_merge_cursor *it)
{
    it->next = 0;
    sp_reader_start(it->slices, it->forecast->run_store, it->listed.data,
                    it->listed.bytes / sizeof(sp_sequence));
}

static bool load_slice(void *arg, size_t run, size_t last_bytes, sp_buffer *items)
{
    (void)run;
    sp_merge_cursor *it = arg;
    if (last_bytes > 0 && last_bytes < it->slice_bytes)
        return true;
    if (it->next == it->listed.bytes / sizeof(sp_sequence)) {
        spill_str chunk;
        it->listed.bytes = 0;
        if (!sp_reader_next(it->lists, &chunk) ||
            !sp_buffer_append(it->env, &it->listed, chunk.ptr, chunk.len))
            return false;
        turn_to_listed(it);
    }
    const sp_sequence *slice = (sp_sequence *)it->listed.data + it->next++;
    return sp_load_bytes(it->env, it->slices, slice->bytes, items);
}

sp_merge_cursor *sp_merge_cursor_open(sp_env *env, const sp_forecast *forecast)
{
    sp_merge_cursor *it = sp_alloc(env, sizeof *it);
    if (it == NULL)
        return NULL;
    *it = (sp_merge_cursor){
        env,
        forecast,
        .slice_bytes = sp_slice_bytes(env, forecast->run_store),
        .tree = sp_loser_tree_open(env, forecast->run_count, forecast->tag_bytes, load_slice, it),
        .lists = sp_reader_open(env),
        .slices = sp_reader_open(env)};
    if (sp_ok(env))
        return it;
    sp_merge_cursor_free(it);
    return NULL;
}

void sp_merge_cursor_free(sp_merge_cursor *cursor)
{
    if (cursor == NULL)
        return;
    sp_loser_tree_free(cursor->tree);
    sp_reader_free(cursor->lists);
    sp_reader_free(cursor->slices);
    sp_buffer_free(cursor->env, &cursor->listed);
    sp_free(cursor->env, cursor);
}

bool sp_merge_cursor_start(sp_merge_cursor *cursor, size_t start_number)
{
    assert(start_number < cursor->forecast->start_count);
    const sp_forecast *forecast = cursor->forecast;
    const merge_start *from = &forecast->starts[start_number];
    sp_reader_start(cursor->lists, forecast->store, &from->opening, 1);
    if (!sp_load_bytes(cursor->env, cursor->lists, from->opening.bytes, &cursor->listed))
        return false;
    turn_to_listed(cursor);
    sp_reader_start(cursor->lists, forecast->store, forecast->segments + start_number,
                    forecast->start_count - start_number);
    return sp_loser_tree_start(cursor->tree, from->rank);
}

const sp_merged *sp_merge_cursor_next(sp_merge_cursor *cursor)
{
    return sp_loser_tree_next(cursor->tree);
}

bool sp_merge_runs(sp_env *env, sp_sorted_runs runs, uint64_t limit, sp_merged_fn *take, void *arg)
{
    sp_forecast *forecast = sp_forecast_make(env, runs, (sp_merge_starts){1, passes_all, NULL});
    sp_merge_cursor *cursor = forecast == NULL ? NULL : sp_merge_cursor_open(env, forecast);
    if (cursor != NULL && sp_merge_cursor_start(cursor, 0)) {
        for (const sp_merged *merged;
             (merged = sp_merge_cursor_next(cursor)) != NULL && merged->rank < limit &&
             take(arg, merged, sp_min(merged->count, limit - merged->rank));) {
        }
    }
    sp_merge_cursor_free(cursor);
    sp_forecast_free(env, forecast);
    return sp_ok(env);
}
