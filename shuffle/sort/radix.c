/* shuffle/sort/radix.c: most significant digit first, where a digit starts at the first bit that
 * varies.
 *
 * Entries whose words are equal skip whatever else their keys share, and load the next word. Only
 * the buckets with at most half of the entries are sorted by recursion, so its depth is logarithmic
 * whatever the keys.
 */
#include "shuffle/sort/radix.h"

enum { DIGIT_BITS_MAX = 11, INSERTION_MAX = 24, PREFETCH_ENTRIES = 32, SMALL_BUCKET = 256 };

typedef struct radix_sorter {
    const char *keys;
    sp_sort_entry *spare;
    uint32_t offsets[1 << DIGIT_BITS_MAX];
} radix_sorter;

/* Entries whose keys are equal in their first `depth` bytes. Their words are the next 8 bytes. */
typedef struct bucket {
    sp_sort_entry *entries;
    size_t count;
    size_t depth;
} bucket;

static void distribute(radix_sorter *it, bucket of, unsigned shift, unsigned bits)
{
    size_t mask = ((size_t)1 << bits) - 1;
    uint32_t *offsets = it->offsets;
    sp_sort_entry *spare = it->spare;
    memset(offsets, 0, (mask + 1) * sizeof *offsets);
    for (size_t i = 0; i < of.count; i++)
        offsets[of.entries[i].word >> shift & mask]++;
    for (uint32_t digit = 0, before = 0; digit <= mask; digit++) {
        uint32_t count = offsets[digit];
        offsets[digit] = before;
        before += count;
    }
    for (size_t i = 0; i < of.count; i++)
        spare[offsets[of.entries[i].word >> shift & mask]++] = of.entries[i];
    memcpy(of.entries, spare, of.count * sizeof *spare);
}

static void insert_each(bucket of)
{
    for (size_t i = 1; i < of.count; i++) {
        sp_sort_entry entry = of.entries[i];
        size_t at = i;
        for (; at > 0 && of.entries[at - 1].word > entry.word; at--)
            of.entries[at] = of.entries[at - 1];
        of.entries[at] = entry;
    }
}

/* Puts first, by length, the keys that ended within the last word, and gives the others. */
static bucket drop_ended(radix_sorter *it, bucket of)
{
    size_t ended = 0;
    for (size_t i = 0; i < of.count; i++) {
        ended += of.entries[i].key_bytes <= of.depth;
        of.entries[i].word = sp_min(of.entries[i].key_bytes, of.depth + 1) + 8 - of.depth;
    }
    distribute(it, of, 0, 4);
    return (bucket){of.entries + ended, of.count - ended, of.depth};
}

/* Moves on from a word that all have in common. Gives the entries that are still to be sorted. */
static bucket descend(radix_sorter *it, bucket of)
{
    size_t shortest = SIZE_MAX;
    size_t longest = 0;
    for (size_t i = 0; i < of.count; i++) {
        shortest = sp_min(shortest, of.entries[i].key_bytes);
        longest = sp_max(longest, of.entries[i].key_bytes);
    }
    of.depth += 8;
    const char *keys = it->keys + of.depth;
    if (shortest > of.depth) {
        size_t shared = shortest - of.depth;
        for (size_t i = 1; i < of.count && shared > 0; i++) {
            __builtin_prefetch(keys +
                               of.entries[sp_min(i + PREFETCH_ENTRIES, of.count - 1)].key_offset);
            shared = sp_shared_bytes(keys + of.entries[0].key_offset,
                                     keys + of.entries[i].key_offset, 0, shared);
        }
        of.depth += shared;
        keys += shared;
    }
    if (shortest == longest && longest <= of.depth)
        return (bucket){0};
    if (shortest <= of.depth)
        of = drop_ended(it, of);
    for (size_t i = 0; i < of.count; i++) {
        __builtin_prefetch(keys +
                           of.entries[sp_min(i + PREFETCH_ENTRIES, of.count - 1)].key_offset);
        sp_sort_entry *entry = &of.entries[i];
        entry->word = sp_sort_word(keys + entry->key_offset, entry->key_bytes - of.depth);
    }
    return of;
}

/* Orders the entries by the high bits of their words, and returns how many low bits it ignored. */
static unsigned divide(radix_sorter *it, bucket of, uint64_t varying)
{
    if (of.count <= INSERTION_MAX) {
        insert_each(of);
        return 0;
    }
    unsigned top = sp_log2(varying) + 1;
    unsigned bits = (unsigned)sp_min(sp_min(sp_log2(of.count) + 1, DIGIT_BITS_MAX), top);
    distribute(it, of, top - bits, bits);
    return top - bits;
}

/* A small bucket cannot hide the wait for its keys, so they are prefetched ahead of it, from
 * `fetched` and before `end`. Returns how far that has come. Unless this is inlined, gcc drops the
 * prefetches. */
SP_INLINE const sp_sort_entry *prefetch_keys(const radix_sorter *it, bucket of,
                                             const sp_sort_entry *fetched, const sp_sort_entry *end)
{
    if (of.count > SMALL_BUCKET || of.entries->key_bytes <= of.depth + 8)
        return fetched;
    const sp_sort_entry *entry = fetched > of.entries ? fetched : of.entries;
    for (; entry < end && entry - of.entries < (ptrdiff_t)of.count + PREFETCH_ENTRIES; entry++) {
        const char *key = it->keys + entry->key_offset;
        __builtin_prefetch(key + of.depth + 8);
        __builtin_prefetch(key + sp_min(entry->key_bytes, of.depth + SP_PAD));
    }
    return entry;
}

static void sort(radix_sorter *it, bucket of)
{
    while (of.count > 1) {
        sp_sort_entry *entries = of.entries;
        uint64_t varying = 0;
        for (size_t i = 1; i < of.count; i++)
            varying |= entries[i].word ^ entries[0].word;
        if (varying == 0) {
            of = descend(it, of);
            continue;
        }
        unsigned shift = divide(it, of, varying);
        bucket largest = {0};
        const sp_sort_entry *fetched = entries;
        for (size_t first = 0, end; first < of.count; first = end) {
            uint64_t digit = entries[first].word >> shift;
            for (end = first + 1; end < of.count && entries[end].word >> shift == digit;)
                end++;
            bucket part = {entries + first, end - first, of.depth};
            if (2 * part.count > of.count) {
                largest = part;
            } else if (part.count > 1) {
                if (of.count > SMALL_BUCKET)
                    fetched = prefetch_keys(it, part, fetched, entries + of.count);
                sort(it, part);
            }
        }
        of = largest;
    }
}

void sp_radix_sort(const char *keys, sp_sort_entry *entries, sp_sort_entry *spare, size_t count)
{
    radix_sorter it;
    it.keys = keys;
    it.spare = spare;
    sort(&it, (bucket){entries, count, 0});
}
