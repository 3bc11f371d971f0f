#include "script/vm/interpreter.h"

#include <math.h>

#include "formats/text/utf8.h"
#include "script/vm/hash_table.h"

/* How many rounds and calls there are between two checks for Ctrl-C. */
enum { TICKS = 1 << 14 };

SP_INLINE bool is_known_ascii(sp_vm *vm, const sp_word *text)
{
    return text->text != NULL &&
           ((text->text == vm->ascii[0].ptr && text[1].bits == vm->ascii[0].len) ||
            (text->text == vm->ascii[1].ptr && text[1].bits == vm->ascii[1].len) ||
            sp_note_ascii(vm, sp_text_in(text)));
}

SP_INLINE bool texts_equal(const sp_word *a, const sp_word *b)
{
    if (a[1].bits != b[1].bits || a[1].bits == 0)
        return a[1].bits == b[1].bits && (a->text == NULL) == (b->text == NULL);
    return a[1].bits <= 16 ? sp_equal_padded(a->text, b->text, a[1].bits)
                           : memcmp(a->text, b->text, a[1].bits) == 0;
}

bool sp_try_hash_text(sp_word *r, sp_vm *vm, const sp_instruction *it)
{
    (void)vm;
    return r[it->b].text != NULL && sp_hash_ascii(sp_text_in(r + it->b), &r[it->a].integer);
}

bool sp_test_texts(sp_word *r, sp_vm *vm, const sp_instruction *it)
{
    (void)vm;
    return (texts_equal(r + it->b, r + it->c) ? SP_IS_EQUAL : SP_IS_LESS) & it->k.integer;
}

bool sp_try_prefetch_keys(sp_word *r, sp_vm *vm, const sp_instruction *it)
{
    (void)vm;
    /* The list follows the loop's range, and `a` is the column of its keys. */
    const sp_word *range = r + it->c, *list = range + 4;
    const sp_hash_table *table = sp_hash_table_in(r[it->b].object);
    if (range->bits % SP_PREFETCHED_KEYS == 0 && table != NULL &&
        table->size >= SP_PREFETCHED_FROM_ENTRIES && (list[1].bits & SP_GROWABLE) == 0) {
        const spill_str *keys = ((const sp_batch *)list->pointer)->columns[it->a].strings;
        sp_prefetch_keys(table, keys + (uint32_t)list[1].bits + range->bits,
                         sp_min(sp_size_in(list) - range->bits, SP_PREFETCHED_KEYS));
    }
    return true;
}

bool sp_try_probe(sp_word *r, sp_vm *vm, const sp_instruction *it)
{
    (void)vm;
    const sp_hash_table *table = sp_hash_table_in(r[it->b].object);
    if (table == NULL)
        return false;
    int64_t slot = r[it->c + 1].integer;
    r[it->a + 1].object = sp_probe(table, r[it->c].integer, &slot);
    r[it->a].integer = slot;
    return true;
}

bool sp_try_set_value(sp_word *r, sp_vm *vm, const sp_instruction *it)
{
    const sp_hash_table *table = sp_hash_table_in(r[it->b].object);
    if (table->header & vm->read_only || it->node->kids[2]->type->words != 1)
        return false;
    r[it->c].object[it->k.bits] = r[it->c + 1];
    return true;
}

SP_INLINE int outcome_of_reals(double a, double b)
{
    return a < b ? SP_IS_LESS : a > b ? SP_IS_GREATER : a == b ? SP_IS_EQUAL : SP_IS_UNORDERED;
}

SP_INLINE bool range_goes_on(const sp_word *range)
{
    return range[0].integer == range[1].integer
               ? range[3].integer != 0
               : (range[0].integer < range[1].integer) == (range[2].integer > 0);
}

/* A division of 32 bits is several times as fast as one of 64. */
SP_INLINE int64_t divide(int64_t a, int64_t b, bool remainder)
{
    if ((uint64_t)(a | b) <= UINT32_MAX)
        return remainder ? (uint32_t)a % (uint32_t)b : (uint32_t)a / (uint32_t)b;
    return remainder ? a % b : a / b;
}

/* Most values are a word or two, for which a call of memcpy would be slow. */
SP_INLINE void copy_words(sp_word *to, const sp_word *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((volatile sp_word *)to)[i].bits = from[i].bits;
}

SP_INLINE bool extends(const sp_template *own, const sp_template *template)
{
    for (size_t i = 0; own != template && i < own->ancestor_count; i++) {
        if (own->ancestors[i]->template == template)
            return true;
    }
    return own == template;
}

static bool take_item(sp_vm *vm, const sp_ty *type, const sp_word *list, uint64_t index,
                      sp_word *to)
{
    if (index >= sp_size_in(list))
        return false;
    if (list[1].bits == SP_STORED) {
        /* Only numbers can be taken without a copy in the heap. */
        if (type->words != sp_width(type) || sp_ty_has(type, SP_TY_OBJECT))
            return false;
        size_t row;
        const sp_batch *batch = sp_seek(vm->m, type->storage, list->pointer, index, &row);
        sp_import(vm, type, batch->columns, row, to);
        return true;
    }
    if (list[1].bits & SP_GROWABLE) {
        const sp_growable *array = list->pointer;
        if (array->table == NULL)
            copy_words(to, array->items + (sp_position_in(list) + index) * type->words,
                       type->words);
        return array->table == NULL;
    }
    const sp_column *column = ((const sp_batch *)list->pointer)->columns;
    index += (uint32_t)list[1].bits;
    if (type->kind == SP_TY_STRING)
        memcpy(to, &column->strings[index], sizeof(spill_str));
    else if (sp_ty_is_number(type))
        memcpy(to, &column->longs[index], sizeof *to);
    else if (!sp_ty_has(type, SP_TY_OBJECT))
        sp_import(vm, type, column, index, to);
    else
        return false;
    return true;
}

bool sp_try_item(sp_word *r, sp_vm *vm, const sp_instruction *it)
{
    return take_item(vm, it->node->type, r + it->b, r[it->c].bits, r + it->a);
}

/* Each instruction ends in a jump of its own to the next, which predicts far better than a switch.
 * That takes labels as values, which gcc and clang both have. */
#pragma GCC diagnostic ignored "-Wpedantic"

/* clang-format off */
#define A (r[it->a])
#define B (r[it->b])
#define C (r[it->c])
#define LABEL(name) &&name, // NOLINT(bugprone-macro-parentheses): a label cannot have them
#define GO(distance) { it += (distance); goto *labels[it->start]; }
#define DO(statement) { statement; GO(1) }
#define DO_IF(condition, statement) { if (SP_RARELY(!(condition))) goto rare; DO(statement) }
#define JUMP_IF(condition) { if (condition) GO(it->a) GO(1) }
#define TICK() if (SP_RARELY(--ticks == 0)) { ticks = TICKS; sp_must(vm->m, sp_keep_going(vm->m->env)); }
/* An instruction and its twin, in which x and y are the operands. */
#define TWINS(name, code) \
    name: { const sp_word x = B, y = C; code } \
    name##_K: { const sp_word x = B, y = it->k; code }
#define CHECKED(operation) \
    int64_t z; DO_IF(!__builtin_##operation##_overflow(x.integer, y.integer, &z), A.integer = z)

/* Clang's check of indirect calls would look for a signature in front of the machine code. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
// NOLINTNEXTLINE(readability-function-size,readability-function-cognitive-complexity)
const sp_word *sp_interpret(sp_vm *vm)
{
    static const void *const labels[] = {SP_OPCODES(LABEL)};
    const sp_instruction *it = vm->now.at;
    sp_word *r = vm->now.registers;
    const sp_routine *routine;
    size_t ticks = TICKS;
    GO(0)

    TWINS(ADD, CHECKED(add))
    TWINS(SUBTRACT, CHECKED(sub))
    TWINS(MULTIPLY, CHECKED(mul))
    TWINS(DIVIDE, DO_IF(y.integer > 0, A.integer = divide(x.integer, y.integer, false)))
    TWINS(REMAINDER, DO_IF(y.integer > 0, A.integer = divide(x.integer, y.integer, true)))
    TWINS(MIN, DO(A.integer = x.integer < y.integer ? x.integer : y.integer))
    TWINS(MAX, DO(A.integer = x.integer > y.integer ? x.integer : y.integer))
    TWINS(AND, DO(A.bits = x.bits & y.bits))
    TWINS(OR, DO(A.bits = x.bits | y.bits))
    TWINS(XOR, DO(A.bits = x.bits ^ y.bits))
    TWINS(SHIFT_LEFT, DO(A.bits = x.bits << (y.bits & 63)))
    TWINS(SHIFT_RIGHT, DO(A.integer = x.integer >> (y.bits & 63)))
    TWINS(SHIFT_UNSIGNED, DO(A.bits = x.bits >> (y.bits & 63)))
    TWINS(ADD_REALS, DO(A.real = x.real + y.real))
    TWINS(SUBTRACT_REALS, DO(A.real = x.real - y.real))
    TWINS(MULTIPLY_REALS, DO(A.real = x.real * y.real))
    TWINS(DIVIDE_REALS, DO(A.real = x.real / y.real))
    TWINS(IF_LESS, JUMP_IF(x.integer < y.integer))
    TWINS(IF_EQUAL, JUMP_IF(x.integer == y.integer))
    TWINS(IF_AT_MOST, JUMP_IF(x.integer <= y.integer))
    TWINS(IF_GREATER, JUMP_IF(x.integer > y.integer))
    TWINS(IF_UNEQUAL, JUMP_IF(x.integer != y.integer))
    TWINS(IF_AT_LEAST, JUMP_IF(x.integer >= y.integer))
IF_REALS: JUMP_IF(outcome_of_reals(B.real, C.real) & it->k.integer)
IF_TEXTS: JUMP_IF(sp_test_texts(r, vm, it))
IF_RANGE_ENDS:
    if (SP_RARELY((&B)[2].integer == 0))
        goto rare;
    JUMP_IF(!range_goes_on(&B))
IF_GROWS: JUMP_IF(sp_grow_list(vm, it, r))
JUMP: GO(it->a)
LOOP: TICK() GO(it->a)
NEXT: TICK()
    JUMP_IF(!__builtin_add_overflow(B.integer, (&B)[2].integer, &B.integer) && range_goes_on(&B))
IF_AMONG: {
    /* c has the least value of the mask k, and in its low half the distance for any other. */
    uint64_t bit = B.bits - (uint64_t)(it->c >> 16);
    if ((bit < 64) & (it->k.bits >> (bit & 63)))
        GO(it->a)
    GO(it->c & 0xFFFF)
}
NATIVE: {
    sp_native_exit stop = it->native(r, vm, ticks);
    it = stop.at;
    ticks = stop.ticks;
    goto *labels[it->op];
}

MOVE: DO(A = B)
MOVE_MANY: DO(copy_words(&A, &B, (size_t)it->c))
CONSTANT: DO(A = it->k)
ZERO: DO(memset(&A, 0, (size_t)it->c * sizeof *r))
TO_REAL: DO(A.real = (double)B.integer)
SQUARE_ROOT: DO(A.real = sqrt(B.real))

LENGTH: DO_IF(is_known_ascii(vm, &B), A = (&B)[1])
CHAR_AT:
    DO_IF(C.bits < (&B)[1].bits && is_known_ascii(vm, &B), A.bits = (unsigned char)B.text[C.bits])
SUBSTRING: {
    uint64_t from = C.bits, until = (&C)[1].bits;
    DO_IF(from <= until && until <= (&B)[1].bits && is_known_ascii(vm, &B),
          (A.text = B.text + from, (&A)[1].bits = until - from))
}
NEXT_CHAR: {
    /* It leaves the position on the character's last byte, for the loop to step from. */
    size_t at = C.bits;
    A.integer = sp_utf8_next(sp_text_in(&B), &at);
    DO(C.bits = at - 1)
}
HASH_TEXT: DO_IF(sp_try_hash_text(r, vm, it), (void)0)
CHAR_METHOD: DO_IF(B.bits < 128, A.integer = ((const int64_t *)it->k.pointer)[B.bits])
SIZE: DO(A.bits = sp_size_in(&B))
ITEM: DO_IF(sp_try_item(r, vm, it), (void)0)
IS_STORED: DO(A.integer = (&B)[1].bits == SP_STORED)
SLICE: {
    uint64_t view = ((&C)[1].bits - C.bits) << 32 | ((uint32_t)(&B)[1].bits + C.bits);
    DO_IF(!sp_is_log(&B), (A = B, (&A)[1].bits = view))
}

ADDRESS: DO(A.object = &B)
LOAD: DO(copy_words(&A, B.object + it->k.integer, (size_t)it->c))
GET_GLOBAL: DO(A = *it->k.object)
SET_GLOBAL: DO_IF(it->c == 1 && vm->m->driver != NULL, *it->k.object = B)
GET: DO_IF(B.object != NULL, A = B.object[it->k.integer])
GET_MANY: DO_IF(B.object != NULL, copy_words(&A, B.object + it->k.integer, (size_t)it->c))
SET: DO_IF(A.object != NULL && !(A.object->bits & vm->read_only), A.object[it->k.integer] = B)
IS: DO(A.integer = B.object != NULL &&
                   extends(sp_class_of(vm, B.object)->type->template, it->node->template))
IS_CHANGEABLE: DO(A.integer = !(B.object->bits & vm->read_only))
GET_ITEM: DO_IF(B.object != NULL && C.bits < B.object[1].bits, A = B.object[2 + C.bits])
GET_ITEM_MANY:
    DO_IF(B.object != NULL && C.bits < B.object[1].bits,
          copy_words(&A, B.object + 2 + C.bits * it->node->type->words, it->node->type->words))
SET_ITEM:
    DO_IF(B.object != NULL && C.bits < B.object[1].bits && !(B.object->bits & vm->read_only),
          B.object[2 + C.bits] = A)
PREFETCH_KEYS: DO(sp_try_prefetch_keys(r, vm, it))
PROBE: DO_IF(sp_try_probe(r, vm, it), (void)0)
SET_VALUE: DO_IF(sp_try_set_value(r, vm, it), (void)0)

DISPATCH:
    if (SP_RARELY(B.object == NULL))
        sp_raise_null(vm, it->node);
    routine = ((const sp_virtual *)it->k.pointer)->targets.each[(uint32_t)B.object->bits];
    goto call;
INVOKE:
    routine = it->k.pointer;
call: {
    const sp_code *code = routine->code;
    sp_buffer *callers = &vm->callers;
    TICK()
    vm->node = it->node;
    if (SP_RARELY(callers->bytes + sizeof vm->now > callers->capacity_bytes))
        sp_grow_callers(vm);
    *(sp_activation *)(void *)((char *)callers->data + callers->bytes) =
        (sp_activation){it, r, vm->now.top, vm->now.segment};
    callers->bytes += sizeof vm->now;
    r = &B;
    if (SP_RARELY(code->register_count > (size_t)(vm->now.segment->end - r))) {
        sp_activate(vm, code, r, code->input_words);
        r = vm->now.registers;
    }
    vm->now.top = r + code->register_count;
    it = code->instructions;
    GO(0)
}
RETURN: {
    vm->callers.bytes -= sizeof vm->now;
    const sp_activation *caller = (void *)((char *)vm->callers.data + vm->callers.bytes);
    if (caller->at == NULL)
        return &B;
    copy_words(caller->registers + caller->at->a, &B, (size_t)it->c);
    vm->now.top = caller->top;
    vm->now.segment = caller->segment;
    r = caller->registers;
    it = caller->at;
    GO(1)
}
END_TRY: DO(vm->handlers.bytes -= sizeof(sp_handler))

CONCAT: INDEX_OF_KEY: LIST: KERNEL: VECTORS: CELL: STORE: BOXED: NEW: SET_MANY: SET_ITEM_MANY:
COPY_ITEMS: ARRAY_TO_LIST: ADD_ENTRY: REMOVE_ENTRY: ORDER_ENTRIES: LIST_ENTRIES:
TRY: THROW: START_LOOP: END_ROUND:
rare: DO(sp_run_instruction(vm, it, r))
}
/* clang-format on */
