/* script/library/collections/sort_with.h: sortWith on a stored list.
 *
 * A script's function cannot be turned into sort keys, so the engine's sorter is of no use here.
 */
#ifndef SPILL_SCRIPT_LIBRARY_COLLECTIONS_SORT_WITH_H
#define SPILL_SCRIPT_LIBRARY_COLLECTIONS_SORT_WITH_H

#include "script/library/collections/comparer.h"

/* Sorts stably by the comparer's function. The result lasts as the machine's other lists do. */
sp_stored_list sp_sort_stored_with(const sp_comparer *comparer, sp_list list);

#endif
