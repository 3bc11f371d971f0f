/* script/run/eval.h: running nodes, and what a method's kernel sees of that. */
#ifndef SPILL_SCRIPT_RUN_EVAL_H
#define SPILL_SCRIPT_RUN_EVAL_H

#include "script/run/site.h"

const sp_frame *sp_bind(sp_machine *m, const sp_frame *frame, const sp_variable *variable,
                        sp_column *value);
const sp_frame *sp_narrow(sp_machine *m, const sp_frame *frame, const uint32_t *rows, size_t count);

/* Binds a lambda's parameters to the columns, in turn. */
const sp_frame *sp_bind_params(sp_machine *m, const sp_frame *frame, const sp_node *lambda,
                               sp_column *columns);

sp_column *sp_eval(sp_machine *m, const sp_node *node, const sp_frame *frame);

/* Runs a statement of a block, and gives the frame for the next. */
const sp_frame *sp_perform(sp_machine *m, const sp_node *statement, const sp_frame *frame);

/* sp_eval from outside. NULL on failure, or if m->out_of_room, which one row never is. */
sp_column *sp_attempt(sp_machine *m, const sp_node *node, const sp_frame *frame);

/* Evaluates the arguments of a CALL. */
void sp_site_open(sp_site *site, sp_machine *m, const sp_node *call, const sp_frame *frame);

/* Adds to an accumulator, unless the present work fails. */
void sp_add_to_accumulator(sp_machine *m, spill_accumulator *accumulator, spill_value amount);

#endif
