/* shuffle/sort/radix.c: most significant digit first, where a digit starts at the first bit that
 * varies.
 *
 * Entries whose words are equal skip whatever else their keys share, and load the next word. Only
 * the buckets with at most half of the entries are sorted by recursion, so its depth is logarithmic
 * whatever the keys.
 */
#include "shuffle/sort/radix.h"

enum {
    DIGIT_BITS_MAX = 11,
    INDEX_BITS = 6,
    RANKED_MAX = 1 << INDEX_BITS,
    RANKED_BITS = 31 - INDEX_BITS,
    RANKED_AT_ONCE = 16,
    SWAPPED_MAX = 3,
    PREFETCH_ENTRIES = 32,
    SMALL_BUCKET = 256,
};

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
    uint64_t varying; /* the bits in which their words differ */
} bucket;

static void distribute(radix_sorter *it, bucket of, unsigned shift, unsigned bits)
{
    size_t mask = ((size_t)1 << bits) - 1;
    uint32_t *offsets = it->offsets;
    sp_sort_entry *spare = it->spare;
    memset(offsets, 0, (mask + 1) * sizeof *offsets);
    for (size_t i = 0; i < of.count; i++) {
        spare[i] = of.entries[i];
        offsets[spare[i].word >> shift & mask]++;
    }
    for (uint32_t digit = 0, before = 0; digit <= mask; digit++) {
        uint32_t count = offsets[digit];
        offsets[digit] = before;
        before += count;
    }
    for (size_t i = 0; i < of.count; i++)
        of.entries[offsets[spare[i].word >> shift & mask]++] = spare[i];
}

typedef int32_t four_digits __attribute__((vector_size(16), may_alias));

/* An entry's place is the number of lesser ones. For a few entries, counting those with vectors is
 * quicker than an insertion sort, whose branches cannot be predicted. An entry's index is the end
 * of its digit, so no two are equal. */
static void rank_each(bucket of, unsigned shift)
{
    _Alignas(four_digits) int32_t digits[RANKED_MAX + RANKED_AT_ONCE], ranks[RANKED_MAX];
    sp_sort_entry copies[RANKED_MAX];
    for (size_t i = 0; i < of.count; i++) {
        copies[i] = of.entries[i];
        digits[i] = (int32_t)((copies[i].word >> shift << INDEX_BITS | i) & INT32_MAX);
    }
    memset(digits + of.count, 0, RANKED_AT_ONCE * sizeof *digits);
    for (size_t first = 0; first < of.count; first += RANKED_AT_ONCE) {
        const four_digits *own = (const four_digits *)(digits + first);
        four_digits a = {0}, b = {0}, c = {0}, d = {0};
        /* A comparison that holds gives -1. */
        for (size_t i = 0; i < of.count; i++) {
            a -= own[0] > digits[i];
            b -= own[1] > digits[i];
            c -= own[2] > digits[i];
            d -= own[3] > digits[i];
        }
        memcpy(ranks + first, (four_digits[]){a, b, c, d}, RANKED_AT_ONCE * sizeof *ranks);
    }
    for (size_t i = 0; i < of.count; i++)
        of.entries[ranks[i]] = copies[i];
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
    return (bucket){of.entries + ended, of.count - ended, of.depth, 0};
}

/* Moves past the word that all have in common, and whatever else they share. Gives the entries that
 * are still to be sorted. */
static bucket skip_shared(radix_sorter *it, bucket of)
{
    size_t shortest = SIZE_MAX;
    size_t longest = 0;
    for (size_t i = 0; i < of.count; i++) {
        shortest = sp_min(shortest, of.entries[i].key_bytes);
        longest = sp_max(longest, of.entries[i].key_bytes);
    }
    of.depth += 8;
    if (shortest > of.depth) {
        const char *keys = it->keys + of.depth;
        size_t shared = shortest - of.depth;
        for (size_t i = 1; i < of.count && shared > 0; i++) {
            __builtin_prefetch(keys +
                               of.entries[sp_min(i + PREFETCH_ENTRIES, of.count - 1)].key_offset);
            shared = sp_shared_bytes(keys + of.entries[0].key_offset,
                                     keys + of.entries[i].key_offset, 0, shared);
        }
        of.depth += shared;
    }
    if (shortest == longest && longest <= of.depth)
        return (bucket){0};
    return shortest <= of.depth ? drop_ended(it, of) : of;
}

SP_INLINE bucket load_words(const radix_sorter *it, bucket of)
{
    const char *keys = it->keys + of.depth;
    uint64_t in_any = 0;
    uint64_t in_all = UINT64_MAX;
    for (size_t i = 0; i < of.count; i++) {
        __builtin_prefetch(keys +
                           of.entries[sp_min(i + PREFETCH_ENTRIES, of.count - 1)].key_offset);
        sp_sort_entry *entry = &of.entries[i];
        entry->word = sp_sort_word(keys + entry->key_offset, entry->key_bytes - of.depth);
        in_any |= entry->word;
        in_all &= entry->word;
    }
    of.varying = in_any ^ in_all;
    return of;
}

/* Moves on from a word that all have in common. Usually the next one differs. */
SP_INLINE bucket descend(radix_sorter *it, bucket of)
{
    /* A key that ends within a word is filled up with zeroes. */
    bool none_has_ended = (uint8_t)of.entries->word != 0;
    if (none_has_ended && of.entries->key_bytes > of.depth + 8) {
        of.depth += 8;
        of = load_words(it, of);
        if (of.varying != 0)
            return of;
    }
    return load_words(it, skip_shared(it, of));
}

/* Orders the entries by the high bits of their words, and returns how many low bits it ignored. */
static unsigned divide(radix_sorter *it, bucket of)
{
    unsigned top = sp_log2(of.varying) + 1;
    if (of.count <= RANKED_MAX) {
        unsigned shift = top - (unsigned)sp_min(top, RANKED_BITS);
        rank_each(of, shift);
        return shift;
    }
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

SP_INLINE void sort_pair(const radix_sorter *it, sp_sort_entry *pair, size_t depth)
{
    sp_sort_entry a = pair[0], b = pair[1];
    bool swaps = a.word > b.word;
    if (a.word == b.word) {
        const uint8_t *x = (const uint8_t *)it->keys + a.key_offset;
        const uint8_t *y = (const uint8_t *)it->keys + b.key_offset;
        size_t most = sp_min(a.key_bytes, b.key_bytes);
        size_t shared = sp_shared_bytes((const char *)x, (const char *)y, depth + 8, most);
        swaps = shared == most ? a.key_bytes > b.key_bytes : x[shared] > y[shared];
    }
    pair[swaps] = a;
    pair[!swaps] = b;
}

/* Sorts two or three entries. */
SP_INLINE void sort_few(const radix_sorter *it, bucket of)
{
    sort_pair(it, of.entries, of.depth);
    if (of.count > 2) {
        sort_pair(it, of.entries + 1, of.depth);
        sort_pair(it, of.entries, of.depth);
    }
}

static void sort(radix_sorter *it, bucket of)
{
    while (of.count > 1) {
        if (of.varying == 0) {
            of = descend(it, of);
            continue;
        }
        sp_sort_entry *entries = of.entries;
        uint64_t ignored = (UINT64_C(1) << divide(it, of)) - 1;
        bucket largest = {0};
        const sp_sort_entry *fetched = entries;
        for (size_t first = 0, end; first < of.count; first = end) {
            bucket part = {entries + first, 0, of.depth, 0};
            uint64_t word = entries[first].word;
            for (end = first + 1; end < of.count && (entries[end].word ^ word) <= ignored; end++)
                part.varying |= entries[end].word ^ word;
            part.count = end - first;
            if (part.count == 1)
                continue;
            if (of.count > SMALL_BUCKET)
                fetched = prefetch_keys(it, part, fetched, entries + of.count);
            if (part.count <= SWAPPED_MAX)
                sort_few(it, part);
            else if (2 * part.count > of.count)
                largest = part;
            else
                sort(it, part);
        }
        of = largest;
    }
}

void sp_radix_sort(const char *keys, sp_sort_entry *entries, sp_sort_entry *spare, size_t count)
{
    radix_sorter it;
    it.keys = keys;
    it.spare = spare;
    bucket all = {entries, count, 0, 0};
    for (size_t i = 1; i < count; i++)
        all.varying |= entries[i].word ^ entries[0].word;
    sort(&it, all);
}
