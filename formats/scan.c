#include "formats/scan.h"

SP_INLINE uint64_t mask_baseline(const char *data)
{
    return sp_scan_mask(data, '\n', '\r');
}

#if defined(__x86_64__)
#define WIDE __attribute__((target("avx2,bmi,popcnt")))

WIDE SP_INLINE uint64_t mask_wide(const char *data)
{
    uint64_t mask = 0;
    for (unsigned i = 0; i < SP_SCAN_STEP; i += 32) {
        __m256i bytes = _mm256_loadu_si256((const void *)(data + i));
        __m256i ends = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n')),
                                       _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\r')));
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(ends) << i;
    }
    return mask;
}
#endif

/* Writes the next few set bits whether or not there are so many: a branch would mispredict. */
SP_INLINE uint64_t list_bits(uint64_t mask, size_t base, uint32_t *found, size_t count)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        found[i] = (uint32_t)base + (uint32_t)__builtin_ctzll(mask | 1ULL << 63);
        mask &= mask - 1;
    }
    return mask;
}

SP_INLINE size_t scan(uint64_t mask_of(const char *), const char *data, size_t *from, size_t end,
                      uint32_t *found, size_t room)
{
    size_t count = 0;
    size_t at = *from;
    for (; at < end && count + SP_SCAN_STEP <= room; at += SP_SCAN_STEP) {
        uint64_t mask = mask_of(data + at);
        if (SP_RARELY(end - at < SP_SCAN_STEP))
            mask &= (1ULL << (end - at)) - 1;
        uint32_t *out = found + count;
        count += (size_t)__builtin_popcountll(mask);
        mask = list_bits(mask, at, out, 4);
        for (out += 4; mask != 0; out += 6)
            mask = list_bits(mask, at, out, 6);
    }
    *from = sp_min(at, end);
    return count;
}

#ifdef WIDE
WIDE static size_t scan_wide(const char *data, size_t *from, size_t end, uint32_t *found,
                             size_t room)
{
    return scan(mask_wide, data, from, end, found, room);
}
#endif

size_t sp_scan_line_ends(const char *data, size_t *from, size_t end, uint32_t *found, size_t room)
{
#ifdef WIDE
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        return scan_wide(data, from, end, found, room);
#endif
    return scan(mask_baseline, data, from, end, found, room);
}
