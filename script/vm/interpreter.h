/* script/vm/interpreter.h: runs instructions. interpreter.c has the loop and the common cases, and
 * runtime.c all that allocates, calls C or fails.
 */
#ifndef SPILL_SCRIPT_VM_INTERPRETER_H
#define SPILL_SCRIPT_VM_INTERPRETER_H

#include "script/vm/code.h"
#include "script/vm/values.h"

/* A `try` that is running. */
typedef struct sp_handler {
    sp_activation activation; /* `at` is its TRY */
    size_t callers_bytes;
} sp_handler;

/* Runs from vm->now, until the code that the vectors entered returns. Gives its result. */
const sp_word *sp_interpret(sp_vm *vm);

/* Runs an instruction that does not jump, in any case that the loop leaves to it. */
void sp_run_instruction(sp_vm *vm, const sp_instruction *it, sp_word *registers);

/* Runs an IF_GROWS, which jumps if it has put `b ++ c` in the register k. */
bool sp_grow_list(sp_vm *vm, const sp_instruction *it, sp_word *registers);

/* Makes vm->now the start of some code, whose registers begin at `inputs` if there is room there.
 * If there is not, the inputs are copied. */
void sp_activate(sp_vm *vm, const sp_code *code, sp_word *inputs, size_t input_words);

/* Makes room for one more caller. */
void sp_grow_callers(sp_vm *vm);

_Noreturn void sp_raise_null(sp_vm *vm, const sp_node *node);

/* Whether a String is ASCII, and so becomes vm->ascii[0]. */
bool sp_note_ascii(sp_vm *vm, spill_str text);

void sp_collect_garbage(sp_vm *vm, bool is_minor);

/* Gives whether a major collection was due. */
static inline bool sp_collect_if_due(sp_vm *vm)
{
    if (SP_RARELY(vm->heap.young_room_bytes < 0))
        sp_collect_garbage(vm, true);
    bool is_due = vm->heap.room_bytes < 0;
    if (SP_RARELY(is_due))
        sp_collect_garbage(vm, false);
    return is_due;
}

/* The common case of an instruction that is too long to be written out in machine code, which calls
 * this instead. It gives false, having done nothing, for any other case. */
typedef bool sp_common_case(sp_word *registers, sp_vm *vm, const sp_instruction *it);
sp_common_case sp_try_hash_text, sp_try_item, sp_try_prefetch_keys, sp_try_probe, sp_try_set_value;

/* Whether an IF_TEXTS jumps. */
sp_common_case sp_test_texts;

#endif
