/* script/run/collector.h: consumers, which take the items of lists a chunk at a time.
 *
 * The collector is the consumer that makes lists of the items again. A list stays in memory until
 * it outgrows a limit, and then becomes a stored list.
 */
#ifndef SPILL_SCRIPT_RUN_COLLECTOR_H
#define SPILL_SCRIPT_RUN_COLLECTOR_H

#include "script/run/site.h"
#include "script/run/walk.h"

/* The first member of each kind of consumer. */
struct sp_consumer {
    void (*take)(sp_consumer *self, sp_items items);
    sp_site *site;
    const bool *done; /* NULL, or for each row whether it needs no more items */
};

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

#endif
