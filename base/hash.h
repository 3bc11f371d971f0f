/* base/hash.h: hashes for keys, checksums and fingerprints. All but short keys use XXH3. */
#ifndef SPILL_BASE_HASH_H
#define SPILL_BASE_HASH_H

#include "base/memory.h"

/* Keys of up to this length are hashed and compared as two 64-bit words, without branches. */
enum { SP_SHORT_KEY_BYTES = 16 };

/* Returns word 0 or 1 of a short, padded key, with the bytes past the key's end set to zero. */
SP_INLINE uint64_t sp_short_key_word(const char *key, size_t len, size_t word)
{
    static const uint64_t masks[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    return sp_load64(key + 8 * word) & sp_load64((const char *)&masks[2 + word] - len);
}

/* Hashes two words by multiplying them and XORing the halves of the product. This is weak but
 * quick, and good enough to pick a slot in a cache. */
SP_INLINE uint64_t sp_mix_words(uint64_t low, uint64_t high)
{
    __extension__ unsigned __int128 product =
        (unsigned __int128)(low ^ 0x9E3779B185EBCA87) * (high ^ 0xC2B2AE3D27D4EB4F);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Hashes count padded keys. Callers use the high half of a hash to pick the key's run, and the low
 * half to pick its slot in a table. Each seed gives an independent hash function. */
void sp_hash_keys(const sp_env *env, const spill_str *keys, size_t count, uint64_t seed,
                  uint64_t *hashes);

uint64_t sp_checksum(const void *data, size_t bytes, uint64_t seed);

/* A running 128-bit hash of a series of items. The boundaries between items matter, so "ab", "c"
 * differs from "a", "bc". Starts as all zeroes. */
typedef struct sp_digest {
    uint64_t low;
    uint64_t high;
} sp_digest;

void sp_digest_add(sp_digest *digest, const void *data, size_t bytes);
void sp_digest_number(sp_digest *digest, uint64_t number);
void sp_digest_text(sp_digest *digest, const char *text);

#endif
