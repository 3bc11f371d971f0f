/* shuffle/hash/lanes.h: totals of numbers, folded in place a column at a time.
 *
 * A state is 8-byte lanes: the fields, and then a carry for each sum of Longs, which counts its
 * overflows and makes the sum exact. */
#ifndef SPILL_SHUFFLE_HASH_LANES_H
#define SPILL_SHUFFLE_HASH_LANES_H

#include "base/env.h"

enum { SP_LANE_BYTES = 8 };

typedef enum sp_fold {
    SP_SUM_LONG,
    SP_MIN_LONG,
    SP_MAX_LONG,
    SP_SUM_DOUBLE,
    SP_MIN_DOUBLE,
    SP_MAX_DOUBLE,
    SP_MIN_OR_NAN_DOUBLE,
} sp_fold;

/* The bits of a lane that has had no value. */
int64_t sp_lane_identity(sp_fold fold);

typedef struct sp_lane {
    sp_fold fold;
    size_t index;
    size_t carry; /* the index of its carry, if it has one */
} sp_lane;

/* Folds the bits of each value into its state. The same state may come many times. */
void sp_lane_fold(sp_lane lane, void *const *states, const void *values, size_t count);

#endif
