#include "formats/text/number.h"

#include <ctype.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/text/shortest.h"
#include "formats/text/utf8.h"

/* The powers of ten that a double holds exactly. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* A branch on a number's length would often be mispredicted. So these functions work on eight
 * digits at once, held in one 64-bit word with the first digit in the lowest byte. */
enum { EIGHT_DIGITS = 100000000 };

/* Returns the eight digits of a number below EIGHT_DIGITS, one in each byte. */
static uint64_t spread_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

static char *put_digits(char *at, uint64_t number)
{
    bool is_last = number < EIGHT_DIGITS;
    at = is_last ? at : put_digits(at, number / EIGHT_DIGITS);
    uint64_t digits = spread_digits(is_last ? number : number % EIGHT_DIGITS);
    unsigned zeroes = is_last ? (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8 : 0;
    memcpy(at, &(uint64_t){(digits | SP_EACH_BYTE('0')) >> 8 * zeroes}, sizeof digits);
    return at + 8 - zeroes;
}

size_t sp_format_long(char *out, int64_t number)
{
    *out = '-';
    return (
        size_t)(put_digits(out + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number) -
                out);
}

/* Does what sp_shortest_digits does, but returns the number of digits and does not end them. */
static size_t put_shortest(double magnitude, char *digits, int *power)
{
    *power = 0;
    size_t len =
        sp_format_long(digits, magnitude > 0 ? (int64_t)sp_shortest_decimal(magnitude, power) : 0);
    *power += (int)len - 1;
    while (len > 8 && sp_load64(digits + len - 8) == sp_load64("00000000"))
        len -= 8;
    while (len > 1 && digits[len - 1] == '0')
        len--;
    return len;
}

int sp_shortest_digits(double number, char digits[SP_NUMBER_BYTES_MAX])
{
    int power;
    size_t len = put_shortest(fabs(number), digits, &power);
    /* Java weighs two digits even where one reads back, so its least double is 4.9E-324 and not
     * 5E-324. Only a subnormal number is coarse enough for that to matter. */
    if (len == 1 && fpclassify(number) == FP_SUBNORMAL) {
        snprintf(digits, SP_NUMBER_BYTES_MAX, "%.1e", fabs(number));
        const char *mark = strchr(digits, 'e');
        power = (int)strtol(mark + 1, NULL, 10);
        digits[1] = mark[-1];
        len += digits[1] != '0';
    }
    digits[len] = '\0';
    return power;
}

/* Writes a magnitude that is 0, or from 1e-3 up to 1e7, with a point and no exponent. */
static char *put_plain(char *at, double magnitude)
{
    /* The digits go amid zeroes, so both sides of the point are copies of a fixed size. */
    enum { WHOLE_BYTES = 8, FRACTION_BYTES = 20 };
    char text[WHOLE_BYTES + 2 * SP_NUMBER_BYTES_MAX];
    char *digits = (char *)memset(text, '0', WHOLE_BYTES) + WHOLE_BYTES;
    int power;
    int len = (int)put_shortest(magnitude, digits, &power);
    memset(digits + len, '0', WHOLE_BYTES);

    const char *fraction = digits + power + 1;
    size_t whole = power > 0 ? (size_t)power + 1 : 1;
    memcpy(at, fraction - whole, WHOLE_BYTES);
    at[whole] = '.';
    memcpy(at + whole + 1, fraction, FRACTION_BYTES);
    return at + whole + 1 + (len > power + 1 ? len - power - 1 : 1);
}

size_t sp_format_double(char *out, double number)
{
    char *at = out;
    if (signbit(number) && !isnan(number))
        *at++ = '-';
    if (!isfinite(number))
        return (size_t)(stpcpy(at, isnan(number) ? "NaN" : "Infinity") - out);

    double magnitude = fabs(number);
    if (magnitude < 1e7 && (magnitude >= 1e-3 || magnitude == 0))
        return (size_t)(put_plain(at, magnitude) - out);

    char digits[SP_NUMBER_BYTES_MAX];
    int power = sp_shortest_digits(number, digits);
    *at++ = digits[0];
    *at++ = '.';
    at = stpcpy(at, digits[1] != '\0' ? digits + 1 : "0");
    return (size_t)(at - out) + (size_t)snprintf(at, 8, "E%d", power);
}

bool sp_parse_long(spill_str text, int64_t *number)
{
    bool negative = *text.ptr == '-';
    size_t at = negative | (*text.ptr == '+');
    if (text.len <= at)
        return false;
    uint64_t bad = 0;
    size_t count = (text.len - at - 1) % 8 + 1;
    uint64_t magnitude = sp_gather_digits(sp_load64(text.ptr + at), count, &bad);
    for (at += count; at < text.len; at += 8) {
        bad |= magnitude > (uint64_t)INT64_MAX / EIGHT_DIGITS;
        magnitude = magnitude * EIGHT_DIGITS + sp_gather_digits(sp_load64(text.ptr + at), 8, &bad);
    }
    *number = (int64_t)((magnitude ^ -(uint64_t)negative) + negative);
    return bad == 0 && magnitude <= (uint64_t)INT64_MAX + negative;
}

/* Does what read_plain does without a loop, for at most eight characters after the sign. */
SP_INLINE bool read_short(spill_str text, uint64_t *digits, size_t *places)
{
    bool negative = *text.ptr == '-';
    size_t len = text.len - negative;
    if (len - 1 >= 8)
        return false;
    uint64_t word = sp_load_short(text.ptr + negative, len);
    uint64_t others = word ^ SP_EACH_BYTE('.');
    uint64_t points = (others - SP_EACH_BYTE(1)) & ~others & SP_EACH_BYTE(0x80);
    uint64_t before = ((points & -points) >> 7) - 1;
    size_t count = len - (points != 0);
    *places = count - sp_min(count, (size_t)__builtin_ctzll(points | UINT64_C(1) << 63) / 8 +
                                        (points == 0));
    if (count == 0)
        return false;
    uint64_t bad = 0;
    *digits = sp_gather_digits((word & before) | (word >> 8 & ~before), count, &bad);
    return bad == 0;
}

SP_INLINE bool parse_short(spill_str text, double *number)
{
    static const double signs[] = {1, -1};
    uint64_t digits;
    size_t places;
    if (!read_short(text, &digits, &places))
        return false;
    *number = (double)(int64_t)digits / powers_of_ten[places] * signs[*text.ptr == '-'];
    return true;
}

/* Reads digits with an optional point, and counts those after it. A minus sign is passed over. */
static bool read_plain(spill_str text, uint64_t *digits, size_t *places)
{
    bool negative = text.ptr[0] == '-';
    uint64_t value = 0;
    size_t point = text.len;
    for (size_t i = negative; i < text.len; i++) {
        unsigned digit = (unsigned char)text.ptr[i] - (unsigned)'0';
        if (digit <= 9)
            value = 10 * value + digit;
        else if (text.ptr[i] == '.' && point == text.len)
            point = i;
        else
            return false;
    }
    bool pointed = point < text.len;
    *digits = value;
    *places = text.len - point - pointed;
    return text.len > (size_t)negative + pointed;
}

bool sp_parse_scaled(spill_str text, int64_t *unscaled, size_t *places)
{
    enum { DIGITS_MAX = 18 };
    uint64_t digits;
    if (!read_short(text, &digits, places) &&
        (text.len - 1 >= DIGITS_MAX || !read_plain(text, &digits, places)))
        return false;
    *unscaled = (int64_t)digits * (1 - 2 * (*text.ptr == '-'));
    return true;
}

/* Parses digits with an optional point. If the digits fit in 53 bits, both they and the power of
 * ten are exact doubles, so their quotient is correctly rounded. Returns false otherwise. */
static bool parse_plain(spill_str text, double *number)
{
    uint64_t digits;
    size_t places;
    if (!read_plain(text, &digits, &places))
        return false;
    double magnitude = (double)(int64_t)digits / powers_of_ten[places];
    *number = *text.ptr == '-' ? -magnitude : magnitude;
    return digits <= UINT64_C(1) << DBL_MANT_DIG;
}

/* Parses any Java literal through strtod, and makes up for their differences: strtod accepts inf,
 * nan and hexadecimal without an exponent, and does not accept a suffix such as f or d. */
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
