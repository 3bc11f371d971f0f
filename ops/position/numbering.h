/* ops/position/numbering.h: each record paired with a Long that comes from its place. */
#ifndef SPILL_OPS_POSITION_NUMBERING_H
#define SPILL_OPS_POSITION_NUMBERING_H

#include "spill.h"

/* (T, Long), with a random number. */
spill_ds *sp_zip_with_random(spill_ds *ds, uint64_t seed);

#endif
