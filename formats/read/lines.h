/* formats/read/lines.h: reads text files as batches of lines, which point into the read buffer. */
#ifndef SPILL_FORMATS_READ_LINES_H
#define SPILL_FORMATS_READ_LINES_H

#include "formats/files/splits.h"
#include "partition/stream.h"

/* How far a buffer of text has been split into lines. Starts as all zeroes. */
typedef struct sp_line_splitter {
    size_t scanned;
    size_t line_start; /* of the line that is not yet complete */
    bool after_cr;     /* the last line ended with CR, so an LF now ends no line */
    uint32_t ends[SP_BATCH_ROWS];
} sp_line_splitter;

/* Writes the buffer's next complete lines to `lines`, and returns their number, which may be 0.
 * room is the size of that array, from SP_SCAN_STEP to SP_BATCH_ROWS. */
size_t sp_split_lines(sp_line_splitter *splitter, const sp_buffer *buffer, spill_str *lines,
                      size_t room);

/* Removes all but the incomplete last line from text. All of text must have been scanned. */
void sp_drop_split_lines(sp_line_splitter *splitter, sp_buffer *text);

/* Opens a stream of the lines in the splits' pieces. Borrows splits. */
SP_MUST_USE sp_stream *sp_lines_stream(sp_env *env, const sp_splits *splits);

#endif
