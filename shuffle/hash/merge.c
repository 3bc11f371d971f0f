#include "shuffle/hash/merge.h"

#include "partition/records.h"

/* Each value of a batch may bring its state's old value along. */
enum { ITEMS_MAX = 2 * SP_BATCH_ROWS };

typedef struct item {
    sp_merge_state *state;
    spill_str value;
} item;

struct sp_merger {
    sp_env *env;
    sp_merge_fn *merge;
    void *arg;
    sp_arena values;
    size_t value_bytes;
    sp_arena between_rounds;

    item items[ITEMS_MAX];
    sp_merge_state *owners[SP_BATCH_ROWS];
    spill_str earlier[SP_BATCH_ROWS];
    spill_str later[SP_BATCH_ROWS];
};

sp_merger *sp_merger_open(sp_env *env, sp_merge_fn *merge, void *arg)
{
    sp_merger *merger = sp_alloc(env, sizeof *merger);
    if (merger == NULL)
        return NULL;
    merger->env = env;
    merger->merge = merge;
    merger->arg = arg;
    merger->values.planned = true;
    return merger;
}

void sp_merger_free(sp_merger *merger)
{
    if (merger == NULL)
        return;
    sp_arena_free(merger->env, &merger->values);
    sp_arena_free(merger->env, &merger->between_rounds);
    sp_free(merger->env, merger);
}

size_t sp_merger_bytes(const sp_merger *merger)
{
    return merger->value_bytes;
}

void sp_merger_clear(sp_merger *merger)
{
    sp_arena_reset(merger->env, &merger->values);
    sp_arena_reset(merger->env, &merger->between_rounds);
    merger->value_bytes = 0;
}

char *sp_merger_allocate(sp_merger *merger, size_t bytes)
{
    merger->value_bytes += bytes;
    return sp_arena_bytes(merger->env, &merger->values, bytes);
}

static bool store(sp_merger *merger, sp_merge_state *state, spill_str value)
{
    if (state->value == NULL || value.len > state->capacity_bytes) {
        if (value.len > INT32_MAX)
            return sp_fail(merger->env, SPILL_ERR_DATA, "a value is over the limit of 2 GiB");
        /* Growing by steps keeps the abandoned space in proportion to the value. */
        size_t capacity = value.len + (state->value != NULL ? value.len / 2 : 0);
        state->value = sp_merger_allocate(merger, capacity);
        if (state->value == NULL)
            return false;
        state->capacity_bytes = (uint32_t)capacity;
    }
    memcpy(state->value, value.ptr, value.len);
    state->bytes = (uint32_t)value.len;
    return true;
}

/* Pairs each key's items in order, and gives the number of pairs. Those left without a partner
 * stay in items: all others lose their state. */
static size_t pair_up(sp_merger *merger, size_t count, uint32_t round)
{
    size_t pairs = 0;
    for (size_t i = 0; i < count; i++) {
        sp_merge_state *state = merger->items[i].state;
        if (state->waiting == 0) {
            state->waiting = (uint32_t)i + 1;
            continue;
        }
        item *partner = &merger->items[state->waiting - 1];
        merger->owners[pairs] = state;
        merger->earlier[pairs] = partner->value;
        merger->later[pairs++] = merger->items[i].value;
        partner->state = merger->items[i].state = NULL;
        state->waiting = 0;
        state->round = round;
    }
    return pairs;
}

/* Stores the unpaired items that are their key's last, and moves the other ones to the front. */
static bool settle(sp_merger *merger, size_t *count, uint32_t round)
{
    size_t kept = 0;
    for (const item *it = merger->items; it < merger->items + *count; it++) {
        if (it->state == NULL)
            continue;
        it->state->waiting = 0;
        if (it->state->round == round) {
            merger->items[kept++] = *it;
        } else {
            it->state->round = 0;
            if (!store(merger, it->state, it->value))
                return false;
        }
    }
    *count = kept;
    return true;
}

static bool merge_items(sp_merger *merger, size_t count)
{
    sp_arena_reset(merger->env, &merger->between_rounds);
    for (uint32_t round = 1; count > 0; round++) {
        size_t pairs = pair_up(merger, count, round);
        const spill_str *merged = NULL;
        if (!settle(merger, &count, round) ||
            (pairs > 0 &&
             !merger->merge(merger->arg, merger->earlier, merger->later, pairs, &merged)))
            return false;

        /* An unpaired item is the latest of its key, so it follows the merged ones. */
        memmove(merger->items + pairs, merger->items, count * sizeof(item));
        count += pairs;
        for (size_t i = 0; i < pairs; i++) {
            char *copy = sp_arena_bytes(merger->env, &merger->between_rounds, merged[i].len);
            if (copy == NULL)
                return false;
            memcpy(copy, merged[i].ptr, merged[i].len);
            merger->items[i] = (item){merger->owners[i], {copy, merged[i].len}};
        }
    }
    return true;
}

bool sp_merger_add(sp_merger *merger, void *const *states, const spill_str *values, size_t count)
{
    /* Old values may be far larger than the batch, so they are taken a batch's bytes at a time. */
    for (size_t next = 0; next < count;) {
        size_t items = 0;
        for (size_t bytes = 0; next < count && bytes <= merger->env->sizes.batch_bytes; next++) {
            sp_merge_state *state = states[next];
            if (state->value != NULL && state->waiting == 0) {
                merger->items[items++] = (item){state, sp_merge_value(state)};
                bytes += state->bytes;
            }
            state->waiting = 1;
            merger->items[items++] = (item){state, sp_value_at(values, next)};
        }
        for (size_t i = 0; i < items; i++)
            merger->items[i].state->waiting = 0;
        if (!merge_items(merger, items))
            return false;
    }
    return true;
}
