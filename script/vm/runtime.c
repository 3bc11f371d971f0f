/* script/vm/runtime.c: the instructions that allocate, call C or fail. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/text/utf8.h"
#include "script/run/driver.h"
#include "script/run/eval.h"
#include "script/run/loop.h"
#include "script/vm/growable.h"
#include "script/vm/hash_table.h"
#include "script/vm/interpreter.h"

enum {
    CALLS_MAX = 100000,
    SEGMENT_WORDS_MIN = 256,
    SEGMENT_WORDS_MAX = 32 << 10,
    CHUNK_ITEMS = 64,
    LONG_TEXT_BYTES = 512,
    MESSAGE_BYTES = 600
};

#define THROW(vm, ...) sp_throw(&((sp_site){(vm)->m, .node = (vm)->node}), __VA_ARGS__)

void sp_raise_null(sp_vm *vm, const sp_node *node)
{
    vm->node = node;
    THROW(vm, "NullPointerException", "this value is null");
}

static bool is_long_text_ascii(sp_vm *vm, spill_str text)
{
    struct sp_scanned_text *it = vm->scanned;
    for (; it < vm->scanned + SP_SCANNED_TEXTS; it++) {
        if (it->text.ptr == text.ptr && it->text.len == text.len)
            return it->is_ascii;
    }
    it = &vm->scanned[vm->next_scanned++ % SP_SCANNED_TEXTS];
    *it = (struct sp_scanned_text){text, sp_is_ascii(text)};
    return it->is_ascii;
}

bool sp_note_ascii(sp_vm *vm, spill_str text)
{
    if (!(text.len < LONG_TEXT_BYTES ? sp_is_ascii(text) : is_long_text_ascii(vm, text)))
        return false;
    vm->ascii[1] = vm->ascii[0];
    vm->ascii[0] = text;
    return true;
}

void sp_grow_callers(sp_vm *vm)
{
    if (vm->callers.bytes >= CALLS_MAX * sizeof(sp_activation))
        sp_vm_refuse(vm, "a recursion is limited to %d calls; end it sooner, or use a loop",
                     CALLS_MAX);
    size_t bytes = vm->callers.bytes + sizeof(sp_activation);
    sp_must(vm->m, sp_buffer_reserve(vm->m->env, &vm->callers, bytes));
}

void sp_activate(sp_vm *vm, const sp_code *code, sp_word *inputs, size_t input_words)
{
    sp_register_segment *segment = vm->now.segment;
    sp_word *registers = inputs;
    while (code->register_count > (size_t)(segment->end - registers)) {
        if (segment->newer == NULL) {
            size_t words = sp_clamp(2 * (size_t)(segment->end - segment->words), SEGMENT_WORDS_MIN,
                                    SEGMENT_WORDS_MAX) +
                           code->register_count;
            sp_register_segment *newer =
                sp_alloc(vm->m->env, sizeof *newer + words * sizeof *inputs);
            sp_must(vm->m, newer != NULL || sp_error_prefix(vm->m->env, "a recursion is too deep"));
            *newer = (sp_register_segment){segment, NULL, newer->words + words};
            segment->newer = newer;
        }
        segment = segment->newer;
        registers = segment->words;
    }
    if (registers != inputs)
        memcpy(registers, inputs, input_words * sizeof *inputs);
    vm->now =
        (sp_activation){code->instructions, registers, registers + code->register_count, segment};
}

void sp_collect_garbage(sp_vm *vm, bool is_minor)
{
    sp_heap *heap = &vm->heap;
    sp_forget_texts(vm);
    sp_heap_start_marking(heap, is_minor);
    for (const sp_register_segment *it = vm->now.segment; it != NULL; it = it->older)
        sp_heap_mark(heap, it->words,
                     (size_t)((it == vm->now.segment ? vm->now.top : it->end) - it->words));
    for (const sp_root *it = vm->roots; it != NULL; it = it->older)
        sp_heap_mark(heap, it->words, it->count);
    const sp_variables *globals = &vm->m->compiler->globals;
    for (size_t i = 0; vm->m->driver != NULL && i < globals->count; i++)
        sp_heap_mark(heap, globals->each[i]->words, globals->each[i]->type->words);
    sp_heap_mark(heap, vm->lent.data, vm->lent.bytes / sizeof(sp_word));
    sp_heap_mark(heap, &(sp_word){.object = vm->thrown}, 1);
    sp_heap_sweep(heap);
}

static spill_str text_or_null(const sp_word *words)
{
    static const char null_text[4 + SP_PAD] = "null";
    return words->text != NULL ? sp_text_in(words) : (spill_str){null_text, 4};
}

/* Takes the result of C code, and releases the temporary memory that the code took. */
static void take_result(sp_vm *vm, const sp_column *result, sp_word *to, sp_mark mark)
{
    const sp_ty *type = vm->node->type;
    sp_import(vm, type, result, 0, to);
    if (type->kind > SP_TY_BOOLEAN) {
        vm->heap.makes_young = !sp_ty_has(type, SP_TY_OBJECT);
        sp_own(vm, type, to);
        vm->heap.makes_young = false;
    }
    sp_release_to(vm->m, mark);
    vm->m->chunk_rows = 1;
}

static void check_side(sp_vm *vm)
{
    if (vm->node->flags & SP_USES_CONTEXT && vm->m->driver == NULL)
        sp_vm_refuse(vm, "a function that runs on the data cannot use an RDD or sc");
}

static void run_kernel(sp_vm *vm, const sp_word *const *arguments, sp_word *to)
{
    static sp_column none[1];
    sp_machine *m = vm->m;
    const sp_node *call = vm->node;
    sp_mark mark = m->top;
    sp_site site = {
        m, call, &(sp_frame){.rows = 1}, 1, {none, none, none}, none, .is_from_vm = true};
    check_side(vm);
    for (size_t i = 0; i < call->count; i++) {
        const sp_word *value = arguments[i];
        if (call->kids[i]->type->kind == SP_TY_STRING && value->text == NULL &&
            !sp_has_null_strings(m->compiler)) {
            if ((call->method->flags & SP_PRINTS) == 0)
                sp_raise_null(vm, call);
            spill_str text = text_or_null(value);
            value = memcpy(SP_ARRAY(m, sp_word, 2), &text, sizeof text);
        }
        site.args[i] = sp_export(vm, call->kids[i]->type, value, 1);
    }
    m->chunk_rows = m->env->sizes.batch_rows;
    const sp_column *result = sp_site_run(&site);
    vm->node = call;
    take_result(vm, result, to, mark);
}

/* Runs the kernel of an instruction that has met a case which it does not handle. */
static void fall_back(sp_vm *vm, const sp_instruction *it, sp_word *r)
{
    bool has_constant = it->op < SP_OP_IF_LESS && it->op % 2 == 1;
    run_kernel(vm, (const sp_word *[]){r + it->b, has_constant ? &it->k : r + it->c, r + it->c + 1},
               r + it->a);
}

/* Whether some rows have a stored list of objects in them. */
static bool has_stored_objects(const sp_ty *type, const sp_column *columns, size_t rows)
{
    for (size_t i = 0; rows > 0 && i < sp_width(type); i++) {
        const sp_ty *leaf = sp_ty_leaf(type, i);
        if (sp_ty_has_items(leaf) && sp_ty_has(leaf, SP_TY_OBJECT) &&
            (sp_any_stored(columns[i].lists, rows) ||
             has_stored_objects(leaf->parts[0], columns[i].items->columns, columns[i].items->rows)))
            return true;
    }
    return false;
}

static void run_on_vectors(sp_vm *vm, const sp_instruction *it, sp_word *r)
{
    sp_machine *m = vm->m;
    const sp_node *node = it->node;
    const sp_operands *passed = it->k.pointer;
    sp_mark mark = m->top;
    size_t lent_bytes = vm->lent.bytes;
    const sp_frame *frame = &(sp_frame){.rows = 1};
    check_side(vm);
    for (const struct sp_operand *at = passed->each; at < passed->each + passed->count; at++)
        frame = sp_bind(m, frame, at->variable,
                        sp_export(vm, sp_passed_type(at->variable), r + at->place, 1));
    sp_column *result;
    if (node->flags & SP_IMPERATIVE) {
        sp_site site;
        sp_site_open(&site, m, node, frame);
        /* The VM takes a chunk's items in order, so one step by itself may work on several. */
        if (node->method->by_item && sp_last(sp_last(node))->flags & SP_IMPERATIVE)
            m->chunk_rows = sp_min(CHUNK_ITEMS, m->env->sizes.batch_rows);
        result = sp_site_run(&site);
    } else {
        result = sp_eval(m, node, frame);
    }
    /* The collector cannot see the objects in a stored list, so those must stay lent. */
    bool stay_lent = vm->lent.bytes > lent_bytes && has_stored_objects(node->type, result, 1);
    vm->node = node;
    take_result(vm, result, r + it->a, mark);
    vm->kept_bytes = stay_lent ? vm->lent.bytes : vm->kept_bytes;
    vm->lent.bytes = sp_max(lent_bytes, vm->kept_bytes);
}

static _Noreturn void refuse_change(sp_vm *vm)
{
    sp_vm_refuse(vm, "a function that runs on the data cannot change a var or an object of the "
                     "driver; make it inside the function, as in mapPartitions, or use an "
                     "accumulator");
}

static sp_word *changeable(sp_vm *vm, sp_word *object)
{
    if (object == NULL)
        sp_raise_null(vm, vm->node);
    if (object->bits & vm->read_only & SP_OF_DRIVER)
        refuse_change(vm);
    if (object->bits & vm->read_only)
        sp_vm_refuse(vm, "this object is in a collection that has moved to disk, and cannot be "
                         "changed; change a copy, or allow more memory");
    return object;
}

static void put_in_heap(sp_vm *vm, const sp_ty *type, sp_word *to, const sp_word *value)
{
    memmove(to, value, type->words * sizeof *to);
    sp_own(vm, type, to);
}

static void store(sp_vm *vm, sp_word *var, const sp_word *value)
{
    bool is_own = vm->m->driver != NULL;
    for (const sp_register_segment *it = vm->now.segment; !is_own && it != NULL; it = it->older)
        is_own = (uintptr_t)var - (uintptr_t)it->words <= (uintptr_t)it->end - (uintptr_t)it->words;
    if (!is_own && !sp_heap_holds(&vm->heap, var))
        refuse_change(vm);
    put_in_heap(vm, vm->node->variable->type, var, value);
}

/* Gives the first of `count` items of an array, from `index`. */
static sp_word *items_at(sp_vm *vm, sp_word *array, int64_t index, int64_t count)
{
    if (array == NULL)
        sp_raise_null(vm, vm->node);
    if (index < 0 || count < 0 || count > array[1].integer - index)
        THROW(vm, "ArrayIndexOutOfBoundsException",
              "index %" PRId64 " is out of bounds for length %" PRId64,
              index < 0 || count <= 1 ? index : index + count - 1, array[1].integer);
    return array + 2 + (size_t)index * sp_class_of(vm, array)->type->parts[0]->words;
}

static void copy_between_arrays(sp_vm *vm, sp_word *from, const sp_word *rest)
{
    const sp_word *source = items_at(vm, from, rest[0].integer, rest[3].integer);
    sp_word *to = items_at(vm, changeable(vm, rest[1].object), rest[2].integer, rest[3].integer);
    memmove(to, source, rest[3].bits * vm->node->kids[0]->type->parts[0]->words * sizeof *to);
}

static sp_word *new_object(sp_vm *vm, const sp_word *inputs)
{
    const sp_class *class = vm->node->class;
    if (class->is_array && inputs->bits > INT32_MAX)
        THROW(vm, "NegativeArraySizeException", "an Array cannot have a length of %" PRId64,
              inputs->integer);
    sp_word *object = sp_make_object(vm, class, class->is_array ? inputs->bits : 0);
    sp_word *to = object + class->field_words;
    for (size_t i = 0; i < class->captures.count; i++) {
        const sp_ty *type = sp_passed_type(class->captures.each[i]);
        put_in_heap(vm, type, to, inputs);
        to += type->words;
        inputs += type->words;
    }
    return object;
}

static void concatenate(sp_vm *vm, const sp_word *a, const sp_word *b, sp_word *to)
{
    spill_str first = text_or_null(a), second = text_or_null(b);
    vm->heap.makes_young = true;
    char *text = sp_make_text(vm, first.len + second.len, to);
    vm->heap.makes_young = false;
    memcpy(mempcpy(text, first.ptr, first.len), second.ptr, second.len);
}

/* The words are an object and a message or, to throw again, all that a handler was given. */
static _Noreturn void throw_object(sp_vm *vm, const sp_word *failure, bool again)
{
    sp_machine *m = vm->m;
    spill_str text = text_or_null(failure + (again ? SP_FAILURE_WORDS - 2 : 1));
    sp_fail(m->env, SPILL_ERR_CALLBACK, "%.*s",
            (int)sp_min(text.len, again ? text.len : MESSAGE_BYTES), text.ptr);
    if (!again)
        sp_blame_place(m->env, vm->node->place);
    vm->thrown = failure->object;
    spill_str exception = again ? sp_text_in(failure + 1) : (spill_str){"", 0};
    snprintf(m->exception, sizeof m->exception, "%.*s", (int)exception.len, exception.ptr);
    sp_escape(m);
}

static void end_round(sp_vm *vm, sp_loop *loop, const sp_operands *vars, const sp_word *r)
{
    sp_machine *m = vm->m;
    const sp_variables *globals = &vm->m->compiler->globals;
    if (vm->program->has_rdds_in_objects || !sp_loop_is_due(loop))
        return;
    sp_mark mark = m->top;
    for (size_t i = 0; i < vars->count + globals->count; i++) {
        bool is_local = i < vars->count;
        const sp_variable *var = is_local ? vars->each[i].variable : globals->each[i - vars->count];
        const sp_word *value = is_local ? r[vars->each[i].place].object : var->words;
        if (sp_ty_has(var->type, SP_TY_HANDLE))
            sp_want_rdds(m, var->type, sp_export(vm, var->type, value, 1), 0);
    }
    sp_loop_end_round(loop, NULL, NULL);
    sp_release_to(m, mark);
    /* Beside a round's jobs, collecting a small heap costs nothing, and it keeps the loop flat. */
    if (vm->heap.live_bytes < SPILL_MIB)
        vm->heap.room_bytes = -1;
}

static void run_on_heap(sp_vm *vm, const sp_instruction *it, sp_word *r)
{
    const sp_node *node = it->node;
    sp_word *a = r + it->a, *b = r + it->b, *c = r + it->c;
    switch (it->op) {
    case SP_OP_CELL:
        a->object = sp_heap_alloc(&vm->heap, (size_t)it->c * sizeof *a, true);
        break;
    case SP_OP_STORE:
        store(vm, a->object, b);
        break;
    case SP_OP_SET_GLOBAL:
        store(vm, it->k.object, b);
        break;
    case SP_OP_NEW:
        a->object = new_object(vm, b);
        break;
    case SP_OP_GET:
    case SP_OP_GET_MANY:
        sp_raise_null(vm, node);
    case SP_OP_SET:
    case SP_OP_SET_MANY:
        put_in_heap(vm, node->field->type, changeable(vm, a->object) + it->k.integer, b);
        break;
    case SP_OP_GET_ITEM:
    case SP_OP_GET_ITEM_MANY:
        items_at(vm, b->object, c->integer, 1);
        break;
    case SP_OP_SET_ITEM:
    case SP_OP_SET_ITEM_MANY:
        put_in_heap(vm, node->kids[2]->type, items_at(vm, changeable(vm, b->object), c->integer, 1),
                    a);
        break;
    case SP_OP_COPY_ITEMS:
        copy_between_arrays(vm, b->object, c);
        break;
    case SP_OP_ARRAY_TO_LIST:
        sp_make_list(
            vm, node->type->parts[0],
            sp_adjacent(node->type->parts[0], items_at(vm, b->object, 0, c->integer), c->bits), a);
        break;
    case SP_OP_LIST:
        sp_make_growable(vm, node->type->parts[0], b, node->count, a);
        break;
    case SP_OP_CONCAT:
        concatenate(vm, b, c, a);
        break;
    default:
        fall_back(vm, it, r);
    }
}

static void list_entries(sp_vm *vm, const sp_hash_table *table, const sp_ty *pair, sp_word *to)
{
    sp_mark mark = vm->m->top;
    sp_word *order = SP_ARRAY(vm->m, sp_word, table->size);
    sp_order_entries(vm, table, order);
    sp_make_list(vm, pair, (sp_values){.count = table->size, .each = order, .offset = 1}, to);
    sp_release_to(vm->m, mark);
}

/* The collector looks inside this list of numbers, so the entries last as long as it does. */
static void list_addresses(sp_vm *vm, const sp_hash_table *table, sp_word *to)
{
    sp_growable *list = sp_heap_alloc(&vm->heap, sizeof *list + table->size * sizeof *to, true);
    list->end = list->capacity = (uint32_t)table->size;
    sp_order_entries(vm, table, list->items);
    to[0].pointer = list;
    to[1].bits = table->size << 32 | SP_GROWABLE;
}

static void run_on_table(sp_vm *vm, const sp_instruction *it, sp_word *r)
{
    sp_word *object = r[it->b].object, *c = r + it->c;
    sp_hash_table *table = sp_hash_table_in(object);
    if (object == NULL)
        sp_raise_null(vm, it->node);
    if (it->op == SP_OP_ORDER_ENTRIES) {
        list_addresses(vm, table, r + it->a);
        return;
    }
    if (it->op == SP_OP_LIST_ENTRIES) {
        list_entries(vm, table, it->node->type->parts[0], r + it->a);
        return;
    }
    const sp_ty *type = sp_class_of(vm, changeable(vm, object))->type;
    const sp_ty *key = type->parts[0], *value = type->parts[1];
    if (it->op == SP_OP_ADD_ENTRY) {
        sp_own(vm, key, c + 1);
        sp_own(vm, value, c + 1 + key->words);
        sp_add_entry(vm, table, c);
    } else if (it->op == SP_OP_REMOVE_ENTRY) {
        sp_remove_entry(table, c->object);
    } else {
        put_in_heap(vm, value, c->object + it->k.bits, c + 1);
    }
}

static void take_item(sp_vm *vm, const sp_instruction *it, sp_word *r)
{
    const sp_ty *item = it->node->type;
    sp_word *list = r + it->b;
    uint64_t index = r[it->c].bits;
    if (sp_is_log(list) && index - SP_LOG_INDEX < sp_position_in(list)) {
        memcpy(r + it->a, sp_growable_in(list)->items + (index - SP_LOG_INDEX) * item->words,
               item->words * sizeof *r);
    } else if (index < sp_size_in(list)) {
        /* A loop then sorts a log only once. */
        sp_settle(vm, item, list);
        sp_item_of(vm, item, (sp_word[]){list[0], list[1]}, index, r + it->a);
    } else {
        fall_back(vm, it, r);
    }
}

bool sp_grow_list(sp_vm *vm, const sp_instruction *it, sp_word *r)
{
    const sp_ty *type = (vm->node = it->node)->made_type;
    sp_collect_if_due(vm);
    return type->kind == SP_TY_SEQ
               ? sp_concatenate_in_place(vm, type->parts[0], r + it->b, r + it->c,
                                         r + it->k.integer)
               : sp_merge_in_place(vm, type, r + it->b, r + it->c, r + it->k.integer);
}

void sp_run_instruction(sp_vm *vm, const sp_instruction *it, sp_word *r)
{
    sp_machine *m = vm->m;
    const sp_node *node = vm->node = it->node;
    const sp_operands *passed = it->k.pointer;
    const sp_word *arguments[SP_ARGS_MAX];
    sp_collect_if_due(vm);
    switch (it->op) {
    case SP_OP_KERNEL:
        for (size_t i = 0; i < node->count; i++)
            arguments[i] = r + passed->each[i].place;
        run_kernel(vm, arguments, r + it->a);
        break;
    case SP_OP_VECTORS:
        run_on_vectors(vm, it, r);
        break;
    case SP_OP_BOXED:
        sp_import(vm, node->type, sp_read_boxed(m, node) + node->first_field, 0, r + it->a);
        break;
    case SP_OP_ITEM:
        take_item(vm, it, r);
        break;
    case SP_OP_INDEX_OF_KEY:
        if (sp_is_log(r + it->b))
            r[it->a].integer = sp_find_in_log(vm, r + it->b, r + it->c);
        else
            fall_back(vm, it, r);
        break;
    case SP_OP_IF_RANGE_ENDS:
        run_kernel(vm, (const sp_word *[]){r + it->b, r + it->b + 1, r + it->b + 2, r + it->b + 3},
                   r + it->b);
        break;
    case SP_OP_TRY:
        sp_must(m, sp_buffer_append(
                       m->env, &vm->handlers,
                       &(sp_handler){{it, r, vm->now.top, vm->now.segment}, vm->callers.bytes},
                       sizeof(sp_handler)));
        break;
    case SP_OP_THROW:
        throw_object(vm, r + it->b, it->c);
    case SP_OP_START_LOOP:
        memcpy(r + it->a, (sp_loop[]){sp_loop_start(m, &(sp_node){.flags = SP_USES_CONTEXT})},
               sizeof(sp_loop));
        break;
    case SP_OP_END_ROUND:
        end_round(vm, (sp_loop *)(void *)(r + it->a), passed, r);
        break;
    default:
        if (it->op >= SP_OP_PROBE && it->op <= SP_OP_LIST_ENTRIES)
            run_on_table(vm, it, r);
        else
            run_on_heap(vm, it, r);
    }
}
