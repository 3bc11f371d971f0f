/* script/vm/emitter.h: what the two halves of the VM's compiler share. emit.c compiles control
 * flow, variables and objects, and calls.c the calls of methods.
 *
 * Registers are handed out as a stack: a node's temporaries are free again once it is compiled.
 */
#ifndef SPILL_SCRIPT_VM_EMITTER_H
#define SPILL_SCRIPT_VM_EMITTER_H

#include "script/vm/code.h"

/* Where a variable is. A var that is not in this code's own registers is `indirect`: the register
 * has its address. */
typedef struct sp_local {
    const struct sp_local *outer;
    const sp_variable *variable;
    int32_t place;
    bool indirect;
} sp_local;

typedef struct sp_emitter {
    sp_machine *m;
    sp_compiler *c;
    const sp_routine *routine; /* NULL for a node that the vectors run */
    sp_instruction *instructions;
    size_t count;
    size_t *labels; /* the instruction that each stands for */
    size_t label_count;
    int32_t start; /* the label of a routine's body */
    int32_t top;   /* the first free register */
    int32_t most;
    const sp_local *locals;
    const struct open_block *blocks; /* what a `return` has to leave */
    struct item_loop *loop;          /* the innermost that is being compiled */
} sp_emitter;

/* What to do with a node's value. */
typedef struct sp_destination {
    enum { SP_DISCARD, SP_PUT, SP_JUMP_IF_FALSE, SP_JUMP_IF_TRUE } action;
    int32_t place; /* a register or a label */
    bool is_last;  /* the routine returns it */
} sp_destination;

static inline sp_destination sp_into(int32_t place)
{
    return (sp_destination){SP_PUT, place, false};
}

void sp_add_instruction(sp_emitter *e, sp_instruction instruction);
#define SP_EMIT(e, name, ...)                                                                      \
    sp_add_instruction(e, (sp_instruction){.op = SP_OP_##name, __VA_ARGS__})

int32_t sp_registers(sp_emitter *e, size_t words);
int32_t sp_label_new(sp_emitter *e);
void sp_place_label(sp_emitter *e, int32_t label);
void sp_emit_move(sp_emitter *e, int32_t to, int32_t from, size_t words);

/* Binds a variable to a value that is in registers, and stays there. */
void sp_bind_local(sp_emitter *e, const sp_variable *variable, int32_t place);

/* Gives a register with a local val's value, or with a var's address. */
int32_t sp_pass(sp_emitter *e, const sp_variable *variable);

void sp_emit(sp_emitter *e, const sp_node *node, sp_destination to);
void sp_emit_statement(sp_emitter *e, const sp_node *block, size_t index);

/* Gives registers that hold the value of one of a node's kids, until its later kids have run. */
int32_t sp_operand(sp_emitter *e, const sp_node *node, size_t index);

/* The register for an instruction's result, and what hands that on to its destination. */
int32_t sp_result_place(sp_emitter *e, const sp_node *node, sp_destination to);
void sp_hand_on(sp_emitter *e, const sp_node *node, int32_t place, sp_destination to);

/* Around a loop that may make RDDs, these free the ones that it has left behind. */
int32_t sp_emit_loop_start(sp_emitter *e, const sp_node *body);
void sp_emit_round_end(sp_emitter *e, int32_t loop);

void sp_emit_call(sp_emitter *e, const sp_node *call, sp_destination to);

/* Has the vectors run a node on one row. */
void sp_emit_on_vectors(sp_emitter *e, const sp_node *node, sp_destination to);

/* Sets the code of an imperative node that the vectors will hand to the VM. */
void sp_compile_entry(sp_machine *m, sp_node *node);

#endif
