#include "formats/text/big_number.h"

#include <stdlib.h>

#include "formats/text/calendar.h"

sp_digits sp_big_digits(const sp_column *columns, size_t row, char room[2 * SP_BIG_PLACES])
{
    if (columns[SP_BIG_RANK].strings[row].len > 0)
        return sp_rank_digits(columns[SP_BIG_RANK].strings[row]);
    int64_t units = columns[SP_BIG_UNITS].longs[row],
            fraction = columns[SP_BIG_FRACTION].longs[row];
    char flip = (char)-(units < 0);
    if (units < 0) {
        units = -units - (fraction > 0);
        fraction = fraction > 0 ? SP_BIG_ONE - fraction : 0;
    }
    char *point = sp_put_digits(room, (uint64_t)units % SP_BIG_ONE, 1), *first = room;
    char *end =
        fraction > 0 ? sp_put_digits(point, (uint64_t)fraction % SP_BIG_ONE, SP_BIG_PLACES) : point;
    while (first < end && *first == '0')
        first++;
    while (end > first && end[-1] == '0')
        end--;
    for (char *at = first; at < end; at++)
        *at = (char)(*at ^ flip);
    return (sp_digits){flip, point - first, {first, (size_t)(end - first)}};
}

size_t sp_big_text_bytes(const sp_column *columns, size_t row, bool is_plain)
{
    spill_str rank = columns[SP_BIG_RANK].strings[row];
    int64_t exponent = rank.len > 0 ? sp_rank_digits(rank).exponent : SP_BIG_PLACES;
    int64_t scale = sp_big_scale(columns, row);
    return 32 + (size_t)(is_plain ? labs(exponent) + labs(scale) : labs(exponent + scale));
}

char *sp_put_big(char *at, const sp_column *columns, size_t row, bool is_plain)
{
    char room[2 * SP_BIG_PLACES];
    sp_digits it = sp_big_digits(columns, row, room);
    int64_t scale = sp_big_scale(columns, row);
    if (it.digits.len == 0)
        it.exponent = 1 - (is_plain && scale < 0 ? 0 : scale);
    is_plain |= scale >= 0 && it.exponent > -6;
    int64_t point = is_plain ? it.exponent : 1;
    if (it.flip != 0)
        *at++ = '-';
    for (int64_t i = point > 0 ? 0 : point - 1; i < point || i < it.exponent + scale; i++) {
        if (i == point)
            *at++ = '.';
        *at++ = sp_digit_at(it, i);
    }
    return is_plain ? at
                    : sp_put_digits(stpcpy(at, it.exponent > 0 ? "E+" : "E-"),
                                    (uint64_t)labs(it.exponent - 1), 1);
}
