/* script/vm/code.h: the VM's instructions, and the compiler that makes them of nodes.
 *
 * An instruction has three registers, `a`, `b` and `c`, and a constant `k`. The result goes to a,
 * and a jump keeps its distance there. Types are known, so there are no tags.
 *
 * A method has one definition, which is its kernel. An instruction that stands for a method
 * handles only the common case. For any other, such as an overflow or a String that is not ASCII,
 * it runs the kernel on one row, as KERNEL does for the methods that have no instruction.
 */
#ifndef SPILL_SCRIPT_VM_CODE_H
#define SPILL_SCRIPT_VM_CODE_H

#include "script/core/program.h"
#include "script/run/machine.h"

/* Each of the first group is followed by a twin, whose name ends in _K and which has k for c. */
/* clang-format off */
#define SP_WITH_TWIN(X, name) X(name) X(name##_K)
#define SP_OPCODES(X) \
    SP_WITH_TWIN(X, ADD) SP_WITH_TWIN(X, SUBTRACT) SP_WITH_TWIN(X, MULTIPLY) \
    SP_WITH_TWIN(X, DIVIDE) SP_WITH_TWIN(X, REMAINDER) SP_WITH_TWIN(X, MIN) SP_WITH_TWIN(X, MAX) \
    SP_WITH_TWIN(X, AND) SP_WITH_TWIN(X, OR) SP_WITH_TWIN(X, XOR) \
    SP_WITH_TWIN(X, SHIFT_LEFT) SP_WITH_TWIN(X, SHIFT_RIGHT) SP_WITH_TWIN(X, SHIFT_UNSIGNED) \
    SP_WITH_TWIN(X, ADD_REALS) SP_WITH_TWIN(X, SUBTRACT_REALS) \
    SP_WITH_TWIN(X, MULTIPLY_REALS) SP_WITH_TWIN(X, DIVIDE_REALS) \
    /* These six are in the order of the sets of outcomes, from 1 for "less" to 6. */ \
    SP_WITH_TWIN(X, IF_LESS) SP_WITH_TWIN(X, IF_EQUAL) SP_WITH_TWIN(X, IF_AT_MOST) \
    SP_WITH_TWIN(X, IF_GREATER) SP_WITH_TWIN(X, IF_UNEQUAL) SP_WITH_TWIN(X, IF_AT_LEAST) \
    X(IF_REALS) X(IF_TEXTS) X(IF_RANGE_ENDS) X(IF_GROWS) X(JUMP) X(LOOP) X(NEXT) \
    X(IF_AMONG) /* see script/vm/fuse.c */ X(NATIVE) /* and script/vm/native.h */ \
    X(MOVE) X(MOVE_MANY) X(CONSTANT) X(ZERO) X(TO_REAL) X(SQUARE_ROOT) \
    X(LENGTH) X(CHAR_AT) X(NEXT_CHAR) X(SUBSTRING) X(CONCAT) X(HASH_TEXT) X(CHAR_METHOD) \
    X(SIZE) X(IS_STORED) X(ITEM) X(SLICE) X(INDEX_OF_KEY) X(LIST) X(KERNEL) X(VECTORS) \
    X(ADDRESS) X(CELL) X(LOAD) X(STORE) X(GET_GLOBAL) X(SET_GLOBAL) X(BOXED) \
    X(NEW) X(GET) X(GET_MANY) X(SET) X(SET_MANY) X(IS) X(IS_CHANGEABLE) \
    X(GET_ITEM) X(GET_ITEM_MANY) X(SET_ITEM) X(SET_ITEM_MANY) X(COPY_ITEMS) X(ARRAY_TO_LIST) \
    X(PREFETCH_KEYS) X(PROBE) X(SET_VALUE) X(ADD_ENTRY) X(REMOVE_ENTRY) X(ORDER_ENTRIES) X(LIST_ENTRIES) \
    X(INVOKE) X(DISPATCH) X(RETURN) X(TRY) X(END_TRY) X(THROW) X(START_LOOP) X(END_ROUND)
/* clang-format on */

#define SP_OPCODE(name) SP_OP_##name,
typedef enum sp_opcode { SP_OPCODES(SP_OPCODE) } sp_opcode;

/* The outcomes of a comparison. One with a NaN is unordered. */
enum { SP_IS_LESS = 1, SP_IS_EQUAL = 2, SP_IS_GREATER = 4, SP_IS_UNORDERED = 8 };

/* A failure, as a handler gets it: the object that was thrown or null, the name of the class that
 * C code has thrown instead, and the message. The name is empty if a job has failed. */
enum { SP_FAILURE_WORDS = 5 };

/* Where machine code has stopped, and how many ticks are left until the next check for Ctrl-C. */
typedef struct sp_native_exit {
    const struct sp_instruction *at;
    size_t ticks;
} sp_native_exit;

struct sp_vm;
typedef sp_native_exit sp_native_code(sp_word *registers, struct sp_vm *vm, size_t ticks);

typedef struct sp_instruction {
    sp_opcode op;
    int32_t a, b, c;
    sp_word k;
    const sp_node *node;
    sp_opcode start; /* what the interpreter does on reaching it: op, or NATIVE */
    sp_native_code *native;
} sp_instruction;

/* What KERNEL, VECTORS and END_ROUND have in k: the values that they pass on. A var is passed as
 * its address. */
typedef struct sp_operands {
    size_t count;
    struct sp_operand {
        const sp_variable *variable;
        int32_t place;
    } each[];
} sp_operands;

/* Its first registers hold its parameters, and then its free variables. */
typedef struct sp_code {
    const sp_instruction *instructions;
    size_t input_words;
    size_t register_count;
    sp_variables free;
} sp_code;

/* The type in which a variable is passed. */
static inline const sp_ty *sp_passed_type(const sp_variable *variable)
{
    return variable->is_var ? &sp_ty_long : variable->type;
}

/* Compiles the routines that have no code yet. Then sets the code of an imperative node, and of
 * the bodies of the lambdas in it that kernels run. Only the driver may. */
void sp_compile(sp_machine *m, sp_node *node);

#endif
