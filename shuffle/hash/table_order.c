#include "shuffle/hash/table_order.h"

#include <stdlib.h>

#include "base/hash.h"
#include "partition/batch.h"

enum { HASHED_AT_ONCE = 256, RADIX_BITS = 8, INSERTION_MAX = 32, SEEDS_MAX = 64, ENTRY_AHEAD = 8 };

/* It takes two slots, and at most half of them are in use. */
typedef struct hashed_entry {
    uint32_t hash;
    uint32_t offset; /* in units of SP_TABLE_UNIT */
} hashed_entry;

typedef struct tie_breaker {
    const sp_env *env;
    const sp_table *table;
} tie_breaker;

static sp_table_entry *entry_of(const sp_table *table, hashed_entry it)
{
    return (sp_table_entry *)(table->entries + (size_t)it.offset * SP_TABLE_UNIT);
}

static spill_str key_of(const sp_table *table, hashed_entry it)
{
    const sp_table_entry *entry = entry_of(table, it);
    return (spill_str){(const char *)(entry + 1) + table->state_bytes, entry->key_bytes};
}

static void hash_entries(const sp_env *env, const sp_table *table, hashed_entry *order)
{
    spill_str keys[HASHED_AT_ONCE];
    void *states[HASHED_AT_ONCE];
    uint64_t hashes[HASHED_AT_ONCE];
    for (size_t offset = 0, count;
         (count = sp_table_list(table, &offset, HASHED_AT_ONCE, keys, states)) > 0;) {
        sp_hash_keys(env, keys, count, 0, hashes);
        for (size_t i = 0; i < count; i++) {
            size_t start = (size_t)((char *)states[i] - table->entries) - sizeof(sp_table_entry);
            *order++ =
                (hashed_entry){(uint32_t)(hashes[i] >> 32), (uint32_t)(start / SP_TABLE_UNIT)};
        }
    }
}

static void insertion_sort(hashed_entry *order, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        hashed_entry it = order[i];
        size_t at = i;
        for (; at > 0 && order[at - 1].hash > it.hash; at--)
            order[at] = order[at - 1];
        order[at] = it;
    }
}

/* An American flag sort, from the highest bit in which the hashes differ. */
static void sort_by_hash(hashed_entry *order, size_t count)
{
    uint32_t differing = 0;
    for (size_t i = 1; count > INSERTION_MAX && i < count; i++)
        differing |= order[i].hash ^ order->hash;
    if (differing == 0) {
        insertion_sort(order, count);
        return;
    }
    size_t bits = sp_log2(differing) + 1;
    size_t shift = bits - sp_min(bits, RADIX_BITS);
    uint32_t next[1 << RADIX_BITS];
    uint32_t ends[1 << RADIX_BITS] = {0};
    for (size_t i = 0; i < count; i++)
        ends[(uint8_t)(order[i].hash >> shift)]++;
    for (uint32_t digit = 0, start = 0; digit < SP_LENGTH(ends); digit++) {
        next[digit] = start;
        start = ends[digit] += start;
    }
    for (size_t digit = 0, start = 0; digit < SP_LENGTH(ends); start = ends[digit++]) {
        while (next[digit] < ends[digit]) {
            hashed_entry it = order[next[digit]];
            hashed_entry *place = &order[next[(uint8_t)(it.hash >> shift)]];
            order[next[digit]] = *place;
            *place = it;
            next[(uint8_t)(it.hash >> shift)]++;
        }
        sort_by_hash(order + start, ends[digit] - start);
    }
}

static int break_tie(const void *a, const void *b, void *arg)
{
    const tie_breaker *it = arg;
    spill_str keys[] = {key_of(it->table, *(const hashed_entry *)a),
                        key_of(it->table, *(const hashed_entry *)b)};
    for (uint64_t seed = 1; seed < SEEDS_MAX; seed++) {
        uint64_t hashes[2];
        sp_hash_keys(it->env, keys, 2, seed, hashes);
        if (hashes[0] >> 32 != hashes[1] >> 32)
            return hashes[0] < hashes[1] ? -1 : 1;
    }
    return sp_compare_strings(keys[0], keys[1]);
}

void sp_table_sort(const sp_env *env, sp_table *table)
{
    hashed_entry *order = (hashed_entry *)table->slots;
    hash_entries(env, table, order);
    sort_by_hash(order, table->count);
    for (size_t first = 0, end = 0; first < table->count; first = end) {
        while (end < table->count && order[end].hash == order[first].hash)
            end++;
        if (end - first > 1)
            qsort_r(order + first, end - first, sizeof *order, break_tie,
                    &(tie_breaker){env, table});
    }
    table->sorted = true;
}

size_t sp_table_list_sorted(const sp_table *table, size_t *offset, size_t most, spill_str *keys,
                            void **states)
{
    const hashed_entry *order = (const hashed_entry *)table->slots + *offset;
    size_t count = sp_min(most, table->count - *offset);
    for (size_t i = 0; i < count; i++) {
        if (i + ENTRY_AHEAD < count)
            __builtin_prefetch(entry_of(table, order[i + ENTRY_AHEAD]));
        states[i] = entry_of(table, order[i]) + 1;
        keys[i] = key_of(table, order[i]);
    }
    *offset += count;
    return count;
}
