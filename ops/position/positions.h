/* ops/position/positions.h: finds the position at which each piece of an input starts. For example,
 * pieces of 3, 0 and 2 rows have the starts 0, 3, 3 and 5. */
#ifndef SPILL_OPS_POSITION_POSITIONS_H
#define SPILL_OPS_POSITION_POSITIONS_H

#include "engine/graph/step.h"

/* The rows of a step, numbered from 0 across all its pieces. Starts as all zeroes. */
typedef struct sp_positions {
    sp_step *step;
    uint64_t *starts; /* the position of each piece's first row, and then the number of rows */
} sp_positions;

/* Counts the rows of step->inputs[side]. A source is simply read. Any other input is stored as it
 * is counted, so that nothing is computed twice. */
SP_MUST_USE bool sp_positions_find(sp_positions *positions, sp_step *step, size_t side);

/* Returns the position of a partition's first row. For one past the last partition, that is the
 * number of rows. */
static inline uint64_t sp_partition_start(const sp_positions *positions, size_t partition)
{
    return positions->starts[sp_step_first_piece(positions->step, partition)];
}

static inline uint64_t sp_positions_rows(const sp_positions *positions)
{
    return positions->starts[positions->step->pieces];
}

/* The release method for an operator whose state starts with two sp_positions. */
void sp_positions_release(sp_step *step);

#endif
