/* shuffle/hash/table.c: lookups take two passes over a batch, and hardly branch.
 *
 * The first picks each key's likely entry from a window of slots, and starts to fetch it. The
 * second compares the keys, and probes slot by slot only where the guess was wrong.
 */
#include "shuffle/hash/table.h"

#include <assert.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Slots are at most half full. */
enum { UNIT = SP_TABLE_UNIT, SLOTS_MIN = 4, ENTRY_AHEAD_BYTES = 2048, WINDOW = 4 };

static size_t slots_for(size_t count)
{
    return (size_t)2 << sp_log2(sp_max(2 * count, SLOTS_MIN) - 1);
}

static size_t capacity_for(const sp_table *table, size_t count, size_t key_bytes)
{
    return count * (sizeof(sp_table_entry) + table->state_bytes + UNIT - 1) + key_bytes;
}

static size_t mark_bytes(const sp_table *table, size_t capacity_bytes)
{
    return table->holds_values ? capacity_bytes / SP_TABLE_MARKED_BYTES / 8 + 1 : 0;
}

/* The dummy's key is read too, and reads past a key must not touch the marks. */
static size_t padded_bytes(const sp_table *table, size_t capacity_bytes)
{
    return capacity_bytes + table->state_bytes + SP_PAD;
}

size_t sp_table_bytes_for(const sp_table *table, sp_sequence keys)
{
    size_t bytes = padded_bytes(table, UNIT + capacity_for(table, keys.rows, keys.bytes));
    return sp_round_up(slots_for(keys.rows) * sizeof(uint32_t) + bytes + mark_bytes(table, bytes),
                       UNIT);
}

static void rehash(sp_table *table, size_t slot_count)
{
    table->sorted = false;
    table->slot_mask = (uint32_t)(slot_count - 1);
    memset(table->slots, 0, slot_count * sizeof(uint32_t));
    for (size_t offset = UNIT; offset < table->used_bytes;) {
        const sp_table_entry *entry = (const sp_table_entry *)(table->entries + offset);
        uint32_t at = entry->hash;
        while (table->slots[at & table->slot_mask] != 0)
            at++;
        table->slots[at & table->slot_mask] =
            (entry->hash & ~table->offset_mask) | (uint32_t)(offset / UNIT);
        offset += sp_table_entry_bytes(table->state_bytes, entry->key_bytes);
    }
}

/* Sets the sizes of a table whose entries and slots have been given their memory. */
static void lay_out(sp_table *table, size_t capacity_bytes, size_t slots_max)
{
    assert(table->state_bytes % UNIT == 0);
    assert((slots_max & (slots_max - 1)) == 0);
    table->marks = (atomic_uchar *)table->entries + padded_bytes(table, capacity_bytes);
    ((sp_table_entry *)table->entries)->key_bytes = UINT32_MAX;
    table->capacity_bytes = capacity_bytes;
    table->slots_max = slots_max;
    table->offset_mask = (uint32_t)(((size_t)2 << sp_log2(capacity_bytes / UNIT | 1)) - 1);
    table->used_bytes = sp_max(table->used_bytes, UNIT);
}

static bool resize(sp_env *env, sp_table *table, size_t capacity_bytes, size_t slots_max)
{
    size_t bytes = padded_bytes(table, capacity_bytes);
    char *entries = sp_grow(env, table->entries, bytes + mark_bytes(table, bytes));
    if (entries == NULL)
        return false;
    table->entries = entries;
    uint32_t *slots = sp_grow(env, table->slots, slots_max * sizeof(uint32_t));
    if (slots == NULL)
        return false;
    table->slots = slots;
    lay_out(table, capacity_bytes, slots_max);
    rehash(table, slots_for(table->count));
    return true;
}

bool sp_table_open(sp_env *env, sp_table *table, size_t memory_bytes)
{
    size_t slots_max = (size_t)1 << sp_log2(sp_max(memory_bytes / 3 / sizeof(uint32_t), SLOTS_MIN));
    /* Halve the slots for as long as the entries would still fill up first. */
    size_t entry_bytes = sp_table_entry_bytes(table->state_bytes, table->usual_key_bytes);
    while (table->usual_key_bytes > 0 && slots_max > SLOTS_MIN &&
           slots_max / 4 * entry_bytes + slots_max * sizeof(uint32_t) > memory_bytes)
        slots_max /= 2;
    size_t slot_bytes = slots_max * sizeof(uint32_t);
    table->memory_bytes = memory_bytes;
    return resize(env, table, sp_max(memory_bytes, 2 * slot_bytes) - slot_bytes, slots_max);
}

void sp_table_place(sp_table *table, sp_sequence keys, void *memory)
{
    size_t slots = slots_for(keys.rows);
    table->slots = memory;
    table->entries = (char *)(table->slots + slots);
    lay_out(table, UNIT + capacity_for(table, keys.rows, keys.bytes), slots);
    sp_table_clear(table, keys.rows);
}

void sp_table_close(sp_env *env, sp_table *table)
{
    sp_free(env, table->slots);
    sp_free(env, table->entries);
    *table = (sp_table){.state_bytes = table->state_bytes,
                        .usual_key_bytes = table->usual_key_bytes,
                        .first_state = table->first_state,
                        .holds_values = table->holds_values};
}

void sp_table_clear(sp_table *table, size_t expected_count)
{
    table->count = 0;
    table->used_bytes = UNIT;
    rehash(table, sp_min(slots_for(expected_count), table->slots_max));
}

bool sp_table_empty(sp_env *env, sp_table *table, size_t expected_count)
{
    if (table->oversized) {
        size_t memory_bytes = table->memory_bytes;
        sp_table_close(env, table);
        if (!sp_table_open(env, table, memory_bytes))
            return false;
    }
    sp_table_clear(table, expected_count);
    return true;
}

static size_t capacity_with(const sp_table *table, const sp_records *records)
{
    size_t key_bytes = 0;
    for (size_t i = 0; i < records->count; i++)
        key_bytes += records->keys[i].len;
    for (size_t i = 0; table->holds_values && records->values != NULL && i < records->count; i++)
        key_bytes += records->values[i].len;
    return table->used_bytes + capacity_for(table, records->count, key_bytes);
}

bool sp_table_fits(const sp_table *table, const sp_records *records)
{
    return 2 * (table->count + records->count) <= table->slots_max &&
           capacity_with(table, records) <= table->capacity_bytes;
}

bool sp_table_grow(sp_env *env, sp_table *table, const sp_records *records)
{
    size_t capacity = sp_max(capacity_with(table, records), table->capacity_bytes);
    table->oversized |= capacity > table->capacity_bytes && capacity > env->sizes.large_bytes;
    return (!table->oversized || sp_admit_large(env, capacity)) &&
           resize(env, table, capacity,
                  sp_max(slots_for(table->count + records->count), table->slots_max));
}

/* How many of a window's slots come before the first that is empty or agrees with the hash. */
SP_INLINE uint32_t slots_to_skip(const uint32_t *window, uint32_t hash, uint32_t offset_mask)
{
#ifdef __SSE2__
    __m128i slots = _mm_loadu_si128((const __m128i *)window);
    __m128i tags =
        _mm_andnot_si128(_mm_set1_epi32((int)offset_mask), slots ^ _mm_set1_epi32((int)hash));
    __m128i zero = _mm_setzero_si128();
    uint32_t stops = (uint32_t)_mm_movemask_ps(
        (__m128)(_mm_cmpeq_epi32(slots, zero) | _mm_cmpeq_epi32(tags, zero)));
#else
    uint32_t stops = 0;
    for (uint32_t i = 0; i < WINDOW; i++)
        stops |= (uint32_t)((window[i] == 0) | ((window[i] ^ hash) <= offset_mask)) << i;
#endif
    return (uint32_t)__builtin_ctz(stops | 1 << WINDOW);
}

/* Starts to fetch the likely entry for a hash, which is the dummy if there surely is none. */
SP_INLINE void *guess_entry(const sp_table *table, uint32_t hash, size_t key_bytes)
{
    uint32_t at = hash & table->slot_mask;
    /* Where the window would wrap round, its first slot will do. */
    if (!SP_RARELY(at + WINDOW > table->slot_mask))
        at += slots_to_skip(&table->slots[at], hash, table->offset_mask);
    char *entry = table->entries + (size_t)(table->slots[at] & table->offset_mask) * UNIT;
    __builtin_prefetch(entry);
    __builtin_prefetch(entry + UNIT + table->state_bytes + sp_min(key_bytes, SP_PAD));
    return entry;
}

static void guess(const sp_table *table, const sp_records *records, void **entries)
{
    sp_table local = *table;
    const spill_str *keys = records->keys;
    const uint64_t *hashes = records->hashes;
    size_t count = records->count;
    for (size_t i = 0; i < count; i++)
        sp_table_prefetch_slot(&local, hashes[i]);
    for (size_t i = 0; i < count; i++)
        entries[i] = guess_entry(&local, (uint32_t)hashes[i], keys[i].len);
}

void sp_table_add(sp_table *table, const sp_records *records, void **states)
{
    size_t count = records->count;
    if (2 * (table->count + count) > table->slot_mask + (size_t)1)
        rehash(table, sp_min(2 * slots_for(table->count + count), table->slots_max));

    guess(table, records, states);
    /* A copy that the stores below cannot alias. */
    sp_table local = *table;
    const spill_str *keys = records->keys;
    const uint64_t *hashes = records->hashes;
    for (size_t i = 0; i < count; i++) {
        spill_str key = keys[i];
        sp_table_entry *likely = states[i];
        if (sp_table_entry_has(&local, likely, key)) {
            states[i] = likely + 1;
            continue;
        }
        uint32_t hash = (uint32_t)hashes[i];
        uint32_t *vacant;
        void *state = sp_table_probe(&local, key, hash, &vacant);
        if (state == NULL) {
            sp_table_entry *entry = (sp_table_entry *)(local.entries + local.used_bytes);
            __builtin_prefetch((char *)entry + ENTRY_AHEAD_BYTES, 1);
            *vacant = sp_table_next_slot(&local, hash);
            *entry = (sp_table_entry){(uint32_t)key.len, hash};
            state = entry + 1;
            memcpy(state, local.first_state, 16);
            if (local.state_bytes > 16)
                memcpy(state, local.first_state, local.state_bytes);
            sp_copy_padded((char *)state + local.state_bytes, key.ptr, key.len);
            local.used_bytes += sp_table_entry_bytes(local.state_bytes, key.len);
            local.count++;
        }
        states[i] = state;
    }
    *table = local;
}

/* Returns the key's state or NULL, given the guess at its entry. */
SP_INLINE void *confirm(const sp_table *table, sp_table_entry *likely, spill_str key, uint32_t hash)
{
    bool any = (char *)likely != table->entries;
    bool right = sp_table_entry_has(table, likely, key);
    void *choices[] = {NULL, likely + 1};
    uint32_t *vacant;
    return SP_RARELY(any > right) ? sp_table_probe(table, key, hash, &vacant) : choices[right];
}

void sp_table_find(const sp_table *table, const sp_records *records, void **states)
{
    guess(table, records, states);
    sp_table local = *table;
    sp_records in = *records;
    for (size_t i = 0; i < in.count; i++)
        states[i] = confirm(&local, states[i], in.keys[i], (uint32_t)in.hashes[i]);
}

void sp_tables_find(const sp_table *const *tables, const sp_records *records, void **states)
{
    sp_records in = *records;
    for (size_t i = 0; i < in.count; i++)
        sp_table_prefetch_slot(tables[i], in.hashes[i]);
    for (size_t i = 0; i < in.count; i++)
        states[i] = guess_entry(tables[i], (uint32_t)in.hashes[i], in.keys[i].len);
    for (size_t i = 0; i < in.count; i++)
        states[i] = confirm(tables[i], states[i], in.keys[i], (uint32_t)in.hashes[i]);
}

size_t sp_table_list(const sp_table *table, size_t *offset, size_t most, spill_str *keys,
                     void **states)
{
    size_t state_bytes = table->state_bytes;
    char *at = table->entries + sp_max(*offset, UNIT);
    const char *end = table->entries + table->used_bytes;
    size_t count = 0;
    for (; count < most && at < end; count++) {
        sp_table_entry *entry = (sp_table_entry *)at;
        __builtin_prefetch(at + ENTRY_AHEAD_BYTES);
        states[count] = entry + 1;
        keys[count] = (spill_str){(char *)(entry + 1) + state_bytes, entry->key_bytes};
        at += sp_table_entry_bytes(state_bytes, entry->key_bytes);
    }
    *offset = (size_t)(at - table->entries);
    return count;
}
