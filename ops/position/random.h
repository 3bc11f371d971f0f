/* ops/position/random.h: the SplitMix64 random generator. Each seed and piece has its own series,
 * so the number that a record draws depends only on its position in its piece, and not on the
 * threads. */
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

/* Returns the state that starts a piece's series. */
static inline uint64_t sp_random_start(uint64_t seed, uint64_t piece)
{
    uint64_t state = sp_random_next(&seed) + piece;
    return sp_random_next(&state);
}

/* Returns a uniform number from 0 up to, but not including, 1. */
static inline double sp_random_unit(uint64_t *state)
{
    return (double)(int64_t)(sp_random_next(state) >> 11) * 0x1p-53;
}

#endif
