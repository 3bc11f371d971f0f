/* base/hash.h: hashes for keys, checksums and fingerprints: XXH3, but for short keys. */
#ifndef SPILL_BASE_HASH_H
#define SPILL_BASE_HASH_H

#include "base/memory.h"

/* Keys of up to so many bytes are hashed and compared as two words, whatever their length. */
enum { SP_SHORT_KEY_BYTES = 16 };

/* One of those words of a padded key, with zeroes past its end. */
SP_INLINE uint64_t sp_short_key_word(const char *key, size_t len, size_t word)
{
    static const uint64_t masks[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    return sp_load64(key + 8 * word) & sp_load64((const char *)&masks[2 + word] - len);
}

/* One folded multiplication: quick, and good enough to pick a place in a cache. */
SP_INLINE uint64_t sp_mix_words(uint64_t low, uint64_t high)
{
    __extension__ unsigned __int128 product =
        (unsigned __int128)(low ^ 0x9E3779B185EBCA87) * (high ^ 0xC2B2AE3D27D4EB4F);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The high half of a hash picks a key's run and the low half its slot. Another seed gives
 * hashes that have nothing to do with these. The keys are padded. */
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
