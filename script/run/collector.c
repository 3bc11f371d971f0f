#include "script/run/collector.h"

#include "engine/graph/budget.h"
#include "engine/graph/context.h"

enum { LIST_BYTES_MAX = 1 << 30 };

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

/* Moves the items that are in memory to the end of the stored list. */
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

/* Until sp_collector_finish, each list's `count` holds the index at which its items end. */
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
    if (items.count > 1 && m->retryable &&
        bytes > self->limit_bytes + 4 * m->env->sizes.batch_bytes)
        sp_retry_smaller(m);
    m->strings_made += !items.lasting || !flat;
    self->bytes += bytes;
    sp_must(m,
            (items.lasting ? sp_builder_borrow : sp_builder_copy)(builder, &batch, 0, items.count));
    if (sp_max(self->bytes, sp_builder_bytes(builder)) > self->limit_bytes) {
        if (consumer->site->rows > 1)
            sp_retry_smaller(m);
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
        sp_must(m, sp_row_writer_finish_and_flush(self->overflow, &stored->items));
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
