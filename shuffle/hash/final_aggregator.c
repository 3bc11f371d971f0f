#include "shuffle/hash/final_aggregator.h"

#include "shuffle/hash/run_stack.h"

enum { BUILD, PROBE };

struct sp_final_aggregator {
    sp_env *env;
    sp_run_stack stack;
    sp_aggregation_table *table;
    bool is_semi_join;
    bool keeps_found;
    bool sorts;

    bool loaded; /* the table holds a whole run, whose output has begun */
    size_t offset;
    void *found[SP_BATCH_ROWS];
};

/* A large table takes a while to map and unmap, so it is not made much larger than all the runs
 * need. Aggregates of varying size may need any amount. */
static size_t useful_bytes(const sp_combiner *combiner, sp_sequence runs)
{
    const sp_table like = {.state_bytes = sp_combiner_state_bytes(combiner)};
    return sp_combiner_is_indirect(combiner) ? SIZE_MAX : 4 * sp_table_bytes_for(&like, runs);
}

sp_final_aggregator *sp_final_aggregator_open(sp_env *env, const sp_combiner *combiner,
                                              sp_runs *build, sp_runs *probe, bool keeps_found)
{
    sp_final_aggregator *aggregator = sp_alloc(env, sizeof *aggregator);
    if (aggregator == NULL)
        return NULL;
    aggregator->env = env;
    aggregator->is_semi_join = probe != NULL;
    aggregator->keeps_found = keeps_found;
    /* Values that are combined in the table are short, so most of a record is its key. */
    sp_sequence size = sp_runs_size(build, 0, sp_run_count(build->partitioning));
    size_t key_bytes = sp_combiner_is_indirect(combiner) ? 0 : size.bytes / sp_max(size.rows, 1);
    key_bytes -= sp_min(key_bytes, sp_combiner_state_bytes(combiner));
    if (!sp_run_stack_open(&aggregator->stack, env, build, probe) ||
        (aggregator->table = sp_aggregation_table_open(
             env, combiner, sp_min(aggregator->stack.table_bytes, useful_bytes(combiner, size)),
             key_bytes)) == NULL) {
        sp_final_aggregator_free(aggregator);
        return NULL;
    }
    return aggregator;
}

void sp_final_aggregator_start(sp_final_aggregator *aggregator, size_t first, size_t end,
                               bool sorts)
{
    aggregator->sorts = sorts;
    sp_run_stack_start(&aggregator->stack, first, end);
    aggregator->loaded = false;
}

void sp_final_aggregator_free(sp_final_aggregator *aggregator)
{
    if (aggregator == NULL)
        return;
    sp_run_stack_close(&aggregator->stack);
    sp_aggregation_table_free(aggregator->table);
    sp_free(aggregator->env, aggregator);
}

/* Reads a run into the table and sets `loaded`, or repartitions the run if it does not fit. */
static bool load(sp_final_aggregator *aggregator, sp_run_pair pair)
{
    sp_record_reader *reader = aggregator->stack.reader;
    uint64_t rows = sp_run_pair_size(pair, BUILD).rows;
    if (sp_run_pair_size(pair, aggregator->is_semi_join ? PROBE : BUILD).rows == 0)
        return true;
    if (!sp_aggregation_table_clear(aggregator->table, rows))
        return false;

    sp_runs_start(pair.sides[BUILD], pair.run, reader);
    uint64_t taken = 0;
    for (sp_records records; sp_runs_next(reader, 0, &records); taken += records.count) {
        if (!sp_aggregation_table_accepts(aggregator->table, &records))
            return sp_aggregation_table_clear(aggregator->table, 0) &&
                   sp_run_stack_repartition(&aggregator->stack, pair,
                                            2 * rows / (taken + records.count));
        if (!sp_aggregation_table_add(aggregator->table, &records))
            return false;
    }
    sp_count(aggregator->env, SP_ROWS_IN, taken);
    if (aggregator->is_semi_join)
        sp_runs_start(pair.sides[PROBE], pair.run, reader);
    else if (aggregator->sorts)
        sp_aggregation_table_sort(aggregator->table);
    aggregator->loaded = true;
    aggregator->offset = 0;
    return sp_ok(aggregator->env);
}

static bool next_probed(sp_final_aggregator *aggregator, sp_records *records)
{
    sp_record_reader *reader = aggregator->stack.reader;
    if (!sp_runs_next(reader, 0, records))
        return false;
    sp_count(aggregator->env, SP_ROWS_IN, records->count);
    sp_table_find(sp_aggregation_table_table(aggregator->table), records, aggregator->found);
    uint16_t kept[SP_BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < records->count; i++) {
        kept[count] = (uint16_t)i;
        count += (aggregator->found[i] != NULL) == aggregator->keeps_found;
    }
    *records = sp_records_select(records, kept, count, &reader->arrays);
    return true;
}

bool sp_final_aggregator_next(sp_final_aggregator *aggregator, sp_records *records)
{
    for (sp_run_pair pair;;) {
        if (aggregator->loaded &&
            (aggregator->is_semi_join ? next_probed(aggregator, records)
                                      : sp_aggregation_table_next(
                                            aggregator->table, &aggregator->offset, true, records)))
            return true;
        aggregator->loaded = false;
        if (!sp_ok(aggregator->env) || !sp_run_stack_next(&aggregator->stack, &pair) ||
            !load(aggregator, pair))
            return false;
    }
}
