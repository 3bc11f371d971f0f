/* shuffle/hash/sketch.h: HyperLogLog sketches, which grow from four bytes to 2^precision.
 *
 * A value is known by a token: 26 bits of its hash, and the rank of the rest. A small sketch is a
 * hash set of tokens, at most half full, whose count is exact but for collisions of tokens. Once
 * that would take 2^precision bytes, the sketch is that many registers instead. So its length says
 * which it is, and its estimate depends on the values alone, not on how they were merged.
 */
#ifndef SPILL_SHUFFLE_HASH_SKETCH_H
#define SPILL_SHUFFLE_HASH_SKETCH_H

#include "shuffle/hash/merge.h"

enum { SP_SKETCH_PRECISION_MIN = 10, SP_SKETCH_PRECISION_MAX = 18 };

/* By itself, also the sketch of that one value. */
static inline uint32_t sp_sketch_token(uint64_t hash)
{
    return (uint32_t)(hash >> 38 << 6) | (uint32_t)(__builtin_ctzll(hash | UINT64_C(1) << 38) + 1);
}

/* Merges each sketch into its state, in place and with the merger's memory. */
SP_MUST_USE bool sp_sketch_add(sp_merger *merger, unsigned precision, void *const *states,
                               const spill_str *sketches, size_t count);

uint64_t sp_sketch_estimate(const sp_merge_state *state, unsigned precision);

#endif
