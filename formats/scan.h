/* formats/scan.h: finds CR and LF with vector instructions, chosen at run time. */
#ifndef SPILL_FORMATS_SCAN_H
#define SPILL_FORMATS_SCAN_H

#include "base/env.h"

enum { SP_SCAN_STEP = 64 };

/* Lists the offsets of the CRs and LFs in padded data, from *from to end, and gives their number.
 * Stops early, moving *from only so far, when found may have no room for another step's. */
size_t sp_scan_line_ends(const char *data, size_t *from, size_t end, uint32_t *found, size_t room);

#endif
