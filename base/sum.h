/* base/sum.h: a sum of Doubles that is the same to the bit in whatever order its terms come.
 *
 * Floating-point addition rounds at each step, so its result depends on the order. Here the binary
 * places are divided into fixed bins of 64. A term is cut at the bins' edges, and each part is
 * added to its bin as an integer. Only three bins are kept: that of the largest term's leading bit,
 * and the two below it. No carry passes between bins, so a bin holds the same integer in any order,
 * and dropping it early or late comes to the same. The total is rounded once, at the end.
 *
 * So the result is the exact sum, correctly rounded, unless a term has bits more than 128 places
 * below the largest term's leading bit. Such bits may be dropped. NaN, the infinities and -0.0
 * behave as in IEEE 754 addition, except that only the total can overflow.
 */
#ifndef SPILL_BASE_SUM_H
#define SPILL_BASE_SUM_H

#include <math.h>
#include <string.h>

#include "base/env.h"

enum {
    SP_SUM_BINS = 3,
    SP_SUM_BIN_BITS = 64,
    /* Bit 0 of bin n is worth 2 ^ (64 n - SP_SUM_BIAS). The bias keeps n above 0 even for the least
     * product of two Doubles. It also puts all numbers from 2^-24 up to 2^40 in one bin, so that
     * usual data takes the same branches. */
    SP_SUM_BIAS = 33 * SP_SUM_BIN_BITS + 24,
};

__extension__ typedef __int128 sp_sum_bin __attribute__((aligned(8)));

/* Starts as all zeroes. It may lie in an array of 8-byte words. */
typedef struct __attribute__((may_alias)) sp_bins {
    uint64_t top;                 /* the number of the highest bin, or 0 if there is none */
    sp_sum_bin bins[SP_SUM_BINS]; /* from the highest down */
} sp_bins;

/* The sum of `first` and the bins. The first term waits outside the bins, so that a sum of one term
 * is a plain Double followed by zeroes. Infinities and NaN are added to it too. */
typedef struct sp_sum {
    double first;
    sp_bins rest;
} sp_sum;

#define SP_SUM_EMPTY ((sp_sum){.first = -0.0})

/* Adds bits * 2 ^ (exponent - 63), or subtracts it. */
void sp_bins_add(sp_bins *bins, bool negative, uint64_t bits, int exponent);

/* Adds each a[i] * b[i] without rounding it. If one is not finite, the total means nothing. */
void sp_bins_add_products(sp_bins *bins, const double *a, const double *b, size_t count);

/* Adds each term to the sum and, unless `squares` is NULL, its square to those. This is faster than
 * adding them one by one. */
void sp_sum_add_with_squares(sp_sum *sum, sp_bins *squares, const double *terms, size_t count);

void sp_bins_merge(sp_bins *into, const sp_bins *other);

/* The total of a sum whose two parts lie apart. */
double sp_sum_round_parts(double first, const sp_bins *rest);

/* A finite Double as bits * 2 ^ (exponent - 63), without its sign. */
SP_INLINE uint64_t sp_significand(double number, int *exponent)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    int biased = (int)(bits >> 52 & 0x7FF);
    *exponent = biased + (biased == 0) - 1023;
    return (bits << 12 >> 1) | (uint64_t)(biased != 0) << 63;
}

/* Adds a term to a sum whose two parts lie apart. */
SP_INLINE void sp_sum_add_parts(double *first, sp_bins *rest, double term)
{
    if ((*first == 0 && signbit(*first)) || SP_RARELY(!isfinite(term))) {
        *first += term;
        return;
    }
    int exponent;
    uint64_t bits = sp_significand(term, &exponent);
    unsigned place = (unsigned)(exponent + SP_SUM_BIAS);
    if (place / SP_SUM_BIN_BITS != rest->top) {
        if (bits != 0)
            sp_bins_add(rest, term < 0, bits, exponent);
        return;
    }
    unsigned shift = place % SP_SUM_BIN_BITS;
    sp_sum_bin sign = -(int64_t)(term < 0);
    rest->bins[0] += (bits >> (63 - shift) ^ sign) - sign;
    rest->bins[1] += (bits << 1 << shift ^ sign) - sign;
}

SP_INLINE void sp_sum_add(sp_sum *sum, double term)
{
    sp_sum_add_parts(&sum->first, &sum->rest, term);
}

static inline bool sp_sum_is_empty(const sp_sum *sum)
{
    return sum->first == 0 && signbit(sum->first) && sum->rest.top == 0;
}

static inline void sp_sum_merge(sp_sum *into, const sp_sum *other)
{
    sp_sum_add(into, other->first);
    sp_bins_merge(&into->rest, &other->rest);
}

static inline double sp_sum_round(const sp_sum *sum)
{
    return sp_sum_round_parts(sum->first, &sum->rest);
}

#endif
