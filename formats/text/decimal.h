/* formats/text/decimal.h: decimal numbers of any size, as strings whose bytes are in their order.
 *
 * Such a rank loses no digit, so ids of 20 digits sort rightly, and amounts add up exactly.
 *
 *     no number   nothing
 *     zero        0x80
 *     positive    exponent, digits         its value is 0.digits times ten to the exponent
 *     negative    the complement of each byte of those, and 0xFF
 *
 * An exponent near zero is one byte; any other is 0x81 or 0xFE, and then four bytes.
 */
#ifndef SPILL_FORMATS_TEXT_DECIMAL_H
#define SPILL_FORMATS_TEXT_DECIMAL_H

#include "base/env.h"

enum { SP_RANK_EXTRA_BYTES = 8, SP_AMOUNT_BYTES_MAX = 48, SP_BILLION = 1000000000 };

/* Takes a sign, digits, a point and an exponent, with white space round them, or white space alone.
 * Gives the end of what it writes, which is up to SP_RANK_EXTRA_BYTES longer than text; or NULL. */
char *sp_rank_put(char *at, spill_str text);

/* The nearest. */
double sp_rank_double(spill_str rank);

/* A number as parts that can be added up apart. The rest is 0 if the others can hold it. */
typedef struct sp_amount {
    int64_t units;
    int64_t billionths;
    double rest;
} sp_amount;

sp_amount sp_rank_amount(spill_str rank);
double sp_amount_mean(sp_amount sum, int64_t count);

/* Exact if there is no rest, in up to SP_AMOUNT_BYTES_MAX. */
char *sp_amount_print(char *at, sp_amount amount);

#endif
