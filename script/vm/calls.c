/* script/vm/calls.c: compiles the call of a method: to an instruction of its own, to a loop, or to
 * a call of its kernel.
 */
#include "script/run/eval.h"
#include "script/vm/emitter.h"
#include "script/vm/free.h"
#include "script/vm/growable.h"

enum { ASCII_CHARS = 128 };

/* The rows of the library that have an instruction. Its operands are b and c. */
static const struct own_instruction {
    const char *receiver;
    const char *name;
    sp_opcode op;
} own_instructions[] = {
    {"I", "+", SP_OP_ADD},
    {"I", "-", SP_OP_SUBTRACT},
    {"I", "*", SP_OP_MULTIPLY},
    {"I", "/", SP_OP_DIVIDE},
    {"I", "%", SP_OP_REMAINDER},
    {"I", "min", SP_OP_MIN},
    {"I", "max", SP_OP_MAX},
    {"I", "&", SP_OP_AND},
    {"I", "|", SP_OP_OR},
    {"I", "^", SP_OP_XOR},
    {"I", "<<", SP_OP_SHIFT_LEFT},
    {"I", ">>", SP_OP_SHIFT_RIGHT},
    {"I", "$shiftUnsigned", SP_OP_SHIFT_UNSIGNED},
    {"Double", "+", SP_OP_ADD_REALS},
    {"Double", "-", SP_OP_SUBTRACT_REALS},
    {"Double", "*", SP_OP_MULTIPLY_REALS},
    {"Double", "/", SP_OP_DIVIDE_REALS},
    {"", "math.sqrt", SP_OP_SQUARE_ROOT},
    {"String", "length", SP_OP_LENGTH},
    {"String", "charAt", SP_OP_CHAR_AT},
    {"String", "substring", SP_OP_SUBSTRING},
    {"String", "slice", SP_OP_SUBSTRING},
    {"String", "concat", SP_OP_CONCAT},
    {"String", "hashCode", SP_OP_HASH_TEXT},
    {"Iterable[A]", "size", SP_OP_SIZE},
    {"Iterable[A]", "$at", SP_OP_ITEM},
    {"Iterable[A]", "$isStored", SP_OP_IS_STORED},
    {"Iterable[A]", "$sliceInline", SP_OP_SLICE},
    {"Iterable[A]", "$indexOfKey", SP_OP_INDEX_OF_KEY},
    {"Seq[A]", "apply", SP_OP_ITEM},
    {"", "$item", SP_OP_GET_ITEM},
    {"", "$arrayToList", SP_OP_ARRAY_TO_LIST},
    {"", "$isChangeable", SP_OP_IS_CHANGEABLE},
    {"", "$probe", SP_OP_PROBE},
    {"", "$setValue", SP_OP_SET_VALUE},
    {"", "$addEntry", SP_OP_ADD_ENTRY},
    {"", "$removeEntry", SP_OP_REMOVE_ENTRY},
    {"", "$orderEntries", SP_OP_ORDER_ENTRIES},
    {"", "$listEntries", SP_OP_LIST_ENTRIES},
};

static bool calls(const sp_node *node, const char *receiver, const char *name)
{
    if (node->kind != SP_NODE_CALL)
        return false;
    const sp_method *method = node->method;
    return sp_is(method->receiver != NULL ? method->receiver : "", receiver) &&
           sp_among(name, method->names);
}

/* Sets b and c from the call's two arguments. The opcode has a twin for a constant. */
static sp_instruction with_operands(sp_emitter *e, const sp_node *call, sp_opcode op)
{
    sp_instruction it = {op, .b = sp_operand(e, call, 0), .node = call};
    const sp_node *second = call->kids[1];
    if (second->kind != SP_NODE_CONSTANT || second->type->kind == SP_TY_BOOLEAN) {
        it.c = sp_operand(e, call, 1);
    } else {
        it.op = (sp_opcode)(op + 1);
        it.k.integer = second->constant.as.i64;
    }
    return it;
}

/* The values of all but a call's first argument, one after another. */
static int32_t later_arguments(sp_emitter *e, const sp_node *call)
{
    if (call->count == 2)
        return sp_operand(e, call, 1);
    int32_t first = e->top;
    for (size_t i = 1; i < call->count; i++)
        sp_emit(e, call->kids[i], sp_into(sp_registers(e, call->kids[i]->type->words)));
    return first;
}

/* A method of a Char is run once for all of ASCII, and then looked up. */
static const int64_t *tabulate(sp_emitter *e, const sp_node *call)
{
    int64_t *table = sp_new(e->c, ASCII_CHARS * sizeof *table);
    for (int64_t i = 0; i < ASCII_CHARS; i++)
        table[i] = i;
    sp_mark mark = e->m->top;
    sp_column chars = {.longs = table};
    const sp_column *results =
        sp_site_run(&(sp_site){e->m, call, NULL, ASCII_CHARS, .args = {&chars, &chars, &chars}});
    for (size_t i = 0; i < ASCII_CHARS; i++)
        table[i] = call->type->kind == SP_TY_BOOLEAN ? results->bools[i] : results->longs[i];
    sp_release_to(e->m, mark);
    return table;
}

static bool emit_instruction(sp_emitter *e, const sp_node *call, int32_t place)
{
    const struct own_instruction *own = own_instructions;
    while (own < own_instructions + SP_LENGTH(own_instructions) &&
           !calls(call, own->receiver, own->name))
        own++;
    sp_instruction it = {SP_OP_CHAR_METHOD, .node = call};
    if (own < own_instructions + SP_LENGTH(own_instructions))
        it.op = own->op;
    else if (call->count == 1 && call->method->flags == 0 && call->method->kernel != NULL &&
             call->type->words == 1 && call->type->kind != SP_TY_DOUBLE &&
             (sp_is(call->method->receiver, "Char") || calls(call, "I", "toChar")))
        it.k.pointer = tabulate(e, call);
    else
        return false;
    if (it.op < SP_OP_IF_LESS) {
        it = with_operands(e, call, it.op);
    } else {
        it.b = sp_operand(e, call, 0);
        it.c = later_arguments(e, call);
    }
    if (it.op == SP_OP_GET_ITEM && call->type->words != 1)
        it.op = SP_OP_GET_ITEM_MANY;
    if (it.op == SP_OP_SET_VALUE)
        it.k.bits = 1 + call->kids[0]->type->parts[0]->words;
    it.a = place;
    sp_add_instruction(e, it);
    return true;
}

/* A loop over a range, a String's characters or a list. Its four registers are those of a range:
 * the position, the end, the step, and whether the end is included. */
typedef struct item_loop {
    int32_t range;
    int32_t item;
    int32_t start, end;
    int32_t rdds;        /* from sp_emit_loop_start */
    const sp_ty *listed; /* the items' type, if they are a list's, which follows the range */
    bool prefetches;
} item_loop;

/* If a key is a String in the item of a loop over a list, the next keys are in that list. */
static void emit_prefetch(sp_emitter *e, const sp_node *call)
{
    int32_t table = sp_operand(e, call, 0), key = sp_operand(e, call, 1);
    item_loop *loop = e->loop;
    if (loop == NULL || loop->listed == NULL || loop->prefetches ||
        call->kids[1]->type->kind != SP_TY_STRING)
        return;
    int32_t place = loop->item;
    for (size_t i = 0; i < sp_width(loop->listed); i++) {
        if (place == key) {
            SP_EMIT(e, PREFETCH_KEYS, .a = (int32_t)i, .b = table, .c = loop->range);
            loop->prefetches = true;
        }
        place += (int32_t)sp_ty_leaf(loop->listed, i)->words;
    }
}

/* The primitives that have no kernel, apart from those in own_instructions. */
static bool emit_primitive(sp_emitter *e, const sp_node *call, int32_t place)
{
    if (calls(call, "", "$setItem")) {
        int32_t array = sp_operand(e, call, 0), index = sp_operand(e, call, 1);
        sp_opcode op = call->kids[2]->type->words == 1 ? SP_OP_SET_ITEM : SP_OP_SET_ITEM_MANY;
        sp_add_instruction(
            e, (sp_instruction){op, sp_operand(e, call, 2), array, index, .node = call});
    } else if (calls(call, "", "$length")) {
        SP_EMIT(e, GET, .a = place, .b = sp_operand(e, call, 0), .k.integer = 1, .node = call);
    } else if (calls(call, "", "$copyItems")) {
        int32_t from = sp_operand(e, call, 0);
        SP_EMIT(e, COPY_ITEMS, .b = from, .c = later_arguments(e, call), .node = call);
    } else if (calls(call, "", "$raise")) {
        SP_EMIT(e, THROW, .b = sp_operand(e, call, 0), .node = call);
    } else if (calls(call, "", "$raiseAgain")) {
        SP_EMIT(e, THROW, .b = sp_operand(e, call, 0), .c = true, .node = call);
    } else if (calls(call, "", "$entryAt")) {
        SP_EMIT(e, LOAD, .a = place, .b = sp_operand(e, call, 0), .c = (int32_t)call->type->words);
    } else if (calls(call, "", "$prefetchKeys")) {
        emit_prefetch(e, call);
    } else if (calls(call, "", "$blank")) {
        SP_EMIT(e, ZERO, .a = place, .c = (int32_t)call->type->words);
    } else {
        return false;
    }
    return true;
}

/* The outcomes for which a call is true, if it is a comparison that has an instruction. */
static int outcomes_of(const sp_node *call)
{
    const sp_ty *type = call->count == 2 ? call->kids[0]->type : &sp_ty_unit;
    if (calls(call, "", "$same") || calls(call, "", "$isNullText"))
        return SP_IS_EQUAL;
    if (calls(call, "A", "==") && type->kind >= SP_TY_CHAR && type->kind <= SP_TY_STRING)
        return SP_IS_EQUAL;
    bool orders = calls(call, "O", "<") || calls(call, "O", "<=") || calls(call, "O", ">") ||
                  calls(call, "O", ">=");
    return orders && sp_ty_is_number(type) ? call->method->variant : 0;
}

static void emit_jump(sp_emitter *e, const sp_node *call, sp_destination to)
{
    if (calls(call, "Boolean", "unary_!")) {
        to.action = to.action == SP_JUMP_IF_TRUE ? SP_JUMP_IF_FALSE : SP_JUMP_IF_TRUE;
        sp_emit(e, call->kids[0], to);
        return;
    }
    int outcomes = to.action == SP_JUMP_IF_TRUE ? outcomes_of(call) : ~outcomes_of(call);
    sp_ty_kind kind = calls(call, "", "$same") ? SP_TY_OBJECT : call->kids[0]->type->kind;
    sp_instruction it = {kind == SP_TY_DOUBLE ? SP_OP_IF_REALS : SP_OP_IF_TEXTS,
                         .k.integer = outcomes};
    if (call->count == 1) {
        it = (sp_instruction){outcomes == SP_IS_EQUAL ? SP_OP_IF_EQUAL_K : SP_OP_IF_UNEQUAL_K,
                              .b = sp_operand(e, call, 0)};
    } else if (kind == SP_TY_DOUBLE || kind == SP_TY_STRING) {
        it.b = sp_operand(e, call, 0);
        it.c = sp_operand(e, call, 1);
    } else {
        it = with_operands(e, call, (sp_opcode)(SP_OP_IF_LESS + 2 * ((outcomes & 7) - 1)));
    }
    it.a = to.place;
    sp_add_instruction(e, it);
}

static void emit_condition(sp_emitter *e, const sp_node *call, sp_destination to)
{
    if (to.action >= SP_JUMP_IF_FALSE) {
        emit_jump(e, call, to);
        return;
    }
    int32_t value = sp_result_place(e, call, to), is_false = sp_label_new(e), end = sp_label_new(e);
    emit_jump(e, call, (sp_destination){SP_JUMP_IF_FALSE, is_false, false});
    SP_EMIT(e, CONSTANT, .a = value, .k.integer = 1);
    SP_EMIT(e, JUMP, .a = end);
    sp_place_label(e, is_false);
    SP_EMIT(e, CONSTANT, .a = value);
    sp_place_label(e, end);
}

/* Evaluates the source. Gives the instruction that fetches each item, which is a JUMP if the
 * position is the item. */
static sp_instruction open_source(sp_emitter *e, const sp_node *source, item_loop *loop)
{
    for (; source->kind == SP_NODE_BLOCK; source = sp_last(source)) {
        for (size_t i = 0; i + 1 < source->count; i++) {
            const sp_node *step = source->kids[i];
            /* The loop's body may assign to a var that this reads. */
            sp_node *steps[] = {(sp_node *)step, &(sp_node){.flags = SP_ASSIGNS}};
            sp_emit_statement(e, &(sp_node){.count = 2, .kids = steps}, 0);
        }
    }
    loop->item = loop->range = sp_registers(e, 4);
    if (calls(source, "", "$range")) {
        for (size_t i = 0; i < source->count; i++)
            sp_emit(e, source->kids[i], sp_into(loop->range + (int32_t)i));
        return (sp_instruction){SP_OP_JUMP, .node = source};
    }
    bool of_chars = calls(source, "String", "$chars");
    int32_t whole = sp_registers(e, 2);
    sp_emit(e, of_chars ? source->kids[0] : source, sp_into(whole));
    SP_EMIT(e, ZERO, .a = loop->range, .c = 4);
    SP_EMIT(e, CONSTANT, .a = loop->range + 2, .k.integer = 1);
    if (of_chars)
        sp_emit_move(e, loop->range + 1, whole + 1, 1);
    else
        SP_EMIT(e, SIZE, .a = loop->range + 1, .b = whole);
    loop->item = sp_registers(e, source->type->parts[0]->words);
    loop->listed = of_chars ? NULL : source->type->parts[0];
    sp_node *item = sp_node_new(e->c, SP_NODE_CALL, source->type->parts[0]);
    item->place = source->place;
    return (sp_instruction){of_chars ? SP_OP_NEXT_CHAR : SP_OP_ITEM, loop->item, whole, loop->range,
                            .node = item};
}

/* foreach, foldLeft and indexWhere, which the other methods that stop or accumulate are made of. */
static void emit_loop(sp_emitter *e, const sp_node *call, sp_destination to)
{
    const sp_node *lambda = sp_last(call), *body = sp_last(lambda);
    bool folds = call->count == 3, searches = !folds && call->type->words == 1;
    item_loop loop = {.start = sp_label_new(e), .end = sp_label_new(e)};
    sp_instruction fetch = open_source(e, call->kids[0], &loop);
    int32_t total = sp_registers(e, call->type->words), found = sp_label_new(e);
    if (folds) {
        sp_emit(e, call->kids[1], sp_into(total));
        sp_bind_local(e, SP_NEW(e->c, (sp_variable){.type = call->type, .is_var = true}), total);
        sp_bind_local(e, lambda->kids[0]->variable, total);
    } else if (searches) {
        SP_EMIT(e, CONSTANT, .a = total);
    }
    loop.rdds = sp_emit_loop_start(e, body);
    SP_EMIT(e, IF_RANGE_ENDS, .a = loop.end, .b = loop.range, .node = fetch.node);
    sp_place_label(e, loop.start);
    if (fetch.op != SP_OP_JUMP)
        sp_add_instruction(e, fetch);
    sp_bind_local(e, lambda->kids[folds]->variable, loop.item);
    item_loop *outer = e->loop;
    e->loop = &loop;
    if (searches) {
        sp_emit(e, body, (sp_destination){SP_JUMP_IF_TRUE, found, false});
        SP_EMIT(e, ADD_K, .a = total, .b = total, .k.integer = 1);
    } else {
        int32_t next = sp_registers(e, body->type->words);
        sp_emit(e, body, sp_into(next));
        sp_emit_move(e, total, next, call->type->words);
    }
    e->loop = outer;
    sp_emit_round_end(e, loop.rdds);
    SP_EMIT(e, NEXT, .a = loop.start, .b = loop.range);
    sp_place_label(e, loop.end);
    if (searches)
        SP_EMIT(e, CONSTANT, .a = total, .k.integer = -1);
    sp_place_label(e, found);
    sp_hand_on(e, call, total, to);
}

static bool is_range(const sp_node *node)
{
    return node->flags == 0 && calls(sp_value_of(node), "", "$range");
}

/* A copy of a node in which the VM has computed the arguments that are not functions. */
static const sp_node *with_arguments_ready(sp_emitter *e, const sp_node *node)
{
    sp_node *copy = SP_NEW(e->c, *node);
    copy->count = 0;
    copy->kids = NULL;
    copy->flags = node->kind == SP_NODE_CALL ? node->method->flags : 0;
    for (size_t i = 0; i < node->count; i++) {
        sp_node *kid = node->kids[i];
        if (kid->kind == SP_NODE_LAMBDA) {
            if (sp_last(kid)->flags & SP_IMPERATIVE && !node->method->on_data)
                sp_compile_entry(e->m, sp_last(kid));
        } else if (kid->kind != SP_NODE_CONSTANT && !is_range(kid)) {
            int32_t place = sp_operand(e, node, i);
            kid = sp_variable_new(e->c, (sp_variable){.type = kid->type});
            kid->flags = 0;
            sp_bind_local(e, kid->variable, place);
        }
        sp_node_add(e->c, copy, kid);
    }
    return copy;
}

void sp_emit_on_vectors(sp_emitter *e, const sp_node *node, sp_destination to)
{
    int32_t place = sp_result_place(e, node, to);
    if (node->flags & SP_IMPERATIVE)
        node = with_arguments_ready(e, node);
    sp_variables free = {0};
    sp_add_free(e->c, node, &free);
    sp_operands *passed = sp_new(e->c, sizeof *passed + free.count * sizeof *passed->each);
    for (; passed->count < free.count; passed->count++) {
        const sp_variable *variable = free.each[passed->count];
        passed->each[passed->count] = (struct sp_operand){variable, sp_pass(e, variable)};
    }
    SP_EMIT(e, VECTORS, .a = place, .k.pointer = passed, .node = node);
    sp_hand_on(e, node, place, to);
}

static void emit_kernel(sp_emitter *e, const sp_node *call, int32_t place)
{
    sp_operands *passed = sp_new(e->c, sizeof *passed + call->count * sizeof *passed->each);
    for (; passed->count < call->count; passed->count++)
        passed->each[passed->count].place = sp_operand(e, call, passed->count);
    SP_EMIT(e, KERNEL, .a = place, .k.pointer = passed, .node = call);
}

/* `a ++ b`, which is left to the vectors only if a cannot grow in place. */
static void emit_addition(sp_emitter *e, const sp_node *call, sp_destination to)
{
    bool is_sequence = call->made_type->kind == SP_TY_SEQ;
    int32_t place = sp_result_place(e, call, to), end = sp_label_new(e);
    sp_node *both = (sp_node *)with_arguments_ready(e, sp_addition_in(call));
    if (is_sequence || sp_can_be_log(call->made_type)) {
        int32_t first = sp_operand(e, both, 0);
        SP_EMIT(e, IF_GROWS, .a = end, .b = first, .c = sp_operand(e, both, 1), .k.integer = place,
                .node = call);
    }
    if (is_sequence) {
        sp_node *kids[] = {both, call->kids[1]};
        both = SP_NEW(e->c, *call);
        both->kids = SP_NEW(e->c, kids);
    }
    sp_emit_on_vectors(e, both, sp_into(place));
    sp_place_label(e, end);
    sp_hand_on(e, call, place, to);
}

/* Whether the vectors must evaluate some of a call's arguments themselves. */
static bool needs_frame(const sp_node *call)
{
    /* They count the items of a pure chain without making its list. */
    if (calls(call, "Iterable[A]", "size")) {
        const sp_node *list = sp_value_of(call->kids[0]);
        return call->flags == 0 && list->kind == SP_NODE_CALL && list->method->producer != NULL;
    }
    bool needs = call->method->streams;
    for (size_t i = 0; i < call->count; i++)
        needs |= call->kids[i]->kind == SP_NODE_LAMBDA;
    return needs;
}

void sp_emit_call(sp_emitter *e, const sp_node *call, sp_destination to)
{
    if (outcomes_of(call) != 0 || calls(call, "Boolean", "unary_!")) {
        emit_condition(e, call, to);
    } else if (sp_is_loop(call->method) &&
               (call->flags & SP_IMPERATIVE || call->type->kind <= SP_TY_BOOLEAN)) {
        emit_loop(e, call, to);
    } else if (sp_addition_in(call) != NULL) {
        emit_addition(e, call, to);
    } else if (needs_frame(call)) {
        sp_emit_on_vectors(e, call, to);
    } else {
        int32_t place = sp_result_place(e, call, to);
        if (!emit_instruction(e, call, place) && !emit_primitive(e, call, place))
            emit_kernel(e, call, place);
        sp_hand_on(e, call, place, to);
    }
}
