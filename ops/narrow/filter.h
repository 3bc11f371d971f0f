/* ops/narrow/filter.h: a filter selects rows, and gathers only their cells: strings and lists stay
 * views.
 */
#ifndef SPILL_OPS_NARROW_FILTER_H
#define SPILL_OPS_NARROW_FILTER_H

#include "ops/callback/function.h"

/* function is in the context's arena. */
spill_ds *sp_filter(spill_ds *input, const sp_function *function);

#endif
