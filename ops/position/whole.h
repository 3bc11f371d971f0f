/* ops/position/whole.h: for operators that take a partition as a whole, and so have one piece for
 * each. */
#ifndef SPILL_OPS_POSITION_WHOLE_H
#define SPILL_OPS_POSITION_WHOLE_H

#include "engine/graph/step.h"

/* Such an operator's prepare, to go with sp_plan_fixed_pieces and sp_partition_of_equal_runs. */
bool sp_whole_prepare(sp_step *step);

/* One thread's reading of a partition after another. Starts as all zeroes but for the first two
 * members, and can still be used after a release. */
typedef struct sp_whole {
    sp_env *env;
    sp_step *step; /* the one that is read */

    sp_stream *stream;
    size_t next_piece;
    size_t end_piece;
    bool reading; /* the piece before next_piece */
} sp_whole;

void sp_whole_seek(sp_whole *whole, size_t partition);

/* Never empty. NULL at the partition's end and on error. */
SP_MUST_USE const sp_batch *sp_whole_next(sp_whole *whole);

void sp_whole_release(sp_whole *whole);

#endif
