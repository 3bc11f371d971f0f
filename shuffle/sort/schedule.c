#include "shuffle/sort/schedule.h"

typedef struct stop {
    uint64_t rank;       /* the items in the slices before its own */
    sp_sequence opening; /* those, as an array */
} stop;

struct sp_schedule {
    sp_store *store;
    sp_store *run_store;
    size_t run_count;
    size_t tag_bytes;
    size_t stop_count;
    sp_sequence *legs; /* arrays of the slices that are needed from each stop to the next */
    stop stops[];
};

/* Where the planner is in one run. */
typedef struct lane {
    sp_sequence slice;
    size_t pages_read;
    sp_buffer pages; /* one chunk of their list */
} lane;

typedef struct planner {
    sp_env *env;
    sp_sorted_runs runs;
    sp_schedule *schedule;
    size_t stops_made;
    uint64_t passed_rows;
    uint64_t open_rows; /* in the lanes' slices */
    sp_reader *reader;
    sp_strip strip;
    lane *lanes;
} planner;

struct sp_follower {
    sp_env *env;
    const sp_schedule *schedule;
    size_t slice_bytes;
    sp_tournament *tournament;
    sp_reader *lists;
    sp_reader *slices;
    sp_buffer listed; /* the slices that that reader has been turned to */
    size_t next;      /* among them */
};

size_t sp_schedule_run_bytes(const sp_env *env, const sp_store *store, const sp_sorted_run *run)
{
    return 5 * sp_slice_bytes(env, store) / 2 + 1024 + run->longest_bytes;
}

/* A reader for each run would take more memory than all the rest, so the one reader finds its
 * place in the list again. That happens once in many thousand slices. */
static bool list_pages(planner *it, size_t run, size_t chunk_number)
{
    sp_buffer *pages = &it->lanes[run].pages;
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
    planner *it = arg;
    lane *in = &it->lanes[run];
    size_t per_chunk = sp_slice_bytes(it->env, it->runs.store) / sizeof(sp_sequence);
    size_t index = in->pages_read % per_chunk;
    if (index == 0 && !list_pages(it, run, in->pages_read / per_chunk))
        return false;
    if (index == in->pages.bytes / sizeof(sp_sequence))
        return true;
    in->pages_read++;
    const sp_sequence *page = (sp_sequence *)in->pages.data + index;
    sp_reader_start(it->reader, it->runs.store, page, 1);
    return sp_strip_load(it->env, it->reader, page->bytes, fences);
}

static bool make_stop(planner *it)
{
    sp_schedule *schedule = it->schedule;
    size_t number = it->stops_made++;
    stop *made = &schedule->stops[number];
    if (number > 0 && !sp_strip_cut(&it->strip, &schedule->legs[number - 1]))
        return false;
    if (number > 0 && made[-1].rank == it->passed_rows) {
        *made = made[-1];
        return true;
    }
    made->rank = it->passed_rows;
    for (size_t i = 0; i < it->runs.count; i++) {
        if (!sp_strip_add(&it->strip, &it->lanes[i].slice, sizeof(sp_sequence)))
            return false;
    }
    return sp_strip_cut(&it->strip, &made->opening);
}

static bool pass_fences(planner *it, const sp_merged *fences, sp_stops stops)
{
    for (size_t i = 0; i < fences->count; i++) {
        while (it->stops_made < stops.count &&
               !stops.passes(stops.arg, it->stops_made, fences->keys[i],
                             it->passed_rows + it->open_rows)) {
            if (!make_stop(it))
                return false;
        }
        sp_sequence *slice = &it->lanes[fences->sources[i]].slice;
        it->passed_rows += slice->rows;
        it->open_rows -= slice->rows;
        memcpy(slice, fences->values[i].ptr, sizeof *slice);
        it->open_rows += slice->rows;
        if (!sp_strip_add(&it->strip, slice, sizeof *slice))
            return false;
    }
    return true;
}

static bool plan(planner *it, sp_tournament *tournament, sp_stops stops)
{
    for (size_t i = 0; i < it->runs.count; i++) {
        it->lanes[i].slice = it->runs.runs[i].first;
        it->open_rows += it->lanes[i].slice.rows;
    }
    if (!make_stop(it) || !sp_tournament_start(tournament, 0))
        return false;
    for (const sp_merged *fences;
         (fences = sp_tournament_next(tournament)) != NULL && pass_fences(it, fences, stops);) {
    }
    while (sp_ok(it->env) && it->stops_made < stops.count && make_stop(it)) {
    }
    return sp_ok(it->env) && sp_strip_cut(&it->strip, &it->schedule->legs[stops.count - 1]) &&
           sp_writer_flush(it->strip.blocks);
}

static bool passes_all(const void *arg, size_t stop_number, spill_str key, uint64_t rank)
{
    (void)arg, (void)stop_number, (void)key, (void)rank;
    return true;
}

sp_schedule *sp_schedule_make(sp_env *env, sp_sorted_runs runs, sp_stops stops)
{
    sp_schedule *schedule =
        sp_alloc(env, sizeof *schedule + stops.count * (sizeof(stop) + sizeof(sp_sequence)));
    if (schedule == NULL)
        return NULL;
    *schedule = (sp_schedule){sp_store_temporary(env, sp_scratch_of(env)),
                              runs.store,
                              runs.count,
                              runs.tag_bytes,
                              stops.count,
                              (sp_sequence *)(schedule->stops + stops.count)};
    planner it = {env, runs, schedule, .reader = sp_reader_open(env),
                  .lanes = sp_alloc(env, runs.count * sizeof(lane))};
    sp_tournament *tournament = sp_tournament_open(env, runs.count, runs.tag_bytes, load_page, &it);
    sp_writer *blocks = sp_ok(env) ? sp_writer_open(env, schedule->store) : NULL;
    bool ok = blocks != NULL &&
              sp_strip_open(env, &it.strip, blocks, sp_slice_bytes(env, schedule->store)) &&
              plan(&it, tournament, stops);

    sp_strip_close(env, &it.strip);
    sp_writer_free(blocks);
    sp_tournament_free(tournament);
    sp_reader_free(it.reader);
    for (size_t i = 0; it.lanes != NULL && i < runs.count; i++)
        sp_buffer_free(env, &it.lanes[i].pages);
    sp_free(env, it.lanes);
    if (ok)
        return schedule;
    sp_schedule_free(env, schedule);
    return NULL;
}

void sp_schedule_free(sp_env *env, sp_schedule *schedule)
{
    if (schedule != NULL)
        sp_store_release(env, schedule->store);
    sp_free(env, schedule);
}

static void turn_to_listed(sp_follower *it)
{
    it->next = 0;
    sp_reader_start(it->slices, it->schedule->run_store, it->listed.data,
                    it->listed.bytes / sizeof(sp_sequence));
}

static bool load_slice(void *arg, size_t run, size_t last_bytes, sp_buffer *items)
{
    (void)run;
    sp_follower *it = arg;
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
    return sp_strip_load(it->env, it->slices, slice->bytes, items);
}

sp_follower *sp_follower_open(sp_env *env, const sp_schedule *schedule)
{
    sp_follower *it = sp_alloc(env, sizeof *it);
    if (it == NULL)
        return NULL;
    *it = (sp_follower){env,
                        schedule,
                        .slice_bytes = sp_slice_bytes(env, schedule->run_store),
                        .tournament = sp_tournament_open(env, schedule->run_count,
                                                         schedule->tag_bytes, load_slice, it),
                        .lists = sp_reader_open(env),
                        .slices = sp_reader_open(env)};
    if (sp_ok(env))
        return it;
    sp_follower_free(it);
    return NULL;
}

void sp_follower_free(sp_follower *follower)
{
    if (follower == NULL)
        return;
    sp_tournament_free(follower->tournament);
    sp_reader_free(follower->lists);
    sp_reader_free(follower->slices);
    sp_buffer_free(follower->env, &follower->listed);
    sp_free(follower->env, follower);
}

bool sp_follower_start(sp_follower *follower, size_t stop_number)
{
    const sp_schedule *schedule = follower->schedule;
    const stop *from = &schedule->stops[stop_number];
    sp_reader_start(follower->lists, schedule->store, &from->opening, 1);
    if (!sp_strip_load(follower->env, follower->lists, from->opening.bytes, &follower->listed))
        return false;
    turn_to_listed(follower);
    sp_reader_start(follower->lists, schedule->store, schedule->legs + stop_number,
                    schedule->stop_count - stop_number);
    return sp_tournament_start(follower->tournament, from->rank);
}

const sp_merged *sp_follower_next(sp_follower *follower)
{
    return sp_tournament_next(follower->tournament);
}

bool sp_merge_runs(sp_env *env, sp_sorted_runs runs, uint64_t most, sp_merged_fn *take, void *arg)
{
    sp_schedule *schedule = sp_schedule_make(env, runs, (sp_stops){1, passes_all, NULL});
    sp_follower *follower = schedule == NULL ? NULL : sp_follower_open(env, schedule);
    if (follower != NULL && sp_follower_start(follower, 0)) {
        for (const sp_merged *merged;
             (merged = sp_follower_next(follower)) != NULL && merged->rank < most &&
             take(arg, merged, sp_min(merged->count, most - merged->rank));) {
        }
    }
    sp_follower_free(follower);
    sp_schedule_free(env, schedule);
    return sp_ok(env);
}
