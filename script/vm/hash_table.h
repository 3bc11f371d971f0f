/* script/vm/hash_table.h: the table behind the mutable hash maps and sets.
 *
 * Scala chains objects from an array of buckets. That costs a cache miss for each link, in a
 * look-up and again in each collection. Here the entries lie side by side in the order of their
 * arrival, on pages that a large table never copies. They are found through slots, by linear
 * probing:
 *
 *     an entry    the key's hash, or SP_REMOVED | the key | the value
 *     a slot      0, or 32 bits: a tag that is made of the hash | the entry's index + 1
 *
 * Scala's buckets are only counted. Its order follows from that count, and is worked out when it is
 * asked for: by bucket, then by hash, then by arrival.
 */
#ifndef SPILL_SCRIPT_VM_HASH_TABLE_H
#define SPILL_SCRIPT_VM_HASH_TABLE_H

#include "script/vm/state.h"

#define SP_REMOVED INT64_MIN

/* An object of the class in script/library/scala/hash_table.scala. */
typedef struct __attribute__((may_alias)) sp_hash_table {
    uint64_t header;
    size_t buckets; /* a power of two, or 0 to keep the order of arrival */
    size_t size;
    struct sp_entries *entries; /* in the heap, or NULL if there has been none */
} sp_hash_table;

static inline sp_hash_table *sp_hash_table_in(sp_word *object)
{
    return (sp_hash_table *)(void *)object;
}

static inline size_t sp_entry_words(const sp_ty *table)
{
    return 1 + table->parts[0]->words + table->parts[1]->words;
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
void sp_prefetch_keys(const sp_hash_table *table, const spill_str *keys, size_t count);

/* Gives the next entry that has this hash, or NULL. *slot is that of the last one, and starts as
 * -1. */
sp_word *sp_probe(const sp_hash_table *table, int64_t hash, int64_t *slot);

/* Makes new slots, with room for so many more entries. */
void sp_reserve_entries(sp_vm *vm, sp_hash_table *table, size_t more);

/* The entry's key must be new, and what it points to in the heap. */
void sp_add_entry(sp_vm *vm, sp_hash_table *table, const sp_word *entry);
void sp_remove_entry(sp_hash_table *table, sp_word *entry);

/* Gives the address of each entry, in Scala's order. */
void sp_order_entries(sp_vm *vm, const sp_hash_table *table, sp_word *order);

#endif
