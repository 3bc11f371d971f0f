/* base/hash.h: XXH3, for keys, checksums and fingerprints. */
#ifndef SPILL_BASE_HASH_H
#define SPILL_BASE_HASH_H

#include "base/env.h"

/* The high half of a hash picks a key's run and the low half its slot. Another seed gives
 * hashes that have nothing to do with these. */
void sp_hash_keys(const sp_env *env, const spill_str *keys, size_t count, uint64_t seed,
                  uint64_t *hashes);

uint64_t sp_checksum(const void *data, size_t bytes, uint64_t seed);

/* A 128-bit hash of a series of items, whose boundaries count. Starts as all zeroes. */
typedef struct sp_digest {
    uint64_t low;
    uint64_t high;
} sp_digest;

void sp_digest_add(sp_digest *digest, const void *data, size_t bytes);
void sp_digest_number(sp_digest *digest, uint64_t number);
void sp_digest_text(sp_digest *digest, const char *text);

#endif
