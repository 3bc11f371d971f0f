#include "shuffle/join/joiner.h"

#include "shuffle/hash/backlog.h"

struct sp_joiner {
    sp_env *env;
    bool keeps_lone[2];
    sp_backlog backlog; /* its reader has the side that passes */
    sp_run_pair pair;

    size_t held; /* the side in the table */
    sp_record_reader *loader;
    sp_records waiting; /* read, but the table had no room */
    sp_table table;

    enum { IDLE, PASSING, LISTING } phase;
    size_t place;
    sp_passing passing;
};

sp_joiner *sp_joiner_open(sp_env *env, sp_runs *const sides[2], const bool keeps_lone[2])
{
    sp_joiner *joiner = sp_alloc(env, sizeof *joiner);
    if (joiner == NULL)
        return NULL;
    joiner->env = env;
    memcpy(joiner->keeps_lone, keeps_lone, sizeof joiner->keeps_lone);
    joiner->table = sp_mates_blank;
    joiner->passing.tables = &joiner->table;
    size_t forced_bytes = env->shared->tuning.table_bytes;
    if (!sp_backlog_open(&joiner->backlog, env, sides[0], sides[1]) ||
        (joiner->loader = sp_record_reader_open(env)) == NULL ||
        !sp_table_open(env, &joiner->table,
                       forced_bytes != 0 ? forced_bytes : joiner->backlog.table_bytes)) {
        sp_joiner_free(joiner);
        return NULL;
    }
    return joiner;
}

void sp_joiner_free(sp_joiner *joiner)
{
    if (joiner == NULL)
        return;
    sp_record_reader_free(joiner->loader);
    sp_backlog_close(&joiner->backlog);
    sp_table_close(joiner->env, &joiner->table);
    sp_free(joiner->env, joiner);
}

static void stop_loading(sp_joiner *joiner)
{
    sp_record_reader_stop(joiner->loader);
    joiner->waiting.count = 0;
}

void sp_joiner_start(sp_joiner *joiner, size_t first, size_t end)
{
    stop_loading(joiner);
    sp_backlog_start(&joiner->backlog, first, end);
    joiner->phase = IDLE;
}

/* Fills the table anew, until it is full or the held side has been read. */
static bool load(sp_joiner *joiner)
{
    sp_env *env = joiner->env;
    sp_table *table = &joiner->table;
    sp_records *records = &joiner->waiting;
    uint64_t rows = sp_run_pair_size(joiner->pair, joiner->held).rows;
    if (!sp_table_empty(env, table, rows))
        return false;
    for (; records->count > 0 || sp_runs_next(joiner->loader, 0, records); records->count = 0) {
        if (!sp_table_fits(table, records)) {
            if (table->count > 0)
                return true;
            if (!sp_table_stretch(env, table, records))
                return false;
            sp_table_clear(table, rows);
        }
        sp_mates_add(table, records);
    }
    return sp_ok(env);
}

static bool start_passing(sp_joiner *joiner, bool keeps_lone)
{
    sp_passing *passing = &joiner->passing;
    passing->side = 1 - joiner->held;
    passing->keeps_lone = keeps_lone;
    passing->marks = joiner->keeps_lone[joiner->held];
    passing->next = passing->records.count = 0;
    sp_runs_start(joiner->pair.sides[passing->side], joiner->pair.run, joiner->backlog.reader);
    joiner->phase = PASSING;
    joiner->place = 0;
    return true;
}

static bool holds_the_only_key(sp_joiner *joiner)
{
    if (joiner->table.count > 1)
        return false;
    void **found = joiner->passing.mates;
    sp_runs_start(joiner->pair.sides[joiner->held], joiner->pair.run, joiner->backlog.reader);
    for (sp_records records; sp_runs_next(joiner->backlog.reader, 0, &records);) {
        sp_table_find(&joiner->table, &records, found);
        for (size_t i = 0; i < records.count; i++) {
            if (found[i] == NULL)
                return false;
        }
    }
    return sp_ok(joiner->env);
}

static bool begin_run(sp_joiner *joiner)
{
    sp_run_pair pair = joiner->pair;
    sp_sequence sizes[] = {sp_run_pair_size(pair, 0), sp_run_pair_size(pair, 1)};
    size_t needs[] = {sp_table_bytes_for(&joiner->table, sizes[0]),
                      sp_table_bytes_for(&joiner->table, sizes[1])};
    size_t held = joiner->held = needs[1] <= needs[0];
    if (sizes[held].rows == 0 && !joiner->keeps_lone[1 - held])
        return true;
    sp_runs_start(pair.sides[held], pair.run, joiner->loader);
    if (!load(joiner))
        return false;
    if (joiner->waiting.count == 0 || holds_the_only_key(joiner)) {
        sp_count(joiner->env, SP_ROWS_IN, sizes[0].rows + sizes[1].rows);
        return start_passing(joiner, joiner->keeps_lone[1 - held]);
    }
    size_t ways = 2 * needs[held] / joiner->table.used_bytes;
    stop_loading(joiner);
    return sp_ok(joiner->env) && sp_table_empty(joiner->env, &joiner->table, 0) &&
           sp_backlog_divide(&joiner->backlog, pair, ways);
}

static bool pass(sp_joiner *joiner, sp_joined *out)
{
    sp_passing *passing = &joiner->passing;
    while (!sp_mates_pass(joiner->env, passing, out)) {
        if (!sp_runs_next(joiner->backlog.reader, 0, &passing->records))
            return false;
        sp_table_find(&joiner->table, &passing->records, passing->mates);
        passing->next = 0;
    }
    return true;
}

bool sp_joiner_next(sp_joiner *joiner, sp_joined *out)
{
    for (;;) {
        if (joiner->phase == PASSING) {
            if (pass(joiner, out))
                return true;
            joiner->phase = joiner->passing.marks ? LISTING : IDLE;
        }
        if (!sp_ok(joiner->env))
            return false;
        if (joiner->phase == LISTING &&
            sp_mates_lone(joiner->env, &joiner->table, joiner->held, &joiner->place, out))
            return true;
        joiner->phase = IDLE;
        /* With more of the same key, the other side's lone records have been given already. */
        if (joiner->waiting.count > 0
                ? !(load(joiner) && start_passing(joiner, false))
                : !(sp_backlog_next(&joiner->backlog, &joiner->pair) && begin_run(joiner)))
            return false;
    }
}
