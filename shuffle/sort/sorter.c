#include "shuffle/sort/sorter.h"

#include <assert.h>

#include "base/hash.h"
#include "shuffle/sort/radix.h"

enum {
    BUFFER_BYTES_MAX = 64 << 20,
    ENTRY_BYTES = 2 * sizeof(sp_sort_entry),
    MERGED_SLICES_BYTES_MAX = 4 << 20, /* a merge holds a slice of each run */
    FAN_IN_FORCED = 6,
    RUNS_KEPT_MIN = 256,
    SURPLUS_MIN = 4096,
    RECENT_KEYS_MAX = 1 << 17,
    KEYS_HASHED_AT_ONCE = 256,
    WRITTEN_AT_ONCE = 32,
    PREFETCH_ITEMS = 96,
};

const sp_grant_request sp_sorter_request = {SP_GRANT_BYTES_MIN, BUFFER_BYTES_MAX};

struct sp_sorter {
    sp_env *env;
    sp_sorter_options options;
    sp_run_writer *writer;
    sp_buffer runs; /* neighbours only are merged, which keeps the sort stable */

    char *items; /* their entries follow them, when it is time to sort */
    size_t capacity_bytes;
    size_t used_bytes;
    size_t count;
};

sp_sorter *sp_sorter_open(sp_env *env, sp_sorter_options options)
{
    assert(options.tag_bytes == 0 || options.tag_bytes == sizeof(uint32_t));
    sp_run_writer *writer = sp_run_writer_open(env, options.store, options.tag_bytes);
    sp_sorter *sorter = writer == NULL ? NULL : sp_alloc(env, sizeof *sorter);
    if (sorter == NULL)
        sp_run_writer_free(writer);
    else
        *sorter = (sp_sorter){env, options, .writer = writer};
    return sorter;
}

static void drop_buffer(sp_sorter *sorter)
{
    sp_free(sorter->env, sorter->items);
    sorter->items = NULL;
    sorter->capacity_bytes = 0;
}

void sp_sorter_free(sp_sorter *sorter)
{
    if (sorter == NULL)
        return;
    drop_buffer(sorter);
    sp_run_writer_free(sorter->writer);
    sp_buffer_free(sorter->env, &sorter->runs);
    sp_free(sorter->env, sorter);
}

static sp_sorted_runs runs_of(const sp_sorter *sorter)
{
    return (sp_sorted_runs){sorter->options.store, sorter->options.tag_bytes, sorter->runs.data,
                            sorter->runs.bytes / sizeof(sp_sorted_run)};
}

static size_t fan_in_max(const sp_sorter *sorter)
{
    return sorter->env->shared->tuning.table_bytes != 0
               ? FAN_IN_FORCED
               : MERGED_SLICES_BYTES_MAX / sorter->writer->slice_bytes;
}

/* The runs and memory that a merge takes, or a limit on them. */
typedef struct merge_cost {
    size_t runs;
    size_t bytes;
} merge_cost;

static merge_cost with_run(const sp_sorter *sorter, merge_cost it, const sp_sorted_run *run)
{
    return (merge_cost){it.runs + 1,
                        it.bytes + sp_forecast_run_bytes(sorter->env, sorter->options.store, run)};
}

static merge_cost cost_of(const sp_sorter *sorter, sp_sorted_runs runs)
{
    merge_cost total = {0};
    for (size_t i = 0; i < runs.count; i++)
        total = with_run(sorter, total, &runs.runs[i]);
    return total;
}

static bool is_within(merge_cost it, merge_cost limit)
{
    return it.runs <= 2 || (it.runs <= limit.runs && it.bytes <= limit.bytes);
}

/* Chooses the runs to merge next. It starts with the smallest pair of neighbours, and adds no more
 * than it takes to reach the goal. */
static sp_sorted_runs choose_runs(const sp_sorter *sorter, merge_cost total, merge_cost goal)
{
    sp_sorted_runs chosen = runs_of(sorter);
    const sp_sorted_run *runs = chosen.runs;
    size_t first = 0;
    for (size_t i = 1; i + 1 < chosen.count; i++) {
        if (runs[i].pages.bytes + runs[i + 1].pages.bytes <
            runs[first].pages.bytes + runs[first + 1].pages.bytes)
            first = i;
    }
    merge_cost limit = {fan_in_max(sorter), sorter->options.memory_bytes};
    merge_cost taken =
        with_run(sorter, with_run(sorter, (merge_cost){0}, &runs[first]), &runs[first + 1]);
    uint64_t taken_bytes = runs[first].pages.bytes + runs[first + 1].pages.bytes;
    while (!is_within(with_run(sorter,
                               (merge_cost){total.runs - taken.runs, total.bytes - taken.bytes},
                               &runs[first]),
                      goal)) {
        size_t end = first + taken.runs;
        bool leftward = end == chosen.count ||
                        (first > 0 && runs[first - 1].pages.bytes < runs[end].pages.bytes);
        const sp_sorted_run *next = &runs[leftward ? first - 1 : end];
        if (next->pages.bytes > 2 * taken_bytes || !is_within(with_run(sorter, taken, next), limit))
            break;
        taken = with_run(sorter, taken, next);
        taken_bytes += next->pages.bytes;
        first -= leftward;
    }
    chosen.runs += first;
    chosen.count = taken.runs;
    return chosen;
}

static bool write_merged(void *writer, const sp_merged *merged, size_t count)
{
    return sp_run_writer_add(writer, merged->keys, merged->values, count);
}

static bool merge_down_to(sp_sorter *sorter, merge_cost goal)
{
    drop_buffer(sorter);
    while (sp_writer_flush(sorter->writer->blocks)) {
        sp_sorted_runs all = runs_of(sorter);
        merge_cost total = cost_of(sorter, all);
        if (is_within(total, goal))
            return true;
        sp_sorted_runs some = choose_runs(sorter, total, goal);
        size_t memory_bytes = sorter->options.memory_bytes;
        size_t spare_bytes = memory_bytes - sp_min(memory_bytes, cost_of(sorter, some).bytes);
        if (!sp_merge_runs(sorter->env, some, sorter->options.limit, spare_bytes, write_merged,
                           sorter->writer) ||
            !sp_run_writer_finish(sorter->writer, some.runs))
            return false;
        sp_sorted_run *rest = some.runs + some.count;
        memmove(some.runs + 1, rest, (size_t)(all.runs + all.count - rest) * sizeof *rest);
        sorter->runs.bytes -= (some.count - 1) * sizeof *rest;
    }
    return false;
}

bool sp_sorter_add_runs(sp_sorter *sorter, const sp_sorted_run *runs, size_t count)
{
    return count == 0 || sp_buffer_append(sorter->env, &sorter->runs, runs, count * sizeof *runs);
}

bool sp_sorter_has_surplus(const sp_sorter *sorter)
{
    return sorter->count / 2 >= sorter->options.limit &&
           (sorter->count >= SURPLUS_MIN || sorter->used_bytes >= sorter->capacity_bytes / 8);
}

/* The latest entry whose key has some hash. */
typedef struct recent_key {
    uint32_t hash;
    uint32_t entry; /* counted from 1, so that 0 marks an empty slot */
} recent_key;

static bool have_same_key(const char *items, sp_sort_entry a, sp_sort_entry b)
{
    return a.word == b.word && a.key_bytes == b.key_bytes &&
           (a.key_bytes <= sizeof a.word ||
            sp_equal_padded(items + a.key_offset, items + b.key_offset, a.key_bytes));
}

/* Lets entries replace recent ones with the same key, and returns how many are left. It gives up
 * where keys rarely repeat. Its table lies in the room that the radix sort needs later. */
static size_t drop_replaced(const sp_sorter *sorter, sp_sort_entry *entries)
{
    size_t slots = sp_min((size_t)1 << sp_log2(sorter->count), RECENT_KEYS_MAX);
    recent_key *recent = memset(entries + sorter->count, 0, slots * sizeof *recent);
    size_t kept = 0;
    size_t done = 0;
    while (done < sorter->count && (kept <= slots / 2 || kept < done - done / 8)) {
        spill_str keys[KEYS_HASHED_AT_ONCE];
        uint64_t hashes[KEYS_HASHED_AT_ONCE];
        size_t some = sp_min(sorter->count - done, KEYS_HASHED_AT_ONCE);
        for (size_t i = 0; i < some; i++)
            keys[i] = (spill_str){sorter->items + entries[done + i].key_offset,
                                  entries[done + i].key_bytes};
        sp_hash_keys(sorter->env, keys, some, 0, hashes);
        for (size_t i = 0; i < some; i++, done++) {
            recent_key *slot = &recent[hashes[i] & (slots - 1)];
            uint32_t hash = (uint32_t)(hashes[i] >> 32);
            if (slot->hash != hash || slot->entry == 0 ||
                !have_same_key(sorter->items, entries[slot->entry - 1], entries[done]))
                *slot = (recent_key){hash, (uint32_t)++kept};
            entries[slot->entry - 1] = entries[done];
        }
    }
    if (kept < done)
        memmove(entries + kept, entries + done, (sorter->count - done) * sizeof *entries);
    return kept + sorter->count - done;
}

static const sp_sort_entry *sort_items(sp_sorter *sorter)
{
    const char *items = sorter->items;
    sp_sort_entry *entries =
        (sp_sort_entry *)(sorter->items + sp_round_up(sorter->used_bytes, sizeof *entries));
    const char *at = items;
    for (size_t i = 0; i < sorter->count; i++) {
        sp_item item = sp_item_at(at, sorter->options.tag_bytes);
        entries[i] = (sp_sort_entry){sp_sort_word(item.key.ptr, item.key.len),
                                     (uint32_t)(item.key.ptr - items), (uint32_t)item.key.len};
        at = item.value.ptr + item.value.len;
    }
    if (sorter->options.keeps_last)
        sorter->count = drop_replaced(sorter, entries);
    /* Input is often in order already. If it is not, that soon shows. */
    size_t ascending = 1;
    while (ascending < sorter->count && entries[ascending - 1].word < entries[ascending].word)
        ascending++;
    if (ascending < sorter->count)
        sp_radix_sort(items, entries, entries + sorter->count, sorter->count);
    return entries;
}

bool sp_sorter_make_run(sp_sorter *sorter, sp_item *last)
{
    const sp_sort_entry *entries = sort_items(sorter);
    size_t count = sp_min(sorter->count, sorter->options.limit);
    sorter->used_bytes = sorter->count = 0;
    for (size_t first = 0; first < count; first += WRITTEN_AT_ONCE) {
        spill_str keys[WRITTEN_AT_ONCE];
        spill_str values[WRITTEN_AT_ONCE];
        size_t some = sp_min(count - first, WRITTEN_AT_ONCE);
        for (size_t i = 0; i < some; i++) {
            const char *ahead =
                sorter->items + entries[sp_min(first + i + PREFETCH_ITEMS, count - 1)].key_offset;
            __builtin_prefetch(ahead - 2);
            __builtin_prefetch(ahead - 2 + SP_PAD - 1);
            sp_item item = sp_item_of_key(sorter->items + entries[first + i].key_offset,
                                          sorter->options.tag_bytes);
            keys[i] = item.key;
            values[i] = item.value;
        }
        if (!sp_run_writer_add(sorter->writer, keys, values, some))
            return false;
    }
    *last =
        sp_item_of_key(sorter->items + entries[count - 1].key_offset, sorter->options.tag_bytes);
    sp_sorted_run run;
    return sp_run_writer_finish(sorter->writer, &run) && sp_sorter_add_runs(sorter, &run, 1);
}

static bool flush_buffer(sp_sorter *sorter)
{
    sp_item last;
    return sorter->count == 0 || sp_sorter_make_run(sorter, &last);
}

static size_t usual_capacity(const sp_sorter *sorter)
{
    size_t forced_bytes = sorter->env->shared->tuning.table_bytes;
    return sp_min(sorter->options.memory_bytes,
                  forced_bytes != 0 ? forced_bytes : BUFFER_BYTES_MAX);
}

/* An item that is too large for the buffer gets one of its own. */
static bool make_room(sp_sorter *sorter, size_t bytes)
{
    if (bytes > SP_SORT_KEY_BYTES_MAX)
        return sp_fail(sorter->env, SPILL_ERR_DATA, "a record to sort is over the limit of 1 GiB");
    if (!flush_buffer(sorter))
        return false;
    size_t capacity = sp_max(usual_capacity(sorter), bytes);
    if (capacity == sorter->capacity_bytes)
        return true;
    drop_buffer(sorter);
    if ((capacity == bytes && !sp_admit_large(sorter->env, bytes)) ||
        (sorter->items = sp_alloc(sorter->env, capacity)) == NULL)
        return false;
    sorter->capacity_bytes = capacity;
    return true;
}

bool sp_sorter_add(sp_sorter *sorter, const sp_records *records, uint32_t tag)
{
    size_t fan_in = sp_max(fan_in_max(sorter), RUNS_KEPT_MIN);
    if (runs_of(sorter).count >= 2 * fan_in &&
        !(flush_buffer(sorter) && merge_down_to(sorter, (merge_cost){fan_in, SIZE_MAX})))
        return false;
    size_t hash_bytes = records->hashes != NULL ? SP_SORTER_HASH_BYTES : 0;
    size_t tag_bytes = sorter->options.tag_bytes;
    size_t extra_bytes =
        SP_ITEM_HEAD_BYTES_MAX + hash_bytes + tag_bytes + sizeof(sp_sort_entry) + ENTRY_BYTES;
    for (size_t i = 0; i < records->count; i++) {
        spill_str key = records->keys[i];
        spill_str value = sp_value_at(records->values, i);
        size_t bytes = key.len + value.len + extra_bytes;
        if (SP_RARELY(sorter->used_bytes + sorter->count * ENTRY_BYTES + bytes >
                      sorter->capacity_bytes) &&
            !make_room(sorter, bytes))
            return false;
        char *at =
            sp_item_put_head(sorter->items + sorter->used_bytes, hash_bytes + key.len, value.len);
        if (hash_bytes != 0)
            memcpy(at, &(uint64_t){__builtin_bswap64(records->hashes[i])}, sizeof(uint64_t));
        sp_copy_padded(at + hash_bytes, key.ptr, key.len);
        at += hash_bytes + key.len;
        if (tag_bytes != 0) {
            memcpy(at, &tag, sizeof tag);
            sp_copy_padded(at + sizeof tag, value.ptr, value.len);
        }
        sorter->used_bytes = (size_t)(at - sorter->items) + tag_bytes + value.len;
        sorter->count++;
    }
    if (sorter->capacity_bytes <= usual_capacity(sorter))
        return true;
    bool ok = flush_buffer(sorter);
    drop_buffer(sorter);
    return ok;
}

bool sp_sorter_is_nearly_full(const sp_sorter *sorter)
{
    return sorter->used_bytes + sorter->count * ENTRY_BYTES >= usual_capacity(sorter) / 4 * 3;
}

size_t sp_sorter_slice_bytes(const sp_sorter *sorter)
{
    return sorter->writer->slice_bytes;
}

bool sp_sorter_take_runs(sp_sorter *sorter, sp_sorted_runs *runs)
{
    bool ok = flush_buffer(sorter);
    *runs = runs_of(sorter);
    sorter->runs.bytes = 0;
    return ok;
}

bool sp_sorter_finish(sp_sorter *sorter, size_t merge_bytes, size_t sorters, sp_sorted_runs *runs)
{
    bool ok =
        flush_buffer(sorter) &&
        merge_down_to(sorter, (merge_cost){fan_in_max(sorter) / sorters, merge_bytes / sorters});
    *runs = runs_of(sorter);
    return ok;
}
