#include "script/run/collector.h"

#include "engine/graph/budget.h"
#include "engine/graph/context.h"

enum { LARGE_LISTS_MAX = 4, SMALL_LIST_BYTES = 32 << 10 };

size_t sp_list_bytes_max(const sp_machine *m)
{
    return m->driver != NULL ? sp_list_limit_within(m->env, sp_work_bytes(m->ctx) / 3)
                             : sp_list_limit(m->env);
}

/* The limit for the list of a single row. Lists stay in temporary memory until their expression
 * ends, so once that holds a few large ones, only small ones may join them. */
static size_t limit_for_one(const sp_machine *m)
{
    size_t limit_bytes = sp_list_bytes_max(m);
    return m->top.used_bytes / LARGE_LISTS_MAX > limit_bytes ? sp_min(limit_bytes, SMALL_LIST_BYTES)
                                                             : limit_bytes;
}

/* Until sp_collector_finish, each list's `count` holds the index at which its items end. */
static void collect(sp_consumer *consumer, sp_items items)
{
    sp_collector *self = (sp_collector *)consumer;
    sp_machine *m = consumer->site->m;
    sp_builder *builder = self->list.rows;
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
    if (items.count > 1 && m->retryable &&
        bytes > self->list.limit_bytes + 4 * m->env->sizes.batch_bytes)
        sp_retry_smaller(m);
    m->strings_made += !items.lasting || !flat;
    self->bytes += bytes;
    sp_must(m,
            (items.lasting ? sp_builder_borrow : sp_builder_copy)(builder, &batch, 0, items.count));
    if (sp_list_builder_is_over(&self->list, sp_max(self->bytes, sp_builder_bytes(builder)))) {
        if (consumer->site->rows > 1)
            sp_retry_smaller(m);
        sp_must(m, sp_list_builder_spill(&self->list, sp_list_store(m)));
        self->bytes = 0;
    }
}

static void free_overflow(sp_machine *m, void *collector)
{
    (void)m;
    sp_list_builder_release(&((sp_collector *)collector)->list);
}

sp_collector *sp_collector_start(sp_site *site)
{
    sp_machine *m = site->m;
    sp_collector *self = sp_with_cleanup(m, sizeof *self, free_overflow);
    self->consumer = (sp_consumer){collect, site, NULL};
    self->list.rows = sp_lend_builder(m, site->node->made_type->parts[0]->storage);
    self->result = sp_result(site);
    memset(self->result->lists, 0, site->rows * sizeof(sp_list));
    self->result->items = &self->list.rows->batch;
    self->list.limit_bytes = site->rows > 1
                                 ? m->ceiling_bytes - sp_min(m->ceiling_bytes, m->top.used_bytes)
                                 : limit_for_one(m);
    return self;
}

sp_column *sp_collector_finish(sp_collector *self)
{
    sp_site *site = self->consumer.site;
    sp_machine *m = site->m;
    sp_list *lists = self->result->lists;
    if (self->list.overflow != NULL) {
        sp_stored_list *stored = SP_ARRAY(m, sp_stored_list, 1);
        sp_must(m, sp_list_builder_seal(&self->list, stored));
        *lists = (sp_list){.stored = stored};
        return self->result;
    }
    for (uint32_t row = 0, first = 0; row < site->rows; row++) {
        uint32_t end = (uint32_t)sp_max(lists[row].count, first);
        lists[row] = (sp_list){first, end - first, NULL};
        first = end;
    }
    m->top.used_bytes += sp_builder_bytes(self->list.rows);
    return self->result;
}
