/* script/run/folds.h: what a lambda does to each field, where the engine can do that by itself. */
#ifndef SPILL_SCRIPT_RUN_FOLDS_H
#define SPILL_SCRIPT_RUN_FOLDS_H

#include "script/run/machine.h"

/* Folds whose order is of no account either, but which the engine does not have. */
typedef enum sp_bit_fold {
    SP_FOLD_XOR = SPILL_MIN_OR_NAN + 1,
    SP_FOLD_AND,
    SP_FOLD_OR
} sp_bit_fold;

/* For x => fields of x: which they are. Otherwise NULL. */
const size_t *sp_fields_picked(sp_machine *m, const sp_node *lambda);

/* For (a, b) => each field of a, added to something or the lesser or greater of the two: how.
 * That something is the same field of b or, with `loosely`, anything that does not depend on a;
 * and then b may also choose to leave the field as it is, or to fail. Otherwise NULL. */
const unsigned *sp_folds(sp_machine *m, const sp_node *lambda, bool loosely);

/* Whether each field of start(b) is the very something that fold(a, b) takes for that field, and
 * neither does anything else, so that one can run in place of the other. */
bool sp_starts_fold(sp_machine *m, const sp_node *start, const sp_node *fold);

#endif
