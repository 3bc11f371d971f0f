#include "formats/text/number.h"

#include <ctype.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/text/utf8.h"

/* Those that a double holds exactly. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* A number's length is anyone's guess, so these work on eight digits at once, the first in the
 * lowest byte, and do not branch on it. */
enum { EIGHT_DIGITS = 100000000 };
#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

static uint64_t spread_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

/* Adds to *bad if any of the last count bytes, from 1 to 8, is not a digit. */
SP_INLINE uint64_t gather_digits(uint64_t text, size_t count, uint64_t *bad)
{
    uint64_t digits = (text ^ EACH_BYTE('0')) << 8 * (8 - count);
    *bad |= (digits | (digits + EACH_BYTE(6))) & EACH_BYTE(0xF0);
    digits = (digits * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
    digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
    return (digits * (UINT64_C(10000) << 32 | 1)) >> 32;
}

static char *put_digits(char *at, uint64_t number)
{
    bool is_last = number < EIGHT_DIGITS;
    at = is_last ? at : put_digits(at, number / EIGHT_DIGITS);
    uint64_t digits = spread_digits(is_last ? number : number % EIGHT_DIGITS);
    unsigned zeroes = is_last ? (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8 : 0;
    memcpy(at, &(uint64_t){(digits | EACH_BYTE('0')) >> 8 * zeroes}, sizeof digits);
    return at + 8 - zeroes;
}

size_t sp_format_long(char *out, int64_t number)
{
    *out = '-';
    return (
        size_t)(put_digits(out + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number) -
                out);
}

/* Without the digits that every number above *low and up to *high can do without, so many at once.
 */
SP_INLINE void drop_digits(uint64_t *low, uint64_t *high, uint64_t *unit, uint64_t step)
{
    for (; *high / step > *low / step; *unit *= step) {
        *low /= step;
        *high /= step;
    }
}

/* From about 1e-11 to 1e15, a double times the power of ten that gives it 17 digits is exact in 128
 * bits, and so are the two points half way to its neighbours. Whatever is between reads back. */
static bool usual_digits(double magnitude, char *digits, int *power)
{
    __extension__ typedef unsigned __int128 wide;
    const uint64_t leading_bit = UINT64_C(1) << (DBL_MANT_DIG - 1);
    uint64_t bits = sp_load64(&magnitude);
    uint64_t mantissa = leading_bit | bits % leading_bit;
    int exponent = (int)(bits / leading_bit) - (DBL_MAX_EXP - 1);
    int places = DBL_DECIMAL_DIG - 1 - (exponent * 1233 >> 12); /* 1233 / 4096 is log10(2) */
    if (places < 2 || places > 27)
        return false;
    uint64_t fives = 1;
    for (uint64_t square = 5, left = (uint64_t)places; left > 0; left /= 2, square *= square)
        fives *= left % 2 ? square : 1;
    int shift = DBL_MANT_DIG + 1 - exponent - places;
    wide exact = (wide)(4 * mantissa) * fives;
    wide gap = (wide)2 * fives;
    bool is_odd = mantissa % 2;
    uint64_t low = (uint64_t)((exact - (mantissa == leading_bit ? fives : gap) - !is_odd) >> shift);
    uint64_t high = (uint64_t)((exact + gap - is_odd) >> shift);
    uint64_t unit = 1;
    drop_digits(&low, &high, &unit, 10000);
    drop_digits(&low, &high, &unit, 10);

    uint64_t whole = (uint64_t)(exact >> shift);
    uint64_t nearest = whole / unit;
    nearest += 2 * exact + nearest % 2 > (wide)((2 * nearest + 1) * unit) << shift;
    digits[sp_format_long(digits, (int64_t)sp_clamp(nearest, low + 1, high))] = '\0';
    *power = DBL_DECIMAL_DIG - 1 - places + (high * unit >= UINT64_C(100000000000000000));
    return true;
}

static int long_digits(double magnitude, char *digits)
{
    /* Any DBL_DIG digits survive in a normal double, so shorter forms show there as zeroes. */
    char text[SP_NUMBER_BYTES_MAX];
    for (int count = isnormal(magnitude) ? DBL_DIG : 2; count <= DBL_DECIMAL_DIG; count++) {
        snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
        double back = strtod(text, NULL);
        /* A power of two has more room above it than below. After a 9 comes a shorter form. */
        char *last = strchr(text, 'e') - 1;
        if (back < magnitude && *last != '9') {
            ++*last;
            back = strtod(text, NULL);
        }
        if (back == magnitude)
            break;
    }
    const char *at = text;
    for (; *at != 'e'; at++) {
        if (isdigit((unsigned char)*at))
            *digits++ = *at;
    }
    *digits = '\0';
    return (int)strtol(at + 1, NULL, 10);
}

int sp_shortest_digits(double number, char digits[static SP_NUMBER_BYTES_MAX])
{
    int power = 0;
    if (number == 0)
        memcpy(digits, "0", 2);
    else if (!usual_digits(fabs(number), digits, &power))
        power = long_digits(fabs(number), digits);
    for (size_t count = strlen(digits); count > 1 && digits[count - 1] == '0';)
        digits[--count] = '\0';
    return power;
}

size_t sp_format_double(char *out, double number)
{
    char *at = out;
    if (signbit(number) && !isnan(number))
        *at++ = '-';
    if (!isfinite(number))
        return (size_t)(stpcpy(at, isnan(number) ? "NaN" : "Infinity") - out);

    char digits[SP_NUMBER_BYTES_MAX];
    int power = sp_shortest_digits(number, digits);
    int count = (int)strlen(digits);
    bool plain = power >= -3 && power < 7;
    int point = plain ? power + 1 : 1; /* how many of the digits come before it */
    for (int i = point > 0 ? 0 : point - 1; i < count || i <= point; i++) {
        if (i == point)
            *at++ = '.';
        *at++ = (char)(i >= 0 && i < count ? digits[i] : '0');
    }
    return (size_t)(at - out) + (plain ? 0 : (size_t)snprintf(at, 8, "E%d", power));
}

bool sp_parse_long(spill_str text, int64_t *number)
{
    bool negative = *text.ptr == '-';
    size_t at = negative | (*text.ptr == '+');
    if (text.len <= at)
        return false;
    uint64_t bad = 0;
    size_t count = (text.len - at - 1) % 8 + 1;
    uint64_t magnitude = gather_digits(sp_load64(text.ptr + at), count, &bad);
    for (at += count; at < text.len; at += 8) {
        bad |= magnitude > (uint64_t)INT64_MAX / EIGHT_DIGITS;
        magnitude = magnitude * EIGHT_DIGITS + gather_digits(sp_load64(text.ptr + at), 8, &bad);
    }
    *number = (int64_t)((magnitude ^ -(uint64_t)negative) + negative);
    return bad == 0 && magnitude <= (uint64_t)INT64_MAX + negative;
}

/* As parse_plain, for at most eight characters after the sign. */
SP_INLINE bool parse_short(spill_str text, double *number)
{
    bool negative = *text.ptr == '-';
    size_t len = text.len - negative;
    if (len - 1 >= 8)
        return false;
    uint64_t word = sp_load_short(text.ptr + negative, len);
    uint64_t others = word ^ EACH_BYTE('.');
    uint64_t points = (others - EACH_BYTE(1)) & ~others & EACH_BYTE(0x80);
    uint64_t before = ((points & -points) >> 7) - 1;
    size_t count = len - (points != 0);
    size_t places = count - sp_min(count, (size_t)__builtin_ctzll(points | UINT64_C(1) << 63) / 8 +
                                              (points == 0));
    if (count == 0)
        return false;
    uint64_t bad = 0;
    int64_t digits = (int64_t)gather_digits((word & before) | (word >> 8 & ~before), count, &bad);
    static const double signs[] = {1, -1};
    *number = (double)digits / powers_of_ten[places] * signs[negative];
    return bad == 0;
}

/* Few digits and a point: then both the digits and the divisor are exact, so the quotient is. */
static bool parse_plain(spill_str text, double *number)
{
    bool negative = text.ptr[0] == '-';
    uint64_t digits = 0;
    size_t point = text.len;
    for (size_t i = negative; i < text.len; i++) {
        unsigned digit = (unsigned char)text.ptr[i] - (unsigned)'0';
        if (digit <= 9)
            digits = 10 * digits + digit;
        else if (text.ptr[i] == '.' && point == text.len)
            point = i;
        else
            return false;
    }
    bool pointed = point < text.len;
    double magnitude = (double)(int64_t)digits / powers_of_ten[text.len - point - pointed];
    *number = negative ? -magnitude : magnitude;
    return text.len > (size_t)negative + pointed && digits <= UINT64_C(1) << DBL_MANT_DIG;
}

/* strtod also takes inf, nan and hexadecimal without an exponent, and no suffix. */
static bool parse_literal(const char *text, double *number)
{
    const char *rest = text + (*text == '-' || *text == '+');
    if (strcmp(rest, "NaN") == 0 || strcmp(rest, "Infinity") == 0) {
        *number = *rest == 'N' ? NAN : *text == '-' ? -INFINITY : INFINITY;
        return true;
    }
    if ((!isdigit((unsigned char)*rest) && *rest != '.') ||
        (strpbrk(rest, "xX") != NULL && strpbrk(rest, "pP") == NULL))
        return false;
    /* The C locale is built in, so this allocates nothing. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    char *end;
    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    return end > text && (*end == '\0' || (end[1] == '\0' && strchr("dDfF", *end) != NULL));
}

static __attribute__((noinline)) bool parse_any(spill_str text, double *number)
{
    enum { PLAIN_BYTES_MAX = 19, LITERAL_BYTES_MAX = 2048 };
    if (text.len - 1 < PLAIN_BYTES_MAX && parse_plain(text, number))
        return true;
    text = sp_trim(text);
    char copy[LITERAL_BYTES_MAX];
    if (text.len >= sizeof copy || memchr(text.ptr, '\0', text.len) != NULL)
        return false;
    *(char *)mempcpy(copy, text.ptr, text.len) = '\0';
    return parse_literal(copy, number);
}

bool sp_parse_double(spill_str text, double *number)
{
    return parse_short(text, number) || parse_any(text, number);
}
