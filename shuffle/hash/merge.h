/* shuffle/hash/merge.h: totals of any size, combined by a function that works on whole batches.
 *
 * The function is associative, so a key's values merge as neighbours, in pairs, round after round.
 * Even one hot key then makes full batches, and the values keep their order.
 */
#ifndef SPILL_SHUFFLE_HASH_MERGE_H
#define SPILL_SHUFFLE_HASH_MERGE_H

#include "partition/batch.h"

/* Starts as all zeroes: no value yet. */
typedef struct sp_merge_state {
    char *value;
    uint32_t bytes;
    union {
        uint32_t capacity_bytes;
        uint32_t tokens; /* in a small sketch */
    };
    uint32_t waiting; /* during a round, 1 + the index of the item that has no partner yet */
    uint32_t round;   /* the last in which two of its items were paired */
} sp_merge_state;

static inline spill_str sp_merge_value(const sp_merge_state *state)
{
    return (spill_str){state->value, state->bytes};
}

/* Makes one value of each earlier[i] and later[i]. The results last until the next call. */
typedef bool sp_merge_fn(void *arg, const spill_str *earlier, const spill_str *later, size_t count,
                         const spill_str **merged);

typedef struct sp_merger sp_merger;

SP_MUST_USE sp_merger *sp_merger_open(sp_env *env, sp_merge_fn *merge, void *arg);
/* Accepts NULL. */
void sp_merger_free(sp_merger *merger);

/* Merges each value into its state. The same state may come many times. */
SP_MUST_USE bool sp_merger_add(sp_merger *merger, void *const *states, const spill_str *values,
                               size_t count);

/* Memory for a state's value, which lasts until the merger is cleared. */
SP_MUST_USE char *sp_merger_allocate(sp_merger *merger, size_t bytes);

/* The memory that the states' values take. Clearing frees it. */
size_t sp_merger_bytes(const sp_merger *merger);
void sp_merger_clear(sp_merger *merger);

#endif
