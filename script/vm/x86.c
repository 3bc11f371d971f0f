#include "script/vm/x86.h"

enum { WIDE = 0x48, ESCAPE = 0x0F, MEMORY_OPERAND = 0x80, REGISTER_OPERAND = 0xC0 };

static void put(sp_assembler *a, uint64_t value, size_t bytes)
{
    for (size_t i = 0; a->bytes != NULL && i < bytes; i++)
        a->bytes[a->at + i] = (uint8_t)(value >> 8 * i);
    a->at += bytes;
}

/* `operands` is the ModR/M byte. */
static void put_instruction(sp_assembler *a, unsigned opcode, unsigned operands)
{
    if (opcode > UINT16_MAX)
        put(a, opcode >> 16, 1);
    put(a, WIDE, 1);
    if (opcode > UINT8_MAX)
        put(a, ESCAPE, 1);
    put(a, opcode, 1);
    put(a, operands, 1);
}

void sp_x86_memory(sp_assembler *a, sp_x86_opcode opcode, sp_x86_register first,
                   sp_x86_register base, int32_t offset)
{
    put_instruction(a, opcode, MEMORY_OPERAND | first << 3 | base);
    put(a, (uint32_t)offset, sizeof offset);
}

void sp_x86_registers(sp_assembler *a, sp_x86_opcode opcode, sp_x86_register first,
                      sp_x86_register second)
{
    put_instruction(a, opcode, REGISTER_OPERAND | first << 3 | second);
}

void sp_x86_immediate(sp_assembler *a, sp_x86_opcode opcode, sp_x86_register first, int32_t value)
{
    put_instruction(a, 0x81, REGISTER_OPERAND | (opcode & 0x38) | first);
    put(a, (uint32_t)value, sizeof value);
}

void sp_x86_constant(sp_assembler *a, sp_x86_register to, uint64_t value)
{
    put(a, WIDE, 1);
    put(a, 0xB8 + to, 1);
    put(a, value, sizeof value);
}

void sp_x86_add_words(sp_assembler *a)
{
    put(a, 0xC8048D48, 4); /* lea rax, [rax + 8 * rcx] */
}

void sp_x86_shift_by_rcx(sp_assembler *a, sp_x86_shift shift)
{
    put_instruction(a, 0xD3, REGISTER_OPERAND | shift << 3 | SP_RAX);
}

void sp_x86_divide(sp_assembler *a)
{
    static const uint8_t code[] = {
        0x49, 0x89, 0xD0, /* mov r8, rdx */
        0x48, 0x99,       /* cqo */
        0x48, 0xF7, 0xF9, /* idiv rcx */
        0x48, 0x89, 0xD1, /* mov rcx, rdx */
        0x4C, 0x89, 0xC2, /* mov rdx, r8 */
    };
    for (size_t i = 0; i < sizeof code; i++)
        put(a, code[i], 1);
}

void sp_x86_call(sp_assembler *a, uintptr_t function, const void *third)
{
    /* With the return address, three words leave the stack aligned to 16 bytes, as it must be. */
    put(a, 0x525657, 3); /* push rdi; push rsi; push rdx */
    sp_x86_constant(a, SP_RDX, (uintptr_t)third);
    sp_x86_constant(a, SP_RAX, function);
    put(a, 0xD0FF, 2);   /* call rax */
    put(a, 0x5F5E5A, 3); /* pop rdx; pop rsi; pop rdi */
    put(a, 0xC084, 2);   /* test al, al */
}

void sp_x86_return(sp_assembler *a)
{
    put(a, 0xC3, 1);
}

void sp_x86_jump(sp_assembler *a, sp_x86_condition condition, size_t to)
{
    if (condition != SP_X86_ALWAYS)
        put(a, ESCAPE, 1);
    put(a, condition != SP_X86_ALWAYS ? 0x80 + condition : 0xE9, 1);
    put(a, to - (a->at + sizeof(int32_t)), sizeof(int32_t));
}

size_t sp_x86_skip(sp_assembler *a, sp_x86_condition condition)
{
    sp_x86_jump(a, condition, a->at);
    return a->at;
}

void sp_x86_land(sp_assembler *a, size_t skip)
{
    put(&(sp_assembler){a->bytes, skip - sizeof(int32_t)}, a->at - skip, sizeof(int32_t));
}
