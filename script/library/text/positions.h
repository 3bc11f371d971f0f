/* script/library/text/positions.h: converts between a String's positions and its bytes' offsets.
 *
 * That takes a scan from the start, so a loop over one long String would take quadratic time. A
 * thread therefore keeps an index of how many characters lie before every 128th byte, for each of
 * the last few long Strings that a variable holds. It serves views of parts of them too.
 */
#ifndef SPILL_SCRIPT_LIBRARY_TEXT_POSITIONS_H
#define SPILL_SCRIPT_LIBRARY_TEXT_POSITIONS_H

#include "formats/text/utf8.h"
#include "script/run/site.h"

/* Below this, a scan is as fast as a look-up. */
enum { SP_INDEXED_BYTES_MIN = 512 };

/* The slow paths of the next two. */
size_t sp_far_offset(const sp_site *site, spill_str text, size_t position);
size_t sp_far_position(const sp_site *site, spill_str text, size_t offset);

/* As sp_utf8_skip. The text is the site's receiver, or a part of it. */
static inline size_t sp_offset_at(const sp_site *site, spill_str text, size_t position)
{
    return position < SP_INDEXED_BYTES_MIN || position > text.len
               ? sp_utf8_skip(text, position)
               : sp_far_offset(site, text, position);
}

/* The number of characters in the first `offset` bytes of such a text. */
static inline size_t sp_position_at(const sp_site *site, spill_str text, size_t offset)
{
    return offset < SP_INDEXED_BYTES_MIN ? sp_utf8_length(sp_substring(text, 0, offset))
                                         : sp_far_position(site, text, offset);
}

#endif
