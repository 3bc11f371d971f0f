#include "script/vm/native.h"

#include <sys/mman.h>

#include "script/vm/interpreter.h"
#include "script/vm/x86.h"

#ifdef __x86_64__
enum { IS_X86 = true };
#else
enum { IS_X86 = false };
#endif

/* Entering and leaving cost about as much as interpreting RUN_MIN instructions. All of a script's
 * machine code may take one part in BUDGET_SHARE of the budget. */
enum { RUN_MIN = 4, BUDGET_SHARE = 64, PAGE_BYTES = 4096, EXIT_BYTES = 11, WORD = sizeof(sp_word) };

/* The arguments of an sp_native_code stay in their registers. RAX and RCX are for working. */
#define FRAME SP_RDI
#define VM SP_RSI
#define TICKS SP_RDX

/* The code starts with an exit for each instruction, which returns that to the interpreter. */
typedef struct translation {
    sp_assembler a;
    const sp_instruction *instructions;
    const sp_instruction *it;
    size_t *starts; /* of each instruction's code */
    bool *is_native;
} translation;

/* ---- Operands and jumps ---- */

static void use(translation *t, sp_x86_opcode opcode, sp_x86_register first, int32_t place)
{
    sp_x86_memory(&t->a, opcode, first, FRAME, place * WORD);
}

static void load(translation *t, sp_x86_register to, int32_t place)
{
    use(t, SP_X86_LOAD, to, place);
}

static void put_result(translation *t, sp_x86_register from)
{
    use(t, SP_X86_STORE, from, t->it->a);
}

static void exit_if(translation *t, sp_x86_condition condition)
{
    sp_x86_jump(&t->a, condition, (size_t)(t->it - t->instructions) * EXIT_BYTES);
}

static void jump_if(translation *t, sp_x86_condition condition, int32_t distance)
{
    sp_x86_jump(&t->a, condition, t->starts[t->it + distance - t->instructions]);
}

static void load_object(translation *t, int32_t place)
{
    load(t, SP_RAX, place);
    sp_x86_registers(&t->a, SP_X86_TEST, SP_RAX, SP_RAX);
    exit_if(t, SP_X86_EQUAL);
}

/* The interpreter runs the last tick, and so checks for Ctrl-C. */
static void tick(translation *t)
{
    sp_x86_immediate(&t->a, SP_X86_COMPARE, TICKS, 1);
    exit_if(t, SP_X86_EQUAL);
    sp_x86_immediate(&t->a, SP_X86_SUBTRACT, TICKS, 1);
}

/* Copies words that start at an address to the result. */
static void copy_from(translation *t, sp_x86_register base, int64_t first, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        sp_x86_memory(&t->a, SP_X86_LOAD, SP_RCX, base, (int32_t)(first + i) * WORD);
        use(t, SP_X86_STORE, SP_RCX, t->it->a + i);
    }
}

/* ---- Numbers ---- */

static bool is_power_of_two(int64_t number)
{
    return number > 0 && (number & (number - 1)) == 0;
}

/* The operands are in RAX and RCX. `known` is the divisor if that is a constant, or else 0. */
static void divide(translation *t, bool wants_remainder, int64_t known)
{
    sp_assembler *a = &t->a;
    size_t done = 0;
    sp_x86_registers(a, SP_X86_TEST, SP_RCX, SP_RCX);
    exit_if(t, SP_X86_NOT_GREATER);
    if (is_power_of_two(known)) {
        sp_x86_registers(a, SP_X86_TEST, SP_RAX, SP_RAX);
        size_t negative = sp_x86_skip(a, SP_X86_NEGATIVE);
        sp_x86_constant(a, SP_RCX,
                        (uint64_t)(wants_remainder ? known - 1 : __builtin_ctzll((uint64_t)known)));
        if (wants_remainder)
            sp_x86_registers(a, SP_X86_AND, SP_RCX, SP_RAX);
        else
            sp_x86_shift_by_rcx(a, SP_X86_RIGHT);
        done = sp_x86_skip(a, SP_X86_ALWAYS);
        sp_x86_land(a, negative);
    }
    sp_x86_divide(a);
    if (done != 0)
        sp_x86_land(a, done);
    put_result(t, wants_remainder ? SP_RCX : SP_RAX);
}

/* What each instruction that has a twin becomes, once its operands are in RAX and RCX. */
static const struct binary_operation {
    enum { CHECKED, BITWISE, CHOICE, SHIFT, DIVISION, REAL, BRANCH } kind;
    unsigned detail;
} binary_operations[] = {
    [SP_OP_ADD / 2] = {CHECKED, SP_X86_ADD},
    [SP_OP_SUBTRACT / 2] = {CHECKED, SP_X86_SUBTRACT},
    [SP_OP_MULTIPLY / 2] = {CHECKED, SP_X86_MULTIPLY},
    [SP_OP_DIVIDE / 2] = {DIVISION, false},
    [SP_OP_REMAINDER / 2] = {DIVISION, true},
    [SP_OP_MIN / 2] = {CHOICE, SP_X86_GREATER},
    [SP_OP_MAX / 2] = {CHOICE, SP_X86_LESS},
    [SP_OP_AND / 2] = {BITWISE, SP_X86_AND},
    [SP_OP_OR / 2] = {BITWISE, SP_X86_OR},
    [SP_OP_XOR / 2] = {BITWISE, SP_X86_XOR},
    [SP_OP_SHIFT_LEFT / 2] = {SHIFT, SP_X86_LEFT},
    [SP_OP_SHIFT_RIGHT / 2] = {SHIFT, SP_X86_RIGHT},
    [SP_OP_SHIFT_UNSIGNED / 2] = {SHIFT, SP_X86_RIGHT_UNSIGNED},
    [SP_OP_ADD_REALS / 2] = {REAL, SP_X86_ADD_REALS},
    [SP_OP_SUBTRACT_REALS / 2] = {REAL, SP_X86_SUBTRACT_REALS},
    [SP_OP_MULTIPLY_REALS / 2] = {REAL, SP_X86_MULTIPLY_REALS},
    [SP_OP_DIVIDE_REALS / 2] = {REAL, SP_X86_DIVIDE_REALS},
    [SP_OP_IF_LESS / 2] = {BRANCH, SP_X86_LESS},
    [SP_OP_IF_EQUAL / 2] = {BRANCH, SP_X86_EQUAL},
    [SP_OP_IF_AT_MOST / 2] = {BRANCH, SP_X86_NOT_GREATER},
    [SP_OP_IF_GREATER / 2] = {BRANCH, SP_X86_GREATER},
    [SP_OP_IF_UNEQUAL / 2] = {BRANCH, SP_X86_UNEQUAL},
    [SP_OP_IF_AT_LEAST / 2] = {BRANCH, SP_X86_NOT_LESS},
};

static void translate_binary(translation *t, sp_opcode op)
{
    sp_assembler *a = &t->a;
    const sp_instruction *it = t->it;
    struct binary_operation operation = binary_operations[op / 2];
    bool is_twin = op % 2 == 1;
    use(t, operation.kind == REAL ? SP_X86_LOAD_REAL : SP_X86_LOAD, SP_RAX, it->b);
    if (is_twin)
        sp_x86_constant(a, SP_RCX, it->k.bits);
    else
        load(t, SP_RCX, it->c);
    switch (operation.kind) {
    case CHECKED:
    case BITWISE:
        sp_x86_registers(a, operation.detail, SP_RAX, SP_RCX);
        if (operation.kind == CHECKED)
            exit_if(t, SP_X86_OVERFLOW);
        break;
    case CHOICE:
        sp_x86_registers(a, SP_X86_COMPARE, SP_RAX, SP_RCX);
        sp_x86_registers(a, SP_X86_LOAD_IF + operation.detail, SP_RAX, SP_RCX);
        break;
    case SHIFT:
        sp_x86_shift_by_rcx(a, operation.detail);
        break;
    case DIVISION:
        divide(t, operation.detail, is_twin ? it->k.integer : 0);
        return;
    case REAL:
        sp_x86_registers(a, SP_X86_BITS_TO_REAL, SP_RCX, SP_RCX);
        sp_x86_registers(a, operation.detail, SP_RAX, SP_RCX);
        use(t, SP_X86_STORE_REAL, SP_RAX, it->a);
        return;
    case BRANCH:
        sp_x86_registers(a, SP_X86_COMPARE, SP_RAX, SP_RCX);
        jump_if(t, operation.detail, it->a);
        return;
    }
    put_result(t, SP_RAX);
}

static void branch_on_reals(translation *t)
{
    static const sp_x86_condition conditions[] = {
        [SP_IS_LESS] = SP_X86_BELOW,
        [SP_IS_EQUAL] = SP_X86_EQUAL,
        [SP_IS_LESS | SP_IS_EQUAL] = SP_X86_NOT_ABOVE,
        [SP_IS_GREATER] = SP_X86_ABOVE,
        [SP_IS_LESS | SP_IS_GREATER] = SP_X86_UNEQUAL,
        [SP_IS_EQUAL | SP_IS_GREATER] = SP_X86_NOT_BELOW,
        [SP_IS_LESS | SP_IS_EQUAL | SP_IS_GREATER] = SP_X86_ALWAYS,
    };
    uint64_t ordered = t->it->k.bits % SP_IS_UNORDERED;
    use(t, SP_X86_LOAD_REAL, SP_RAX, t->it->b);
    use(t, SP_X86_COMPARE_REALS, SP_RAX, t->it->c);
    exit_if(t, SP_X86_UNORDERED);
    if (ordered != 0)
        jump_if(t, conditions[ordered], t->it->a);
}

static void branch_on_mask(translation *t)
{
    sp_assembler *a = &t->a;
    int32_t miss = t->it->c & 0xFFFF;
    load(t, SP_RCX, t->it->b);
    sp_x86_immediate(a, SP_X86_SUBTRACT, SP_RCX, t->it->c >> 16);
    /* One branch is mispredicted less often than two. So the mask is shifted even for a value that
     * is out of its range, and RCX then becomes all ones only for one that is in it. */
    sp_x86_constant(a, SP_RAX, t->it->k.bits);
    sp_x86_shift_by_rcx(a, SP_X86_RIGHT_UNSIGNED);
    sp_x86_immediate(a, SP_X86_COMPARE, SP_RCX, 64);
    sp_x86_registers(a, SP_X86_SUBTRACT_WITH_BORROW, SP_RCX, SP_RCX);
    sp_x86_registers(a, SP_X86_AND, SP_RAX, SP_RCX);
    sp_x86_immediate(a, SP_X86_AND, SP_RAX, 1);
    jump_if(t, SP_X86_UNEQUAL, t->it->a);
    jump_if(t, SP_X86_ALWAYS, miss);
}

/* A range is its position, its end, its step, and whether it includes the end. The position is in
 * RAX, and the step in RCX. */
static void branch_on_range(translation *t, int32_t going_on, int32_t ended)
{
    sp_assembler *a = &t->a;
    int32_t range = t->it->b;
    use(t, SP_X86_COMPARE, SP_RAX, range + 1);
    size_t at_end = sp_x86_skip(a, SP_X86_EQUAL);
    size_t past_end = sp_x86_skip(a, SP_X86_GREATER);
    sp_x86_registers(a, SP_X86_TEST, SP_RCX, SP_RCX);
    jump_if(t, SP_X86_GREATER, going_on);
    jump_if(t, SP_X86_ALWAYS, ended);
    sp_x86_land(a, at_end);
    load(t, SP_RCX, range + 3);
    sp_x86_registers(a, SP_X86_TEST, SP_RCX, SP_RCX);
    jump_if(t, SP_X86_UNEQUAL, going_on);
    jump_if(t, SP_X86_ALWAYS, ended);
    sp_x86_land(a, past_end);
    sp_x86_registers(a, SP_X86_TEST, SP_RCX, SP_RCX);
    jump_if(t, SP_X86_GREATER, ended);
    jump_if(t, SP_X86_ALWAYS, going_on);
}

/* ---- Strings and objects ---- */

/* Leaves the String's address in RAX and its length in RCX. */
static void load_ascii(translation *t)
{
    sp_assembler *a = &t->a;
    int32_t known = offsetof(sp_vm, ascii);
    load_object(t, t->it->b);
    load(t, SP_RCX, t->it->b + 1);
    sp_x86_memory(a, SP_X86_COMPARE, SP_RAX, VM, known);
    size_t elsewhere = sp_x86_skip(a, SP_X86_UNEQUAL);
    sp_x86_memory(a, SP_X86_COMPARE, SP_RCX, VM, known + WORD);
    size_t found = sp_x86_skip(a, SP_X86_EQUAL);
    sp_x86_land(a, elsewhere);
    sp_x86_memory(a, SP_X86_COMPARE, SP_RAX, VM, known + 2 * WORD);
    exit_if(t, SP_X86_UNEQUAL);
    sp_x86_memory(a, SP_X86_COMPARE, SP_RCX, VM, known + 3 * WORD);
    exit_if(t, SP_X86_UNEQUAL);
    sp_x86_land(a, found);
}

/* The result is the byte at RAX plus the index, if that is ASCII. */
static void take_char(translation *t)
{
    use(t, SP_X86_ADD, SP_RAX, t->it->c);
    sp_x86_memory(&t->a, SP_X86_LOAD_BYTE, SP_RAX, SP_RAX, 0);
    sp_x86_immediate(&t->a, SP_X86_COMPARE, SP_RAX, 128);
    exit_if(t, SP_X86_NOT_BELOW);
    put_result(t, SP_RAX);
}

static void require_changeable(translation *t)
{
    sp_x86_memory(&t->a, SP_X86_LOAD, SP_RCX, SP_RAX, 0);
    sp_x86_memory(&t->a, SP_X86_TEST, SP_RCX, VM, offsetof(sp_vm, read_only));
    exit_if(t, SP_X86_UNEQUAL);
}

/* The array is in RAX. Afterwards its item is two words on from there, past the header and length.
 */
static void find_item(translation *t, size_t item_words)
{
    load(t, SP_RCX, t->it->c);
    sp_x86_memory(&t->a, SP_X86_COMPARE, SP_RCX, SP_RAX, WORD);
    exit_if(t, SP_X86_NOT_BELOW);
    for (size_t i = 0; i < item_words; i++)
        sp_x86_add_words(&t->a);
}

static void store_at(translation *t, int64_t word, int32_t place)
{
    load(t, SP_RCX, place);
    sp_x86_memory(&t->a, SP_X86_STORE, SP_RCX, SP_RAX, (int32_t)word * WORD);
}

static bool translate_access(translation *t)
{
    const sp_instruction *it = t->it;
    switch (it->op) {
    case SP_OP_LENGTH:
        load_ascii(t);
        put_result(t, SP_RCX);
        return true;
    case SP_OP_CHAR_AT:
        load_ascii(t);
        use(t, SP_X86_COMPARE, SP_RCX, it->c);
        exit_if(t, SP_X86_NOT_ABOVE);
        take_char(t);
        return true;
    case SP_OP_NEXT_CHAR:
        load(t, SP_RAX, it->b);
        take_char(t);
        return true;
    case SP_OP_CHAR_METHOD:
        load(t, SP_RCX, it->b);
        sp_x86_immediate(&t->a, SP_X86_COMPARE, SP_RCX, 128);
        exit_if(t, SP_X86_NOT_BELOW);
        sp_x86_constant(&t->a, SP_RAX, it->k.bits);
        sp_x86_add_words(&t->a);
        copy_from(t, SP_RAX, 0, 1);
        return true;
    case SP_OP_GET_GLOBAL:
        sp_x86_constant(&t->a, SP_RAX, it->k.bits);
        copy_from(t, SP_RAX, 0, 1);
        return true;
    case SP_OP_LOAD:
    case SP_OP_GET:
    case SP_OP_GET_MANY:
        load_object(t, it->b);
        copy_from(t, SP_RAX, it->k.integer, it->op == SP_OP_GET ? 1 : it->c);
        return true;
    case SP_OP_SET:
        load_object(t, it->a);
        require_changeable(t);
        store_at(t, it->k.integer, it->b);
        return true;
    case SP_OP_GET_ITEM:
    case SP_OP_GET_ITEM_MANY: {
        size_t words = it->op == SP_OP_GET_ITEM ? 1 : it->node->type->words;
        load_object(t, it->b);
        find_item(t, words);
        copy_from(t, SP_RAX, 2, (int32_t)words);
        return true;
    }
    case SP_OP_SET_ITEM:
        load_object(t, it->b);
        require_changeable(t);
        find_item(t, 1);
        store_at(t, 2, it->a);
        return true;
    default:
        return false;
    }
}

/* ---- Instructions ---- */

static bool translate_call(translation *t)
{
    static sp_common_case *const functions[] = {
        [SP_OP_IF_TEXTS] = sp_test_texts, [SP_OP_HASH_TEXT] = sp_try_hash_text,
        [SP_OP_ITEM] = sp_try_item,       [SP_OP_PREFETCH_KEYS] = sp_try_prefetch_keys,
        [SP_OP_PROBE] = sp_try_probe,     [SP_OP_SET_VALUE] = sp_try_set_value};
    const sp_instruction *it = t->it;
    if (it->op >= SP_LENGTH(functions) || functions[it->op] == NULL)
        return false;
    sp_x86_call(&t->a, (uintptr_t)functions[it->op], it);
    if (it->op == SP_OP_IF_TEXTS)
        jump_if(t, SP_X86_UNEQUAL, it->a);
    else
        exit_if(t, SP_X86_EQUAL);
    return true;
}

/* Only the driver may change a global. */
static bool set_global(translation *t)
{
    if (t->it->c != 1)
        return false;
    sp_x86_memory(&t->a, SP_X86_LOAD, SP_RAX, VM, offsetof(sp_vm, m));
    sp_x86_memory(&t->a, SP_X86_LOAD, SP_RAX, SP_RAX, offsetof(sp_machine, driver));
    sp_x86_registers(&t->a, SP_X86_TEST, SP_RAX, SP_RAX);
    exit_if(t, SP_X86_EQUAL);
    sp_x86_constant(&t->a, SP_RAX, t->it->k.bits);
    store_at(t, 0, t->it->b);
    return true;
}

/* Gives false, and writes nothing, if only the interpreter can run t->it. */
static bool translate_instruction(translation *t)
{
    sp_assembler *a = &t->a;
    const sp_instruction *it = t->it;
    switch (it->op) {
    case SP_OP_IF_REALS:
        branch_on_reals(t);
        return true;
    case SP_OP_IF_AMONG:
        branch_on_mask(t);
        return true;
    case SP_OP_IF_RANGE_ENDS:
        load(t, SP_RCX, it->b + 2);
        sp_x86_registers(a, SP_X86_TEST, SP_RCX, SP_RCX);
        exit_if(t, SP_X86_EQUAL);
        load(t, SP_RAX, it->b);
        branch_on_range(t, 1, it->a);
        return true;
    case SP_OP_NEXT:
        tick(t);
        load(t, SP_RAX, it->b);
        load(t, SP_RCX, it->b + 2);
        sp_x86_registers(a, SP_X86_ADD, SP_RAX, SP_RCX);
        exit_if(t, SP_X86_OVERFLOW);
        use(t, SP_X86_STORE, SP_RAX, it->b);
        branch_on_range(t, it->a, 1);
        return true;
    case SP_OP_LOOP:
    case SP_OP_JUMP:
        if (it->op == SP_OP_LOOP)
            tick(t);
        jump_if(t, SP_X86_ALWAYS, it->a);
        return true;
    case SP_OP_MOVE:
    case SP_OP_MOVE_MANY:
        copy_from(t, FRAME, it->b, it->op == SP_OP_MOVE ? 1 : it->c);
        return true;
    case SP_OP_CONSTANT:
    case SP_OP_ZERO:
        sp_x86_constant(a, SP_RAX, it->op == SP_OP_ZERO ? 0 : it->k.bits);
        for (int32_t i = 0; i < (it->op == SP_OP_ZERO ? it->c : 1); i++)
            use(t, SP_X86_STORE, SP_RAX, it->a + i);
        return true;
    case SP_OP_TO_REAL:
    case SP_OP_SQUARE_ROOT:
        /* These keep half of their result's register, and would wait for its last value. */
        use(t, SP_X86_LOAD_REAL, SP_RAX, it->b);
        use(t, it->op == SP_OP_TO_REAL ? SP_X86_INTEGER_TO_REAL : SP_X86_SQUARE_ROOT, SP_RAX,
            it->b);
        use(t, SP_X86_STORE_REAL, SP_RAX, it->a);
        return true;
    case SP_OP_SET_GLOBAL:
        return set_global(t);
    default:
        if (it->op > SP_OP_IF_AT_LEAST_K)
            return translate_access(t) || translate_call(t);
        translate_binary(t, it->op);
        return true;
    }
}

static void translate(translation *t, size_t count)
{
    t->a.at = 0;
    for (size_t i = 0; i < count; i++) {
        sp_x86_constant(&t->a, SP_RAX, (uintptr_t)&t->instructions[i]);
        sp_x86_return(&t->a);
    }
    for (size_t i = 0; i < count; i++) {
        t->it = &t->instructions[i];
        t->starts[i] = t->a.at;
        t->is_native[i] = translate_instruction(t);
        if (!t->is_native[i])
            exit_if(t, SP_X86_ALWAYS);
    }
}

static bool ends_round(const sp_instruction *it)
{
    return it->op == SP_OP_LOOP || it->op == SP_OP_NEXT;
}

/* Whether some RUN_MIN instructions are likely to run from here, before the code has to leave. */
static bool starts_run(const translation *t, size_t index)
{
    const sp_instruction *it = &t->instructions[index];
    for (int i = 0; i < RUN_MIN; i++) {
        if (!t->is_native[it - t->instructions])
            return false;
        it += ends_round(it) || it->op == SP_OP_JUMP ? it->a : 1;
    }
    return true;
}

/* ---- Memory that can be executed ---- */

typedef struct code_mapping {
    struct code_mapping *older;
    void *address;
    size_t bytes;
    size_t total_bytes; /* with the older ones */
} code_mapping;

static void unmap_code(sp_machine *m, void *newest)
{
    for (const code_mapping *it = *(code_mapping **)newest; it != NULL; it = it->older) {
        if (it->address != MAP_FAILED)
            munmap(it->address, it->bytes);
        sp_release(m->env, it->bytes);
    }
}

/* Gives NULL if the script has had its share, or the kernel refuses. */
static const code_mapping *map_code(sp_machine *m, size_t bytes)
{
    code_mapping **newest = sp_thread_cache(m, sizeof(code_mapping *), unmap_code);
    bytes = (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    size_t total_bytes = bytes + (*newest != NULL ? (*newest)->total_bytes : 0);
    if (total_bytes > m->env->shared->limit_bytes / BUDGET_SHARE)
        return NULL;
    code_mapping *it = SP_NEW(m->compiler, ((code_mapping){*newest, NULL, bytes, total_bytes}));
    sp_must(m, sp_reserve(m->env, bytes));
    it->address = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *newest = it;
    return it->address != MAP_FAILED ? it : NULL;
}

void sp_make_native(sp_machine *m, sp_instruction *instructions, size_t count)
{
    bool has_loop = false;
    for (size_t i = 0; i < count; i++)
        has_loop |= ends_round(&instructions[i]);
    if (!IS_X86 || !has_loop)
        return;
    translation t = {.instructions = instructions,
                     .starts = memset(SP_ARRAY(m, size_t, count), 0, count * sizeof(size_t)),
                     .is_native = SP_ARRAY(m, bool, count)};
    translate(&t, count);
    const code_mapping *code = map_code(m, t.a.at);
    if (code == NULL)
        return;
    t.a.bytes = code->address;
    translate(&t, count);
    if (mprotect(code->address, code->bytes, PROT_READ | PROT_EXEC) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *start = t.a.bytes + t.starts[i];
        if (starts_run(&t, i)) {
            memcpy((void *)&instructions[i].native, (const void *)&start, sizeof start);
            instructions[i].start = SP_OP_NATIVE;
        }
    }
}
