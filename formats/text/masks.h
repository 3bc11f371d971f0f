/* formats/text/masks.h: looks at 64 bytes of text at once, with the widest vectors at hand.
 *
 * Each step gives a mask, in which bit i is set if byte i is one that is looked for. The text must
 * be padded, as a step may pass its end. SP_SCANNER compiles a function once for each width of
 * vector, and the function passes that width on to the others here.
 */
#ifndef SPILL_FORMATS_TEXT_MASKS_H
#define SPILL_FORMATS_TEXT_MASKS_H

#include "base/memory.h"

enum { SP_SCAN_STEP = 64 };

/* A mask takes long to get from a vector to an ordinary register, and a processor looks only so far
 * ahead for other work. So it is up to twice as fast to store the masks of this many steps in one
 * loop, and to use them in another. */
enum { SP_SCAN_STEPS_AT_ONCE = 32 };

/* In bits: SSE2 or NEON, AVX2, and AVX-512. */
typedef enum sp_simd { SP_SIMD_128, SP_SIMD_256, SP_SIMD_512 } sp_simd;

/* Only tests lower this, to reach the code for older processors. */
extern sp_simd sp_simd_max;

typedef uint8_t sp_bytes_128 __attribute__((vector_size(16), aligned(1), may_alias));

#if defined(__x86_64__)
#include <immintrin.h>

/* Makes a mask from four results of comparisons. */
SP_INLINE uint64_t sp_join_128(const sp_bytes_128 *found)
{
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++)
        mask |= (uint64_t)(uint32_t)_mm_movemask_epi8((__m128i)found[i]) << 16 * i;
    return mask;
}

/* Returns the index of the lowest set bit. Unlike with __builtin_ctzll, the mask may be 0, and the
 * result is then at most 64. */
SP_INLINE uint32_t sp_scan_first_bit(uint64_t mask)
{
    __asm__("tzcnt %0, %0" : "+r"(mask) : : "cc");
    return (uint32_t)mask;
}

/* Compiles a function for AVX2. It may only be called if sp_scan_is_wide returns true. */
#define SP_WIDE __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt")))
#define SP_WIDEST __attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2,pclmul,popcnt")))

static inline bool sp_scan_is_wide(void)
{
    return sp_simd_max >= SP_SIMD_256 && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("bmi2");
}

/* The first processors with AVX-512 slow down when it is used, and those lack VBMI2. */
static inline bool sp_scan_is_widest(void)
{
    return sp_simd_max == SP_SIMD_512 && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vbmi2");
}

typedef uint8_t sp_bytes_256 __attribute__((vector_size(32), aligned(1), may_alias));

SP_WIDE SP_INLINE uint64_t sp_join_256(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

/* gcc 12 makes a vector of equal bytes anew at each use, unless it cannot see what it holds. */
SP_WIDE SP_INLINE sp_bytes_256 sp_repeat_256(uint8_t byte)
{
    sp_bytes_256 bytes = (sp_bytes_256){0} + byte;
    __asm__("" : "+x"(bytes));
    return bytes;
}

SP_WIDEST SP_INLINE __m512i sp_repeat_512(char byte)
{
    __m512i bytes = _mm512_set1_epi8(byte);
    __asm__("" : "+v"(bytes));
    return bytes;
}

SP_WIDE static inline uint64_t sp_mask_of_256(const char *data, uint8_t one, uint8_t other)
{
    const sp_bytes_256 *bytes = (const void *)data;
    return sp_join_256(
        (__m256i)((bytes[0] == sp_repeat_256(one)) | (bytes[0] == sp_repeat_256(other))),
        (__m256i)((bytes[1] == sp_repeat_256(one)) | (bytes[1] == sp_repeat_256(other))));
}

SP_WIDE static inline uint64_t sp_mask_between_256(const char *data, uint8_t low, uint8_t span)
{
    const sp_bytes_256 *bytes = (const void *)data;
    return sp_join_256((__m256i)(bytes[0] - sp_repeat_256(low) <= sp_repeat_256(span)),
                       (__m256i)(bytes[1] - sp_repeat_256(low) <= sp_repeat_256(span)));
}

SP_WIDE static inline uint64_t sp_mask_in_table_256(const char *data, sp_bytes_128 table)
{
    const __m256i both = _mm256_broadcastsi128_si256((__m128i)table);
    __m256i low = _mm256_loadu_si256((const void *)data);
    __m256i high = _mm256_loadu_si256((const void *)(data + 32));
    return sp_join_256(_mm256_cmpeq_epi8(low, _mm256_shuffle_epi8(both, low)),
                       _mm256_cmpeq_epi8(high, _mm256_shuffle_epi8(both, high)));
}

SP_WIDE static inline uint64_t sp_mask_same_256(const char *data, const char *other)
{
    const sp_bytes_256 *bytes = (const void *)data, *others = (const void *)other;
    return sp_join_256((__m256i)(bytes[0] == others[0]), (__m256i)(bytes[1] == others[1]));
}

SP_WIDE static inline uint64_t sp_running_xor_256(uint64_t bits)
{
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)bits), _mm_set1_epi8(-1), 0));
}

SP_WIDEST static inline uint64_t sp_mask_of_512(const char *data, char one, char other)
{
    __m512i bytes = _mm512_loadu_si512(data);
    return _mm512_cmpeq_epi8_mask(bytes, sp_repeat_512(one)) |
           _mm512_cmpeq_epi8_mask(bytes, sp_repeat_512(other));
}

SP_WIDEST static inline uint64_t sp_mask_between_512(const char *data, char low, char span)
{
    __m512i above = _mm512_sub_epi8(_mm512_loadu_si512(data), sp_repeat_512(low));
    return _mm512_cmple_epu8_mask(above, sp_repeat_512(span));
}

SP_WIDEST static inline uint64_t sp_mask_in_table_512(const char *data, sp_bytes_128 table)
{
    __m512i bytes = _mm512_loadu_si512(data);
    return _mm512_cmpeq_epi8_mask(
        bytes, _mm512_shuffle_epi8(_mm512_broadcast_i32x4((__m128i)table), bytes));
}

SP_WIDEST static inline uint64_t sp_mask_same_512(const char *data, const char *other)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(data), _mm512_loadu_si512(other));
}

SP_WIDEST SP_INLINE void sp_store_offsets_512(uint32_t *to, __m128i indexes, size_t base)
{
    _mm512_storeu_si512(
        to, _mm512_add_epi32(_mm512_cvtepu8_epi32(indexes), _mm512_set1_epi32((int)base)));
}

SP_WIDEST static inline void sp_list_mask_512(uint64_t mask, size_t base, uint32_t *found,
                                              bool is_sparse)
{
    const long long first = 0x0706050403020100, step = 0x0808080808080808;
    const __m512i all =
        _mm512_setr_epi64(first, first + step, first + 2 * step, first + 3 * step, first + 4 * step,
                          first + 5 * step, first + 6 * step, first + 7 * step);
    __m512i indexes = _mm512_mask_compress_epi8(all, mask, all);
    sp_store_offsets_512(found, _mm512_castsi512_si128(indexes), base);
    if (is_sparse && __builtin_popcountll(mask) <= 16)
        return;
    sp_store_offsets_512(found + 16, _mm512_extracti32x4_epi32(indexes, 1), base);
    if (__builtin_popcountll(mask) > 32) {
        sp_store_offsets_512(found + 32, _mm512_extracti32x4_epi32(indexes, 2), base);
        sp_store_offsets_512(found + 48, _mm512_extracti32x4_epi32(indexes, 3), base);
    }
}

SP_WIDEST static inline void sp_list_bytes_512(uint64_t mask, const char *data, char *found)
{
    __m512i bytes = _mm512_loadu_si512(data);
    _mm512_storeu_si512(found, _mm512_mask_compress_epi8(bytes, mask, bytes));
}

/* Defines the function `name`, which chooses the widest vectors that the processor has. `body` is
 * an inline function that takes an sp_simd and then the arguments. To keep `name` private,
 * declare it static first. */
#define SP_SCANNER(result, name, body, parameters, ...)                                            \
    SP_WIDEST __attribute__((flatten)) static result body##_512 parameters                         \
    {                                                                                              \
        return body(SP_SIMD_512, __VA_ARGS__);                                                     \
    }                                                                                              \
    SP_WIDE __attribute__((flatten)) static result body##_256 parameters                           \
    {                                                                                              \
        return body(SP_SIMD_256, __VA_ARGS__);                                                     \
    }                                                                                              \
    result name parameters                                                                         \
    {                                                                                              \
        return sp_scan_is_widest() ? body##_512(__VA_ARGS__)                                       \
               : sp_scan_is_wide() ? body##_256(__VA_ARGS__)                                       \
                                   : body(SP_SIMD_128, __VA_ARGS__);                               \
    }
#elif defined(__aarch64__)
#include <arm_neon.h>

SP_INLINE uint64_t sp_join_128(const sp_bytes_128 *found)
{
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits[4];
    for (unsigned i = 0; i < 4; i++)
        bits[i] = vandq_u8((uint8x16_t)found[i], weights);
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

SP_INLINE uint32_t sp_scan_first_bit(uint64_t mask)
{
    return mask != 0 ? (uint32_t)__builtin_ctzll(mask) : 64;
}

#define SP_SCANNER(result, name, body, parameters, ...)                                            \
    result name parameters                                                                         \
    {                                                                                              \
        return body(SP_SIMD_128, __VA_ARGS__);                                                     \
    }
#else
#error "spill runs on x86-64 and arm64"
#endif

/* Returns the mask of the next SP_SCAN_STEP bytes that equal `one` or `other`. */
SP_INLINE uint64_t sp_mask_of(sp_simd width, const char *data, char one, char other)
{
#ifdef SP_WIDE
    if (width != SP_SIMD_128)
        return width == SP_SIMD_512 ? sp_mask_of_512(data, one, other)
                                    : sp_mask_of_256(data, (uint8_t)one, (uint8_t)other);
#endif
    (void)width;
    const sp_bytes_128 *bytes = (const void *)data;
    sp_bytes_128 found[4];
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++)
        found[i] = (sp_bytes_128)((bytes[i] == (uint8_t)one) | (bytes[i] == (uint8_t)other));
    return sp_join_128(found);
}

/* The same, for code that is compiled only once. */
SP_INLINE uint64_t sp_scan_mask(const char *data, char one, char other)
{
    return sp_mask_of(SP_SIMD_128, data, one, other);
}

/* Returns the mask of the bytes that are any of four. Those are constant and ASCII, and any two
 * that differ do so in their low four bits, by which each byte looks up the one that it may be. */
SP_INLINE uint64_t sp_mask_among(sp_simd width, const char *data, char a, char b, char c, char d)
{
#ifdef SP_WIDE
    if (width != SP_SIMD_128) {
        sp_bytes_128 table = {0x80};
        table[a % 16] = (uint8_t)a;
        table[b % 16] = (uint8_t)b;
        table[c % 16] = (uint8_t)c;
        table[d % 16] = (uint8_t)d;
        return width == SP_SIMD_512 ? sp_mask_in_table_512(data, table)
                                    : sp_mask_in_table_256(data, table);
    }
#endif
    return sp_mask_of(width, data, a, b) | (a == c && b == d ? 0 : sp_mask_of(width, data, c, d));
}

/* Returns the mask of the bytes from low to high, which are ASCII. */
SP_INLINE uint64_t sp_mask_between(sp_simd width, const char *data, char low, char high)
{
    const uint8_t span = (uint8_t)(high - low);
#ifdef SP_WIDE
    if (width != SP_SIMD_128)
        return width == SP_SIMD_512 ? sp_mask_between_512(data, low, (char)span)
                                    : sp_mask_between_256(data, (uint8_t)low, span);
#endif
    (void)width;
    const sp_bytes_128 *bytes = (const void *)data;
    sp_bytes_128 found[4];
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++)
        found[i] = (sp_bytes_128)(bytes[i] - (uint8_t)low <= span);
    return sp_join_128(found);
}

/* Returns the mask of the bytes that are the same in two steps. */
SP_INLINE uint64_t sp_mask_same(sp_simd width, const char *data, const char *other)
{
#ifdef SP_WIDE
    if (width != SP_SIMD_128)
        return width == SP_SIMD_512 ? sp_mask_same_512(data, other) : sp_mask_same_256(data, other);
#endif
    (void)width;
    const sp_bytes_128 *bytes = (const void *)data, *others = (const void *)other;
    sp_bytes_128 found[4];
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++)
        found[i] = (sp_bytes_128)(bytes[i] == others[i]);
    return sp_join_128(found);
}

/* Each bit of the result is the XOR of that bit and all below it. Given the quotes, this gives the
 * bytes from each opening quote up to just before its closing one. */
SP_INLINE uint64_t sp_running_xor(sp_simd width, uint64_t bits)
{
#ifdef SP_WIDE
    if (width != SP_SIMD_128)
        return sp_running_xor_256(bits);
#endif
    (void)width;
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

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

/* Whether the masks of so many bytes, with so many set bits in all, seldom have more than 16. */
SP_INLINE bool sp_is_sparse(size_t bits, size_t bytes)
{
    return 6 * bits < bytes;
}

/* Lists all the set bits, and returns their number. It may write SP_SCAN_STEP entries. is_sparse
 * affects only its speed. */
SP_INLINE size_t sp_list_mask(sp_simd width, uint64_t mask, size_t base, uint32_t *found,
                              bool is_sparse)
{
    size_t count = (size_t)__builtin_popcountll(mask);
#ifdef SP_WIDE
    if (width == SP_SIMD_512) {
        sp_list_mask_512(mask, base, found, is_sparse);
        return count;
    }
#endif
    (void)width;
    (void)is_sparse;
    mask = sp_scan_list_bits(mask, base, found, 10);
    for (found += 10; mask != 0; found += 6)
        mask = sp_scan_list_bits(mask, base, found, 6);
    return count;
}

/* Does the same for the step at this offset of text, and also copies the bytes to `bytes`. */
SP_INLINE size_t sp_list_bytes(sp_simd width, uint64_t mask, const char *text, size_t base,
                               uint32_t *found, char *bytes)
{
    size_t count = (size_t)__builtin_popcountll(mask);
#ifdef SP_WIDE
    if (width == SP_SIMD_512) {
        sp_list_mask_512(mask, base, found, false);
        sp_list_bytes_512(mask, text + base, bytes);
        return count;
    }
#endif
    (void)width;
    for (; mask != 0; found += 8, bytes += 8) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++, mask &= mask - 1) {
            uint32_t offset = (uint32_t)base + sp_scan_first_bit(mask);
            found[i] = offset;
            bytes[i] = text[offset];
        }
    }
    return count;
}

#endif
