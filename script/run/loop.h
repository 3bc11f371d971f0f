/* script/run/loop.h: frees the RDDs and functions that a loop on the driver has left behind.
 *
 * Between two rounds, only variables and a fold's total can refer to what the loop has made. Any
 * expression that is waiting for it refers to older RDDs alone, so those all stay.
 */
#ifndef SPILL_SCRIPT_RUN_LOOP_H
#define SPILL_SCRIPT_RUN_LOOP_H

#include "script/run/machine.h"

typedef struct sp_loop {
    sp_machine *m;
    bool drives;
    size_t first_id; /* of the datasets that it makes */
    size_t young_id; /* of those that it has made since its last sweep */
} sp_loop;

sp_loop sp_loop_start(sp_machine *m, const sp_node *body);

/* Comes after each round, with the one value that the next is given, or NULLs. */
void sp_loop_end_round(sp_loop *loop, const sp_ty *type, sp_column *total);

#endif
