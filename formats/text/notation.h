/* formats/text/notation.h: numbers with a decimal comma, or with their thousands grouped. */
#ifndef SPILL_FORMATS_TEXT_NOTATION_H
#define SPILL_FORMATS_TEXT_NOTATION_H

#include "base/env.h"

typedef struct sp_notation {
    bool decimal_comma; /* a point then groups thousands */
    bool thousands;     /* a comma, a space or an apostrophe may group them */
} sp_notation;

/* If text is a number in this notation, writes it with a decimal point and no groups, and returns
 * the length of that, which is at most text's. Otherwise returns 0. With a NULL room it only
 * checks.
 */
size_t sp_notation_read(sp_notation notation, spill_str text, char *room);

/* Returns the end of a message about text that is not a plain number. It names each option under
 * which the text is one, and is empty if there is none. */
const char *sp_notation_advice(spill_str text);

#endif
