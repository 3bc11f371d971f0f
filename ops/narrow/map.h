/* ops/narrow/map.h: the operator behind map, flat_map, map_batches and foreach, whose callbacks
 * emit records. */
#ifndef SPILL_OPS_NARROW_MAP_H
#define SPILL_OPS_NARROW_MAP_H

#include "ops/callback/function.h"

/* Returns the records, of this type, that the function emits for input. The caller has checked that
 * input is usable. The function is borrowed, and must be in the context's arena. */
spill_ds *sp_map(spill_ds *input, const sp_function *function, const sp_type *type);

#endif
