#include "shuffle/regroup.h"

#include "shuffle/scatter.h"

enum { TABLE_BYTES_MAX = 256 << 20, SPLIT_WAYS_MIN = 4 };

/* Some runs still to do. Every level but the first is a run that was divided, and owns its runs. */
typedef struct level {
    sp_runs *keyed;
    sp_runs *left;
    size_t next;
    size_t end;
} level;

struct sp_regroup {
    sp_env *env;
    level top;
    sp_buffer levels;
    size_t split_bytes;
    sp_record_reader *reader;
    sp_totals *totals;

    bool loaded; /* the table holds a whole run, whose output has begun */
    size_t place;
    void *found[SP_BATCH_ROWS];
};

sp_regroup *sp_regroup_open(sp_env *env, const sp_combiner *combiner, sp_runs *keyed, sp_runs *left)
{
    sp_regroup *regroup = sp_alloc(env, sizeof *regroup);
    if (regroup == NULL)
        return NULL;
    size_t share = env->sizes.share_bytes;
    regroup->env = env;
    regroup->top = (level){.keyed = keyed, .left = left};
    regroup->split_bytes = share / 8;
    regroup->reader = sp_record_reader_open(env);
    regroup->totals = sp_totals_open(env, combiner, sp_min(share - share / 8, TABLE_BYTES_MAX));
    if (!sp_ok(env)) {
        sp_regroup_free(regroup);
        return NULL;
    }
    return regroup;
}

static level *deepest(sp_regroup *regroup)
{
    size_t depth = regroup->levels.bytes / sizeof(level);
    return depth == 0 ? &regroup->top : (level *)regroup->levels.data + depth - 1;
}

static void pop(sp_regroup *regroup)
{
    /* The reader may still be fetching from these runs. */
    sp_record_reader_start(regroup->reader, NULL, NULL, 0, false);
    sp_runs_release(regroup->env, deepest(regroup)->keyed);
    sp_runs_release(regroup->env, deepest(regroup)->left);
    regroup->levels.bytes -= sizeof(level);
}

void sp_regroup_start(sp_regroup *regroup, size_t first, size_t end)
{
    while (regroup->levels.bytes > 0)
        pop(regroup);
    regroup->top.next = first;
    regroup->top.end = end;
    regroup->loaded = false;
}

void sp_regroup_free(sp_regroup *regroup)
{
    if (regroup == NULL)
        return;
    sp_regroup_start(regroup, 0, 0);
    sp_buffer_free(regroup->env, &regroup->levels);
    sp_record_reader_free(regroup->reader);
    sp_totals_free(regroup->totals);
    sp_free(regroup->env, regroup);
}

static bool divide(sp_regroup *regroup, const sp_runs *from, size_t run, sp_cut cut, sp_runs **to)
{
    if (from == NULL)
        return true;
    *to = sp_runs_open(regroup->env, from->store->scratch, cut, 1, from->with_values);
    return *to != NULL &&
           sp_scatter_run(regroup->reader, from, run, *to, 0, cut.partitions, regroup->split_bytes);
}

static bool split(sp_regroup *regroup, level parent, size_t run, size_t ways)
{
    ways = sp_clamp(ways, SPLIT_WAYS_MIN, sp_scatter_fan_out(regroup->split_bytes));
    sp_cut cut = {ways, SP_PARTITION_SHIFT, parent.keyed->cut.seed + 1};
    if (!sp_totals_clear(regroup->totals, 0) ||
        !sp_buffer_append(regroup->env, &regroup->levels, &(level){.end = ways}, sizeof(level)))
        return false;
    level *child = deepest(regroup);
    return divide(regroup, parent.keyed, run, cut, &child->keyed) &&
           divide(regroup, parent.left, run, cut, &child->left);
}

/* Reads the level's next run into the table, or else divides it. */
static bool load(sp_regroup *regroup, level *it)
{
    size_t run = it->next++;
    uint64_t rows = sp_runs_size(it->keyed, run, run + 1).rows;
    if ((it->left != NULL ? sp_runs_size(it->left, run, run + 1).rows : rows) == 0)
        return true;
    if (!sp_totals_clear(regroup->totals, rows))
        return false;

    sp_runs_start(it->keyed, run, regroup->reader);
    uint64_t taken = 0;
    for (sp_records records; sp_runs_next(regroup->reader, 0, &records); taken += records.count) {
        if (!sp_totals_accepts(regroup->totals, &records))
            return split(regroup, *it, run, 2 * rows / (taken + records.count));
        if (!sp_totals_add(regroup->totals, &records))
            return false;
    }
    sp_count(regroup->env, SP_ROWS_IN, taken);
    if (it->left != NULL)
        sp_runs_start(it->left, run, regroup->reader);
    regroup->loaded = true;
    regroup->place = 0;
    return sp_ok(regroup->env);
}

static bool next_unmatched(sp_regroup *regroup, sp_records *records)
{
    if (!sp_runs_next(regroup->reader, 0, records))
        return false;
    sp_count(regroup->env, SP_ROWS_IN, records->count);
    sp_table_find(sp_totals_table(regroup->totals), records, regroup->found);
    uint16_t unmatched[SP_BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < records->count; i++) {
        unmatched[count] = (uint16_t)i;
        count += regroup->found[i] == NULL;
    }
    *records = sp_records_select(records, unmatched, count, &regroup->reader->arrays);
    return true;
}

bool sp_regroup_next(sp_regroup *regroup, sp_records *records)
{
    for (;;) {
        if (regroup->loaded &&
            (regroup->top.left != NULL
                 ? next_unmatched(regroup, records)
                 : sp_totals_next(regroup->totals, &regroup->place, true, records)))
            return true;
        regroup->loaded = false;

        level *it = deepest(regroup);
        if (!sp_ok(regroup->env) || (it == &regroup->top && it->next == it->end))
            return false;
        if (it->next == it->end)
            pop(regroup);
        else if (!load(regroup, it))
            return false;
    }
}
