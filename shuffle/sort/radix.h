/* shuffle/sort/radix.h: a stable sort of byte keys in memory, eight bytes of them at a time. */
#ifndef SPILL_SHUFFLE_SORT_RADIX_H
#define SPILL_SHUFFLE_SORT_RADIX_H

#include "base/memory.h"

typedef struct sp_sort_entry {
    uint64_t word; /* the part of the key that is being sorted on */
    uint32_t key_offset;
    uint32_t key_bytes;
} sp_sort_entry;

/* The first 8 bytes of a padded string, filled up with zeroes, as a number that orders alike. */
SP_INLINE uint64_t sp_sort_word(const char *from, size_t len)
{
    return __builtin_bswap64(sp_load_short(from, sp_min(len, 8)));
}

/* The length, up to `most`, of the common prefix of two padded strings. The first `known` bytes are
 * taken to be equal. */
SP_INLINE size_t sp_shared_bytes(const char *a, const char *b, size_t known, size_t most)
{
    for (size_t at = known; at < most; at += 8) {
        uint64_t difference = sp_load64(a + at) ^ sp_load64(b + at);
        if (difference != 0)
            return sp_min(most, at + (size_t)__builtin_ctzl(difference) / 8);
    }
    return most;
}

/* Sorts the entries by their keys, which are at keys + key_offset and padded. Each entry's word
 * must start as the sp_sort_word of its key. spare must have room for `count` entries. */
void sp_radix_sort(const char *keys, sp_sort_entry *entries, sp_sort_entry *spare, size_t count);

#endif
