#include "partition/list_builder.h"

#include <assert.h>

void sp_list_builder_release(sp_list_builder *list)
{
    sp_row_writer_free(list->overflow);
    list->overflow = NULL;
}

bool sp_list_builder_store(sp_list_builder *list, const sp_batch *items, size_t first, size_t count)
{
    return sp_keep_going(list->rows->env) && sp_row_writer_add(list->overflow, items, first, count);
}

bool sp_list_builder_link(sp_list_builder *list, sp_sequence items)
{
    return sp_writer_link(list->overflow->blocks, &list->overflow->sequence, items);
}

bool sp_list_builder_spill(sp_list_builder *list, sp_store *store)
{
    sp_builder *rows = list->rows;
    bool is_first = list->overflow == NULL;
    if (is_first) {
        list->store = store;
        if (store == NULL ||
            (list->overflow = sp_row_writer_open(rows->env, store, rows->batch.type)) == NULL)
            return false;
    }
    bool ok = sp_list_builder_store(list, &rows->batch, 0, rows->batch.rows);
    (is_first ? sp_builder_trim : sp_builder_clear)(rows);
    return ok;
}

bool sp_list_builder_seal(sp_list_builder *list, sp_stored_list *stored)
{
    assert(list->overflow != NULL);
    stored->store = list->store;
    bool ok = sp_list_builder_spill(list, NULL) &&
              sp_row_writer_finish_and_flush(list->overflow, &stored->items);
    /* Whoever reads the list can have the memory that making it took. */
    sp_list_builder_release(list);
    sp_builder_trim(list->rows);
    return ok;
}

bool sp_list_builder_finish(sp_list_builder *list, sp_builder *out, size_t field, size_t row)
{
    if (list->overflow != NULL) {
        sp_stored_list stored;
        return sp_list_builder_seal(list, &stored) &&
               sp_builder_stored_list(out, field, row, &stored);
    }
    const sp_batch *items = &list->rows->batch;
    bool ok = sp_builder_list(out, field, row, items->rows) &&
              sp_builder_copy(out->items[field], items, 0, items->rows);
    sp_builder_clear(list->rows);
    return ok;
}
