#include "script/vm/vm.h"

#include <assert.h>

#include "ops/callback/udf.h"
#include "script/run/eval.h"
#include "script/vm/interpreter.h"

/* The vectors and the VM call each other on the C stack. */
enum { NESTING_MAX = 1000 };

static void end_vm(sp_machine *m, void *object)
{
    sp_vm *vm = object;
    sp_register_segment *segment = vm->now.segment;
    while (segment != NULL && segment->older != NULL)
        segment = segment->older;
    for (sp_register_segment *newer; segment != NULL; segment = newer) {
        newer = segment->newer;
        sp_free(m->env, segment);
    }
    /* A closure's roots may be released after the machine has ended. */
    for (sp_root *it = vm->roots; it != NULL; it = it->older)
        it->link = NULL;
    sp_heap_free(&vm->heap);
    sp_buffer_free(m->env, &vm->lent);
    sp_buffer_free(m->env, &vm->callers);
    sp_buffer_free(m->env, &vm->handlers);
}

static sp_vm *vm_of(sp_machine *m)
{
    if (m->vm != NULL)
        return m->vm;
    sp_vm *vm = sp_thread_cache(m, sizeof *vm, end_vm);
    vm->heap.m = m;
    sp_register_segment *first = sp_alloc(m->env, sizeof *first);
    sp_must(m, first != NULL);
    first->end = first->words;
    *vm = (sp_vm){m,
                  m->compiler->program,
                  {.m = m},
                  .header = m->driver != NULL ? SP_OF_DRIVER : 0,
                  .read_only = SP_FROM_DISK | (m->driver != NULL ? 0 : SP_OF_DRIVER),
                  .now = {NULL, first->words, first->words, first}};
    return m->vm = vm;
}

static void add_root(sp_vm *vm, sp_root *root, size_t count)
{
    *root = (sp_root){vm->roots, &vm->roots, count};
    if (vm->roots != NULL)
        vm->roots->link = &root->older;
    vm->roots = root;
}

static void remove_root(sp_machine *m, void *object)
{
    (void)m;
    sp_root *root = object;
    if (root->link == NULL)
        return;
    *root->link = root->older;
    if (root->older != NULL)
        root->older->link = root->link;
}

struct sp_root *sp_vm_keep(sp_machine *m, const sp_ty *type, const sp_column *value)
{
    sp_vm *vm = vm_of(m);
    sp_word *words = SP_ARRAY(m, sp_word, type->words);
    sp_import(vm, type, value, 0, words);
    sp_own(vm, type, words);
    sp_root *root = sp_alloc(m->env, sizeof *root + type->words * sizeof(sp_word));
    sp_must(m, root != NULL);
    add_root(vm, root, type->words);
    memcpy(root->words, words, type->words * sizeof(sp_word));
    return root;
}

const sp_word *sp_vm_kept(const struct sp_root *root)
{
    return root->words;
}

void sp_vm_release(sp_env *env, struct sp_root *root)
{
    if (root != NULL)
        remove_root(NULL, root);
    sp_free(env, root);
}

typedef struct hashed_value {
    sp_vm *vm;
    const sp_ty *type;
    const sp_word *value;
} hashed_value;

static void freeze_to_hash(void *arg)
{
    const hashed_value *it = arg;
    sp_freeze(it->vm, it->type, it->value);
}

void sp_vm_add_value(sp_machine *m, sp_fingerprint *print, const sp_ty *type, const sp_word *value)
{
    sp_vm *vm = vm_of(m);
    const sp_node *outer = vm->node;
    vm->node = &(sp_node){.place = m->compiler->here};
    bool frozen = sp_try(m, freeze_to_hash, &(hashed_value){vm, type, value});
    vm->node = outer;
    if (frozen) {
        sp_digest_add(&print->digest, m->text.bytes > 0 ? m->text.data : sp_empty, m->text.bytes);
        sp_buffer_clear(m->env, &m->text);
        return;
    }
    sp_must(m, m->env->error.status == SPILL_ERR_CALLBACK);
    sp_error_take(m->env, NULL);
    m->hit_limit = false;
    sp_fingerprint_set_unknown(print, "a function uses an object that cannot be stored");
}

void sp_vm_rest(sp_machine *m)
{
    sp_vm *vm = m->vm;
    if (vm == NULL)
        return;
    vm->lent.bytes = vm->kept_bytes = 0;
    if (vm->heap.bytes > SP_UDF_BATCHES * m->env->sizes.batch_bytes)
        sp_collect_garbage(vm, false);
}

static sp_column *freeze(sp_machine *m, const sp_column *objects, size_t rows)
{
    sp_vm *vm = vm_of(m);
    sp_column *frozen = sp_columns_new(m, &sp_type_string, rows);
    m->strings_made++;
    for (size_t i = 0; i < rows; i++) {
        spill_str cell = frozen->strings[i] = objects->strings[i];
        if (cell.len == 0 || (*cell.ptr & 1) != 0)
            continue;
        sp_freeze(vm, &sp_ty_null, &(sp_word){.object = sp_object_in(vm, cell)});
        frozen->strings[i] = sp_text_take(m);
    }
    return frozen;
}

/* One call of the VM by the vectors. */
typedef struct vm_entry {
    sp_vm *vm;
    const sp_node *node;
    sp_column **inputs; /* of each free variable */
    sp_word *results;
    size_t row, rows;
    bool has_caught;   /* the present row goes on from a handler */
    size_t room_bytes; /* for the results of several rows */

    /* What to restore. */
    sp_activation outer;
    size_t callers_bytes, handlers_bytes;
} vm_entry;

static void start_row(vm_entry *it)
{
    sp_vm *vm = it->vm;
    const sp_code *code = it->node->code;
    vm->now = it->outer;
    vm->node = it->node;
    if (sp_collect_if_due(vm) && it->row > 0 && vm->heap.live_bytes > it->room_bytes)
        sp_retry_smaller(vm->m);
    if (vm->callers.bytes + sizeof(sp_activation) > vm->callers.capacity_bytes)
        sp_grow_callers(vm);
    memset((char *)vm->callers.data + vm->callers.bytes, 0, sizeof(sp_activation));
    vm->callers.bytes += sizeof(sp_activation);
    sp_activate(vm, code, vm->now.top, 0);
    sp_word *to = vm->now.registers;
    for (size_t i = 0; i < code->free.count; i++) {
        const sp_ty *type = sp_passed_type(code->free.each[i]);
        sp_import(vm, type, it->inputs[i], it->row, to);
        to += type->words;
    }
}

static void run_rows(void *arg)
{
    vm_entry *it = arg;
    size_t words = it->node->type->words;
    for (; it->row < it->rows; it->row++) {
        if (!it->has_caught)
            start_row(it);
        it->has_caught = false;
        const sp_word *result = sp_interpret(it->vm);
        for (size_t i = 0; i < words; i++)
            it->results[it->row * words + i] = result[i];
    }
}

/* Whether the failure is one that Scala would have too. On the driver, that of a job is. */
static bool may_be_caught(const sp_machine *m)
{
    spill_status status = m->env->error.status;
    return !m->hit_limit && !m->out_of_room &&
           (status == SPILL_ERR_CALLBACK ||
            (m->driver != NULL && (status == SPILL_ERR_IO || status == SPILL_ERR_DATA)));
}

static void enter_handler(void *arg)
{
    vm_entry *it = arg;
    sp_vm *vm = it->vm;
    sp_machine *m = vm->m;
    vm->handlers.bytes -= sizeof(sp_handler);
    const sp_handler *handler = (void *)((char *)vm->handlers.data + vm->handlers.bytes);
    vm->now = handler->activation;
    vm->callers.bytes = handler->callers_bytes;
    sp_word *failure = vm->now.registers + vm->now.at->b;
    vm->now.at += vm->now.at->a;

    spill_error error;
    sp_error_take(m->env, &error);
    failure->object = *m->exception == '\0' ? vm->thrown : NULL;
    memcpy(sp_make_text(vm, strlen(m->exception), failure + 1), m->exception, strlen(m->exception));
    memcpy(sp_make_text(vm, strlen(error.message), failure + 3), error.message,
           strlen(error.message));
    vm->thrown = NULL;
    *m->exception = '\0';
    m->chunk_rows = 1;
    it->has_caught = true;
    run_rows(it);
}

/* Runs all the rows, going on after each failure that the code catches. */
static bool run_entry(vm_entry *it)
{
    sp_vm *vm = it->vm;
    sp_machine *m = vm->m;
    size_t chunk_rows = m->chunk_rows, ceiling_bytes = m->ceiling_bytes;
    it->room_bytes =
        ceiling_bytes == SIZE_MAX ? SIZE_MAX : SP_UDF_BATCHES * m->env->sizes.batch_bytes;
    m->chunk_rows = 1;
    m->ceiling_bytes = SIZE_MAX;
    vm->nesting++;
    bool ok = sp_try(m, run_rows, it);
    while (!ok && vm->handlers.bytes > it->handlers_bytes && may_be_caught(m))
        ok = sp_try(m, enter_handler, it);
    vm->nesting--;
    vm->now = it->outer;
    vm->callers.bytes = it->callers_bytes;
    vm->handlers.bytes = it->handlers_bytes;
    vm->header &= ~SP_FROM_DISK;
    vm->heap.makes_young = false;
    sp_forget_texts(vm);
    m->chunk_rows = chunk_rows;
    m->ceiling_bytes = ceiling_bytes;
    return ok;
}

static sp_column *run(sp_machine *m, const sp_node *node, const sp_frame *frame)
{
    sp_vm *vm = vm_of(m);
    const sp_ty *type = node->type;
    if (node->code == NULL) {
        assert(m->driver != NULL);
        sp_compile(m, (sp_node *)node);
    }
    vm->node = node;
    if (vm->nesting == NESTING_MAX)
        sp_vm_refuse(vm, "a recursion through map, filter and the like is limited to %d calls",
                     NESTING_MAX);
    if (vm->nesting == 0) {
        vm->lent.bytes = vm->kept_bytes;
        vm->thrown = NULL;
        *m->exception = '\0';
        m->hit_limit = m->out_of_room = false;
    }
    const sp_variables *free = &node->code->free;
    sp_column **inputs = SP_ARRAY(m, sp_column *, free->count);
    for (size_t i = 0; i < free->count; i++) {
        sp_node read = {SP_NODE_VARIABLE, .type = sp_passed_type(free->each[i]),
                        .variable = free->each[i]};
        inputs[i] = sp_eval(m, &read, frame);
    }
    size_t words = frame->rows * type->words;
    sp_root *results = sp_with_cleanup(m, sizeof *results + words * sizeof(sp_word), remove_root);
    add_root(vm, results, words);
    vm_entry it = {vm,
                   node,
                   inputs,
                   results->words,
                   .rows = frame->rows,
                   .outer = vm->now,
                   .callers_bytes = vm->callers.bytes,
                   .handlers_bytes = vm->handlers.bytes};
    sp_must(m, run_entry(&it));
    vm->node = node;
    m->strings_made++;
    if (sp_ty_has(type, SP_TY_OBJECT))
        sp_must(m, sp_buffer_append(m->env, &vm->lent, results->words, words * sizeof(sp_word)));
    return sp_export(vm, type, results->words, frame->rows);
}

const sp_vm_methods sp_register_vm = {run, freeze};
