/* script/vm/vm.h: the register VM, which runs what the vectors cannot: vars, loops, recursion,
 * exceptions and objects.
 *
 * The two call each other. The vectors hand the VM an imperative node with the columns of its free
 * variables, and it runs the node for each row in turn. The VM hands back, on one row, the calls of
 * kernels that take functions or stream lists. So every method works on both.
 *
 * Each machine has its own heap. Workers read the driver's objects in place, and may not change
 * them. script/vm/code.h describes the instructions, and script/vm/values.h the values.
 */
#ifndef SPILL_SCRIPT_VM_VM_H
#define SPILL_SCRIPT_VM_VM_H

#include "checkpoint/fingerprint.h"
#include "script/vm/code.h"

extern const sp_vm_methods sp_register_vm;

/* Keeps a value of one row, with the objects in it, until sp_vm_release. */
struct sp_root *sp_vm_keep(sp_machine *m, const sp_ty *type, const sp_column *value);
const sp_word *sp_vm_kept(const struct sp_root *root);
void sp_vm_release(sp_env *env, struct sp_root *root);

/* Hashes a value as it is now, with all that it refers to. */
void sp_vm_add_value(sp_machine *m, sp_fingerprint *print, const sp_ty *type, const sp_word *value);

/* Call this when a worker has done with all its values. It gives back a heap that is large. */
void sp_vm_rest(sp_machine *m);

#endif
