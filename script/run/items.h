/* script/run/items.h: the items of lists, a chunk at a time, so that a list may be of any size.
 *
 * A producer, such as map or a range, hands chunks to a consumer, such as sum. A chain of them
 * makes no list in between. A collector is the consumer that does make one: in memory or, past a
 * size, stored. Each chunk's scratch memory is released after it, so a consumer keeps its state in
 * what it allocated before.
 */
#ifndef SPILL_SCRIPT_RUN_ITEMS_H
#define SPILL_SCRIPT_RUN_ITEMS_H

#include "script/run/collector.h"
#include "script/run/eval.h"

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

#endif
