/* script/run/last_action.h: finds the call after which a script has no more use for its inputs, so
 * that a pipe need not be kept (engine/run/read_once.h). */
#ifndef SPILL_SCRIPT_RUN_LAST_ACTION_H
#define SPILL_SCRIPT_RUN_LAST_ACTION_H

#include "script/core/node.h"

/* Whether a node may use sc or an RDD. It is taken to if it calls a routine. */
bool sp_may_use_context(const sp_node *node);

/* Gives the call that runs once, and after any other use of sc or an RDD within the node. Gives
 * NULL if that is in any doubt, as it is in a loop or a branch. */
const sp_node *sp_last_action(const sp_node *node);

#endif
