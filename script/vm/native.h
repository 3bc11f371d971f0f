/* script/vm/native.h: turns the VM's loops into machine code, on x86-64.
 *
 * That code does only the common case of the simple instructions, on the same registers in memory.
 * For a few longer ones it calls the interpreter's own functions. At any other instruction or case,
 * such as a call or an overflow, it returns to the interpreter, which runs that instruction and may
 * then enter it again. So the interpreter alone defines what a script means, and runs it all on
 * other processors, or where memory may not be executed.
 */
#ifndef SPILL_SCRIPT_VM_NATIVE_H
#define SPILL_SCRIPT_VM_NATIVE_H

#include "script/vm/code.h"

/* Sets `native` and `start` in each instruction at which it pays to enter machine code. That lasts
 * as long as the driver's machine. */
void sp_make_native(sp_machine *m, sp_instruction *instructions, size_t count);

#endif
