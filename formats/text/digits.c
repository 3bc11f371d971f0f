/* formats/text/digits.c: most numbers in data have at most eight characters, so one fits in a
 * 64-bit lane, and AVX2 parses four at once. Any other number goes to formats/text/number.h. */
#include "formats/text/digits.h"

#include "formats/text/number.h"
#include "formats/text/scan.h"

enum { AT_ONCE = 4 };

SP_INLINE bool parse_one(sp_kind kind, spill_str text, sp_column numbers, size_t row)
{
    return kind == SP_DOUBLE ? sp_parse_double(text, &numbers.doubles[row])
                             : sp_parse_long(text, &numbers.longs[row]);
}

#ifdef SP_WIDE
/* Turns each lane's eight digit values, the first in the lowest byte, into the number they spell.
 */
SP_WIDE SP_INLINE __m256i gather_digits(__m256i digits)
{
    __m256i twos = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
    return _mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)) + _mm256_srli_epi64(fours, 32);
}

/* AVX2 cannot convert 64-bit integers to doubles. But a number below 2^52, ORed into the bits of
 * the double 2^52, makes exactly their sum. */
SP_WIDE SP_INLINE __m256d to_doubles(__m256i numbers)
{
    __m256d power = _mm256_set1_pd(0x1p52);
    return (__m256d)(numbers | (__m256i)power) - power;
}

/* Parses four texts. Returns a mask with a bit for each one that needs the general parser. */
SP_WIDE SP_INLINE unsigned parse_four(sp_kind kind, const spill_str *texts, void *numbers)
{
    const __m256i zero = _mm256_setzero_si256();
    __m256i lens = _mm256_permute4x64_epi64(
        _mm256_unpackhi_epi64(_mm256_loadu_si256((const void *)texts),
                              _mm256_loadu_si256((const void *)(texts + 2))),
        _MM_SHUFFLE(3, 1, 2, 0));
    __m256i words = {(long long)sp_load64(texts[0].ptr), (long long)sp_load64(texts[1].ptr),
                     (long long)sp_load64(texts[2].ptr), (long long)sp_load64(texts[3].ptr)};
    __m256i negative = (words & 0xFF) == '-';
    /* The sign becomes a leading zero, as do the bytes that are shifted in. */
    __m256i digits = _mm256_sllv_epi64((words ^ _mm256_set1_epi8('0')) & ~(negative & 0xFF),
                                       64 - _mm256_slli_epi64(lens, 3));
    __m256i count = lens + negative;

    if (kind == SP_DOUBLE) {
        /* Takes the point out of the digits, and builds in unit the power of ten to divide by. */
        __m256i points = _mm256_cmpeq_epi8(digits, _mm256_set1_epi8('.' ^ '0'));
        __m256i pointed = points != zero;
        __m256i before = (points - 1) & ~points & pointed;
        __m256i unit = points & (before + 1);
        digits = _mm256_slli_epi64(digits & before, 8) |
                 (digits & ~(_mm256_slli_epi64(before, 8) | (pointed & 0xFF)));
        count += pointed;
        /* Both are exact, so the quotient is the nearest double. */
        __m256d quotient =
            to_doubles(gather_digits(digits)) / to_doubles(gather_digits(unit) - ~pointed);
        _mm256_storeu_si256(numbers, (__m256i)quotient | _mm256_slli_epi64(negative, 63));
    } else {
        _mm256_storeu_si256(numbers, (gather_digits(digits) ^ negative) - negative);
    }
    __m256i good = (_mm256_subs_epu8(digits, _mm256_set1_epi8(9)) == zero) & (count > zero) &
                   (lens < (long long)sizeof(uint64_t) + 1);
    return (unsigned)_mm256_movemask_pd((__m256d)good) ^ ((1 << AT_ONCE) - 1);
}

SP_WIDE SP_INLINE size_t parse_fours(sp_kind kind, const spill_str *texts, size_t count,
                                     sp_column numbers, bool *parsed)
{
    size_t first = 0;
    for (; first + AT_ONCE <= count; first += AT_ONCE) {
        unsigned left = parse_four(kind, texts + first, numbers.longs + first);
        for (; SP_RARELY(left != 0); left &= left - 1) {
            size_t row = first + (size_t)__builtin_ctz(left);
            parsed[row] = parse_one(kind, texts[row], numbers, row);
        }
    }
    return first;
}

/* Parses the texts in fours, and returns how many that covered. */
SP_WIDE static size_t parse_wide(sp_kind kind, const spill_str *texts, size_t count,
                                 sp_column numbers, bool *parsed)
{
    memset(parsed, true, count);
    return kind == SP_DOUBLE ? parse_fours(SP_DOUBLE, texts, count, numbers, parsed)
                             : parse_fours(SP_LONG, texts, count, numbers, parsed);
}
#endif

bool sp_parse_column(sp_kind kind, const spill_str *texts, size_t count, sp_column numbers,
                     bool *parsed)
{
    size_t row = 0;
#ifdef SP_WIDE
    if (count >= AT_ONCE && sp_scan_is_wide())
        row = parse_wide(kind, texts, count, numbers, parsed);
#endif
    for (; row < count; row++)
        parsed[row] = parse_one(kind, texts[row], numbers, row);
    return memchr(parsed, false, count) == NULL;
}
