/* formats/text/search.h: looking through padded strings, one or a batch at a time. */
#ifndef SPILL_FORMATS_TEXT_SEARCH_H
#define SPILL_FORMATS_TEXT_SEARCH_H

#include "base/memory.h"

/* The offset of part in text, at or after from; or SIZE_MAX. */
size_t sp_find_bytes(spill_str text, size_t from, spill_str part);

/* Sets a flag for each text that has the part, and clears the others. */
void sp_find_in_all(const spill_str *texts, size_t count, spill_str part, bool *found);

/* Whether these texts lie one after another, and all is ASCII from the first to the last. */
bool sp_are_ascii(const spill_str *texts, size_t count);

#endif
