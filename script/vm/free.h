/* script/vm/free.h: finds the local variables that code uses from outside it. */
#ifndef SPILL_SCRIPT_VM_FREE_H
#define SPILL_SCRIPT_VM_FREE_H

#include "script/core/program.h"

/* Adds a node's free variables to the list, and gives whether any was new. They include those of
 * the routines that it invokes and of the objects that it makes. */
bool sp_add_free(sp_compiler *c, const sp_node *node, sp_variables *free);

/* Sets the free variables of the routines that have no code yet, and their classes' captures. */
void sp_find_captures(sp_compiler *c);

#endif
