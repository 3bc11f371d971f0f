#include "shuffle/hash/regroup.h"

#include "shuffle/hash/backlog.h"

enum { KEYED, LEFT };

struct sp_regroup {
    sp_env *env;
    sp_backlog backlog;
    sp_totals *totals;
    bool sifts;
    bool keeps_found;

    bool loaded; /* the table holds a whole run, whose output has begun */
    size_t place;
    void *found[SP_BATCH_ROWS];
};

sp_regroup *sp_regroup_open(sp_env *env, const sp_combiner *combiner, sp_runs *keyed, sp_runs *left,
                            bool keeps_found)
{
    sp_regroup *regroup = sp_alloc(env, sizeof *regroup);
    if (regroup == NULL)
        return NULL;
    regroup->env = env;
    regroup->sifts = left != NULL;
    regroup->keeps_found = keeps_found;
    if (!sp_backlog_open(&regroup->backlog, env, keyed, left) ||
        (regroup->totals = sp_totals_open(env, combiner, regroup->backlog.table_bytes)) == NULL) {
        sp_regroup_free(regroup);
        return NULL;
    }
    return regroup;
}

void sp_regroup_start(sp_regroup *regroup, size_t first, size_t end)
{
    sp_backlog_start(&regroup->backlog, first, end);
    regroup->loaded = false;
}

void sp_regroup_free(sp_regroup *regroup)
{
    if (regroup == NULL)
        return;
    sp_backlog_close(&regroup->backlog);
    sp_totals_free(regroup->totals);
    sp_free(regroup->env, regroup);
}

/* Reads a run into the table, or else divides it. */
static bool load(sp_regroup *regroup, sp_run_pair pair)
{
    sp_record_reader *reader = regroup->backlog.reader;
    uint64_t rows = sp_run_pair_size(pair, KEYED).rows;
    if (sp_run_pair_size(pair, regroup->sifts ? LEFT : KEYED).rows == 0)
        return true;
    if (!sp_totals_clear(regroup->totals, rows))
        return false;

    sp_runs_start(pair.sides[KEYED], pair.run, reader);
    uint64_t taken = 0;
    for (sp_records records; sp_runs_next(reader, 0, &records); taken += records.count) {
        if (!sp_totals_accepts(regroup->totals, &records))
            return sp_totals_clear(regroup->totals, 0) &&
                   sp_backlog_divide(&regroup->backlog, pair, 2 * rows / (taken + records.count));
        if (!sp_totals_add(regroup->totals, &records))
            return false;
    }
    sp_count(regroup->env, SP_ROWS_IN, taken);
    if (regroup->sifts)
        sp_runs_start(pair.sides[LEFT], pair.run, reader);
    regroup->loaded = true;
    regroup->place = 0;
    return sp_ok(regroup->env);
}

static bool next_sifted(sp_regroup *regroup, sp_records *records)
{
    sp_record_reader *reader = regroup->backlog.reader;
    if (!sp_runs_next(reader, 0, records))
        return false;
    sp_count(regroup->env, SP_ROWS_IN, records->count);
    sp_table_find(sp_totals_table(regroup->totals), records, regroup->found);
    uint16_t kept[SP_BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < records->count; i++) {
        kept[count] = (uint16_t)i;
        count += (regroup->found[i] != NULL) == regroup->keeps_found;
    }
    *records = sp_records_select(records, kept, count, &reader->arrays);
    return true;
}

bool sp_regroup_next(sp_regroup *regroup, sp_records *records)
{
    for (sp_run_pair pair;;) {
        if (regroup->loaded &&
            (regroup->sifts ? next_sifted(regroup, records)
                            : sp_totals_next(regroup->totals, &regroup->place, true, records)))
            return true;
        regroup->loaded = false;
        if (!sp_ok(regroup->env) || !sp_backlog_next(&regroup->backlog, &pair) ||
            !load(regroup, pair))
            return false;
    }
}
