/* formats/text/spelling.h: finds the known name that is most like a misspelt one. */
#ifndef SPILL_FORMATS_TEXT_SPELLING_H
#define SPILL_FORMATS_TEXT_SPELLING_H

#include "base/env.h"

/* Set `typed`, zero the rest, and call sp_nearest_offer with each known name. */
typedef struct sp_nearest {
    spill_str typed;
    spill_str best; /* its ptr is NULL while no name is close enough */
    size_t distance;
} sp_nearest;

void sp_nearest_offer(sp_nearest *nearest, spill_str name);

typedef struct sp_nearest_text {
    char text[96];
} sp_nearest_text;

/* Gives "; did you mean `x`?", or an empty string. */
sp_nearest_text sp_did_you_mean(const sp_nearest *nearest);

#endif
