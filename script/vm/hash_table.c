#include "script/vm/hash_table.h"

/* A full page is large enough for the kernel's huge pages. */
enum { PAGE_ENTRIES = 1 << 17, SLOTS_MIN = 8, SLOTS_MAX = 1 << 30, AHEAD_ENTRIES = 16 };

typedef struct sp_entries {
    size_t words; /* of each */
    size_t end;   /* how many there are, with the removed ones */
    size_t mask;  /* the number of slots, less one */
    uint32_t *slots;
    sp_word *pages[];
} sp_entries;

static size_t capacity_of(size_t mask)
{
    return (mask + 1) / 4 * 3;
}

static sp_word *entry_at(const sp_entries *all, size_t index)
{
    return all->pages[index / PAGE_ENTRIES] + index % PAGE_ENTRIES * all->words;
}

static sp_word *entry_in(const sp_entries *all, uint32_t slot)
{
    return entry_at(all, (slot & all->mask) - 1);
}

static int64_t as_stored(int64_t hash)
{
    return hash == SP_REMOVED ? 0 : hash;
}

/* The hashes of numbers and of short Strings lie close together, so they are spread out. The bits
 * in the mask then say where a probe starts, and the others are the tag. */
static uint32_t spread(int64_t hash)
{
    uint64_t bits = (uint64_t)hash * UINT64_C(0x9E3779B97F4A7C15);
    return (uint32_t)((bits ^ bits >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

/* The first slot from `at` on that has the tag of these bits, or is empty. */
static size_t seek_tag(const sp_entries *all, uint32_t bits, size_t at)
{
    for (at &= all->mask; all->slots[at] != 0 && (all->slots[at] ^ bits) > all->mask;)
        at = (at + 1) & all->mask;
    return at;
}

sp_word *sp_probe(const sp_hash_table *table, int64_t hash, int64_t *slot)
{
    const sp_entries *all = table->entries;
    if (all == NULL)
        return NULL;
    hash = as_stored(hash);
    uint32_t bits = spread(hash);
    for (size_t at = *slot < 0 ? bits : (size_t)*slot + 1;; at++) {
        at = seek_tag(all, bits, at);
        if (all->slots[at] == 0)
            return NULL;
        sp_word *entry = entry_in(all, all->slots[at]);
        if (entry->integer == hash) {
            *slot = (int64_t)at;
            return entry;
        }
    }
}

void sp_prefetch_keys(const sp_hash_table *table, const spill_str *keys, size_t count)
{
    const sp_entries *all = table->entries;
    uint32_t bits[SP_PREFETCHED_KEYS];
    const sp_word *entries[SP_PREFETCHED_KEYS];
    for (size_t i = 0; i < count; i++) {
        int64_t hash = 0;
        sp_hash_ascii(keys[i], &hash);
        bits[i] = spread(hash);
        __builtin_prefetch(&all->slots[bits[i] & all->mask]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = all->slots[seek_tag(all, bits[i], bits[i])];
        entries[i] = entry_in(all, slot + (slot == 0));
        __builtin_prefetch(entries[i]);
        __builtin_prefetch(entries[i] + all->words - 1);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(entries[i][1].text);
}

static void add_slot(sp_entries *all, int64_t hash, size_t index)
{
    size_t bits = spread(hash), at = bits & all->mask;
    while (all->slots[at] != 0)
        at = (at + 1) & all->mask;
    all->slots[at] = (uint32_t)((bits & ~all->mask) | (index + 1));
}

static sp_word *append(sp_vm *vm, sp_entries *all, const sp_word *entry)
{
    size_t entry_bytes = all->words * sizeof *entry;
    if (all->end % PAGE_ENTRIES == 0) {
        size_t count = sp_min(capacity_of(all->mask), PAGE_ENTRIES);
        all->pages[all->end / PAGE_ENTRIES] = sp_heap_alloc(&vm->heap, count * entry_bytes, true);
    }
    return memcpy(entry_at(all, all->end++), entry, entry_bytes);
}

static void fill_slots(sp_entries *all)
{
    for (size_t i = 0; i < all->end; i++) {
        const sp_word *ahead = entry_at(all, sp_min(i + AHEAD_ENTRIES, all->end - 1));
        __builtin_prefetch(&all->slots[spread(ahead->integer) & all->mask]);
        if (entry_at(all, i)->integer != SP_REMOVED)
            add_slot(all, entry_at(all, i)->integer, i);
    }
}

/* The old pages are left as they are, since a `foreach` may be reading them. Full ones are used
 * again, unless most of their entries have been removed. */
void sp_reserve_entries(sp_vm *vm, sp_hash_table *table, size_t more)
{
    const sp_entries *old = table->entries;
    bool keeps_pages = old != NULL && old->end >= PAGE_ENTRIES && table->size > old->end / 2;
    size_t wanted = (keeps_pages ? old->end : table->size) + more, mask = SLOTS_MIN - 1;
    if (wanted > capacity_of(SLOTS_MAX - 1))
        sp_vm_refuse(vm, "a mutable map or set is limited to %zu entries",
                     capacity_of(SLOTS_MAX - 1));
    while (capacity_of(mask) < wanted)
        mask = 2 * mask + 1;
    size_t pages = sp_div_up(capacity_of(mask), PAGE_ENTRIES);
    sp_entries *all = sp_heap_alloc(&vm->heap, sizeof *all + pages * sizeof(sp_word *), true);
    all->words = sp_entry_words(sp_class_of(vm, (sp_word *)(void *)table)->type);
    all->mask = mask;
    all->slots = sp_heap_alloc(&vm->heap, (mask + 1) * sizeof *all->slots, false);
    if (keeps_pages) {
        all->end = old->end;
        memcpy(all->pages, old->pages, sp_div_up(old->end, PAGE_ENTRIES) * sizeof(sp_word *));
    }
    for (size_t i = 0; !keeps_pages && old != NULL && i < old->end; i++) {
        if (entry_at(old, i)->integer != SP_REMOVED)
            append(vm, all, entry_at(old, i));
    }
    fill_slots(all);
    table->entries = all;
}

void sp_add_entry(sp_vm *vm, sp_hash_table *table, const sp_word *entry)
{
    if (table->entries == NULL || table->entries->end == capacity_of(table->entries->mask))
        sp_reserve_entries(vm, table, table->size / 4 + 1);
    sp_entries *all = table->entries;
    int64_t hash = append(vm, all, entry)->integer = as_stored(entry->integer);
    add_slot(all, hash, all->end - 1);
    table->size++;
}

void sp_remove_entry(sp_hash_table *table, sp_word *entry)
{
    int64_t slot = -1;
    const sp_word *found;
    do {
        /* A key's `equals` may have changed the table. */
        if ((found = sp_probe(table, entry->integer, &slot)) == NULL)
            return;
    } while (found != entry);
    sp_entries *all = table->entries;
    memset(entry, 0, all->words * sizeof *entry);
    entry->integer = SP_REMOVED;
    table->size--;
    /* A later slot moves into the hole if a probe for it passes there. */
    size_t hole = (size_t)slot, mask = all->mask;
    for (size_t at = (hole + 1) & mask; all->slots[at] != 0; at = (at + 1) & mask) {
        size_t start = spread(entry_in(all, all->slots[at])->integer);
        if (((at - start) & mask) >= ((at - hole) & mask)) {
            all->slots[hole] = all->slots[at];
            hole = at;
        }
    }
    all->slots[hole] = 0;
}

/* Scala's tables fold a hash's upper half into its lower one. */
static int64_t folded_hash(const sp_word *entry)
{
    return entry->integer ^ (entry->integer >> 16 & 0xFFFF);
}

static void sort_by_hash(sp_word *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        sp_word moved = entries[i];
        size_t at = i;
        for (; at > 0 && folded_hash(entries[at - 1].object) > folded_hash(moved.object); at--)
            entries[at] = entries[at - 1];
        entries[at] = moved;
    }
}

/* A counting sort by bucket, and then an insertion sort of each bucket's few entries. */
void sp_order_entries(sp_vm *vm, const sp_hash_table *table, sp_word *order)
{
    const sp_entries *all = table->entries;
    if (table->size == 0)
        return;
    size_t mask = sp_max(table->buckets, 1) - 1;
    sp_mark mark = vm->m->top;
    uint32_t *ends = SP_ZEROES(vm->m, uint32_t, mask + 2);
    for (size_t i = 0; i < all->end; i++) {
        const sp_word *entry = entry_at(all, i);
        ends[((size_t)folded_hash(entry) & mask) + 1] += entry->integer != SP_REMOVED;
    }
    for (size_t i = 0; i < mask; i++)
        ends[i + 1] += ends[i];
    for (size_t i = 0; i < all->end; i++) {
        sp_word *entry = entry_at(all, i);
        if (entry->integer != SP_REMOVED)
            order[ends[(size_t)folded_hash(entry) & mask]++].object = entry;
    }
    for (size_t bucket = 0, first = 0; bucket < table->buckets; first = ends[bucket++]) {
        __builtin_prefetch(order[sp_min(first + AHEAD_ENTRIES, table->size - 1)].object);
        sort_by_hash(order + first, ends[bucket] - first);
    }
    sp_release_to(vm->m, mark);
}
