/* formats/text/number.h: numbers as Scala prints and reads them, in any locale. */
#ifndef SPILL_FORMATS_TEXT_NUMBER_H
#define SPILL_FORMATS_TEXT_NUMBER_H

#include "base/env.h"

enum { SP_NUMBER_BYTES_MAX = 32 };

/* Each may write SP_NUMBER_BYTES_MAX bytes, and gives the length of the text, without a NUL. */
size_t sp_format_long(char *out, int64_t number);

/* The fewest digits that read back as the same double. */
size_t sp_format_double(char *out, double number);

/* Those digits of a finite number, without sign or trailing zeroes, and ended by a NUL. Gives the
 * power of ten of the first. */
int sp_shortest_digits(double number, char digits[static SP_NUMBER_BYTES_MAX]);

/* These two read padded text.
 *
 * As toLong: a sign and digits. False if text is anything else, or too large. */
bool sp_parse_long(spill_str text, int64_t *number);

/* As toDouble: any of Java's literal forms, with white space around it. */
bool sp_parse_double(spill_str text, double *number);

#endif
