#include "script/run/items.h"

#include <assert.h>

#include "engine/graph/budget.h"
#include "engine/graph/context.h"
#include "script/run/pages.h"

enum { LIST_BYTES_MAX = 1 << 30 };

bool sp_any_stored(const sp_list *lists, size_t rows)
{
    uintptr_t any = 0;
    for (size_t i = 0; i < rows; i++)
        any |= (uintptr_t)lists[i].stored;
    return any != 0;
}

static void free_reader(sp_machine *m, void *reader)
{
    (void)m;
    sp_row_reader_free(*(sp_row_reader **)reader);
}

sp_walk sp_walk_start(sp_machine *m, const sp_type *item, sp_column lists, size_t rows)
{
    sp_walk walk = {m, item, lists, .rows = rows};
    if (sp_any_stored(lists.lists, rows)) {
        walk.reader = sp_with_cleanup(m, sizeof(sp_row_reader *), free_reader);
        sp_must(m, (*walk.reader = sp_row_reader_open(m->env, item)) != NULL);
    }
    return walk;
}

static bool next_stored(sp_walk *walk, size_t most, sp_items *items)
{
    sp_machine *m = walk->m;
    const sp_stored_list *list = walk->lists.lists[walk->row].stored;
    assert(walk->reader != NULL);
    m->texts_made++;
    if (walk->batch == NULL)
        sp_row_reader_start(*walk->reader, list->store, list->items);
    if (walk->batch == NULL || walk->taken == walk->batch->rows) {
        walk->batch = sp_row_reader_next(*walk->reader);
        walk->taken = 0;
        sp_must(m, sp_ok(m->env));
        if (walk->batch == NULL)
            return false;
    }
    size_t count = sp_min(most, walk->batch->rows - walk->taken);
    uint32_t *owners = SP_ARRAY(m, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        owners[i] = (uint32_t)walk->row;
    *items = (sp_items){count, owners, sp_slice(m, walk->item, walk->batch->columns, walk->taken),
                        false};
    walk->taken += count;
    return true;
}

/* Goes on to the next stored list. Items that lie one after another need no gathering. */
static bool next_inline(sp_walk *walk, size_t most, sp_items *items)
{
    enum { STEP = 8 };
    sp_machine *m = walk->m;
    const sp_list *lists = walk->lists.lists;
    uint32_t *owners = SP_ARRAY(m, uint32_t, most + STEP);
    uint32_t *index = SP_ARRAY(m, uint32_t, most + STEP);
    size_t count = 0;
    bool adjacent = true;
    for (; walk->row < walk->rows && lists[walk->row].stored == NULL; walk->row++) {
        sp_list list = lists[walk->row];
        uint32_t owner = (uint32_t)walk->row;
        uint32_t first = list.first + (uint32_t)walk->taken;
        size_t left = walk->done != NULL && walk->done[owner] ? 0 : list.count - walk->taken;
        size_t taken = sp_min(left, most - count);
        for (uint32_t at = 0; at < taken; at += STEP) {
            for (uint32_t i = 0; i < STEP; i++) {
                owners[count + at + i] = owner;
                index[count + at + i] = first + at + i;
            }
        }
        adjacent &= taken == 0 || first == index[0] + count;
        count += taken;
        walk->taken = taken < left ? walk->taken + taken : 0;
        if (taken < left)
            break;
    }
    if (count == 0)
        return false;
    sp_column *all = walk->lists.items->columns;
    *items = (sp_items){count, owners,
                        adjacent ? sp_slice(m, walk->item, all, index[0])
                                 : sp_gather_rows(m, walk->item, all, index, count),
                        true};
    return true;
}

bool sp_walk_next(sp_walk *walk, size_t most, sp_items *items)
{
    while (walk->row < walk->rows) {
        if (walk->lists.lists[walk->row].stored == NULL) {
            if (next_inline(walk, most, items))
                return true;
        } else if ((walk->done == NULL || !walk->done[walk->row]) &&
                   next_stored(walk, most, items)) {
            return true;
        } else {
            walk->row++;
            walk->taken = 0;
            walk->batch = NULL;
        }
    }
    return false;
}

void sp_deliver(sp_machine *m, sp_consumer *consumer, sp_items items)
{
    sp_must(m, sp_keep_going(m->env));
    sp_mark mark = m->top;
    size_t ceiling_bytes = m->ceiling_bytes;
    if (items.count > 1 && m->guarded) {
        m->batched = true;
        m->ceiling_bytes = sp_min(ceiling_bytes, mark.used_bytes + sp_list_bytes_max(m) +
                                                     16 * m->env->sizes.batch_bytes);
    }
    consumer->take(consumer, items);
    m->ceiling_bytes = ceiling_bytes;
    sp_release_to(m, mark);
}

/* A producer that takes no list cannot fail part of the way through. */
static bool is_source(const sp_node *node)
{
    return node->kind == SP_NODE_CALL && node->method->producer != NULL && !node->method->streams &&
           (node->method->flags & SP_EFFECTS) == 0;
}

bool sp_is_produced(const sp_machine *m, const sp_node *node)
{
    node = sp_value_of(node);
    return is_source(node) ||
           (m->guarded && node->kind == SP_NODE_CALL && node->method->producer != NULL);
}

static void each_existing(sp_machine *m, const sp_node *node, const sp_frame *frame,
                          sp_consumer *consumer)
{
    sp_walk walk =
        sp_walk_start(m, node->type->parts[0]->storage, *sp_eval(m, node, frame), frame->rows);
    walk.done = consumer->done;
    sp_mark mark = m->top;
    for (sp_items items; sp_walk_next(&walk, m->chunk_rows, &items); sp_release_to(m, mark))
        sp_deliver(m, consumer, items);
}

void sp_each(sp_machine *m, const sp_node *node, const sp_frame *frame, sp_consumer *consumer)
{
    if (!sp_is_produced(m, node)) {
        each_existing(m, node, frame, consumer);
        return;
    }
    for (; node->kind == SP_NODE_BLOCK; node = sp_last(node)) {
        for (size_t i = 0; i + 1 < node->count; i++)
            frame = sp_perform(m, node->kids[i], frame);
    }
    sp_site site;
    sp_site_open(&site, m, node, frame);
    node->method->producer(&site, consumer);
}

void sp_each_made(sp_machine *m, const sp_node *node, const sp_frame *frame, sp_consumer *consumer)
{
    (is_source(sp_value_of(node)) ? sp_each : each_existing)(m, node, frame, consumer);
}

const sp_frame *sp_item_frame(const sp_site *site, const sp_node *lambda, sp_items items)
{
    return sp_bind_params(site->m, sp_narrow(site->m, site->frame, items.owners, items.count),
                          lambda, items.columns);
}

sp_column *sp_apply(const sp_site *site, sp_items items)
{
    const sp_node *lambda = site->node->kids[1];
    return sp_eval(site->m, sp_last(lambda), sp_item_frame(site, lambda, items));
}

sp_store *sp_list_store(sp_machine *m)
{
    sp_must(m,
            m->lists != NULL || (m->lists = sp_store_temporary(m->env, m->ctx->scratch)) != NULL);
    return m->lists;
}

size_t sp_list_bytes_max(const sp_machine *m)
{
    /* Sorting a list takes several times its size. */
    return m->driver != NULL ? sp_min(sp_work_bytes(m->ctx) / 12, LIST_BYTES_MAX)
                             : sp_min(m->env->sizes.large_bytes / 4, LIST_BYTES_MAX);
}

static void overflow(sp_collector *self)
{
    sp_machine *m = self->consumer.site->m;
    const sp_batch *batch = &self->builder->batch;
    bool is_first = self->overflow == NULL;
    if (is_first)
        self->overflow = sp_row_writer_open(m->env, sp_list_store(m), batch->type);
    sp_must(m, self->overflow != NULL && sp_row_writer_add(self->overflow, batch, 0, batch->rows));
    (is_first ? sp_builder_trim : sp_builder_clear)(self->builder);
    self->bytes = 0;
    self->limit_bytes = sp_min(self->limit_bytes, 2 * m->env->sizes.batch_bytes);
}

/* Until the finish, a list's count is where it ends. */
static void collect(sp_consumer *consumer, sp_items items)
{
    sp_collector *self = (sp_collector *)consumer;
    sp_machine *m = consumer->site->m;
    sp_builder *builder = self->builder;
    sp_list *lists = self->result->lists;
    uint32_t before = (uint32_t)builder->batch.rows;
    for (uint32_t i = 0; i < items.count; i++)
        lists[items.owners[i]].count = before + i + 1;

    /* Items may be views of one large value, so they are measured before they are copied. */
    sp_batch batch = {builder->batch.type, items.count, .columns = items.columns};
    bool flat = true;
    for (size_t i = 0; i < batch.type->width; i++)
        flat &= !sp_type_has_items(batch.type->fields[i]);
    size_t bytes = sp_rows_bytes(batch.type, batch.columns, 0, items.count);
    if (items.count > 1 && m->guarded && bytes > self->limit_bytes + 4 * m->env->sizes.batch_bytes)
        sp_crowd_out(m);
    m->texts_made += !items.lasting || !flat;
    self->bytes += bytes;
    sp_must(m,
            (items.lasting ? sp_builder_borrow : sp_builder_copy)(builder, &batch, 0, items.count));
    if (sp_max(self->bytes, sp_builder_bytes(builder)) > self->limit_bytes) {
        if (consumer->site->rows > 1)
            sp_crowd_out(m);
        overflow(self);
    }
}

static void free_overflow(sp_machine *m, void *collector)
{
    (void)m;
    sp_row_writer_free(((sp_collector *)collector)->overflow);
}

sp_collector *sp_collector_start(sp_site *site)
{
    sp_machine *m = site->m;
    sp_collector *self = sp_with_cleanup(m, sizeof *self, free_overflow);
    self->consumer = (sp_consumer){collect, site, NULL};
    self->builder = sp_lend_builder(m, site->node->made_type->parts[0]->storage);
    self->result = sp_result(site);
    memset(self->result->lists, 0, site->rows * sizeof(sp_list));
    self->result->items = &self->builder->batch;
    self->limit_bytes = site->rows > 1
                            ? m->ceiling_bytes - sp_min(m->ceiling_bytes, m->top.used_bytes)
                            : sp_list_bytes_max(m);
    return self;
}

sp_column *sp_collector_finish(sp_collector *self)
{
    sp_site *site = self->consumer.site;
    sp_machine *m = site->m;
    sp_list *lists = self->result->lists;
    if (self->overflow != NULL) {
        overflow(self);
        sp_stored_list *stored = SP_ARRAY(m, sp_stored_list, 1);
        stored->store = sp_list_store(m);
        sp_must(m, sp_row_writer_seal(self->overflow, &stored->items));
        sp_row_writer_free(self->overflow);
        self->overflow = NULL;
        sp_builder_trim(self->builder);
        *lists = (sp_list){.stored = stored};
        return self->result;
    }
    for (uint32_t row = 0, first = 0; row < site->rows; row++) {
        uint32_t end = (uint32_t)sp_max(lists[row].count, first);
        lists[row] = (sp_list){first, end - first, NULL};
        first = end;
    }
    m->top.used_bytes += sp_builder_bytes(self->builder);
    return self->result;
}

static sp_bookmark *bookmark_for(sp_machine *m, const sp_type *item, const sp_stored_list *list,
                                 uint64_t index)
{
    sp_bookmark *best = NULL;
    for (sp_bookmark *it = m->bookmarks; it < m->bookmarks + SP_BOOKMARKS; it++) {
        if (it->batch != NULL && it->first <= index && sp_is_same_list(&it->list, list) &&
            (best == NULL || it->first > best->first))
            best = it;
    }
    if (best != NULL)
        return best;
    best = &m->bookmarks[m->next_bookmark++ % SP_BOOKMARKS];
    if (best->item != NULL && !sp_type_equal(best->item, item)) {
        sp_row_reader_free(best->reader);
        best->reader = NULL;
    }
    best->batch = NULL;
    sp_must(m, best->reader != NULL || (best->reader = sp_row_reader_open(m->env, item)) != NULL);
    sp_store *old = best->list.store;
    *best = (sp_bookmark){best->reader, item, .list = {sp_store_hold(list->store), list->items}};
    sp_row_reader_start(best->reader, list->store, list->items);
    sp_store_release(m->env, old);
    return best;
}

const sp_batch *sp_seek(sp_machine *m, const sp_type *item, const sp_stored_list *list,
                        uint64_t index, size_t *row)
{
    const sp_pages *pages = sp_pages_of(m, item, list);
    if (pages != NULL) {
        list = &pages->each[index / pages->rows_each];
        index %= pages->rows_each;
    }
    sp_bookmark *it = bookmark_for(m, item, list, index);
    uint64_t unread = it->first + (it->batch != NULL ? it->batch->rows : 0);
    if (pages == NULL && index > unread + SP_BATCH_ROWS)
        sp_pass_over(m, list, index - unread);
    while (it->batch == NULL || index - it->first >= it->batch->rows) {
        it->first += it->batch != NULL ? it->batch->rows : 0;
        it->batch = sp_row_reader_next(it->reader);
        sp_must(m, it->batch != NULL && sp_keep_going(m->env));
    }
    *row = index - it->first;
    return it->batch;
}

sp_column *sp_items_at(sp_machine *m, const sp_type *item, sp_column lists, const int64_t *indexes,
                       size_t rows)
{
    if (!sp_any_stored(lists.lists, rows)) {
        uint32_t *index = SP_ARRAY(m, uint32_t, rows);
        for (size_t i = 0; i < rows; i++)
            index[i] = lists.lists[i].first + (uint32_t)indexes[i];
        return sp_gather_rows(m, item, lists.items->columns, index, rows);
    }
    sp_builder *copies = sp_lend_builder(m, item);
    m->texts_made++;
    for (size_t i = 0, run; i < rows; i += run) {
        sp_list list = lists.lists[i];
        size_t row = list.first + (size_t)indexes[i];
        const sp_batch *batch = list.stored != NULL
                                    ? sp_seek(m, item, list.stored, (uint64_t)indexes[i], &row)
                                    : lists.items;
        for (run = 1; list.stored != NULL && i + run < rows && row + run < batch->rows &&
                      lists.lists[i + run].stored == list.stored &&
                      indexes[i + run] == indexes[i] + (int64_t)run;)
            run++;
        sp_must(m, sp_builder_copy(copies, batch, row, run));
        if (rows > 1 && m->top.used_bytes + sp_builder_bytes(copies) > m->ceiling_bytes)
            sp_crowd_out(m);
    }
    return copies->batch.columns;
}
