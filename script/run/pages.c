#include "script/run/pages.h"

#include "engine/graph/context.h"
#include "script/run/columns.h"

enum { KEPT_LISTS = 3, PASSES_MAX = 4, PAGE_BYTES_WANTED = 512 };

typedef struct paged_list {
    sp_stored_list list; /* whose store it holds */
    uint64_t passed_rows;
    sp_store *store; /* of the pages */
    sp_pages pages;
    bool is_made;
} paged_list;

typedef struct paged_lists {
    size_t next;
    paged_list each[KEPT_LISTS];
} paged_lists;

static void forget(sp_env *env, paged_list *it)
{
    sp_store_release(env, it->list.store);
    sp_store_release(env, it->store);
    sp_builder_free(it->pages.heads);
    sp_free(env, it->pages.each);
    *it = (paged_list){0};
}

static void forget_all(sp_machine *m, void *object)
{
    for (size_t i = 0; i < KEPT_LISTS; i++)
        forget(m->env, &((paged_lists *)object)->each[i]);
}

void sp_note_skipped(sp_machine *m, const sp_stored_list *list, uint64_t rows)
{
    paged_lists *kept = sp_thread_cache(m, sizeof *kept, forget_all);
    for (paged_list *it = kept->each; it < kept->each + KEPT_LISTS; it++) {
        if (it->store == list->store)
            return;
        if (sp_is_same_list(&it->list, list)) {
            it->passed_rows += rows;
            return;
        }
    }
    paged_list *it = &kept->each[kept->next++ % KEPT_LISTS];
    sp_store_retain(list->store);
    forget(m->env, it);
    *it = (paged_list){*list, .passed_rows = rows};
}

static bool copy_to_pages(paged_list *it, sp_row_reader *reader, sp_row_writer *writer,
                          size_t heads_bytes_max)
{
    sp_pages *pages = &it->pages;
    sp_builder *heads = pages->heads;
    uint64_t copied = 0;
    sp_row_reader_start(reader, it->list.store, it->list.items);
    for (const sp_batch *batch; (batch = sp_row_reader_next(reader)) != NULL;) {
        for (size_t row = 0, rows; row < batch->rows; row += rows, copied += rows) {
            size_t page = copied / pages->rows_each;
            uint64_t end = sp_min((page + 1) * pages->rows_each, it->list.items.rows);
            rows = sp_min(batch->rows - row, end - copied);
            bool keeps_head =
                copied % pages->rows_each == 0 && heads->batch.rows == page &&
                sp_builder_bytes(heads) + sp_rows_bytes(batch->type, batch->columns, row, 1) <=
                    heads_bytes_max;
            pages->each[page].store = it->store;
            if ((keeps_head && !sp_builder_copy(heads, batch, row, 1)) ||
                !sp_row_writer_add(writer, batch, row, rows) ||
                (copied + rows == end && !sp_row_writer_finish(writer, &pages->each[page].items)))
                return false;
        }
    }
    return sp_ok(heads->env) && sp_writer_flush(writer->blocks);
}

static void make_pages(sp_machine *m, const sp_type *item, paged_list *it)
{
    sp_env *env = m->env;
    sp_pages *pages = &it->pages;
    sp_sequence items = it->list.items;
    size_t room_bytes = m->env->sizes.large_bytes / 2;
    uint64_t row_bytes = items.bytes / items.rows + 1;
    uint64_t entry_bytes = sizeof(sp_stored_list) + row_bytes + item->width * sizeof(spill_str);
    pages->rows_each = sp_max(sp_div_up(PAGE_BYTES_WANTED, row_bytes),
                              sp_div_up(items.rows, room_bytes / entry_bytes + 1));
    pages->count = sp_div_up(items.rows, pages->rows_each);
    pages->each = sp_alloc(env, pages->count * sizeof *pages->each);
    pages->heads = sp_builder_open(env, item);
    it->store = sp_store_temporary(env, m->ctx->scratch);
    sp_row_reader *reader = sp_ok(env) ? sp_row_reader_open(env, item) : NULL;
    sp_row_writer *writer = sp_ok(env) ? sp_row_writer_open(env, it->store, item) : NULL;
    it->is_made =
        writer != NULL &&
        copy_to_pages(it, reader, writer,
                      room_bytes - sp_min(room_bytes, pages->count * sizeof *pages->each));
    sp_row_reader_free(reader);
    sp_row_writer_free(writer);
    if (!it->is_made) {
        forget(env, it);
        sp_escape(m);
    }
}

const sp_pages *sp_pages_of(sp_machine *m, const sp_type *item, const sp_stored_list *list)
{
    paged_lists *kept = sp_thread_cache(m, sizeof *kept, forget_all);
    for (paged_list *it = kept->each; it < kept->each + KEPT_LISTS; it++) {
        if (it->passed_rows > PASSES_MAX * list->items.rows && sp_is_same_list(&it->list, list)) {
            if (!it->is_made)
                make_pages(m, item, it);
            return &it->pages;
        }
    }
    return NULL;
}
