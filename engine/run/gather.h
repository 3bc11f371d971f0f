/* engine/run/gather.h: has the workers compute a step's pieces into the scratch space, where the
 * driver can read them in order. */
#ifndef SPILL_ENGINE_RUN_GATHER_H
#define SPILL_ENGINE_RUN_GATHER_H

#include "engine/run/stage.h"
#include "partition/rows.h"

/* Runs a stage that stores the pieces from first up to end, each cut off at rows_max rows. They are
 * numbered from 0 in *stored, which the caller releases. After a failure it holds the pieces before
 * the one that failed and that one's rows so far, or is NULL. */
SP_MUST_USE bool sp_gather(sp_step *step, const char *name, size_t first, size_t end,
                           uint64_t rows_max, sp_stored **stored);

/* Gathers the pieces of a job's result from first on. It may succeed with fewer of them, even none,
 * if it reads a pipe once and has had to turn frugal. */
SP_MUST_USE bool sp_gather_some(sp_step *result, const char *name, size_t first,
                                sp_stored **stored);

/* Computes a prepared step now, unless it is stored, so that the rest of the job reads it back. */
SP_MUST_USE bool sp_step_store(sp_step *step, const char *name);

/* Reads a step in order. It gathers a wave of pieces at a time, each wave larger than the last, so
 * a reader that stops early wastes little. No worker runs between calls, so other actions may. The
 * caller sets the first four members and zeroes the rest. */
typedef struct sp_scan {
    sp_step *step;
    const char *name;
    uint64_t rows_left;
    bool reads_all; /* so the first wave has a piece for every worker */

    size_t next_piece;
    size_t wave_pieces;
    sp_stored *wave;
    size_t wave_next;
    sp_row_reader *reader;
    spill_error *error; /* a failure to report once the rows before it have been read */
} sp_scan;

/* Returns the next batch, which is never empty and is valid until the next call. Only its first
 * *rows rows are within rows_left. Returns NULL at the end and on error. */
SP_MUST_USE const sp_batch *sp_scan_next(sp_scan *scan, size_t *rows);
void sp_scan_release(sp_scan *scan);

#endif
