/* formats/text/digits.h: whole columns of text as numbers. */
#ifndef SPILL_FORMATS_TEXT_DIGITS_H
#define SPILL_FORMATS_TEXT_DIGITS_H

#include "partition/batch.h"

/* As sp_parse_long or sp_parse_double for each text, into a column of that kind. Sets parsed[i],
 * and gives whether all were. */
bool sp_parse_column(sp_kind kind, const spill_str *texts, size_t count, sp_column numbers,
                     bool *parsed);

#endif
