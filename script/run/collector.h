/* script/run/collector.h: consumers, which take the items of lists a chunk at a time.
 *
 * The collector is the consumer that makes lists of the items again. A list stays in memory until
 * it outgrows a limit, and then becomes a stored list.
 */
#ifndef SPILL_SCRIPT_RUN_COLLECTOR_H
#define SPILL_SCRIPT_RUN_COLLECTOR_H

#include "partition/list_builder.h"
#include "script/run/site.h"
#include "script/run/walk.h"

/* Each kind of consumer is a struct that starts with this one. `take` is called with each chunk. */
struct sp_consumer {
    void (*take)(sp_consumer *self, sp_items items);
    sp_site *site;
    const bool *done; /* NULL, or for each row whether it needs no more items */
};

typedef struct sp_collector {
    sp_consumer consumer;
    sp_list_builder list;
    size_t bytes; /* what the items would take if all their strings were copied */
    sp_column *result;
} sp_collector;

/* Starts to collect the site's result. Hand the items to its `consumer`, and then finish it to
 * get the column of lists. */
sp_collector *sp_collector_start(sp_site *site);
sp_column *sp_collector_finish(sp_collector *self);

/* The size past which a list is stored. */
size_t sp_list_bytes_max(const sp_machine *m);

#endif
