/* script/vm/state.h: the state of the VM on one thread. */
#ifndef SPILL_SCRIPT_VM_STATE_H
#define SPILL_SCRIPT_VM_STATE_H

#include "script/run/site.h"
#include "script/vm/heap.h"

/* An object's header is its class's index, and these flags. */
#define SP_OF_DRIVER (UINT64_C(1) << 32)
#define SP_FROM_DISK (UINT64_C(1) << 33) /* a copy of an item of a stored list */

/* Registers never move, since a var may be reached by its address. So the stack grows by segments.
 */
typedef struct sp_register_segment {
    struct sp_register_segment *older, *newer;
    sp_word *end;
    sp_word words[];
} sp_register_segment;

/* Words outside the registers that the collector must see. */
typedef struct sp_root {
    struct sp_root *older, **link;
    size_t count;
    sp_word words[];
} sp_root;

/* Where a routine is running. */
typedef struct sp_activation {
    const struct sp_instruction *at;
    sp_word *registers;
    sp_word *top; /* the end of its registers */
    sp_register_segment *segment;
} sp_activation;

enum { SP_SCANNED_TEXTS = 8 };

typedef struct sp_vm {
    sp_machine *m;
    const sp_program *program;
    sp_heap heap;
    uint64_t header;    /* the flags of the objects that it makes */
    uint64_t read_only; /* the flags of the objects that it may not change */
    sp_root *roots;
    /* Objects that it has given to the vectors, which may copy their addresses anywhere. */
    sp_buffer lent;
    size_t kept_bytes; /* of those, the ones that may be in stored lists */

    sp_activation now;
    sp_buffer callers;   /* activations */
    sp_buffer handlers;  /* one for each `try` that is running */
    unsigned nesting;    /* how often the vectors have entered it */
    const sp_node *node; /* to blame for a failure */
    sp_word *thrown;
    /* The last two Strings that were found to be ASCII, in which an index is therefore a byte's. */
    spill_str ascii[2];
    /* The last long Strings that were scanned, so that short ones do not push them out. */
    struct sp_scanned_text {
        spill_str text;
        bool is_ascii;
    } scanned[SP_SCANNED_TEXTS];
    size_t next_scanned;
} sp_vm;

/* Fails at vm->node, in a way that no script can catch. */
#define sp_vm_refuse(vm, ...) sp_raise_limit(&((sp_site){(vm)->m, .node = (vm)->node}), __VA_ARGS__)

/* What is known of a String is found by its address, so call this before any may be freed. */
static inline void sp_forget_texts(sp_vm *vm)
{
    memset(vm->ascii, 0, sizeof vm->ascii);
    memset(vm->scanned, 0, sizeof vm->scanned);
    vm->m->text_generation++;
}

static inline const sp_class *sp_class_of(const sp_vm *vm, const sp_word *object)
{
    return vm->program->classes.each[(uint32_t)object->bits];
}

#endif
