/* script/run/loop.h: frees the RDDs and closures that a loop on the driver has left behind.
 *
 * Between two rounds, only variables and a fold's total can refer to the RDDs that the loop has
 * made. An expression that is waiting for the loop to end can refer only to older RDDs, so those
 * are all kept.
 */
#ifndef SPILL_SCRIPT_RUN_LOOP_H
#define SPILL_SCRIPT_RUN_LOOP_H

#include "script/run/machine.h"

typedef struct sp_loop {
    sp_machine *m;
    /* Whether the body uses the context. If not, there is nothing to free. */
    bool drives;
    size_t first_id; /* the id of the first dataset that the loop makes */
    size_t young_id; /* the id of the first that it has made since its last sweep */
} sp_loop;

/* Marks each RDD inside a value as still in use, so that the next sweep keeps it. */
void sp_want_rdds(sp_machine *m, const sp_ty *type, sp_column *value, size_t row);

/* An imperative body may keep RDDs in vars, which only the VM's own loops know of. So this frees
 * nothing for one. */
sp_loop sp_loop_start(sp_machine *m, const sp_node *body);

/* Whether sp_loop_end_round would free anything now. */
bool sp_loop_is_due(const sp_loop *loop);

/* Call this after each round. A fold passes the total that goes on to the next round, and its
 * type. Other loops pass NULL for both. */
void sp_loop_end_round(sp_loop *loop, const sp_ty *type, sp_column *total);

#endif
