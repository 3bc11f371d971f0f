#include "formats/text/decimal.h"

#include <math.h>
#include <stdio.h>

#include "formats/text/compare.h"
#include "formats/text/number.h"
#include "formats/text/shortest.h"
#include "formats/text/utf8.h"

enum {
    ZERO = 0x80,
    TINY_EXPONENT = 0x81,
    ONE_BYTE_BIAS = 0xC0,
    ONE_BYTE_MAX = 60,
    HUGE_EXPONENT = 0xFE,
    BIAS = 1 << 30,
    EXPONENT_MAX = 100000000,
    UNIT_DIGITS = 19,
    EXACT_DIGITS = 15,
    FRACTION_DIGITS = 9,
    PLAIN_ZEROES_MAX = 24,
};

__extension__ typedef __int128 wide_amount; /* in billionths */

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static char *put_exponent(char *at, int64_t exponent)
{
    if (exponent >= -ONE_BYTE_MAX && exponent <= ONE_BYTE_MAX) {
        *at = (char)(ONE_BYTE_BIAS + exponent);
        return at + 1;
    }
    *at = (char)(exponent < 0 ? TINY_EXPONENT : HUGE_EXPONENT);
    uint32_t bytes = __builtin_bswap32((uint32_t)(exponent + BIAS));
    return mempcpy(at + 1, &bytes, sizeof bytes);
}

#define ZEROES UINT64_C(0x3030303030303030)

/* The fast path, for a whole number of up to eight digits. Returns NULL for any other text. */
static char *put_short(char *at, spill_str text)
{
    if (text.len - 1 >= sizeof(uint64_t) || *text.ptr == '0')
        return NULL;
    uint64_t digits = sp_load_short(text.ptr, text.len) ^ ZEROES >> 8 * (8 - text.len);
    if (((digits | (digits + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0) != 0)
        return NULL;
    *at = (char)(ONE_BYTE_BIAS + text.len);
    memcpy(at + 1, text.ptr, sizeof digits);
    return at + 1 + sp_log2(digits) / 8 + 1;
}

char *sp_rank_put(char *at, spill_str text)
{
    char *short_end = put_short(at, text);
    if (short_end != NULL)
        return short_end;
    text = sp_trim(text);
    if (text.len == 0)
        return at;
    const char *from = text.ptr;
    const char *end = from + text.len;
    bool negative = *from == '-';
    from += negative || *from == '+';

    const char *first = from;
    const char *point = NULL;
    for (; from < end && (is_digit(*from) || (*from == '.' && point == NULL)); from++)
        point = *from == '.' ? from : point;
    int64_t power = 0;
    if (from - first == (point != NULL) ||
        (from < end && ((*from | 0x20) != 'e' ||
                        !sp_parse_long((spill_str){from + 1, (size_t)(end - from - 1)}, &power) ||
                        power < -EXPONENT_MAX || power > EXPONENT_MAX)))
        return NULL;

    point = point != NULL ? point : from;
    while (first < from && *first <= '0')
        first++;
    while (from > first && from[-1] <= '0')
        from--;
    if (first == from) {
        *at = (char)ZERO;
        return at + 1;
    }
    char *start = at;
    at = put_exponent(at, power + (point - first) + (point < first));
    for (; first < from; first++) {
        *at = *first;
        at += *first != '.';
    }
    if (!negative)
        return at;
    for (*at++ = 0; start < at; start++)
        *start = (char)~*start;
    return at;
}

sp_digits sp_rank_digits(spill_str rank)
{
    if (rank.len <= 1)
        return (sp_digits){.digits = {rank.ptr, 0}};
    sp_digits it = {.flip = (char)-((unsigned char)*rank.ptr < ZERO)};
    unsigned char head = (unsigned char)(*rank.ptr ^ it.flip);
    bool is_long = head == TINY_EXPONENT || head == HUGE_EXPONENT;
    it.exponent =
        is_long ? (int64_t)__builtin_bswap32(sp_load32(rank.ptr + 1) ^ (it.flip ? ~0U : 0)) - BIAS
                : head - ONE_BYTE_BIAS;
    it.digits = sp_substring(rank, is_long ? 5 : 1, rank.len - (it.flip != 0));
    return it;
}

char *sp_rank_print(char *at, spill_str rank)
{
    sp_digits it = sp_rank_digits(rank);
    int64_t count = (int64_t)it.digits.len;
    if (rank.len == 0)
        return at;
    if (it.flip != 0)
        *at++ = '-';
    bool is_plain = it.exponent > -PLAIN_ZEROES_MAX && it.exponent < count + PLAIN_ZEROES_MAX;
    int64_t point = is_plain ? it.exponent : 1;
    for (int64_t i = point > 0 ? 0 : point - 1; i < point || i < count; i++) {
        if (i == point)
            *at++ = '.';
        *at++ = sp_digit_at(it, i);
    }
    return is_plain ? at : at + snprintf(at, 16, "E%d", (int)it.exponent - 1);
}

static uint64_t digits_between(sp_digits it, int64_t first, int64_t end)
{
    uint64_t number = 0;
    for (int64_t i = first; i < end; i++)
        number = 10 * number + (uint64_t)(sp_digit_at(it, i) - '0');
    return number;
}

static const int64_t powers[] = {1,      10,      100,      1000,      10000,
                                 100000, 1000000, 10000000, 100000000, SP_BILLION};

double sp_rank_double(spill_str rank)
{
    sp_digits it = sp_rank_digits(rank);
    int64_t places = (int64_t)it.digits.len - it.exponent;
    double value = 0;
    if (it.digits.len <= EXACT_DIGITS && places >= 0 && places <= FRACTION_DIGITS) {
        value = (double)digits_between(it, 0, (int64_t)it.digits.len) / (double)powers[places];
    } else {
        char text[SP_PAD * 2] = "0.";
        size_t len = 2;
        for (; len < SP_PAD - 16; len++)
            text[len] = sp_digit_at(it, (int64_t)len - 2);
        len += (size_t)snprintf(text + len, 16, "e%d", (int)it.exponent);
        sp_parse_double((spill_str){text, len}, &value);
    }
    return it.flip != 0 ? -value : value;
}

sp_amount sp_rank_amount(spill_str rank)
{
    /* The fast path, for a positive number below a billion, with at most eight digits. */
    size_t whole = rank.len > 1 ? (size_t)(unsigned char)*rank.ptr - ONE_BYTE_BIAS : 0;
    size_t count = rank.len - 1;
    if (whole - 1 < FRACTION_DIGITS && count <= sizeof(uint64_t)) {
        uint64_t bad = 0;
        int64_t digits = (int64_t)sp_gather_digits(sp_load64(rank.ptr + 1), count, &bad);
        if (count <= whole)
            return (sp_amount){.units = digits * powers[whole - count]};
        int64_t all = digits * powers[FRACTION_DIGITS + whole - count];
        return (sp_amount){all / SP_BILLION, all % SP_BILLION, 0};
    }
    sp_digits it = sp_rank_digits(rank);
    int64_t places = (int64_t)it.digits.len - it.exponent;
    uint64_t units = it.exponent <= UNIT_DIGITS ? digits_between(it, 0, it.exponent) : UINT64_MAX;
    if (units >= INT64_MAX || places > FRACTION_DIGITS)
        return (sp_amount){.rest = sp_rank_double(rank)};
    int64_t fraction = (int64_t)digits_between(it, it.exponent, it.exponent + places);
    int64_t sign = it.flip != 0 ? -1 : 1;
    return (sp_amount){sign * (int64_t)units,
                       sign * fraction * powers[FRACTION_DIGITS - (places > 0 ? places : 0)], 0};
}

sp_amount sp_double_amount(double number)
{
    const double magnitude = fabs(number);
    const sp_amount inexact = {.rest = number};
    /* Here doubles are under half a billionth apart, so only the nearest count of billionths can
     * read back as the number. */
    if (magnitude < 0x1p22) {
        int64_t all = (int64_t)(number * SP_BILLION + copysign(0.5, number));
        return (double)all / SP_BILLION == number
                   ? (sp_amount){all / SP_BILLION, all % SP_BILLION, 0}
                   : inexact;
    }
    if (magnitude >= 0x1p63)
        return inexact;
    int exponent;
    int64_t digits = (int64_t)sp_shortest_decimal(magnitude, &exponent) * (number < 0 ? -1 : 1);
    for (; exponent < -FRACTION_DIGITS; exponent++, digits /= 10) {
        if (digits % 10 != 0)
            return inexact;
    }
    return exponent >= 0
               ? (sp_amount){.units = digits * powers[exponent]}
               : (sp_amount){digits / powers[-exponent],
                             digits % powers[-exponent] * powers[FRACTION_DIGITS + exponent], 0};
}

double sp_amount_mean(sp_amount sum, int64_t count)
{
    long double billionths = (long double)sum.units * SP_BILLION + (long double)sum.billionths;
    return (double)((billionths / SP_BILLION + sum.rest) / (long double)count);
}

static wide_amount widen(sp_amount amount)
{
    return (wide_amount)amount.units * SP_BILLION + amount.billionths;
}

char *sp_amount_print(char *at, sp_amount amount)
{
    char text[SP_PAD * 2];
    size_t len = 0;
    if (amount.rest != 0) {
        double value = sp_amount_mean(amount, 1);
        if (!isfinite(value))
            return at + sp_format_double(at, value);
        len = sp_format_double(text, value);
    } else {
        wide_amount total = widen(amount);
        text[len] = '-';
        len += total < 0;
        total = total < 0 ? -total : total;
        len += (size_t)snprintf(text + len, SP_PAD, "%llu.%09u",
                                (unsigned long long)(total / SP_BILLION),
                                (unsigned)(total % SP_BILLION));
    }
    char rank[SP_PAD * 2] = "";
    return sp_rank_print(
        at, (spill_str){rank, (size_t)(sp_rank_put(rank, (spill_str){text, len}) - rank)});
}

double sp_rank_difference(spill_str a, spill_str b)
{
    sp_amount first = sp_rank_amount(a);
    sp_amount second = sp_rank_amount(b);
    return first.rest != 0 || second.rest != 0
               ? sp_rank_double(a) - sp_rank_double(b)
               : (double)(widen(first) - widen(second)) / SP_BILLION;
}

sp_quantile_place sp_place_quantile(int64_t quantile, uint64_t count)
{
    wide_amount place = (wide_amount)quantile * (count - 1);
    return (sp_quantile_place){(uint64_t)(place / SP_BILLION), (int64_t)(place % SP_BILLION)};
}

char *sp_rank_print_between(char *at, spill_str low, spill_str high, int64_t billionths)
{
    if (billionths == 0 || sp_same_text(low, high))
        return sp_rank_print(at, low);
    sp_amount from = sp_rank_amount(low);
    sp_amount to = sp_rank_amount(high);
    wide_amount step = (widen(to) - widen(from)) * billionths;
    if (from.rest == 0 && to.rest == 0 && step % SP_BILLION == 0) {
        wide_amount total = widen(from) + step / SP_BILLION;
        return sp_amount_print(
            at, (sp_amount){(int64_t)(total / SP_BILLION), (int64_t)(total % SP_BILLION), 0});
    }
    double share = (double)billionths / SP_BILLION;
    double between = sp_rank_double(low) * (1 - share) + sp_rank_double(high) * share;
    return sp_amount_print(at, (sp_amount){.rest = between});
}
