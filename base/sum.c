#include "base/sum.h"

#include "base/hash.h"

__extension__ typedef unsigned __int128 wide_bits;

enum { EXPONENT_BIAS = 1023 };

/* Whether a Double with this exponent field is finite, and neither zero nor subnormal. */
SP_INLINE bool is_normal(uint64_t biased)
{
    return biased - 1 < 2 * (uint64_t)EXPONENT_BIAS;
}

/* Makes `top` the highest bin if it is higher, and returns how far below the highest it is. */
SP_INLINE uint64_t reach(sp_bins *it, uint64_t top)
{
    if (top > it->top) {
        uint64_t rise = top - it->top;
        it->bins[2] = rise == 1 ? it->bins[1] : rise == 2 ? it->bins[0] : 0;
        it->bins[1] = rise == 1 ? it->bins[0] : 0;
        it->bins[0] = 0;
        it->top = top;
    }
    return it->top - top;
}

/* Adds bits * 2 ^ (exponent - 127), or subtracts it. */
SP_INLINE void add_wide(sp_bins *it, bool negative, wide_bits bits, int exponent)
{
    unsigned place = (unsigned)(exponent + SP_SUM_BIAS);
    unsigned shift = place % SP_SUM_BIN_BITS;
    uint64_t high = (uint64_t)(bits >> 64);
    uint64_t low = (uint64_t)bits;
    uint64_t parts[SP_SUM_BINS] = {high >> (63 - shift), high << 1 << shift | low >> (63 - shift),
                                   low << 1 << shift};
    uint64_t below = reach(it, place / SP_SUM_BIN_BITS);
    sp_sum_bin sign = -(int64_t)negative;
#pragma GCC unroll 3
    for (size_t i = 0; i < SP_SUM_BINS; i++) {
        if (below + i < SP_SUM_BINS)
            it->bins[below + i] += (parts[i] ^ sign) - sign;
    }
}

void sp_bins_add(sp_bins *bins, bool negative, uint64_t bits, int exponent)
{
    add_wide(bins, negative, (wide_bits)bits << 64, exponent);
}

void sp_bins_add_products(sp_bins *bins, const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int exponents[2];
        wide_bits bits =
            (wide_bits)sp_significand(a[i], &exponents[0]) * sp_significand(b[i], &exponents[1]);
        if (bits != 0)
            add_wide(bins, (a[i] < 0) != (b[i] < 0), bits, exponents[0] + exponents[1] + 1);
    }
}

/* The next two add terms for as long as they are normal and belong in the highest bin, and return
 * how many that was. The totals stay in registers meanwhile. */

static size_t add_usual_terms(sp_bins *it, const double *terms, size_t count)
{
    /* A negative part is added as its complement, which is 2^64 - 1 too much. */
    wide_bits high = 0;
    wide_bits low = 0;
    uint64_t negatives = 0;
    uint64_t least = it->top * SP_SUM_BIN_BITS + EXPONENT_BIAS - SP_SUM_BIAS;
    size_t i = 0;
    for (; i < count; i++) {
        uint64_t word = sp_load64(&terms[i]);
        uint64_t biased = word << 1 >> 53;
        uint64_t shift = biased - least;
        if (SP_RARELY(shift >= SP_SUM_BIN_BITS || !is_normal(biased)))
            break;
        uint64_t bits = word << 11 | 1ULL << 63;
        uint64_t sign = -(word >> 63);
        high += bits >> (63 - shift) ^ sign;
        low += bits << 1 << shift ^ sign;
        negatives -= sign;
    }
    wide_bits excess = (wide_bits)negatives * UINT64_MAX;
    it->bins[0] += (sp_sum_bin)(high - excess);
    it->bins[1] += (sp_sum_bin)(low - excess);
    return i;
}

static size_t add_usual_squares(sp_bins *it, const double *terms, size_t count)
{
    wide_bits parts[SP_SUM_BINS] = {0};
    uint64_t least = it->top * SP_SUM_BIN_BITS + 2 * (uint64_t)EXPONENT_BIAS - 1 - SP_SUM_BIAS;
    size_t i = 0;
    for (; i < count; i++) {
        uint64_t word = sp_load64(&terms[i]);
        uint64_t biased = word << 1 >> 53;
        uint64_t shift = 2 * biased - least;
        if (SP_RARELY(shift >= SP_SUM_BIN_BITS || !is_normal(biased)))
            break;
        uint64_t bits = word << 11 | 1ULL << 63;
        wide_bits square = (wide_bits)bits * bits;
        wide_bits upper = square >> (~shift & 63);
        parts[0] += (uint64_t)(upper >> 64);
        parts[1] += (uint64_t)upper;
        parts[2] += (uint64_t)square << 1 << shift;
    }
    it->bins[0] += (sp_sum_bin)parts[0];
    it->bins[1] += (sp_sum_bin)parts[1];
    it->bins[2] += (sp_sum_bin)parts[2];
    return i;
}

void sp_sum_add_with_squares(sp_sum *sum, sp_bins *squares, const double *terms, size_t count)
{
    for (size_t i = 0; (i += add_usual_terms(&sum->rest, terms + i, count - i)) < count; i++)
        sp_sum_add(sum, terms[i]);
    if (squares == NULL)
        return;
    for (size_t i = 0; (i += add_usual_squares(squares, terms + i, count - i)) < count; i++)
        sp_bins_add_products(squares, &terms[i], &terms[i], 1);
}

void sp_bins_merge(sp_bins *into, const sp_bins *other)
{
    uint64_t below = reach(into, other->top);
    for (size_t i = 0; below + i < SP_SUM_BINS; i++)
        into->bins[below + i] += other->bins[i];
}

/* Carries from bin to bin, so that the total is *low + 2^128 times the result. */
static sp_sum_bin carry(const sp_bins *it, wide_bits *low)
{
    sp_sum_bin middle = it->bins[1] + (it->bins[2] >> 64);
    *low = (wide_bits)middle << 64 | (uint64_t)it->bins[2];
    return it->bins[0] + (middle >> 64);
}

double sp_sum_round_parts(double first, const sp_bins *rest)
{
    /* Which NaN an addition gives depends on the order and on the processor. */
    if (isnan(first))
        return NAN;
    if (rest->top == 0 || isinf(first))
        return first;
    sp_bins all = *rest;
    sp_sum_add_parts(&(double){0}, &all, first);

    wide_bits low;
    sp_sum_bin signed_high = carry(&all, &low);
    wide_bits high = (wide_bits)signed_high;
    if (signed_high < 0) {
        high = ~high + (low == 0);
        low = -low;
    }
    /* What is shifted out is kept as a lowest bit, which is all that rounding needs of it. */
    int exponent = ((int)all.top - (SP_SUM_BINS - 1)) * SP_SUM_BIN_BITS - SP_SUM_BIAS;
    for (; high != 0; high >>= 64, exponent += 64)
        low = high << 64 | low >> 64 | ((uint64_t)low != 0);
    /* A sum of Doubles that is subnormal is exact, so ldexp does not round it a second time. */
    double magnitude = ldexp((double)low, exponent);
    return signed_high < 0 ? -magnitude : magnitude;
}
