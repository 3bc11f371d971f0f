/* formats/text/scan.h: finds separators in text with vector instructions.
 * The text must be padded. */
#ifndef SPILL_FORMATS_TEXT_SCAN_H
#define SPILL_FORMATS_TEXT_SCAN_H

#include "formats/text/masks.h"
#include "partition/batch.h"

/* Writes to found the offsets of the CRs and LFs in data, from *from up to end, and returns their
 * number. found has `room` entries, and the scan stops early if another step might overflow it.
 * *from is moved to where the scan stopped. */
size_t sp_scan_line_ends(const char *data, size_t *from, size_t end, uint32_t *found, size_t room);

/* Counts the line ends in padded text, where a CRLF is one. *after_cr says whether the byte before
 * the text is a CR, and is updated for the text that follows. */
size_t sp_scan_count_lines(spill_str text, bool *after_cr);

/* Sets fields[i] to the text before the separator at ends[i]. The first field begins at start, and
 * each other just after the separator before it. Returns the offset after the last separator. */
size_t sp_scan_between(const char *text, size_t start, const uint32_t *ends, size_t count,
                       spill_str *fields);

/* ---- Many texts at once ---- */

/* Checks whether the texts lie in order in one buffer, each starting within the padding of the one
 * before, as a batch of lines does. If so, returns the length of their span: from the start of the
 * first to one byte past the end of the last. Otherwise returns 0. count is at least 1. */
size_t sp_scan_span(const spill_str *texts, size_t count);

/* The work of splitting many texts at one separator, with a single scan of their span. */
typedef struct sp_division {
    const spill_str *texts;
    size_t count;
    size_t span_bytes;
    /* The caller gives these two an entry for every SP_SCAN_STEP of the span. ranks[i] becomes the
     * number of set bits in the masks before masks[i]. */
    uint64_t *masks;
    uint32_t *ranks;
    bool has_empty_field; /* set by sp_scan_divide */
} sp_division;

/* The first half of a split: numbers the fields of the span, and sets lists[i] to the range of
 * those in texts[i]. Returns the number of fields. The gaps between texts count too, but are in no
 * list. */
size_t sp_scan_divide(sp_division *division, char separator, sp_list *lists);

/* The second half: sets the count fields that sp_scan_divide found. ends is working memory for
 * count + SP_SCAN_STEP entries. */
size_t sp_scan_fields(const sp_division *division, size_t count, uint32_t *ends, spill_str *fields);

#endif
