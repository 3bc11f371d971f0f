/* script/library/collections/folding.c: foldLeft and scanLeft, whose every step needs the one
 * before.
 *
 * The rows of a batch fold side by side, in rounds: each takes the next item of every row that has
 * one.
 */
#include "script/library/collections/folding.h"

#include "script/run/loop.h"

/* A fold in progress. `rows` lists the `count` rows that still have items. */
typedef struct folding {
    sp_site *site;
    const sp_type *item;
    const sp_type *total;
    sp_builder *totals; /* the running total of each of those rows */
    sp_builder *spare;
    uint32_t *rows;
    size_t count;
} folding;

static folding start_folding(sp_site *site, uint32_t *rows, size_t count)
{
    const sp_type *total = sp_arg_type(site, 1)->storage;
    return (folding){site,
                     sp_arg_type(site, 0)->parts[0]->storage,
                     total,
                     sp_lend_builder(site->m, total),
                     sp_lend_builder(site->m, total),
                     rows,
                     count};
}

/* Copies the totals, since the memory of their round is about to be released. */
static void keep(folding *it, sp_column *totals)
{
    sp_machine *m = it->site->m;
    sp_builder *kept = it->spare;
    sp_builder_clear(kept);
    sp_must(m, sp_builder_copy(kept, &(sp_batch){it->total, it->count, .columns = totals}, 0,
                               it->count));
    it->spare = it->totals;
    it->totals = kept;
}

static sp_column *step(const folding *it, sp_column *items)
{
    const sp_node *op = it->site->node->kids[2];
    sp_frame rows = {it->site->frame, it->count, .outer_rows = it->rows};
    sp_frame total = {&rows, it->count, NULL, op->kids[0]->variable, it->totals->batch.columns};
    return sp_eval(it->site->m, sp_last(op),
                   &(sp_frame){&total, it->count, NULL, op->kids[1]->variable, items});
}

static void give_total(const folding *it, sp_consumer *consumer)
{
    if (consumer != NULL)
        sp_deliver(it->site->m, consumer,
                   (sp_items){1, it->rows, it->totals->batch.columns, false});
}

/* Folds one row's list, which may be stored. A consumer gets every total on the way. */
static void fold_one(folding *it, sp_column lists, sp_consumer *consumer)
{
    sp_machine *m = it->site->m;
    sp_mark before = m->top;
    keep(it, sp_slice(m, it->total, it->site->args[1], *it->rows));
    give_total(it, consumer);
    lists.lists += *it->rows;
    sp_walk walk = sp_walk_start(m, it->item, lists, 1);
    size_t most = sp_clamp(sp_list_size(*lists.lists), 1, m->env->sizes.batch_rows);
    sp_loop loop = sp_loop_start(m, it->site->node->kids[2]);
    sp_mark chunk = m->top;
    for (sp_items items; sp_walk_next(&walk, most, &items); sp_release_to(m, chunk)) {
        sp_mark mark = m->top;
        for (size_t i = 0; i < items.count; i++, sp_release_to(m, mark)) {
            sp_must(m, sp_keep_going(m->env));
            keep(it, step(it, sp_slice(m, it->item, items.columns, i)));
            give_total(it, consumer);
            if (loop.drives && consumer == NULL)
                sp_loop_end_round(&loop, sp_arg_type(it->site, 1), it->totals->batch.columns);
        }
    }
    sp_release_to(m, before);
}

/* Moves the totals of the rows that have had all their items to `ended`, and notes where they are.
 * Gives the size of the shortest list that goes on. */
static uint32_t retire(folding *it, uint32_t taken, sp_builder *ended, uint32_t *positions)
{
    sp_machine *m = it->site->m;
    const sp_list *lists = it->site->args[0]->lists;
    const sp_column *totals = it->totals->batch.columns;
    uint32_t *going = SP_ARRAY(m, uint32_t, it->count), *ending = SP_ARRAY(m, uint32_t, it->count);
    uint32_t shortest = UINT32_MAX;
    size_t goes = 0, ends = 0;
    for (uint32_t i = 0; i < it->count; i++) {
        uint32_t row = it->rows[goes] = it->rows[i];
        bool goes_on = lists[row].count > taken;
        shortest = goes_on && lists[row].count < shortest ? lists[row].count : shortest;
        positions[row] = (uint32_t)(ended->batch.rows + ends);
        going[goes] = ending[ends] = i;
        goes += goes_on;
        ends += !goes_on;
    }
    sp_batch last = {it->total, ends,
                     .columns = sp_gather_rows(m, it->total, totals, ending, ends)};
    sp_must(m, sp_builder_copy(ended, &last, 0, ends));
    it->count = goes;
    keep(it, sp_gather_rows(m, it->total, totals, going, goes));
    return shortest;
}

static sp_column *fold_all(folding *it)
{
    sp_machine *m = it->site->m;
    const sp_column *lists = it->site->args[0];
    sp_builder *ended = sp_lend_builder(m, it->total);
    uint32_t *positions = SP_ARRAY(m, uint32_t, it->count);
    uint32_t *index = SP_ARRAY(m, uint32_t, it->count);
    keep(it, it->site->args[1]);
    sp_mark mark = m->top;
    for (uint32_t round = 0, shortest = 0;; round++, sp_release_to(m, mark)) {
        if (m->top.used_bytes + sp_builder_bytes(it->totals) + sp_builder_bytes(ended) >
            m->ceiling_bytes)
            sp_retry_smaller(m);
        if (round == shortest)
            shortest = retire(it, round, ended, positions);
        if (it->count == 0)
            return sp_gather_rows(m, it->total, ended->batch.columns, positions, it->site->rows);
        sp_must(m, sp_keep_going(m->env));
        for (size_t i = 0; i < it->count; i++)
            index[i] = lists->lists[it->rows[i]].first + round;
        keep(it, step(it, sp_gather_rows(m, it->item, lists->items->columns, index, it->count)));
    }
}

void sp_fold_left(sp_site *site)
{
    sp_machine *m = site->m;
    folding it = start_folding(site, SP_ARRAY(m, uint32_t, site->rows), site->rows);
    for (uint32_t i = 0; i < site->rows; i++)
        it.rows[i] = i;
    if (site->rows == 1)
        fold_one(&it, *site->args[0], NULL);
    else if (sp_any_stored(site->args[0]->lists, site->rows))
        sp_retry_smaller(m);
    site->result = site->rows == 1 ? it.totals->batch.columns : fold_all(&it);
}

/* One row after another, since their items must come in that order. */
void sp_scan_left(sp_site *site, sp_consumer *consumer)
{
    sp_column lists = *sp_eval(site->m, site->node->kids[0], site->frame);
    uint32_t row = 0;
    for (folding it = start_folding(site, &row, 1); row < site->rows; row++)
        fold_one(&it, lists, consumer);
}
