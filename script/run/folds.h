/* script/run/folds.h: what a lambda does to each field, where the engine can do that by itself. */
#ifndef SPILL_SCRIPT_RUN_FOLDS_H
#define SPILL_SCRIPT_RUN_FOLDS_H

#include "script/run/eval.h"

/* For x => fields of x: which they are. Otherwise NULL. */
const size_t *sp_fields_picked(sp_machine *m, const sp_node *lambda);

/* For (a, b) => each field of a, added to something or the lesser or greater of the two: how.
 * That something is the same field of b or, with `loosely`, anything that does not depend on a.
 * Otherwise NULL. */
const spill_combiner *sp_folds(sp_machine *m, const sp_node *lambda, bool loosely);

#endif
