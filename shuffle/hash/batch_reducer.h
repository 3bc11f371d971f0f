/* shuffle/hash/batch_reducer.h: reduces values of any size with a function that takes whole batches
 * of pairs.
 *
 * A key's values always keep their order. A left fold takes one value of each key in a round, so
 * with few keys the function gets few pairs at a time. If it is associative, neighbours can be
 * combined instead: a b c d e becomes ab cd e, then abcd e, then abcde. Even a single key then
 * makes full batches.
 */
#ifndef SPILL_SHUFFLE_HASH_BATCH_REDUCER_H
#define SPILL_SHUFFLE_HASH_BATCH_REDUCER_H

#include "partition/batch.h"

/* One key's aggregate, whose bytes the reducer owns. All zeroes means that it has no value yet. */
typedef struct sp_value_state {
    char *value;
    uint32_t bytes;
    union {
        uint32_t capacity_bytes;
        uint32_t tokens; /* in a small sketch */
    };
    uint32_t waiting; /* during a round, 1 + the index of its operand that has no partner yet */
    uint32_t round;   /* the last round in which two of its operands were paired */
} sp_value_state;

static inline spill_str sp_state_value(const sp_value_state *state)
{
    return (spill_str){state->value, state->bytes};
}

/* Combines each earlier[i] with later[i]. The results must stay valid until the next call. */
typedef bool sp_combine_fn(void *arg, const spill_str *earlier, const spill_str *later,
                           size_t count, const spill_str **combined);

/* How values are reduced. */
typedef struct sp_reducing {
    enum {
        SP_PAIRWISE,
        SP_LEFT_FOLD,
        SP_KEEP_LEAST, /* the value that starts with the least Long wins, and no function is called
                        */
    } shape;
    sp_combine_fn *combine;
    /* If set, values are combined pairwise only if this says that the function is associative for
     * them. It returns false on error too. */
    bool (*associates)(void *arg, const spill_str *values, size_t count);
    void *arg;
} sp_reducing;

typedef struct sp_batch_reducer sp_batch_reducer;

SP_MUST_USE sp_batch_reducer *sp_batch_reducer_open(sp_env *env, sp_reducing how);
/* Accepts NULL. */
void sp_batch_reducer_free(sp_batch_reducer *reducer);

/* Combines values[i] into states[i], an sp_value_state. The same state may come many times. */
SP_MUST_USE bool sp_batch_reducer_add(sp_batch_reducer *reducer, void *const *states,
                                      const spill_str *values, size_t count);

/* Allocates memory for a state's value. It lasts until the reducer is cleared. */
SP_MUST_USE char *sp_batch_reducer_allocate(sp_batch_reducer *reducer, size_t bytes);

/* The memory that the states' values take. Clearing frees it. */
size_t sp_batch_reducer_bytes(const sp_batch_reducer *reducer);
void sp_batch_reducer_clear(sp_batch_reducer *reducer);

#endif
