/* ops/position/positions.h: for operators that go by where their inputs' records are.
 *
 * If another computation of an input might give its records in another order, a recomputed piece
 * would disagree with its siblings, and lose or repeat rows. Such an input is pinned: the context
 * stores one copy of it for all its consumers, and that copy's random id enters their fingerprints.
 * So a later run reuses what came from a copy only if it has the very same one.
 */
#ifndef SPILL_OPS_POSITION_POSITIONS_H
#define SPILL_OPS_POSITION_POSITIONS_H

#include "engine/graph/step.h"

/* Such an operator's analysis, or the start of it. Its plan is sp_plan_fixed_pieces, and it
 * `orders`. */
bool sp_analyse_positions(spill_ds *ds, bool dry);

/* A step's rows, numbered from 0 across its pieces. Starts as all zeroes. */
typedef struct sp_positions {
    sp_step *step;
    uint64_t *starts; /* of each piece, and then the end of the last */
} sp_positions;

/* Counts the rows of one of a step's inputs. Unless that input is a source it is stored meanwhile,
 * so that nothing is computed twice. */
SP_MUST_USE bool sp_positions_find(sp_positions *positions, const sp_step *step, size_t side);

/* Past the last partition, this gives the number of rows. */
static inline uint64_t sp_partition_start(const sp_positions *positions, size_t partition)
{
    return positions->starts[sp_step_first_piece(positions->step, partition)];
}

static inline uint64_t sp_positions_rows(const sp_positions *positions)
{
    return positions->starts[positions->step->pieces];
}

/* The release of an operator whose state starts with two sp_positions. */
void sp_positions_release(sp_step *step);

/* One thread's reading of ranges of rows. Going on to a later range costs no new start. */
typedef struct sp_span sp_span;

/* Borrows positions. */
SP_MUST_USE sp_span *sp_span_open(sp_env *env, const sp_positions *positions);
/* Accepts NULL. */
void sp_span_free(sp_span *span);

void sp_span_seek(sp_span *span, uint64_t first, uint64_t end);

/* How many rows the next take can give. 0 at the end and on error. */
SP_MUST_USE size_t sp_span_ready(sp_span *span);

/* So many of the ready rows, valid until the next call of sp_span_ready. */
const sp_batch *sp_span_take(sp_span *span, size_t rows);

#endif
