/* script/library/decimal/decimal.h: the arithmetic of Java's BigDecimal, with its scales.
 *
 * A BigInt is such a number with a scale of 0. A context is a MathContext: eight times the digits
 * that a result keeps, plus its rounding mode. With 0 digits, results are exact.
 */
#ifndef SPILL_SCRIPT_LIBRARY_DECIMAL_DECIMAL_H
#define SPILL_SCRIPT_LIBRARY_DECIMAL_DECIMAL_H

#include "formats/text/big_number.h"
#include "formats/text/calendar.h"
#include "formats/typed/scalar.h"
#include "script/library/decimal/integer.h"

/* In Java's order. */
typedef enum sp_rounding {
    SP_ROUND_UP,
    SP_ROUND_DOWN,
    SP_ROUND_CEILING,
    SP_ROUND_FLOOR,
    SP_ROUND_HALF_UP,
    SP_ROUND_HALF_DOWN,
    SP_ROUND_HALF_EVEN,
    SP_ROUND_UNNECESSARY,
    SP_ROUNDINGS
} sp_rounding;

/* Bits beside a context, for the terms of a sum by key. Such a sum is exact, so that its terms may
 * come in any order, and is rounded once at the end. */
enum { SP_CONTEXT_IN_SUM = 1 << 29, SP_CONTEXT_ADDED = 1 << 30 };

/* `unscaled` divided by ten to the scale. */
typedef struct sp_decimal {
    sp_integer unscaled;
    int64_t scale;
} sp_decimal;

static inline int64_t sp_context_at(const sp_column *columns, size_t row)
{
    return columns[SP_BIG_FORM].longs[row] & UINT32_MAX;
}

/* Most numbers are short: they have at most 18 digits, and a scale from 0 to 18. Their arithmetic
 * is that of Longs. */
typedef struct sp_short_decimal {
    int64_t unscaled;
    int64_t scale;
} sp_short_decimal;

/* These give false, and do nothing, unless the number is short. */
SP_INLINE bool sp_short_at(const sp_column *columns, size_t row, sp_short_decimal *a)
{
    int64_t scale = sp_big_scale(columns, row), units = columns[SP_BIG_UNITS].longs[row];
    int64_t fraction = columns[SP_BIG_FRACTION].longs[row];
    if (columns[SP_BIG_RANK].strings[row].len > 0 || (uint64_t)scale > SP_BIG_PLACES)
        return false;
    int64_t limit = sp_powers_of_ten[SP_BIG_PLACES - scale];
    if (units <= -limit || units >= limit)
        return false;
    *a = (sp_short_decimal){
        units * sp_powers_of_ten[scale] + (fraction != 0 ? fraction / limit : 0), scale};
    return true;
}

SP_INLINE bool sp_short_give(const sp_column *result, size_t row, sp_short_decimal a,
                             int64_t context)
{
    if (a.unscaled <= -SP_BIG_ONE || a.unscaled >= SP_BIG_ONE || (uint64_t)a.scale > SP_BIG_PLACES)
        return false;
    int64_t one = sp_powers_of_ten[a.scale];
    int64_t units = a.scale > 0 ? sp_floor_div(a.unscaled, one) : a.unscaled;
    result[SP_BIG_UNITS].longs[row] = units;
    result[SP_BIG_FRACTION].longs[row] =
        (a.unscaled - units * one) * sp_powers_of_ten[SP_BIG_PLACES - a.scale];
    result[SP_BIG_RANK].strings[row] = (spill_str){sp_empty, 0};
    result[SP_BIG_FORM].longs[row] = a.scale * (INT64_C(1) << 32) + context;
    return true;
}

/* Whether an inexact quotient of this sign moves away from zero. `half` compares the part that is
 * dropped with a half, and `is_odd` is about the part that is kept. */
SP_INLINE bool sp_rounds_away(sp_rounding rounding, int sign, int half, bool is_odd)
{
    if (rounding >= SP_ROUND_HALF_UP)
        return half + (rounding == SP_ROUND_HALF_UP || (rounding == SP_ROUND_HALF_EVEN && is_odd)) >
               0;
    return rounding == SP_ROUND_UP || rounding == (sign > 0 ? SP_ROUND_CEILING : SP_ROUND_FLOOR);
}

/* Reads a row of columns, and writes a row of the site's result. */
sp_decimal sp_decimal_at(const sp_site *site, const sp_column *columns, size_t row);
void sp_decimal_give(const sp_site *site, size_t row, sp_decimal a, int64_t context);

/* These two are exact. */
sp_decimal sp_decimal_add(const sp_site *site, sp_decimal a, sp_decimal b);
sp_decimal sp_decimal_multiply(const sp_site *site, sp_decimal a, sp_decimal b);

sp_decimal sp_decimal_round(const sp_site *site, sp_decimal a, int64_t context);
sp_decimal sp_decimal_power(const sp_site *site, sp_decimal a, int64_t exponent, int64_t context);

/* Drops the zeroes at the end, but keeps at least this scale. */
sp_decimal sp_decimal_stripped(const sp_site *site, sp_decimal a, int64_t least_scale);

/* a / b: to a context's digits, to a scale, and its whole part. */
sp_decimal sp_decimal_divide(const sp_site *site, sp_decimal a, sp_decimal b, int64_t context);
sp_decimal sp_decimal_divide_to(const sp_site *site, sp_decimal a, sp_decimal b, int64_t scale,
                                sp_rounding rounding);
sp_decimal sp_decimal_quotient(const sp_site *site, sp_decimal a, sp_decimal b, int64_t context);

#endif
