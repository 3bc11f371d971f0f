/* script/vm/hash_table.h: the table behind the mutable hash maps and sets.
 *
 * Scala chains objects from an array of buckets. That costs a cache miss for each link, in a
 * look-up and again in each collection. Here the entries lie in one array in the order of their
 * arrival, and are found through slots, by linear probing:
 *
 *     an entry    the key's hash, or SP_REMOVED | the key | the value
 *     a slot      0, or the hash's tag << 32 | the entry's index + 1
 *     a cursor    the slot's position << 32 | the entry's index
 *
 * Scala's buckets are only counted. Its order follows from that count, and is worked out when it is
 * asked for: by bucket, then by hash, then by arrival.
 */
#ifndef SPILL_SCRIPT_VM_HASH_TABLE_H
#define SPILL_SCRIPT_VM_HASH_TABLE_H

#include "script/vm/state.h"

#define SP_REMOVED INT64_MIN

typedef struct sp_slots {
    size_t count;
    uint64_t each[];
} sp_slots;

/* An object of the class in script/library/scala/hash_table.scala. */
typedef struct __attribute__((may_alias)) sp_hash_table {
    uint64_t header;
    size_t buckets;   /* a power of two, or 0 to keep the order of arrival */
    sp_word *entries; /* an array object */
    size_t size;
    size_t end;      /* of the entries that are used, with the removed ones */
    sp_slots *slots; /* in the heap, or NULL if there has been no entry */
} sp_hash_table;

static inline sp_hash_table *sp_hash_table_in(sp_word *object)
{
    return (sp_hash_table *)(void *)object;
}

static inline sp_word *sp_entry_at(const sp_hash_table *table, size_t entry_words, uint64_t cursor)
{
    return table->entries + 2 + (uint32_t)cursor * entry_words;
}

/* Java's hash of eight ASCII characters. Neighbours are combined in all pairs at once. */
SP_INLINE uint32_t sp_hash_eight(uint64_t chars)
{
    uint64_t twos = (chars & 0x00FF00FF00FF00FF) * 31 + (chars >> 8 & 0x00FF00FF00FF00FF);
    uint64_t fours = (twos & 0x0000FFFF0000FFFF) * 31 * 31 + (twos >> 16 & 0x0000FFFF0000FFFF);
    return (uint32_t)(fours * 31 * 31 * 31 * 31 + (fours >> 32));
}

/* Sets Java's hash of a padded text, unless that is not ASCII. */
SP_INLINE bool sp_hash_ascii(spill_str text, int64_t *to)
{
    /* Zeroes in front change no hash, and make the length a multiple of eight. */
    size_t at = (text.len - 1) % 8 + 1;
    uint64_t seen = text.len > 0 ? sp_load64(text.ptr) << 8 * (8 - at) : 0;
    uint32_t hash = sp_hash_eight(seen);
    for (; at < text.len; at += 8) {
        uint64_t chars = sp_load64(text.ptr + at);
        hash = hash * (31U * 31 * 31 * 31 * 31 * 31 * 31 * 31) + sp_hash_eight(chars);
        seen |= chars;
    }
    if (seen & 0x8080808080808080)
        return false;
    *to = (int32_t)hash;
    return true;
}

/* A smaller table stays in the cache. */
enum { SP_PREFETCHED_KEYS = 32, SP_PREFETCHED_FROM_ENTRIES = 1 << 14 };

/* Fetches into the cache what the look-ups of some Strings will read. Each waits for a slot, then
 * for an entry and then for its text, and here they all wait together. */
void sp_prefetch_keys(const sp_hash_table *table, size_t entry_words, const spill_str *keys,
                      size_t count);

/* Gives the next entry that has this hash, or -1. Start with a cursor of -1. */
int64_t sp_probe(const sp_hash_table *table, size_t entry_words, int64_t hash, int64_t cursor);

/* The entry's key must be new, and what it points to in the heap. Cursors do not outlast either of
 * these calls. */
void sp_add_entry(sp_vm *vm, sp_hash_table *table, const sp_word *entry);
void sp_remove_entry(sp_vm *vm, sp_hash_table *table, uint64_t cursor);

/* Gives the index of each entry, in Scala's order. */
void sp_order_entries(sp_vm *vm, const sp_hash_table *table, sp_word *order);

/* Gives a copy to freeze, in temporary memory. It has just the entries, in order, so that equal
 * tables are stored alike. A thawed one needs sp_restore_table. */
const sp_word *sp_bare_table(sp_vm *vm, const sp_hash_table *table);
void sp_restore_table(sp_vm *vm, sp_hash_table *table);

#endif
