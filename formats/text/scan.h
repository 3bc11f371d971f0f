/* formats/text/scan.h: finds separators in text with vector instructions.
 *
 * Text is scanned in steps of 64 bytes. Each step gives a mask, in which bit i is set if byte i is
 * one that is looked for. The text must be padded, as a step may pass its end.
 */
#ifndef SPILL_FORMATS_TEXT_SCAN_H
#define SPILL_FORMATS_TEXT_SCAN_H

#include "partition/batch.h"

enum { SP_SCAN_STEP = 64 };

#if defined(__x86_64__)
#include <immintrin.h>

/* Returns the mask of the next SP_SCAN_STEP bytes that equal `one` or `other`. */
SP_INLINE uint64_t sp_scan_mask(const char *data, char one, char other)
{
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < SP_SCAN_STEP; i += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)(data + i));
        __m128i found = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(one)),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8(other)));
        mask |= (uint64_t)(uint32_t)_mm_movemask_epi8(found) << i;
    }
    return mask;
}

/* Returns the index of the lowest set bit. Unlike with __builtin_ctzll, the mask may be 0, and the
 * result then means nothing. */
SP_INLINE uint32_t sp_scan_first_bit(uint64_t mask)
{
    __asm__("tzcnt %0, %0" : "+r"(mask) : : "cc");
    return (uint32_t)mask;
}

/* Compiles a function for AVX2. It may only be called if sp_scan_is_wide returns true. */
#define SP_WIDE __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt")))

static inline bool sp_scan_is_wide(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

SP_WIDE SP_INLINE uint64_t sp_scan_mask_wide(const char *data, char one, char other)
{
    uint64_t mask = 0;
#pragma GCC unroll 2
    for (unsigned i = 0; i < SP_SCAN_STEP; i += 32) {
        __m256i bytes = _mm256_loadu_si256((const void *)(data + i));
        __m256i found = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(one)),
                                        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(other)));
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(found) << i;
    }
    return mask;
}
#elif defined(__aarch64__)
#include <arm_neon.h>

SP_INLINE uint64_t sp_scan_mask(const char *data, char one, char other)
{
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits[4];
    for (unsigned i = 0; i < 4; i++) {
        uint8x16_t bytes = vld1q_u8((const uint8_t *)data + 16 * i);
        uint8x16_t found = vorrq_u8(vceqq_u8(bytes, vdupq_n_u8((uint8_t)one)),
                                    vceqq_u8(bytes, vdupq_n_u8((uint8_t)other)));
        bits[i] = vandq_u8(found, weights);
    }
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

SP_INLINE uint32_t sp_scan_first_bit(uint64_t mask)
{
    return mask != 0 ? (uint32_t)__builtin_ctzll(mask) : 64;
}
#else
#error "spill runs on x86-64 and arm64"
#endif

typedef uint64_t sp_mask_fn(const char *data, char one, char other);

/* Defines the function `name`, which chooses the widest vectors that the processor has. `body` is
 * an inline function that takes an sp_mask_fn and then the arguments, and is compiled once for each
 * width. */
#ifdef SP_WIDE
#define SP_SCANNER(result, name, body, parameters, ...)                                            \
    SP_WIDE static result body##_wide parameters                                                   \
    {                                                                                              \
        return body(sp_scan_mask_wide, __VA_ARGS__);                                               \
    }                                                                                              \
    result name parameters                                                                         \
    {                                                                                              \
        return sp_scan_is_wide() ? body##_wide(__VA_ARGS__) : body(sp_scan_mask, __VA_ARGS__);     \
    }
#else
#define SP_SCANNER(result, name, body, parameters, ...)                                            \
    result name parameters                                                                         \
    {                                                                                              \
        return body(sp_scan_mask, __VA_ARGS__);                                                    \
    }
#endif

/* Writes base plus the index of each of the lowest count set bits to found, and returns the mask
 * without those bits. If there are fewer, the extra entries are garbage: a branch would mispredict.
 */
SP_INLINE uint64_t sp_scan_list_bits(uint64_t mask, size_t base, uint32_t *found, size_t count)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++) {
        found[i] = (uint32_t)base + sp_scan_first_bit(mask);
        mask &= mask - 1;
    }
    return mask;
}

/* Writes to found the offsets of the CRs and LFs in data, from *from up to end, and returns their
 * number. found has `room` entries, and the scan stops early if another step might overflow it.
 * *from is moved to where the scan stopped. */
size_t sp_scan_line_ends(const char *data, size_t *from, size_t end, uint32_t *found, size_t room);

/* Counts the line ends in padded text, where a CRLF is one. *after_cr says whether the byte before
 * the text is a CR, and is updated for the text that follows. */
size_t sp_scan_count_lines(spill_str text, bool *after_cr);

/* Sets fields[i] to the text before the separator at ends[i]. The first field begins at start, and
 * each other just after the separator before it. Returns the offset after the last separator. */
size_t sp_scan_between(const char *text, size_t start, const uint32_t *ends, size_t count,
                       spill_str *fields);

/* ---- Many texts at once ---- */

/* Checks whether the texts lie in order in one buffer, each starting within the padding of the one
 * before, as a batch of lines does. If so, returns the length of their span: from the start of the
 * first to one byte past the end of the last. Otherwise returns 0. count is at least 1. */
size_t sp_scan_span(const spill_str *texts, size_t count);

/* The work of splitting many texts at one separator, with a single scan of their span. */
typedef struct sp_division {
    const spill_str *texts;
    size_t count;
    size_t span_bytes;
    /* The caller gives these two an entry for every SP_SCAN_STEP of the span. ranks[i] becomes the
     * number of set bits in the masks before masks[i]. */
    uint64_t *masks;
    uint32_t *ranks;
} sp_division;

/* The first half of a split: numbers the fields of the span, and sets lists[i] to the range of
 * those in texts[i]. Returns the number of fields. The gaps between texts count too, but are in no
 * list. */
size_t sp_scan_divide(const sp_division *division, char separator, sp_list *lists);

/* The second half: sets the count fields that sp_scan_divide found. ends is working memory for
 * count + SP_SCAN_STEP entries. */
size_t sp_scan_fields(const sp_division *division, size_t count, uint32_t *ends, spill_str *fields);

#endif
