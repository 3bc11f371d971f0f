/* ops/position/random.h: SplitMix64, with a series for each seed and piece, so that what a record draws
 * depends on its place in its piece and on nothing else.
 */
#ifndef SPILL_OPS_POSITION_RANDOM_H
#define SPILL_OPS_POSITION_RANDOM_H

#include <stdint.h>

static inline uint64_t sp_random_next(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

static inline uint64_t sp_random_start(uint64_t seed, uint64_t piece)
{
    uint64_t state = sp_random_next(&seed) + piece;
    return sp_random_next(&state);
}

/* From 0 up to, not including, 1. */
static inline double sp_random_unit(uint64_t *state)
{
    return (double)(int64_t)(sp_random_next(state) >> 11) * 0x1p-53;
}

#endif
