/* ops/position/range_reader.h: reads the rows of a step by position, across the boundaries of its
 * pieces.
 *
 * Call order: open; for each range, seek, and then call ready and take until ready returns 0; free.
 */
#ifndef SPILL_OPS_POSITION_RANGE_READER_H
#define SPILL_OPS_POSITION_RANGE_READER_H

#include "ops/position/positions.h"

/* One thread uses a reader at a time. Seeking forward within a piece continues from where the
 * reader is, and does not start the piece again. */
typedef struct sp_range_reader sp_range_reader;

/* Borrows positions. */
SP_MUST_USE sp_range_reader *sp_range_reader_open(sp_env *env, const sp_positions *positions);
/* Accepts NULL. */
void sp_range_reader_free(sp_range_reader *reader);

/* Selects the rows from position first up to, but not including, end. */
void sp_range_reader_seek(sp_range_reader *reader, uint64_t first, uint64_t end);

/* Reads on if need be, and returns the most rows that the next take may ask for. Returns 0 at the
 * end of the range and on error. */
SP_MUST_USE size_t sp_range_reader_ready(sp_range_reader *reader);

/* Returns this many of the ready rows, which are valid until the next call of ready. */
const sp_batch *sp_range_reader_take(sp_range_reader *reader, size_t rows);

#endif
