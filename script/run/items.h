/* script/run/items.h: the items of lists, a chunk at a time, so that a list may be of any size.
 *
 * A producer, such as map or a range, hands chunks to a consumer, such as sum. A chain of them
 * makes no list in between. A collector is the consumer that does make one: in memory or, past a
 * size, stored. Each chunk's scratch memory is released after it, so a consumer keeps its state in
 * what it allocated before.
 */
#ifndef SPILL_SCRIPT_RUN_ITEMS_H
#define SPILL_SCRIPT_RUN_ITEMS_H

#include "script/run/eval.h"

typedef struct sp_items {
    size_t count;           /* never 0 */
    const uint32_t *owners; /* the row whose list each is of; they never fall */
    sp_column *columns;
    bool lasting; /* their strings outlive the chunk */
} sp_items;

/* The first member of each kind of consumer. */
struct sp_consumer {
    void (*take)(sp_consumer *self, sp_items items);
    sp_site *site;
    const bool *done; /* NULL, or for each row whether it needs no more items */
};

/* Hands over the items of a node's lists, as they are made if that cannot be told apart. */
void sp_each(sp_machine *m, const sp_node *node, const sp_frame *frame, sp_consumer *consumer);

/* For a consumer that may stop early: whatever could fail is made in full first. */
void sp_each_made(sp_machine *m, const sp_node *node, const sp_frame *frame, sp_consumer *consumer);

/* Whether sp_each would make no list. */
bool sp_is_produced(const sp_machine *m, const sp_node *node);

/* For the first producer of a chain, whose chunks have at most m->chunk_rows items. */
void sp_deliver(sp_machine *m, sp_consumer *consumer, sp_items items);

/* The frame in which a site's lambda runs on these items. */
const sp_frame *sp_item_frame(const sp_site *site, const sp_node *lambda, sp_items items);

/* Runs the lambda that is the site's argument 1. */
sp_column *sp_apply(const sp_site *site, sp_items items);

/* Pulls the items of lists that exist. */
typedef struct sp_walk {
    sp_machine *m;
    const sp_type *item;
    sp_column lists;
    size_t rows;
    const bool *done;
    size_t row;
    size_t taken; /* of the row's list, or of the batch */
    sp_row_reader **reader;
    const sp_batch *batch;
} sp_walk;

sp_walk sp_walk_start(sp_machine *m, const sp_type *item, sp_column lists, size_t rows);
SP_MUST_USE bool sp_walk_next(sp_walk *walk, size_t most, sp_items *items);

typedef struct sp_collector {
    sp_consumer consumer;
    sp_builder *builder;
    size_t bytes; /* that its items would take if none were a view */
    size_t limit_bytes;
    sp_row_writer *overflow;
    sp_column *result;
} sp_collector;

/* For the site's result. */
sp_collector *sp_collector_start(sp_site *site);
sp_column *sp_collector_finish(sp_collector *self);

sp_store *sp_list_store(sp_machine *m);

/* The size past which a list is stored. */
size_t sp_list_bytes_max(const sp_machine *m);

static inline uint64_t sp_list_size(sp_list list)
{
    return list.stored != NULL ? list.stored->items.rows : list.count;
}

bool sp_any_stored(const sp_list *lists, size_t rows);

/* The batch that holds an item, and its row there; valid until the next call. Going forwards is
 * cheap, from several places at once; going back starts over, until there are pages. */
const sp_batch *sp_seek(sp_machine *m, const sp_type *item, const sp_stored_list *list,
                        uint64_t index, size_t *row);

/* An item of each list, by indexes that are within it. */
sp_column *sp_items_at(sp_machine *m, const sp_type *item, sp_column lists, const int64_t *indexes,
                       size_t rows);

#endif
