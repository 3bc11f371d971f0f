/* formats/text/digits.h: parses a whole column of text as numbers. */
#ifndef SPILL_FORMATS_TEXT_DIGITS_H
#define SPILL_FORMATS_TEXT_DIGITS_H

#include "partition/batch.h"

/* Parses each padded text into numbers, with sp_parse_long if kind is SP_LONG and sp_parse_double
 * if it is SP_DOUBLE. Sets parsed[i] to whether texts[i] was a number, and returns whether all
 * were. */
bool sp_parse_column(sp_kind kind, const spill_str *texts, size_t count, sp_column numbers,
                     bool *parsed);

#endif
