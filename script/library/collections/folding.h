/* script/library/collections/folding.h: the C code of foldLeft and scanLeft. */
#ifndef SPILL_SCRIPT_LIBRARY_COLLECTIONS_FOLDING_H
#define SPILL_SCRIPT_LIBRARY_COLLECTIONS_FOLDING_H

#include "script/library/method/method.h"

/* The arguments of both are the collection, the starting value and the function. */
void sp_fold_left(sp_site *site);
void sp_scan_left(sp_site *site, sp_consumer *consumer);

#endif
