/* formats/number.h: numbers as Scala prints them, in any locale. */
#ifndef SPILL_FORMATS_NUMBER_H
#define SPILL_FORMATS_NUMBER_H

#include <stddef.h>
#include <stdint.h>

enum { SP_NUMBER_BYTES_MAX = 32 };

/* Each may write SP_NUMBER_BYTES_MAX bytes, and gives the length of the text, without a NUL. */
size_t sp_format_long(char *out, int64_t number);

/* The fewest digits that read back as the same double. */
size_t sp_format_double(char *out, double number);

#endif
