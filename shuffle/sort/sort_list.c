#include "shuffle/sort/sort_list.h"

#include "partition/rows.h"
#include "shuffle/sort/row_sorter.h"

static bool add_list(sp_env *env, const sp_sort_spec *spec, const sp_stored_list *list,
                     sp_sorter *sorter)
{
    sp_row_sorter *row_sorter = sp_row_sorter_open(env, spec, sorter);
    sp_row_reader *reader =
        row_sorter == NULL ? NULL : sp_row_reader_open(env, spec->ordering.type);
    if (reader != NULL) {
        sp_row_reader_start(reader, list->store, list->items);
        for (const sp_batch *items; (items = sp_row_reader_next(reader)) != NULL &&
                                    sp_row_sorter_add(row_sorter, items, 0);) {
        }
    }
    bool ok = reader != NULL && sp_ok(env) && sp_row_sorter_finish(row_sorter);
    sp_row_reader_free(reader);
    sp_row_sorter_free(row_sorter);
    return ok;
}

bool sp_sort_list(sp_env *env, const sp_type *item, const spill_order *by, size_t by_count,
                  const sp_stored_list *list, size_t memory_bytes, sp_store *to,
                  sp_sequence *sorted)
{
    sp_sort_spec spec = {.ordering = {item, by, by_count}, .limit = UINT64_MAX};
    sp_store *store = sp_store_temporary(env, to->scratch);
    sp_sorter *sorter =
        store == NULL ? NULL
                      : sp_sorter_open(env, sp_sorter_options_for(&spec, store, memory_bytes));
    sp_sorted_runs runs;
    bool ok = sorter != NULL && add_list(env, &spec, list, sorter) &&
              sp_sorter_finish(sorter, memory_bytes, 1, &runs) &&
              sp_store_sorted_rows(env, &spec, runs, to, sorted);
    sp_sorter_free(sorter);
    sp_store_release(env, store);
    return ok;
}
