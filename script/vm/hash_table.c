#include "script/vm/hash_table.h"

enum { DOUBLED_MAX = 4096, ENTRIES_MAX = 1 << 29, PREFETCH_ENTRIES = 16 };

static const sp_ty *entry_type(const sp_vm *vm, const sp_hash_table *table)
{
    return sp_class_of(vm, table->entries)->type->parts[0];
}

/* Scala's tables fold a hash's upper half into its lower one. */
static int64_t as_stored(int64_t hash)
{
    return hash == SP_REMOVED ? 0 : hash ^ (hash >> 16 & 0xFFFF);
}

/* The hashes of numbers and of short Strings lie close together, so they are spread out. */
static uint64_t tag_of(int64_t hash)
{
    return (uint64_t)hash * UINT64_C(0x9E3779B97F4A7C15) >> 32;
}

static size_t home_of(const sp_slots *slots, uint64_t tag)
{
    return tag * slots->count >> 32;
}

static size_t after(const sp_slots *slots, size_t at)
{
    return at + 1 < slots->count ? at + 1 : 0;
}

/* The first slot from `at` on that has the tag or is empty. */
static size_t seek_tag(const sp_slots *slots, uint64_t tag, size_t at)
{
    while (slots->each[at] != 0 && slots->each[at] >> 32 != tag)
        at = after(slots, at);
    return at;
}

int64_t sp_probe(const sp_hash_table *table, size_t entry_words, int64_t hash, int64_t cursor)
{
    const sp_slots *slots = table->slots;
    if (slots == NULL)
        return -1;
    hash = as_stored(hash);
    uint64_t tag = tag_of(hash);
    size_t at = cursor < 0 ? home_of(slots, tag) : after(slots, (size_t)cursor >> 32);
    for (; slots->each[at = seek_tag(slots, tag, at)] != 0; at = after(slots, at)) {
        uint32_t index = (uint32_t)slots->each[at] - 1;
        if (sp_entry_at(table, entry_words, index)->integer == hash)
            return (int64_t)(at << 32 | index);
    }
    return -1;
}

void sp_prefetch_keys(const sp_hash_table *table, size_t entry_words, const spill_str *keys,
                      size_t count)
{
    const sp_slots *slots = table->slots;
    uint64_t tags[SP_PREFETCHED_KEYS];
    const sp_word *entries[SP_PREFETCHED_KEYS];
    for (size_t i = 0; i < count; i++) {
        int64_t hash = 0;
        sp_hash_ascii(keys[i], &hash);
        tags[i] = tag_of(as_stored(hash));
        __builtin_prefetch(&slots->each[home_of(slots, tags[i])]);
        __builtin_prefetch(&slots->each[home_of(slots, tags[i])] + 3);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t number = (uint32_t)slots->each[seek_tag(slots, tags[i], home_of(slots, tags[i]))];
        entries[i] = sp_entry_at(table, entry_words, number - (number > 0));
        __builtin_prefetch(entries[i]);
        __builtin_prefetch(entries[i] + entry_words - 1);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(entries[i][1].text);
}

static void add_slot(sp_slots *slots, int64_t hash, size_t index)
{
    size_t at = home_of(slots, tag_of(hash));
    while (slots->each[at] != 0)
        at = after(slots, at);
    slots->each[at] = tag_of(hash) << 32 | (index + 1);
}

static sp_slots *make_slots(sp_vm *vm, size_t capacity)
{
    size_t count = capacity * 3 / 2 + 1;
    sp_slots *slots = sp_heap_alloc(&vm->heap, sizeof *slots + count * sizeof *slots->each, false);
    slots->count = count;
    return slots;
}

/* Puts the entries into empty slots, and counts them. */
static void index_entries(sp_hash_table *table, size_t words, sp_slots *slots)
{
    table->slots = slots;
    table->size = 0;
    for (size_t i = 0; i < table->end; i++) {
        int64_t hash = sp_entry_at(table, words, i)->integer;
        size_t ahead = sp_min(i + PREFETCH_ENTRIES, table->end - 1);
        __builtin_prefetch(
            &slots->each[home_of(slots, tag_of(sp_entry_at(table, words, ahead)->integer))]);
        if (hash != SP_REMOVED) {
            add_slot(slots, hash, i);
            table->size++;
        }
    }
}

/* The old array is left as it is, since a `foreach` may be reading it. */
static void grow(sp_vm *vm, sp_hash_table *table)
{
    size_t words = entry_type(vm, table)->words, size = table->size, count = 0;
    if (size > ENTRIES_MAX)
        sp_vm_refuse(vm, "a mutable map or set is limited to %d entries", ENTRIES_MAX);
    size_t capacity = size < DOUBLED_MAX ? 2 * size + 4 : size + size / 2;
    sp_slots *slots = make_slots(vm, capacity);
    sp_word *larger = sp_heap_alloc(&vm->heap, (2 + capacity * words) * sizeof *larger, true);
    larger[0] = table->entries[0];
    larger[1].bits = capacity;
    for (size_t i = 0; i < table->end; i++) {
        const sp_word *entry = sp_entry_at(table, words, i);
        if (entry->integer != SP_REMOVED)
            memcpy(larger + 2 + count++ * words, entry, words * sizeof *entry);
    }
    table->entries = larger;
    table->end = count;
    index_entries(table, words, slots);
}

void sp_add_entry(sp_vm *vm, sp_hash_table *table, const sp_word *entry)
{
    const sp_ty *type = entry_type(vm, table);
    if (table->end == table->entries[1].bits)
        grow(vm, table);
    sp_word *to = sp_entry_at(table, type->words, table->end);
    memcpy(to, entry, type->words * sizeof *to);
    to->integer = as_stored(entry->integer);
    add_slot(table->slots, to->integer, table->end++);
    table->size++;
}

void sp_remove_entry(sp_vm *vm, sp_hash_table *table, uint64_t cursor)
{
    size_t words = entry_type(vm, table)->words, hole = cursor >> 32;
    sp_word *entry = sp_entry_at(table, words, cursor);
    memset(entry, 0, words * sizeof *entry);
    entry->integer = SP_REMOVED;
    table->size--;
    /* A later slot moves into the hole if a probe for it passes there. The differences wrap round,
     * as the probes do. */
    sp_slots *slots = table->slots;
    for (size_t at = after(slots, hole); slots->each[at] != 0; at = after(slots, at)) {
        if (at - home_of(slots, slots->each[at] >> 32) >= at - hole) {
            slots->each[hole] = slots->each[at];
            hole = at;
        }
    }
    slots->each[hole] = 0;
}

/* A counting sort by bucket. A bucket has few entries, and each is inserted among those. */
void sp_order_entries(sp_vm *vm, const sp_hash_table *table, sp_word *order)
{
    size_t words = entry_type(vm, table)->words, buckets = sp_max(table->buckets, 1);
    sp_mark mark = vm->m->top;
    uint32_t *ends = SP_ZEROES(vm->m, uint32_t, buckets + 1);
    for (size_t i = 0; i < table->end; i++) {
        const sp_word *hash = sp_entry_at(table, words, i);
        ends[(hash->bits & (buckets - 1)) + 1] += hash->integer != SP_REMOVED;
    }
    for (size_t i = 0; i < buckets; i++)
        ends[i + 1] += ends[i];
    for (size_t i = 0; i < table->end; i++) {
        const sp_word *hash = sp_entry_at(table, words, i);
        if (hash->integer != SP_REMOVED)
            order[ends[hash->bits & (buckets - 1)]++].bits = i;
    }
    for (size_t bucket = 0, first = 0; bucket < table->buckets; first = ends[bucket++]) {
        for (size_t i = first + 1; i < ends[bucket]; i++) {
            sp_word moved = order[i];
            int64_t hash = sp_entry_at(table, words, moved.bits)->integer;
            size_t at = i;
            for (; at > first && sp_entry_at(table, words, order[at - 1].bits)->integer > hash;
                 at--)
                order[at] = order[at - 1];
            order[at] = moved;
        }
    }
    sp_release_to(vm->m, mark);
}

const sp_word *sp_bare_table(sp_vm *vm, const sp_hash_table *table)
{
    size_t words = entry_type(vm, table)->words;
    sp_word *order = SP_ARRAY(vm->m, sp_word, table->size);
    sp_order_entries(vm, table, order);
    sp_hash_table *bare = SP_ARRAY(vm->m, sp_hash_table, 1);
    *bare = (sp_hash_table){table->header, table->buckets,
                            .entries = SP_ARRAY(vm->m, sp_word, 2 + table->size * words)};
    bare->entries[0] = table->entries[0];
    bare->entries[1].bits = table->size;
    for (size_t i = 0; i < table->size; i++)
        memcpy(sp_entry_at(bare, words, i), sp_entry_at(table, words, order[i].bits),
               words * sizeof(sp_word));
    return (const sp_word *)(void *)bare;
}

void sp_restore_table(sp_vm *vm, sp_hash_table *table)
{
    table->end = table->entries[1].bits;
    index_entries(table, entry_type(vm, table)->words, make_slots(vm, table->end));
}
