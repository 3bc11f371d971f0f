/* script/library/collections/lookup.h: the kernel behind lookups in a Set or a Map. */
#ifndef SPILL_SCRIPT_LIBRARY_COLLECTIONS_LOOKUP_H
#define SPILL_SCRIPT_LIBRARY_COLLECTIONS_LOOKUP_H

#include "script/library/method/method.h"

/* Gives the position of a key (argument 1) in a Set or a Map (argument 0), or -1 if it is absent.
 */
void sp_index_of_key(sp_site *site);

#endif
