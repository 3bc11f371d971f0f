/* formats/text/decimal.h: decimal numbers of any size, encoded so that they sort as bytes.
 *
 * The encoding of a number is called its rank. Comparing two ranks with memcmp gives the order of
 * their numbers. A rank loses no digit, so ids of 20 digits sort correctly and money adds up
 * exactly.
 *
 *     empty text  no bytes
 *     zero        0x80
 *     positive    exponent, digits      the value is 0.digits times ten to the exponent
 *     negative    the complement of each byte of the positive form, and then 0xFF
 *
 * An exponent from -60 to 60 is the one byte 0xC0 + exponent. Any other is 0x81 or 0xFE, and then
 * four bytes. So 12.5, which is 0.125e2, is 0xC2 '1' '2' '5'.
 */
#ifndef SPILL_FORMATS_TEXT_DECIMAL_H
#define SPILL_FORMATS_TEXT_DECIMAL_H

#include "base/env.h"

enum { SP_RANK_EXTRA_BYTES = 8, SP_AMOUNT_BYTES_MAX = 48, SP_BILLION = 1000000000 };

/* Writes the rank of padded text, which is a number such as -1.5e3 or is empty, and may have white
 * space around it. Returns the end of the rank, which is at most SP_RANK_EXTRA_BYTES longer than
 * text. Returns NULL if text is anything else. */
char *sp_rank_put(char *at, spill_str text);

/* A number as 0.digits times ten to the exponent. The digits neither start nor end with a zero. */
typedef struct sp_digits {
    char flip; /* XORed with each byte: all ones for a negative number */
    int64_t exponent;
    spill_str digits;
} sp_digits;

sp_digits sp_rank_digits(spill_str rank);

/* Returns '0' for an index before or after the digits. */
static inline char sp_digit_at(sp_digits it, int64_t index)
{
    return (char)((size_t)index < it.digits.len ? it.digits.ptr[index] ^ it.flip : '0');
}

/* Returns the double that is nearest to the rank's number. */
double sp_rank_double(spill_str rank);

/* A number as three terms, which can be summed separately. A number that fits in units and
 * billionths is held there exactly, and rest is 0. Any other is held in rest alone. */
typedef struct sp_amount {
    int64_t units;
    int64_t billionths;
    double rest;
} sp_amount;

/* The rank must be padded. */
sp_amount sp_rank_amount(spill_str rank);
/* The amount of a finite number's shortest text, which is not made. */
sp_amount sp_double_amount(double number);
double sp_amount_mean(sp_amount sum, int64_t count);

/* Writes the amount as decimal text of at most SP_AMOUNT_BYTES_MAX, and returns its end. The text
 * is exact if rest is 0. */
char *sp_amount_print(char *at, sp_amount amount);

/* Writes a rank's number exactly, in at most SP_AMOUNT_BYTES_MAX more bytes than the rank has. */
char *sp_rank_print(char *at, spill_str rank);

/* Returns a - b. It is rounded only after subtracting, if both are exact as amounts. */
double sp_rank_difference(spill_str a, spill_str b);

/* The place of a quantile among some sorted numbers: so many billionths of the way from the one at
 * `index` to the next. This is the usual definition, by which a median lies halfway between the two
 * in the middle. */
typedef struct sp_quantile_place {
    uint64_t index;
    int64_t billionths;
} sp_quantile_place;

/* The quantile is in billionths too, and there is at least one number. */
sp_quantile_place sp_place_quantile(int64_t quantile, uint64_t count);

/* Writes the number that is so many billionths of the way from low to high. It needs the room of
 * sp_rank_print for low, and is exact if the two and the result are exact as amounts. */
char *sp_rank_print_between(char *at, spill_str low, spill_str high, int64_t billionths);

#endif
