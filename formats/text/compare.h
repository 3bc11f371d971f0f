/* formats/text/compare.h: compares the bytes of strings, which need no padding. */
#ifndef SPILL_FORMATS_TEXT_COMPARE_H
#define SPILL_FORMATS_TEXT_COMPARE_H

#include "base/buffer.h"

static inline spill_str sp_str(const char *text)
{
    return (spill_str){text, strlen(text)};
}

static inline bool sp_starts_with(spill_str text, spill_str prefix)
{
    return text.len >= prefix.len &&
           (prefix.len == 0 || memcmp(text.ptr, prefix.ptr, prefix.len) == 0);
}

static inline bool sp_same_text(spill_str a, spill_str b)
{
    return a.len == b.len && sp_starts_with(a, b);
}

#endif
