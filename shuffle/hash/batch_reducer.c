#include "shuffle/hash/batch_reducer.h"

#include "partition/records.h"

/* Each value of a batch may bring its state's old value along. */
enum { ITEMS_MAX = 2 * SP_BATCH_ROWS };

typedef struct operand {
    sp_value_state *state;
    spill_str value;
} operand;

struct sp_batch_reducer {
    sp_env *env;
    sp_reducing how;
    sp_arena values;
    size_t value_bytes;
    sp_arena between_rounds;

    operand items[ITEMS_MAX];
    sp_value_state *owners[SP_BATCH_ROWS];
    spill_str earlier[SP_BATCH_ROWS];
    spill_str later[SP_BATCH_ROWS];
};

sp_batch_reducer *sp_batch_reducer_open(sp_env *env, sp_reducing how)
{
    sp_batch_reducer *reducer = sp_alloc(env, sizeof *reducer);
    if (reducer == NULL)
        return NULL;
    reducer->env = env;
    reducer->how = how;
    reducer->values.budgeted = true;
    return reducer;
}

void sp_batch_reducer_free(sp_batch_reducer *reducer)
{
    if (reducer == NULL)
        return;
    sp_arena_free(reducer->env, &reducer->values);
    sp_arena_free(reducer->env, &reducer->between_rounds);
    sp_free(reducer->env, reducer);
}

size_t sp_batch_reducer_bytes(const sp_batch_reducer *reducer)
{
    return reducer->value_bytes;
}

void sp_batch_reducer_clear(sp_batch_reducer *reducer)
{
    sp_arena_reset(reducer->env, &reducer->values);
    sp_arena_reset(reducer->env, &reducer->between_rounds);
    reducer->value_bytes = 0;
}

char *sp_batch_reducer_allocate(sp_batch_reducer *reducer, size_t bytes)
{
    reducer->value_bytes += bytes;
    return sp_arena_bytes(reducer->env, &reducer->values, bytes);
}

static bool store(sp_batch_reducer *reducer, sp_value_state *state, spill_str value)
{
    if (state->value == NULL || value.len > state->capacity_bytes) {
        if (value.len > INT32_MAX)
            return sp_fail(reducer->env, SPILL_ERR_DATA, "a value is over the limit of 2 GiB");
        /* Growing by steps keeps the abandoned space in proportion to the value. */
        size_t capacity = value.len + (state->value != NULL ? value.len / 2 : 0);
        state->value = sp_batch_reducer_allocate(reducer, capacity);
        if (state->value == NULL)
            return false;
        state->capacity_bytes = (uint32_t)capacity;
    }
    memcpy(state->value, value.ptr, value.len);
    state->bytes = (uint32_t)value.len;
    return true;
}

/* Pairs each key's operands in order, and returns the number of pairs. A paired operand's state is
 * set to NULL, which leaves only the unpaired ones in `items`. */
static size_t pair_up(sp_batch_reducer *reducer, size_t count, uint32_t round)
{
    size_t pairs = 0;
    for (size_t i = 0; i < count; i++) {
        sp_value_state *state = reducer->items[i].state;
        if (state->waiting == 0) {
            state->waiting = (uint32_t)i + 1;
            continue;
        }
        operand *partner = &reducer->items[state->waiting - 1];
        reducer->owners[pairs] = state;
        reducer->earlier[pairs] = partner->value;
        reducer->later[pairs++] = reducer->items[i].value;
        partner->state = reducer->items[i].state = NULL;
        state->waiting = 0;
        state->round = round;
    }
    return pairs;
}

/* An unpaired operand whose key had no pair in this round is the key's result, and is stored. The
 * other unpaired ones move to the front, for the next round. */
static bool settle(sp_batch_reducer *reducer, size_t *count, uint32_t round)
{
    size_t kept = 0;
    for (const operand *it = reducer->items; it < reducer->items + *count; it++) {
        if (it->state == NULL)
            continue;
        it->state->waiting = 0;
        if (it->state->round == round) {
            reducer->items[kept++] = *it;
        } else {
            it->state->round = 0;
            if (!store(reducer, it->state, it->value))
                return false;
        }
    }
    *count = kept;
    return true;
}

static bool reduce_items(sp_batch_reducer *reducer, size_t count)
{
    sp_arena_reset(reducer->env, &reducer->between_rounds);
    for (uint32_t round = 1; count > 0; round++) {
        size_t pairs = pair_up(reducer, count, round);
        const spill_str *combined = NULL;
        if (!settle(reducer, &count, round) ||
            (pairs > 0 && !reducer->how.combine(reducer->how.arg, reducer->earlier, reducer->later,
                                                pairs, &combined)))
            return false;

        /* An unpaired operand is the latest of its key, so it follows the combined ones. */
        memmove(reducer->items + pairs, reducer->items, count * sizeof(operand));
        count += pairs;
        for (size_t i = 0; i < pairs; i++) {
            char *copy = sp_arena_bytes(reducer->env, &reducer->between_rounds, combined[i].len);
            if (copy == NULL)
                return false;
            memcpy(copy, combined[i].ptr, combined[i].len);
            reducer->items[i] = (operand){reducer->owners[i], {copy, combined[i].len}};
        }
    }
    return true;
}

/* Folds the operands from the left. Each key's operands are first linked into a chain, and every
 * round then takes the next one from each chain. */
static bool fold_items(sp_batch_reducer *reducer, size_t count)
{
    const operand *items = reducer->items;
    uint16_t following[ITEMS_MAX]; /* 0 ends a chain, as no operand is followed by the first */
    uint16_t heads[SP_BATCH_ROWS];
    size_t chains = 0;
    for (size_t i = count; i-- > 0;) {
        following[i] = (uint16_t)items[i].state->waiting;
        items[i].state->waiting = (uint32_t)i;
    }
    for (size_t i = 0; i < count; i++) {
        sp_value_state *state = items[i].state;
        if (state->waiting != i)
            continue;
        state->waiting = 0;
        if (state->value == NULL && !store(reducer, state, items[i].value))
            return false;
        if (following[i] != 0)
            heads[chains++] = following[i];
    }
    while (chains > 0) {
        for (size_t i = 0; i < chains; i++) {
            reducer->earlier[i] = sp_state_value(items[heads[i]].state);
            reducer->later[i] = items[heads[i]].value;
        }
        const spill_str *combined;
        if (!reducer->how.combine(reducer->how.arg, reducer->earlier, reducer->later, chains,
                                  &combined))
            return false;
        size_t left = 0;
        for (size_t i = 0; i < chains; i++) {
            if (!store(reducer, items[heads[i]].state, combined[i]))
                return false;
            heads[left] = following[heads[i]];
            left += heads[left] != 0;
        }
        chains = left;
    }
    return true;
}

static bool can_pair(sp_batch_reducer *reducer, size_t count)
{
    bool can = reducer->how.shape == SP_PAIRWISE;
    for (size_t first = 0; can && reducer->how.associates != NULL && first < count;
         first += SP_BATCH_ROWS) {
        size_t some = sp_min(count - first, SP_BATCH_ROWS);
        for (size_t i = 0; i < some; i++)
            reducer->earlier[i] = reducer->items[first + i].value;
        can = reducer->how.associates(reducer->how.arg, reducer->earlier, some);
    }
    return can;
}

/* Ties go to the lesser bytes, so that the order of the values never matters. */
static bool keep_least(sp_batch_reducer *reducer, void *const *states, const spill_str *values,
                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(((sp_value_state *)states[i])->value);
    for (size_t i = 0; i < count; i++) {
        sp_value_state *state = states[i];
        int64_t given = (int64_t)sp_load64(values[i].ptr);
        int64_t kept = state->value != NULL ? (int64_t)sp_load64(state->value) : 0;
        bool wins = state->value == NULL || given < kept ||
                    (given == kept && sp_compare_strings(values[i], sp_state_value(state)) < 0);
        if (wins && !store(reducer, state, values[i]))
            return false;
    }
    return true;
}

bool sp_batch_reducer_add(sp_batch_reducer *reducer, void *const *states, const spill_str *values,
                          size_t count)
{
    if (reducer->how.shape == SP_KEEP_LEAST)
        return keep_least(reducer, states, values, count);
    /* Old values may be far larger than the batch, so they are taken a batch's bytes at a time. */
    for (size_t next = 0; next < count;) {
        size_t items = 0;
        for (size_t bytes = 0; next < count && bytes <= reducer->env->sizes.batch_bytes; next++) {
            sp_value_state *state = states[next];
            if (state->value != NULL && state->waiting == 0) {
                reducer->items[items++] = (operand){state, sp_state_value(state)};
                bytes += state->bytes;
            }
            state->waiting = 1;
            reducer->items[items++] = (operand){state, sp_value_at(values, next)};
        }
        for (size_t i = 0; i < items; i++)
            reducer->items[i].state->waiting = 0;
        bool pairs = can_pair(reducer, items);
        if (!sp_ok(reducer->env) || !(pairs ? reduce_items : fold_items)(reducer, items))
            return false;
    }
    return true;
}
