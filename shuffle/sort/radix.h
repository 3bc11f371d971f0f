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

/* How many bytes, up to most, two padded strings share. They are known to share the first few. */
SP_INLINE size_t sp_shared_bytes(const char *a, const char *b, size_t known, size_t most)
{
    for (size_t at = known; at < most; at += 8) {
        uint64_t difference = sp_load64(a + at) ^ sp_load64(b + at);
        if (difference != 0)
            return sp_min(most, at + (size_t)__builtin_ctzl(difference) / 8);
    }
    return most;
}

/* Each entry starts with its key's first word. spare has room for as many again. */
void sp_radix_sort(const char *keys, sp_sort_entry *entries, sp_sort_entry *spare, size_t count);

#endif
