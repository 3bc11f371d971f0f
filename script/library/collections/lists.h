/* script/library/collections/lists.h: ranges, which sc.parallelize recognises by their producer. */
#ifndef SPILL_SCRIPT_LIBRARY_COLLECTIONS_LISTS_H
#define SPILL_SCRIPT_LIBRARY_COLLECTIONS_LISTS_H

#include "script/library/method/method.h"

/* The producer behind `to` and `until`. Its arguments are the start, the end, the step and whether
 * the end is included. */
void sp_produce_range(sp_site *site, sp_consumer *consumer);

#endif
