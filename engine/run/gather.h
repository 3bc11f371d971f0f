/* engine/run/gather.h: a step's pieces, computed by the workers and read in order by the acting thread. */
#ifndef SPILL_ENGINE_RUN_GATHER_H
#define SPILL_ENGINE_RUN_GATHER_H

#include "engine/run/stage.h"
#include "partition/rows.h"

/* Stores the pieces from first up to end, each cut off at rows_max, as the pieces of *stored from
 * 0. After a failure it has those before the one that failed, and that one's rows so far. */
SP_MUST_USE bool sp_gather(sp_step *step, const char *name, size_t first, size_t end,
                           uint64_t rows_max, sp_stored **stored);

/* Computes a prepared step now, unless it is stored, so that the rest of the job reads it back. */
SP_MUST_USE bool sp_step_store(sp_step *step, const char *name);

/* Gathers a few pieces at a time, more each time. No worker runs between calls, so other actions
 * may. Starts as all zeroes but for the first three members. */
typedef struct sp_scan {
    sp_step *step;
    const char *name;
    uint64_t rows_left;

    size_t next_piece;
    size_t wave_pieces;
    sp_stored *wave;
    size_t wave_next;
    sp_row_reader *reader;
    spill_error *error; /* comes after the wave's rows */
} sp_scan;

/* Never empty, and valid until the next call. *rows says how many of its rows count.
 * NULL at the end and on error. */
SP_MUST_USE const sp_batch *sp_scan_next(sp_scan *scan, size_t *rows);
void sp_scan_release(sp_scan *scan);

#endif
