/* script/library/collections/sort_with.c: a merge sort. Each batch is sorted into a run, and runs
 * are merged in pairs as the bits of a counter carry, so that only a few exist at once. */
#include "script/library/collections/sort_with.h"

#include "engine/graph/context.h"

enum { RUNS_MAX = 64 };

typedef struct merge_sorter {
    sp_comparer comparer;
    sp_list_reader input;
    sp_list_reader sides[2];
    sp_list_builder out;
    size_t count;
    /* Each has a store of its own, whose space is freed once the run has been merged. */
    sp_stored_list runs[RUNS_MAX];
} merge_sorter;

static void close_sides(merge_sorter *self)
{
    for (size_t i = 0; i < 2; i++) {
        sp_list_reader_close(&self->sides[i]);
        self->sides[i] = (sp_list_reader){0};
    }
}

static void free_sorter(sp_machine *m, void *object)
{
    merge_sorter *self = object;
    close_sides(self);
    sp_list_reader_close(&self->input);
    sp_list_builder_release(&self->out);
    for (size_t i = 0; i < self->count; i++)
        sp_store_release(m->env, self->runs[i].store);
}

static sp_stored_list *start_run(sp_machine *m, merge_sorter *self)
{
    sp_stored_list *run = &self->runs[self->count++];
    run->store = sp_store_temporary(m->env, m->ctx->scratch);
    sp_must(m, sp_list_builder_spill(&self->out, run->store));
    return run;
}

static void add_row(sp_machine *m, merge_sorter *self, const sp_batch *batch, size_t row)
{
    sp_must(m,
            sp_builder_copy(self->out.rows, batch, row, 1) &&
                (!sp_list_builder_is_full(&self->out) || sp_list_builder_spill(&self->out, NULL)));
}

static void sort_batch(sp_machine *m, merge_sorter *self, const sp_batch *batch)
{
    sp_mark mark = m->top;
    sp_comparer comparer = self->comparer;
    comparer.items = batch;
    sp_sort_item *all = SP_ARRAY(m, sp_sort_item, 2 * batch->rows);
    sp_sort_inline(&comparer, (sp_list){.count = (uint32_t)batch->rows}, all);
    sp_stored_list *run = start_run(m, self);
    for (size_t i = 0; i < batch->rows; i++)
        add_row(m, self, batch, all[i].row);
    sp_must(m, sp_list_builder_seal(&self->out, run));
    sp_release_to(m, mark);
}

static void merge_last_two(sp_machine *m, merge_sorter *self)
{
    sp_stored_list *pair = &self->runs[self->count - 2];
    for (size_t i = 0; i < 2; i++)
        self->sides[i] =
            sp_list_reader_open(m->env, self->comparer.items, (sp_list){.stored = &pair[i]});
    sp_stored_list *merged = start_run(m, self);
    for (sp_list_reader *left = self->sides, *right = left + 1;;) {
        bool has_left = sp_list_reader_has_items(m->env, left);
        bool has_right = sp_list_reader_has_items(m->env, right);
        sp_must(m, sp_ok(m->env));
        if (!has_left && !has_right)
            break;
        bool takes_right =
            !has_left || (has_right && sp_ask_less(&self->comparer, right->batch, right->first,
                                                   left->batch, left->first));
        sp_list_reader *from = takes_right ? right : left;
        add_row(m, self, from->batch, from->first++);
    }
    sp_must(m, sp_list_builder_seal(&self->out, merged));
    close_sides(self);
    for (size_t i = 0; i < 2; i++)
        sp_store_release(m->env, pair[i].store);
    *pair = *merged;
    self->count -= 2;
}

sp_stored_list sp_sort_stored_with(const sp_comparer *comparer, sp_list list)
{
    sp_machine *m = comparer->site->m;
    sp_mark mark = m->top;
    sp_builder *rows = sp_lend_builder(m, comparer->items->type);
    merge_sorter *self = sp_with_cleanup(m, sizeof *self, free_sorter);
    self->comparer = *comparer;
    self->out = sp_list_builder_start(rows, m->env->sizes.batch_bytes);
    self->input = sp_list_reader_open(m->env, comparer->items, list);
    for (uint64_t batches = 1; sp_list_reader_has_items(m->env, &self->input); batches++) {
        sort_batch(m, self, self->input.batch);
        self->input.first = self->input.end;
        for (uint64_t carry = batches; carry % 2 == 0; carry /= 2)
            merge_last_two(m, self);
    }
    sp_must(m, sp_ok(m->env));
    while (self->count > 1)
        merge_last_two(m, self);
    sp_stored_list sorted = self->count > 0 ? self->runs[0] : *list.stored;
    sp_must(m, self->count == 0 || sp_store_keep_alive(m->env, sp_list_store(m), sorted.store));
    sp_release_to(m, mark);
    return sorted;
}
