/* script/run/items.h: streams the items of lists a chunk at a time, so that a list may be of any
 * size.
 *
 * A producer, such as map or a range, hands chunks to a consumer, such as sum. So (1 to
 * n).map(f).sum makes no list at all. The temporary memory of each chunk is released after it, so a
 * consumer must keep its state in memory that it allocated before.
 */
#ifndef SPILL_SCRIPT_RUN_ITEMS_H
#define SPILL_SCRIPT_RUN_ITEMS_H

#include "script/run/collector.h"
#include "script/run/eval.h"

/* Evaluates a node that gives lists, and hands their items to the consumer. The items are
 * streamed as they are produced, unless the script could tell that from making the lists first. */
void sp_each(sp_machine *m, const sp_node *node, const sp_frame *frame, sp_consumer *consumer);

/* As sp_each, for a consumer that may stop early. A producer that could fail runs to its end
 * first, so that stopping hides no failure. */
void sp_each_made(sp_machine *m, const sp_node *node, const sp_frame *frame, sp_consumer *consumer);

/* Whether sp_each would stream this node's items, and make no list. */
bool sp_is_produced(const sp_machine *m, const sp_node *node);

/* Hands one chunk to a consumer, and then releases the temporary memory that it took. The first
 * producer of a chain calls this, with at most m->chunk_rows items. */
void sp_deliver(sp_machine *m, sp_consumer *consumer, sp_items items);

/* The frame in which a site's lambda runs on these items. */
const sp_frame *sp_item_frame(const sp_site *site, const sp_node *lambda, sp_items items);

/* Runs the lambda that is the site's argument 1 on each of the items. */
sp_column *sp_apply(const sp_site *site, sp_items items);

#endif
