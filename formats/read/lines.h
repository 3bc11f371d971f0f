/* formats/read/lines.h: text files as batches of lines, which are views of what was read. */
#ifndef SPILL_FORMATS_READ_LINES_H
#define SPILL_FORMATS_READ_LINES_H

#include "formats/files/splits.h"
#include "partition/stream.h"

/* How far a buffer of text has been cut into lines. Starts as all zeroes. */
typedef struct sp_line_cutter {
    size_t scanned;
    size_t line_start; /* of the line that is not yet complete */
    bool after_cr;     /* the last line ended with CR, so an LF now ends no line */
    uint32_t ends[SP_BATCH_ROWS];
} sp_line_cutter;

/* Gives the next complete lines, maybe none. room is from SP_SCAN_STEP to SP_BATCH_ROWS. */
size_t sp_cut_lines(sp_line_cutter *cutter, const sp_buffer *buffer, spill_str *lines, size_t room);

/* Once all has been scanned, leaves only the incomplete line in text. */
void sp_drop_cut_lines(sp_line_cutter *cutter, sp_buffer *text);

/* Borrows splits. */
SP_MUST_USE sp_stream *sp_lines_stream(sp_env *env, const sp_splits *splits);

#endif
