/* formats/text/number.h: numbers as Scala prints and reads them, in any locale. */
#ifndef SPILL_FORMATS_TEXT_NUMBER_H
#define SPILL_FORMATS_TEXT_NUMBER_H

#include "base/env.h"

/* Room for the text of any Long or Double. */
enum { SP_NUMBER_BYTES_MAX = 32 };

/* Both formatting functions may write SP_NUMBER_BYTES_MAX bytes. They return the length of the
 * text, which is not ended by a NUL. */
size_t sp_format_long(char *out, int64_t number);

/* Writes the fewest digits that read back as the same double, in the form 12.5 or 1.25E10. */
size_t sp_format_double(char *out, double number);

/* Writes the fewest digits that read back as this finite number, with no sign, point or trailing
 * zeroes, and then a NUL. Returns the power of ten of the first digit: 1250.0 gives "125" and 3. */
int sp_shortest_digits(double number, char digits[SP_NUMBER_BYTES_MAX]);

#define SP_EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Returns the number that the first count bytes of text spell, where count is from 1 to 8. Sets
 * bits in *bad if any of those bytes is not a digit. */
SP_INLINE uint64_t sp_gather_digits(uint64_t text, size_t count, uint64_t *bad)
{
    uint64_t digits = (text ^ SP_EACH_BYTE('0')) << 8 * (8 - count);
    *bad |= (digits | (digits + SP_EACH_BYTE(6))) & SP_EACH_BYTE(0xF0);
    digits = (digits * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
    digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
    return (digits * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/* Parses padded text as Scala's toLong does: an optional sign, and digits. Returns false if text is
 * anything else, or the number is too large. */
bool sp_parse_long(spill_str text, int64_t *number);

/* Reads padded text such as -12.50 as -1250 with 2 places. Returns false for any other kind of
 * text, and for one of over 18 bytes. */
bool sp_parse_scaled(spill_str text, int64_t *unscaled, size_t *places);

/* Parses padded text as Scala's toDouble does: any of Java's forms of literal, with optional white
 * space around it. Returns false for anything else. */
bool sp_parse_double(spill_str text, double *number);

#endif
