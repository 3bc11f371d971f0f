/* script/vm/x86.h: encodes the few x86-64 instructions that script/vm/native.c uses.
 *
 * Each has one size whatever its operands, so a first pass with no memory finds every address.
 */
#ifndef SPILL_SCRIPT_VM_X86_H
#define SPILL_SCRIPT_VM_X86_H

#include <stddef.h>
#include <stdint.h>

typedef struct sp_assembler {
    uint8_t *bytes; /* NULL while the code is only being measured */
    size_t at;
} sp_assembler;

/* In the order of their numbers. The instructions on Doubles read these as XMM0, XMM1 and so on. */
typedef enum sp_x86_register { SP_RAX, SP_RCX, SP_RDX, SP_RSI = 6, SP_RDI } sp_x86_register;

/* The opcodes of `register op= operand`, on 64 bits. Any prefix is in the third byte. */
typedef enum sp_x86_opcode {
    SP_X86_ADD = 0x03,
    SP_X86_OR = 0x0B,
    SP_X86_SUBTRACT_WITH_BORROW = 0x1B,
    SP_X86_AND = 0x23,
    SP_X86_SUBTRACT = 0x2B,
    SP_X86_XOR = 0x33,
    SP_X86_COMPARE = 0x3B,
    SP_X86_TEST = 0x85,
    SP_X86_STORE = 0x89, /* operand = register */
    SP_X86_LOAD = 0x8B,
    SP_X86_LOAD_IF = 0x0F40, /* plus a condition */
    SP_X86_MULTIPLY = 0x0FAF,
    SP_X86_LOAD_BYTE = 0x0FB6,
    SP_X86_COMPARE_REALS = 0x660F2E,
    SP_X86_BITS_TO_REAL = 0x660F6E,
    SP_X86_LOAD_REAL = 0xF20F10,
    SP_X86_STORE_REAL = 0xF20F11,
    SP_X86_INTEGER_TO_REAL = 0xF20F2A,
    SP_X86_SQUARE_ROOT = 0xF20F51,
    SP_X86_ADD_REALS = 0xF20F58,
    SP_X86_MULTIPLY_REALS = 0xF20F59,
    SP_X86_SUBTRACT_REALS = 0xF20F5C,
    SP_X86_DIVIDE_REALS = 0xF20F5E,
} sp_x86_opcode;

/* "Below" and "above" are for unsigned numbers and Doubles, "less" and "greater" for signed ones.
 */
typedef enum sp_x86_condition {
    SP_X86_OVERFLOW = 0,
    SP_X86_BELOW = 2,
    SP_X86_NOT_BELOW,
    SP_X86_EQUAL,
    SP_X86_UNEQUAL,
    SP_X86_NOT_ABOVE,
    SP_X86_ABOVE,
    SP_X86_NEGATIVE,
    SP_X86_UNORDERED = 10,
    SP_X86_LESS = 12,
    SP_X86_NOT_LESS,
    SP_X86_NOT_GREATER,
    SP_X86_GREATER,
    SP_X86_ALWAYS,
} sp_x86_condition;

typedef enum sp_x86_shift {
    SP_X86_LEFT = 4,
    SP_X86_RIGHT_UNSIGNED,
    SP_X86_RIGHT = 7,
} sp_x86_shift;

/* The operand is the memory at base + offset. */
void sp_x86_memory(sp_assembler *a, sp_x86_opcode opcode, sp_x86_register first,
                   sp_x86_register base, int32_t offset);
void sp_x86_registers(sp_assembler *a, sp_x86_opcode opcode, sp_x86_register first,
                      sp_x86_register second);
/* For the opcodes from ADD to COMPARE. */
void sp_x86_immediate(sp_assembler *a, sp_x86_opcode opcode, sp_x86_register first, int32_t value);
void sp_x86_constant(sp_assembler *a, sp_x86_register to, uint64_t value);

/* Moves the address in RAX on by the number of words in RCX. */
void sp_x86_add_words(sp_assembler *a);
/* Shifts RAX by the low six bits of RCX. */
void sp_x86_shift_by_rcx(sp_assembler *a, sp_x86_shift shift);
/* Divides RAX by RCX, which must be positive. The quotient goes to RAX, and the remainder to RCX.
 */
void sp_x86_divide(sp_assembler *a);
/* Calls a C function with RDI, RSI and a third argument. RDI, RSI and RDX are kept, and the flags
 * then say UNEQUAL if it gave true. */
void sp_x86_call(sp_assembler *a, uintptr_t function, const void *third);
void sp_x86_return(sp_assembler *a);

void sp_x86_jump(sp_assembler *a, sp_x86_condition condition, size_t to);
/* A jump forwards, to where sp_x86_land is called with what this returns. */
size_t sp_x86_skip(sp_assembler *a, sp_x86_condition condition);
void sp_x86_land(sp_assembler *a, size_t skip);

#endif
