#include "shuffle/sort/sort_list.h"

#include "partition/rows.h"
#include "shuffle/sort/ranker.h"

static bool add_list(sp_env *env, const sp_ranking *ranking, const sp_stored_list *list,
                     sp_sorter *sorter)
{
    sp_ranker *ranker = sp_ranker_open(env, ranking, sorter);
    sp_row_reader *reader = ranker == NULL ? NULL : sp_row_reader_open(env, ranking->ordering.type);
    if (reader != NULL) {
        sp_row_reader_start(reader, list->store, list->items);
        for (const sp_batch *items;
             (items = sp_row_reader_next(reader)) != NULL && sp_ranker_add(ranker, items, 0);) {
        }
    }
    bool ok = reader != NULL && sp_ok(env) && sp_ranker_finish(ranker);
    sp_row_reader_free(reader);
    sp_ranker_free(ranker);
    return ok;
}

bool sp_sort_list(sp_env *env, const sp_type *item, const spill_order *by, size_t by_count,
                  const sp_stored_list *list, size_t memory_bytes, sp_store *to,
                  sp_sequence *sorted)
{
    sp_ranking ranking = {.ordering = {item, by, by_count, false}, .most = UINT64_MAX};
    sp_store *store = sp_store_temporary(env, to->scratch);
    sp_sorter *sorter =
        store == NULL ? NULL
                      : sp_sorter_open(env, sp_ranking_options(&ranking, store, memory_bytes));
    sp_sorted_runs runs;
    bool ok = sorter != NULL && add_list(env, &ranking, list, sorter) &&
              sp_sorter_finish(sorter, memory_bytes, 1, &runs) &&
              sp_ranking_store(env, &ranking, runs, to, sorted);
    sp_sorter_free(sorter);
    sp_store_release(env, store);
    return ok;
}
