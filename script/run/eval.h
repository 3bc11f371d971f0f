/* script/run/eval.h: the evaluator, which computes a node's value for all the rows of a frame at
 * once. Results are in temporary memory, and a failure escapes as script/run/machine.h describes.
 */
#ifndef SPILL_SCRIPT_RUN_EVAL_H
#define SPILL_SCRIPT_RUN_EVAL_H

#include "script/run/site.h"

/* Gives a frame that also binds the variable to the value. */
const sp_frame *sp_bind(sp_machine *m, const sp_frame *frame, const sp_variable *variable,
                        sp_column *value);
/* Gives a frame of `count` rows, whose row i is row rows[i] of the outer frame. */
const sp_frame *sp_narrow(sp_machine *m, const sp_frame *frame, const uint32_t *rows, size_t count);

/* Binds a lambda's parameters to the columns, in turn. */
const sp_frame *sp_bind_params(sp_machine *m, const sp_frame *frame, const sp_node *lambda,
                               sp_column *columns);

sp_column *sp_eval(sp_machine *m, const sp_node *node, const sp_frame *frame);

/* Runs a statement of a block, and gives the frame for the next. */
const sp_frame *sp_perform(sp_machine *m, const sp_node *statement, const sp_frame *frame);

/* As sp_eval, but catches failures, and retries a single row with smaller chunks of list items.
 * Gives NULL on an error, or with m->out_of_room set if the caller should try fewer rows. A
 * single row is never out of room. */
sp_column *sp_attempt(sp_machine *m, const sp_node *node, const sp_frame *frame);

/* Prepares the site for a CALL node, and evaluates its arguments. */
void sp_site_open(sp_site *site, sp_machine *m, const sp_node *call, const sp_frame *frame);

/* Runs the C code of an open site, and gives its result. */
sp_column *sp_site_run(sp_site *site);

/* Adds to an accumulator. Work that may be retried adds only once it has succeeded, so nothing
 * is counted twice. */
void sp_add_to_accumulator(sp_machine *m, spill_accumulator *accumulator, spill_value amount);

#endif
