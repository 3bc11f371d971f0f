/* formats/text/search.h: substring search in padded strings, one or a batch at a time. */
#ifndef SPILL_FORMATS_TEXT_SEARCH_H
#define SPILL_FORMATS_TEXT_SEARCH_H

#include "base/memory.h"

/* Returns the first offset of part in text that is at or after from, or else SIZE_MAX. */
size_t sp_find_bytes(spill_str text, size_t from, spill_str part);

/* Sets found[i] to whether texts[i] contains part. */
void sp_find_in_all(const spill_str *texts, size_t count, spill_str part, bool *found);

/* A quick check that all the texts are ASCII. It only succeeds if they lie one after another in
 * memory, so false does not prove the opposite. */
bool sp_are_ascii(const spill_str *texts, size_t count);

#endif
