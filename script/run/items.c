#include "script/run/items.h"

void sp_deliver(sp_machine *m, sp_consumer *consumer, sp_items items)
{
    sp_must(m, sp_keep_going(m->env));
    sp_mark mark = m->top;
    size_t ceiling_bytes = m->ceiling_bytes;
    if (items.count > 1 && m->retryable) {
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
    if (node->flags & SP_IMPERATIVE)
        return false;
    node = sp_value_of(node);
    return is_source(node) ||
           (m->retryable && node->kind == SP_NODE_CALL && node->method->producer != NULL);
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
