/* ops/narrow/filter.h: the operator behind spill_filter and spill_filter_batches. */
#ifndef SPILL_OPS_NARROW_FILTER_H
#define SPILL_OPS_NARROW_FILTER_H

#include "ops/callback/function.h"

/* Returns the records of input that the function keeps. The caller has checked that input is
 * usable. The function is borrowed, and must be in the context's arena. */
spill_ds *sp_filter(spill_ds *input, const sp_function *function);

#endif
