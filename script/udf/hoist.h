/* script/udf/hoist.h: moves what an imperative function computes first, such as a split before a
 * loop or the arguments of a constructor, from the VM to the vectors. */
#ifndef SPILL_SCRIPT_UDF_HOIST_H
#define SPILL_SCRIPT_UDF_HOIST_H

#include "script/core/node.h"

/* Gives a node with the body's value and failures, for the vectors to run. *imperative is set to
 * the part of it that they hand to the VM. */
sp_node *sp_split_off_vectors(sp_compiler *c, sp_node *body, sp_node **imperative);

#endif
