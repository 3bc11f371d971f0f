/* ops/action/write/reorder.h: a reorder buffer, which gives pieces their places in an output in
 * order, whatever the order in which they end.
 *
 * Whoever adds the piece whose turn it is also places the pieces that waited for it. So the turn
 * never waits for a worker that has moved on. To place a piece is to claim room for it in a file,
 * or else to write it. That is done outside the lock, so a slow reader of a stream holds up no
 * worker that still has room for its text. The oldest task has the output to itself until it adds
 * its piece.
 */
#ifndef SPILL_OPS_ACTION_WRITE_REORDER_H
#define SPILL_OPS_ACTION_WRITE_REORDER_H

#include "base/monitor.h"
#include "storage/bulk.h"

/* A worker's last text of one piece. Starts as all zeroes. */
typedef struct sp_early_piece {
    _Atomic enum { SP_EARLY_NONE, SP_EARLY_WAITING, SP_EARLY_PLACED } state;
    struct sp_early_piece *next;
    size_t piece;
    spill_str text;
    sp_bulk_claim claim; /* once it is placed, unless it was written */
} sp_early_piece;

/* Starts as all zeroes but for the first three members, and the turn of the first piece. */
typedef struct sp_reorder_buffer {
    bool (*place)(sp_env *env, void *arg, sp_early_piece *early);
    void *arg;
    sp_monitor monitor;
    size_t turn;
    sp_early_piece *waiting; /* in order */
} sp_reorder_buffer;

/* Every piece must be added, even with no text. Borrows early and the text. */
SP_MUST_USE bool sp_reorder_add(sp_env *env, sp_reorder_buffer *buffer, sp_early_piece *early,
                                size_t piece, spill_str text);

/* Waits until the piece is placed, and hands it back. The caller must then fill its claim. */
SP_MUST_USE bool sp_reorder_await(sp_env *env, sp_reorder_buffer *buffer, sp_early_piece *early);

#endif
