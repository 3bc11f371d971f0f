#include "script/library/decimal/decimal.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SCALE_MAX = 90000000 }; /* so that a rank can hold the exponent */

static const sp_decimal one = {.unscaled = {.small = 1}};

sp_decimal sp_decimal_at(const sp_site *site, const sp_column *columns, size_t row)
{
    int64_t scale = sp_big_scale(columns, row);
    if (columns[SP_BIG_RANK].strings[row].len == 0 && scale >= 0 && scale <= SP_BIG_PLACES)
        return (sp_decimal){
            sp_integer_of((sp_int128)columns[SP_BIG_UNITS].longs[row] * sp_powers_of_ten[scale] +
                          columns[SP_BIG_FRACTION].longs[row] /
                              sp_powers_of_ten[SP_BIG_PLACES - scale]),
            scale};
    char room[2 * SP_BIG_PLACES];
    sp_digits it = sp_big_digits(columns, row, room);
    size_t count = it.digits.len > 0 ? (size_t)(it.exponent + scale) : 0;
    char *values = sp_temporary(site->m, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (char)(sp_digit_at(it, (int64_t)i) - '0');
    sp_integer size = sp_integer_read(site, (spill_str){values, count}, 10);
    return (sp_decimal){it.flip != 0 ? sp_integer_negated(size) : size, scale};
}

static void give_any(const sp_site *site, size_t row, sp_decimal a)
{
    spill_str values = sp_integer_write(site, a.unscaled, 10);
    int64_t exponent = a.unscaled.small != 0 ? (int64_t)values.len - a.scale : 0;
    while (values.len > 0 && values.ptr[values.len - 1] == 0)
        values.len--;
    bool is_negative = a.unscaled.small < 0;
    bool is_huge = exponent > SP_BIG_PLACES;
    bool is_exact = !is_huge && (int64_t)values.len <= exponent + SP_BIG_PLACES;
    int64_t parts[2] = {is_huge ? SP_BIG_ONE : 0, 0};
    for (int64_t i = 0; !is_huge && i < exponent + SP_BIG_PLACES; i++)
        parts[i >= exponent] =
            parts[i >= exponent] * 10 + ((size_t)i < values.len ? values.ptr[i] : 0);
    int64_t fraction = is_negative ? -parts[1] - !is_exact : parts[1];
    site->result[SP_BIG_UNITS].longs[row] = (is_negative ? -parts[0] : parts[0]) - (fraction < 0);
    site->result[SP_BIG_FRACTION].longs[row] = sp_floor_mod(fraction, SP_BIG_ONE);
    if (is_exact)
        return;
    char *text = sp_temporary(site->m, values.len + 32),
         *at = stpcpy(text, is_negative ? "-." : ".");
    for (size_t i = 0; i < values.len; i++)
        *at++ = (char)('0' + values.ptr[i]);
    at = sp_put_digits(stpcpy(at, exponent < 0 ? "e-" : "e"), (uint64_t)labs(exponent), 1);
    size_t len = (size_t)(at - text);
    char *rank = sp_temporary(site->m, len + SP_RANK_EXTRA_BYTES);
    site->result[SP_BIG_RANK].strings[row] =
        (spill_str){rank, (size_t)(sp_rank_put(rank, (spill_str){text, len}) - rank)};
}

void sp_decimal_give(const sp_site *site, size_t row, sp_decimal a, int64_t context)
{
    const sp_column *result = site->result;
    if (a.scale < -SCALE_MAX || a.scale > SCALE_MAX)
        sp_raise_limit(site, "the scale of a BigDecimal is limited to %d", SCALE_MAX);
    if (a.unscaled.size == 0 && a.unscaled.small == (int64_t)a.unscaled.small &&
        sp_short_give(result, row, (sp_short_decimal){(int64_t)a.unscaled.small, a.scale}, context))
        return;
    result[SP_BIG_FORM].longs[row] = a.scale * (INT64_C(1) << 32) + context;
    result[SP_BIG_RANK].strings[row] = (spill_str){sp_empty, 0};
    give_any(site, row, a);
}

sp_decimal sp_decimal_add(const sp_site *site, sp_decimal a, sp_decimal b)
{
    int64_t scale = a.scale > b.scale ? a.scale : b.scale;
    return (sp_decimal){sp_integer_add(site, sp_integer_shifted(site, a.unscaled, scale - a.scale),
                                       sp_integer_shifted(site, b.unscaled, scale - b.scale)),
                        scale};
}

sp_decimal sp_decimal_multiply(const sp_site *site, sp_decimal a, sp_decimal b)
{
    return (sp_decimal){sp_integer_multiply(site, a.unscaled, b.unscaled), a.scale + b.scale};
}

static sp_decimal divided(const sp_site *site, sp_decimal a, sp_decimal b, int64_t scale,
                          sp_rounding rounding, bool *is_exact)
{
    if (b.unscaled.small == 0)
        sp_throw(site, "ArithmeticException", "division by zero");
    int64_t shift = scale - a.scale + b.scale;
    sp_integer divisor = sp_integer_shifted(site, b.unscaled, shift < 0 ? -shift : 0), rest;
    sp_integer quotient = sp_integer_divide(
        site, sp_integer_shifted(site, a.unscaled, shift > 0 ? shift : 0), divisor, &rest);
    *is_exact = rest.small == 0;
    if (*is_exact)
        return (sp_decimal){quotient, scale};
    if (rounding == SP_ROUND_UNNECESSARY)
        sp_throw(site, "ArithmeticException",
                 "this BigDecimal has to be rounded; give a rounding mode, such as "
                 "RoundingMode.HALF_UP");
    int sign = sp_integer_sign(a.unscaled) * sp_integer_sign(b.unscaled);
    int half = sp_integer_compare(sp_integer_add(site, rest, rest), divisor);
    bool grows = sp_rounds_away(rounding, sign, half, sp_integer_low(quotient) & 1);
    return (sp_decimal){grows ? sp_integer_add(site, quotient, sp_integer_of(sign)) : quotient,
                        scale};
}

sp_decimal sp_decimal_divide_to(const sp_site *site, sp_decimal a, sp_decimal b, int64_t scale,
                                sp_rounding rounding)
{
    if (scale < -SCALE_MAX || scale > SCALE_MAX)
        sp_raise_limit(site, "the scale of a BigDecimal is limited to %d", SCALE_MAX);
    return divided(site, a, b, scale, rounding, &(bool){0});
}

sp_decimal sp_decimal_round(const sp_site *site, sp_decimal a, int64_t context)
{
    int64_t precision = context / SP_ROUNDINGS;
    /* A digit has more than three bits. Rounding 999 up makes it longer, so this may go twice. */
    while (precision > 0 && sp_integer_bits(a.unscaled) > 3 * precision) {
        int64_t excess = sp_integer_digits(site, a.unscaled) - precision;
        if (excess <= 0)
            break;
        a = sp_decimal_divide_to(site, a, one, a.scale - excess,
                                 (sp_rounding)(context % SP_ROUNDINGS));
    }
    return a;
}

sp_decimal sp_decimal_stripped(const sp_site *site, sp_decimal a, int64_t least_scale)
{
    for (int64_t step = 16; step > 0 && a.unscaled.small != 0;) {
        sp_integer rest = one.unscaled, shorter = a.unscaled;
        if (a.scale - step >= least_scale)
            shorter =
                sp_integer_divide(site, a.unscaled, sp_integer_of(sp_powers_of_ten[step]), &rest);
        if (rest.small == 0)
            a = (sp_decimal){shorter, a.scale - step};
        else
            step /= 2;
    }
    return a;
}

/* An exact result has the scale nearest to this one that its digits allow. */
static sp_decimal with_preferred_scale(const sp_site *site, sp_decimal a, int64_t scale,
                                       int64_t context)
{
    return a.scale > scale
               ? sp_decimal_stripped(site, a, scale)
               : sp_decimal_round(site, sp_decimal_divide_to(site, a, one, scale, SP_ROUND_DOWN),
                                  context);
}

sp_decimal sp_decimal_divide(const sp_site *site, sp_decimal a, sp_decimal b, int64_t context)
{
    int64_t preferred = a.scale - b.scale, precision = context / SP_ROUNDINGS;
    if (a.unscaled.small == 0 || b.unscaled.small == 0)
        return sp_decimal_divide_to(site, a, b, preferred, SP_ROUND_DOWN);
    int64_t a_digits = sp_integer_digits(site, a.unscaled),
            b_digits = sp_integer_digits(site, b.unscaled);
    bool is_exact;
    /* Each factor of 2 or 5 in the divisor adds at most one place to an exact quotient. */
    if (precision == 0)
        return sp_decimal_stripped(site,
                                   sp_decimal_divide_to(site, a, b,
                                                        preferred + sp_integer_bits(b.unscaled),
                                                        SP_ROUND_UNNECESSARY),
                                   preferred);
    int64_t gap = b_digits - a_digits;
    bool leads = sp_integer_compare(sp_integer_shifted(site, a.unscaled, gap > 0 ? gap : 0),
                                    sp_integer_shifted(site, b.unscaled, gap < 0 ? -gap : 0)) >= 0;
    sp_decimal quotient = divided(site, a, b, preferred + precision + gap - leads,
                                  (sp_rounding)(context % SP_ROUNDINGS), &is_exact);
    return is_exact ? sp_decimal_stripped(site, quotient, preferred)
                    : sp_decimal_round(site, quotient, context);
}

sp_decimal sp_decimal_quotient(const sp_site *site, sp_decimal a, sp_decimal b, int64_t context)
{
    sp_decimal whole = sp_decimal_divide_to(site, a, b, 0, SP_ROUND_DOWN);
    if (whole.unscaled.small == 0)
        return (sp_decimal){whole.unscaled, a.scale - b.scale};
    context += SP_ROUND_UNNECESSARY - context % SP_ROUNDINGS;
    return with_preferred_scale(site, sp_decimal_round(site, whole, context), a.scale - b.scale,
                                context);
}

/* With a context, this follows ANSI X3.274, as Java does: each step keeps a few more digits. */
sp_decimal sp_decimal_power(const sp_site *site, sp_decimal a, int64_t exponent, int64_t context)
{
    bool is_exact = context < SP_ROUNDINGS;
    if (exponent < (is_exact ? 0 : -999999999) || exponent > 999999999)
        sp_throw(site, "ArithmeticException", "pow cannot take the exponent %" PRId64, exponent);
    uint64_t size = (uint64_t)(exponent < 0 ? -exponent : exponent);
    if (is_exact || size == 0)
        return (sp_decimal){sp_integer_power(site, a.unscaled, size), a.scale * exponent};
    int64_t digits = sp_integer_digits(site, sp_integer_of(size));
    if (digits > context / SP_ROUNDINGS)
        sp_throw(site, "ArithmeticException",
                 "pow cannot take an exponent with more digits than the MathContext");
    int64_t wider = context + (digits + 1) * SP_ROUNDINGS;
    sp_decimal power = one;
    for (unsigned bit = sp_log2(size) + 1; bit-- > 0;) {
        power = sp_decimal_round(site, sp_decimal_multiply(site, power, power), wider);
        if (size >> bit & 1)
            power = sp_decimal_round(site, sp_decimal_multiply(site, power, a), wider);
    }
    return sp_decimal_round(site, exponent < 0 ? sp_decimal_divide(site, one, power, wider) : power,
                            context);
}
