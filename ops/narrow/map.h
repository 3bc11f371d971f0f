/* ops/narrow/map.h: map, flat_map, map_batches and foreach: a callback that emits. */
#ifndef SPILL_OPS_NARROW_MAP_H
#define SPILL_OPS_NARROW_MAP_H

#include "ops/callback/function.h"

/* function is in the context's arena. */
spill_ds *sp_map(spill_ds *input, const sp_function *function, const sp_type *type);

#endif
