#include "formats/number.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t sp_format_long(char *out, int64_t number)
{
    /* Twice the room, so that the copy can be of one size. */
    char digits[2 * SP_NUMBER_BYTES_MAX] = {0};
    char *end = digits + SP_NUMBER_BYTES_MAX;
    char *at = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (number < 0)
        *--at = '-';
    memcpy(out, at, SP_NUMBER_BYTES_MAX);
    return (size_t)(end - at);
}

/* Sets digits, without trailing zeroes, and gives the power of ten of the first. */
static int shortest_digits(double magnitude, char digits[static DBL_DECIMAL_DIG + 1])
{
    /* Any DBL_DIG digits survive in a normal double, so shorter forms show there as zeroes. */
    char text[SP_NUMBER_BYTES_MAX];
    for (int count = isnormal(magnitude) ? DBL_DIG : 2; count <= DBL_DECIMAL_DIG; count++) {
        snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
        if (strtod(text, NULL) == magnitude)
            break;
    }
    size_t count = 0;
    const char *at = text;
    for (; *at != 'e'; at++) {
        if (isdigit((unsigned char)*at))
            digits[count++] = *at;
    }
    while (count > 1 && digits[count - 1] == '0')
        count--;
    digits[count] = '\0';
    return (int)strtol(at + 1, NULL, 10);
}

size_t sp_format_double(char *out, double number)
{
    const char *sign = signbit(number) && !isnan(number) ? "-" : "";
    if (!isfinite(number))
        return (size_t)snprintf(out, SP_NUMBER_BYTES_MAX, "%s%s", sign,
                                isnan(number) ? "NaN" : "Infinity");

    char digits[DBL_DECIMAL_DIG + 1];
    int power = shortest_digits(fabs(number), digits);
    int count = (int)strlen(digits);
    int len;
    if (power < -3 || power >= 7)
        len = snprintf(out, SP_NUMBER_BYTES_MAX, "%s%c.%sE%d", sign, digits[0],
                       count > 1 ? digits + 1 : "0", power);
    else if (power < 0)
        len = snprintf(out, SP_NUMBER_BYTES_MAX, "%s0.%.*s%s", sign, -power - 1, "00", digits);
    else if (count <= power + 1)
        len = snprintf(out, SP_NUMBER_BYTES_MAX, "%s%s%.*s.0", sign, digits, power + 1 - count,
                       "000000");
    else
        len = snprintf(out, SP_NUMBER_BYTES_MAX, "%s%.*s.%s", sign, power + 1, digits,
                       digits + power + 1);
    return (size_t)len;
}
