/* script/library/decimal/integer.h: integers of any size, in a site's temporary memory.
 *
 * Those that fit in 127 bits are computed here. GMP computes the others, and is loaded when the
 * first one is met. An integer never changes, and a failure escapes as sp_raise does.
 */
#ifndef SPILL_SCRIPT_LIBRARY_DECIMAL_INTEGER_H
#define SPILL_SCRIPT_LIBRARY_DECIMAL_INTEGER_H

#include "script/run/site.h"

enum { SP_INTEGER_DIGITS_MAX = 1000000 };

__extension__ typedef __int128 sp_int128;

typedef struct sp_integer {
    sp_int128 small;       /* the value if `size` is 0, and otherwise its sign */
    size_t size;           /* of `limbs` */
    const uint64_t *limbs; /* the magnitude, with the lowest 64 bits first */
} sp_integer;

static inline sp_integer sp_integer_of(sp_int128 value)
{
    return (sp_integer){.small = value};
}

static inline int sp_integer_sign(sp_integer a)
{
    return (a.small > 0) - (a.small < 0);
}

static inline sp_integer sp_integer_negated(sp_integer a)
{
    return (sp_integer){-a.small, a.size, a.limbs};
}

static inline sp_integer sp_integer_abs(sp_integer a)
{
    return a.small < 0 ? sp_integer_negated(a) : a;
}

/* The lowest 64 bits, in two's complement. */
static inline int64_t sp_integer_low(sp_integer a)
{
    return (int64_t)(a.size == 0 ? a.small : a.small * *a.limbs);
}

/* Compares the magnitudes. */
int sp_integer_compare(sp_integer a, sp_integer b);

sp_integer sp_integer_add(const sp_site *site, sp_integer a, sp_integer b);
sp_integer sp_integer_multiply(const sp_site *site, sp_integer a, sp_integer b);
sp_integer sp_integer_power(const sp_site *site, sp_integer base, uint64_t exponent);

/* Rounds towards zero. b is not zero. */
sp_integer sp_integer_divide(const sp_site *site, sp_integer a, sp_integer b,
                             sp_integer *remainder);

/* a times ten to the power, which is not negative. */
sp_integer sp_integer_shifted(const sp_site *site, sp_integer a, int64_t power);

/* Of the magnitude. Zero has no bits, but one decimal digit. */
int64_t sp_integer_bits(sp_integer a);
int64_t sp_integer_digits(const sp_site *site, sp_integer a);

/* These convert a magnitude from and to digits, which are numbers below the radix and not
 * characters. The highest comes first. The caller may change those that it is given. */
sp_integer sp_integer_read(const sp_site *site, spill_str digits, int radix);
spill_str sp_integer_write(const sp_site *site, sp_integer a, int radix);

#endif
