/* formats/read/open_quote.h: follows a quoted field of CSV that is too long to hold. */
#ifndef SPILL_FORMATS_READ_OPEN_QUOTE_H
#define SPILL_FORMATS_READ_OPEN_QUOTE_H

#include "formats/files/text_reader.h"
#include "formats/rows/parser.h"

/* Reads on from the quote at this offset, which opens a field. Returns the fault that a parser
 * would find in the field, or NULL if it is properly closed. Check env for a failure. */
const char *sp_quote_fault(sp_env *env, const sp_input *input, uint64_t offset,
                           const sp_dialect *dialect);

#endif
