/* shuffle/hash/direct_cache.c: a row's slot is prefetched while the rows before it are compared.
 *
 * All long keys map to a dummy slot, which matches nothing and is never free. The values of the
 * rows that miss are folded into the dummy too, so neither case needs a branch.
 */
#include "shuffle/hash/direct_cache.h"

#include <assert.h>

#include "base/hash.h"
#include "partition/pack.h"

enum {
    FIRST_BYTES = 256 << 10,
    GROWTH = 2,
    SLOTS_PER_KEY = 8, /* while there is room to grow */
    AHEAD = 96,
    STATE_BYTES_MAX = 320,
};

/* A key as a slot holds it: its bytes, zeroes, and in the last byte its length plus one. A free
 * slot is all zeroes. */
typedef uint64_t inline_key __attribute__((vector_size(SP_SHORT_KEY_BYTES), aligned(1), may_alias));

struct sp_direct_cache {
    sp_env *env;
    const sp_type *key;
    const sp_combiner *combiner;
    sp_packer packer;
    sp_builder *left;

    char *slots; /* each is an inline_key and then a state */
    size_t slot_bytes;
    size_t count;
    size_t count_max;
    size_t keys;
    char *dummy;
    inline_key masks[SP_SHORT_KEY_BYTES +
                     1]; /* by a key's length: which bytes to keep, and (in marks) the last byte */
    inline_key marks[SP_SHORT_KEY_BYTES + 1];

    inline_key inline_keys[SP_BATCH_ROWS];
    void *states[SP_BATCH_ROWS];
    uint16_t missed[SP_BATCH_ROWS];
    sp_record_arrays arrays;
    int64_t first_state[];
};

bool sp_direct_cache_suits(sp_key_layout layout, const sp_combiner *combiner)
{
    size_t key_bytes = 0;
    for (size_t i = 0; i < layout.key->width; i++) {
        const sp_type *field = layout.key->fields[i];
        key_bytes += sp_type_has_items(field)   ? SP_SHORT_KEY_BYTES
                     : field->kind == SP_STRING ? 1
                                                : sp_cell_bytes(field);
    }
    return key_bytes < SP_SHORT_KEY_BYTES && !sp_combiner_is_indirect(combiner) &&
           sp_combiner_state_bytes(combiner) <= STATE_BYTES_MAX;
}

SP_INLINE size_t slot_of(const inline_key *key, size_t count)
{
    uint64_t hash =
        sp_load64(key) * 0x9E3779B185EBCA87 + sp_load64((const char *)key + 8) * 0xC2B2AE3D27D4EB4F;
    return (hash >> 32) * count >> 32;
}

static void use_slots(sp_direct_cache *cache, size_t count)
{
    cache->count = sp_min(count, cache->count_max);
    cache->keys = 0;
    memset(cache->slots, 0, cache->count * cache->slot_bytes);
    cache->dummy =
        cache->slots + slot_of(&cache->marks[SP_SHORT_KEY_BYTES], cache->count) * cache->slot_bytes;
    *(inline_key *)cache->dummy = (inline_key){0, 1};
}

sp_direct_cache *sp_direct_cache_open(sp_env *env, sp_key_layout layout,
                                      const sp_combiner *combiner, size_t memory_bytes)
{
    assert(sp_direct_cache_suits(layout, combiner));
    size_t state_bytes = sp_combiner_state_bytes(combiner);
    sp_direct_cache *cache = sp_alloc(env, sizeof *cache + state_bytes);
    if (cache == NULL)
        return NULL;
    cache->env = cache->packer.env = env;
    cache->key = layout.key;
    cache->combiner = combiner;
    cache->slot_bytes = sp_round_up(sizeof(inline_key) + state_bytes, sizeof(inline_key));
    cache->count_max = sp_max(memory_bytes / cache->slot_bytes, 2);
    sp_combiner_start(combiner, cache->first_state);
    for (size_t len = 0; len <= SP_SHORT_KEY_BYTES; len++) {
        memset(&cache->masks[len], 0xFF, len % SP_SHORT_KEY_BYTES);
        cache->marks[len] = (inline_key){0, (len + 1) << 56};
    }
    if ((cache->slots = sp_alloc_pages(env, cache->count_max * cache->slot_bytes)) == NULL) {
        sp_direct_cache_free(cache);
        return NULL;
    }
    return cache;
}

void sp_direct_cache_free(sp_direct_cache *cache)
{
    if (cache == NULL)
        return;
    sp_packer_free(&cache->packer);
    sp_builder_free(cache->left);
    sp_free(cache->env, cache->slots);
    sp_free(cache->env, cache);
}

static __attribute__((noinline)) void take_slot(sp_direct_cache *cache, inline_key *slot,
                                                inline_key key)
{
    *slot = key;
    memcpy(slot + 1, cache->first_state, sp_combiner_state_bytes(cache->combiner));
    cache->keys++;
}

/* The fields of the cache that a look-up needs, in a copy that its stores cannot alias. */
typedef struct slot_array {
    char *first;
    char *dummy;
    size_t slot_bytes;
    size_t count;
} slot_array;

SP_INLINE void locate(sp_direct_cache *cache, slot_array slots, spill_str key, size_t row)
{
    size_t len = sp_min(key.len, SP_SHORT_KEY_BYTES);
    cache->inline_keys[row] =
        (*(const inline_key *)key.ptr & cache->masks[len]) | cache->marks[len];
    char *slot = slots.first + slot_of(&cache->inline_keys[row], slots.count) * slots.slot_bytes;
    cache->states[row] = slot;
    __builtin_prefetch(slot, 1);
    if (slots.slot_bytes > 2 * sizeof(inline_key))
        __builtin_prefetch(slot + slots.slot_bytes - 1, 1);
}

/* Points the row at its state, or at the dummy's if it misses. Returns whether it does. */
SP_INLINE bool compare(sp_direct_cache *cache, slot_array slots, size_t row)
{
    char *slot = cache->states[row];
    const char *key = (const char *)&cache->inline_keys[row];
    if (SP_RARELY(sp_load64(slot + 8) == 0))
        take_slot(cache, (inline_key *)slot, cache->inline_keys[row]);
    bool misses =
        ((sp_load64(slot) ^ sp_load64(key)) | (sp_load64(slot + 8) ^ sp_load64(key + 8))) != 0;
    cache->states[row] = slot + ((slots.dummy - slot) & -(ptrdiff_t)misses) + sizeof(inline_key);
    return misses;
}

/* Returns the number of rows that missed. */
static size_t look_up(sp_direct_cache *cache, const spill_str *keys, size_t rows)
{
    slot_array slots = {cache->slots, cache->dummy, cache->slot_bytes, cache->count};
    size_t missed = 0;
    size_t row = 0;
    for (size_t next = 0; next < sp_min(rows, AHEAD); next++)
        locate(cache, slots, keys[next], next);
    for (; row + AHEAD < rows; row++) {
        locate(cache, slots, keys[row + AHEAD], row + AHEAD);
        cache->missed[missed] = (uint16_t)row;
        missed += compare(cache, slots, row);
    }
    for (; row < rows; row++) {
        cache->missed[missed] = (uint16_t)row;
        missed += compare(cache, slots, row);
    }
    return missed;
}

static void fold(sp_direct_cache *cache, const sp_batch *batch)
{
    const sp_combiner *combiner = cache->combiner;
    for (size_t i = 0, rows = batch->rows; combiner->kind == SP_COMBINE_COUNT && i < rows; i++)
        ++*(int64_t *)cache->states[i];
    size_t sums = 0;
    while (sums < combiner->width && combiner->folds[sums] == SP_SUM_LONG)
        sums++;
    if (sums > 1 && sums == combiner->width) {
        sp_fold_sums(cache->states, batch->columns + cache->key->width, sums, batch->rows);
        return;
    }
    for (size_t i = 0, carry = combiner->width; i < combiner->width; i++) {
        sp_fold_column((sp_fold_target){combiner->folds[i], i, carry}, cache->states,
                       batch->columns[cache->key->width + i].data, batch->rows);
        carry += sp_fold_carry_words(combiner->folds[i]);
    }
}

static bool has_several_strings(const sp_type *key)
{
    size_t strings = 0;
    while (strings < key->width && key->fields[strings]->kind == SP_STRING)
        strings++;
    return strings > 1 && strings == key->width;
}

/* Packs such keys as sp_pack does, but in one pass, since no more of a String than fits a slot need
 * be copied. A key that is too long for one is left with other bytes, and is still too long. */
static const spill_str *pack_strings(sp_direct_cache *cache, const sp_column *columns, size_t rows)
{
    const size_t width = cache->key->width;
    if (!sp_buffer_reserve(cache->env, &cache->packer.bytes, rows * width * SP_SHORT_KEY_BYTES))
        return NULL;
    spill_str *views = cache->arrays.keys;
    char *at = cache->packer.bytes.data;
    for (size_t row = 0; row < rows; row++) {
        const char *start = at;
        for (size_t i = 0; i < width; i++) {
            spill_str text = columns[i].strings[row];
            *at = (char)text.len;
            *(inline_key *)(at + 1) = *(const inline_key *)text.ptr;
            at += sp_min(1 + text.len, SP_SHORT_KEY_BYTES);
        }
        views[row] = (spill_str){start, (size_t)(at - start)};
    }
    return views;
}

/* Looks up the first so many rows. */
static bool find_states(sp_direct_cache *cache, const sp_batch *batch, size_t rows, size_t *missed)
{
    const spill_str *keys =
        has_several_strings(cache->key)
            ? pack_strings(cache, batch->columns, rows)
            : sp_pack(&cache->packer, &(sp_batch){cache->key, rows, .columns = batch->columns});
    if (keys == NULL)
        return false;
    *missed = look_up(cache, keys, rows);
    sp_buffer_clear(cache->env, &cache->packer.bytes);
    return true;
}

const sp_batch *sp_direct_cache_absorb(sp_direct_cache *cache, const sp_batch *batch)
{
    if (cache->left == NULL && (cache->left = sp_builder_open(cache->env, batch->type)) == NULL)
        return NULL;
    if (cache->count == 0)
        use_slots(cache, FIRST_BYTES / cache->slot_bytes);
    /* Without a key, all the rows go where the first does. */
    size_t rows = cache->key->width == 0 ? sp_min(batch->rows, 1) : batch->rows, missed;
    if (!find_states(cache, batch, rows, &missed))
        return NULL;
    for (void *state = cache->states[0]; rows < batch->rows; rows++) {
        cache->states[rows] = state;
        cache->missed[rows] = (uint16_t)rows;
        missed += missed > 0;
    }
    fold(cache, batch);
    return sp_builder_select(cache->left, batch, cache->missed, missed) ? &cache->left->batch
                                                                        : NULL;
}

size_t sp_direct_cache_keys(const sp_direct_cache *cache)
{
    return cache->keys;
}

bool sp_direct_cache_is_outgrown(const sp_direct_cache *cache)
{
    return cache->count < cache->count_max && cache->keys * SLOTS_PER_KEY > cache->count;
}

bool sp_direct_cache_next(sp_direct_cache *cache, size_t *slot, sp_records *records)
{
    sp_record_arrays *arrays = &cache->arrays;
    size_t state_bytes = sp_combiner_state_bytes(cache->combiner);
    size_t most = cache->keys > 0 ? cache->env->sizes.batch_rows : 0;
    size_t count = 0;
    size_t at = *slot;
    for (; count < most && at < cache->count; at++) {
        const char *key = cache->slots + at * cache->slot_bytes;
        size_t mark = (size_t)key[sizeof(inline_key) - 1];
        arrays->keys[count] = (spill_str){key, mark - 1};
        arrays->values[count] = (spill_str){key + sizeof(inline_key), state_bytes};
        count += mark != 0;
    }
    *slot = at;
    sp_hash_keys(cache->env, arrays->keys, count, 0, arrays->hashes);
    *records =
        (sp_records){count, arrays->keys, state_bytes > 0 ? arrays->values : NULL, arrays->hashes};
    return count > 0;
}

void sp_direct_cache_clear(sp_direct_cache *cache)
{
    if (cache->keys > 0)
        use_slots(cache, cache->count * (sp_direct_cache_is_outgrown(cache) ? GROWTH : 1));
}
