#include "formats/parquet/write/dictionary.h"

#include "base/hash.h"
#include "formats/parquet/write/plain.h"

enum {
    ENTRIES_MAX = UINT16_MAX,
    /* A reader has to hold the whole dictionary of each column that it reads. */
    ENTRY_BYTES_MAX = 1 << 20,
    SLOTS_MIN = 64,
    /* A collision costs a mispredicted branch, so the table is sparse, and more so while small. */
    SLOTS_PER_ENTRY = 4,
    FEW_ENTRIES = 256,
    SLOTS_PER_FEW_ENTRY = 16,
    VALUES_AT_ONCE = 128,
};

/* A value, with its first sixteen bytes ready to hash and compare. */
typedef struct dictionary_key {
    spill_str bytes;
    uint64_t low;
    uint64_t high;
} dictionary_key;

SP_INLINE dictionary_key key_of(spill_str bytes, size_t width)
{
    if (width == sizeof(uint32_t))
        return (dictionary_key){bytes, sp_load32(bytes.ptr), 0};
    if (width == sizeof(uint64_t))
        return (dictionary_key){bytes, sp_load64(bytes.ptr), 0};
    size_t len = sp_min(bytes.len, SP_SHORT_KEY_BYTES);
    return (dictionary_key){bytes, sp_short_key_word(bytes.ptr, len, 0),
                            sp_short_key_word(bytes.ptr, len, 1)};
}

SP_INLINE size_t hash_of(dictionary_key key)
{
    return (key.bytes.len <= SP_SHORT_KEY_BYTES ? sp_mix_words(key.low, key.high)
                                                : sp_checksum(key.bytes.ptr, key.bytes.len, 0)) >>
           20;
}

SP_INLINE spill_str value_at(const char *entries, const uint32_t *offsets, size_t index,
                             size_t width)
{
    if (width > 0)
        return (spill_str){entries + index * width, width};
    const char *entry = entries + offsets[index];
    return (spill_str){entry + SP_LENGTH_BYTES, sp_load32(entry)};
}

SP_INLINE bool is_same(dictionary_key key, spill_str value, size_t width)
{
    dictionary_key other = key_of((spill_str){value.ptr, key.bytes.len}, width);
    return ((key.low ^ other.low) | (key.high ^ other.high) | (key.bytes.len ^ value.len)) == 0 &&
           (value.len <= SP_SHORT_KEY_BYTES || memcmp(value.ptr, key.bytes.ptr, value.len) == 0);
}

static bool grow_table(sp_env *env, sp_dictionary_encoder *it, size_t width)
{
    size_t slot_count = sp_max(SLOTS_MIN, 2 * it->slots.bytes / sizeof(uint16_t));
    it->slots.bytes = 0;
    uint16_t *slots = (uint16_t *)sp_granted_room(env, &it->slots, slot_count * sizeof *slots);
    if (slots == NULL)
        return false;
    memset(slots, 0, it->slots.bytes = slot_count * sizeof *slots);
    for (size_t i = 0; i < it->count; i++) {
        size_t at = hash_of(key_of(value_at(it->entries.data, it->offsets.data, i, width), width));
        while (slots[at &= slot_count - 1] != 0)
            at++;
        slots[at] = (uint16_t)(i + 1);
    }
    return true;
}

static bool add_entry(sp_env *env, sp_dictionary_encoder *it, spill_str value, size_t width,
                      uint16_t *slot)
{
    size_t bytes = width > 0 ? width : SP_LENGTH_BYTES + value.len;
    if (it->count == ENTRIES_MAX || it->entries.bytes + bytes > ENTRY_BYTES_MAX)
        return false;
    char *entry = sp_granted_room(env, &it->entries, bytes);
    char *offset = width > 0 ? entry : sp_granted_room(env, &it->offsets, sizeof(uint32_t));
    if (entry == NULL || offset == NULL)
        return false;
    if (width > 0) {
        sp_copy_padded(entry, value.ptr, width);
    } else {
        sp_plain_put_string(entry, value);
        memcpy(offset, &it->entries.bytes, sizeof(uint32_t));
        it->offsets.bytes += sizeof(uint32_t);
    }
    it->entries.bytes += bytes;
    *slot = (uint16_t)++it->count;
    size_t wanted = it->count * (it->count <= FEW_ENTRIES ? SLOTS_PER_FEW_ENTRY : SLOTS_PER_ENTRY);
    return wanted * sizeof *slot <= it->slots.bytes || grow_table(env, it, width);
}

SP_INLINE spill_str given_at(const void *values, size_t index, size_t width)
{
    return width > 0 ? value_at(values, NULL, index, width) : ((const spill_str *)values)[index];
}

/* The other columns push a dictionary out of the cache between one batch and the next. So this
 * fetches the slots of many values, and then their entries, without waiting for any. */
SP_INLINE void fetch_entries(const sp_dictionary_encoder *it, const void *values, size_t count,
                             size_t width, uint32_t *hashes)
{
    const uint16_t *slots = it->slots.data;
    const size_t mask = it->slots.bytes / sizeof *slots - 1;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)hash_of(key_of(given_at(values, i, width), width));
        __builtin_prefetch(&slots[hashes[i] & mask]);
    }
    for (size_t i = 0; it->count > FEW_ENTRIES && i < count; i++) {
        size_t slot = slots[hashes[i] & mask];
        __builtin_prefetch(
            value_at(it->entries.data, it->offsets.data, slot - (slot > 0), width).ptr);
    }
}

SP_INLINE size_t encode(sp_env *env, sp_dictionary_encoder *it, const void *values, size_t count,
                        size_t width, uint16_t *indexes)
{
    uint32_t hashes[VALUES_AT_ONCE];
    fetch_entries(it, values, count, width, hashes);
    /* The inner loop runs until a value is new, since adding that may move the arrays. */
    for (size_t i = 0;; indexes[i++] = (uint16_t)(it->count - 1)) {
        const char *entries = it->entries.data;
        const uint32_t *offsets = it->offsets.data;
        uint16_t *slots = it->slots.data;
        size_t mask = it->slots.bytes / sizeof *slots - 1;
        for (;; i++) {
            if (i == count)
                return count;
            spill_str value = given_at(values, i, width);
            dictionary_key key = key_of(value, width);
            size_t at = hashes[i] & mask;
            while (
                slots[at] != 0 &&
                SP_RARELY(!is_same(key, value_at(entries, offsets, slots[at] - 1U, width), width)))
                at = (at + 1) & mask;
            if (SP_RARELY(slots[at] == 0)) {
                if (!add_entry(env, it, value, width, &slots[at]))
                    return i;
                break;
            }
            indexes[i] = slots[at] - 1;
        }
    }
}

static size_t encode_some(sp_env *env, sp_dictionary_encoder *dictionary, const void *values,
                          size_t count, size_t width, uint16_t *indexes)
{
    switch (width) {
    case 0:
        return encode(env, dictionary, values, count, 0, indexes);
    case sizeof(uint32_t):
        return encode(env, dictionary, values, count, sizeof(uint32_t), indexes);
    case sizeof(uint64_t):
        return encode(env, dictionary, values, count, sizeof(uint64_t), indexes);
    default:
        return encode(env, dictionary, values, count, width, indexes);
    }
}

size_t sp_dictionary_encode(sp_env *env, sp_dictionary_encoder *dictionary, const void *values,
                            size_t count, size_t width, uint16_t *indexes)
{
    if (dictionary->slots.bytes == 0 && !grow_table(env, dictionary, width))
        return 0;
    const size_t cell_bytes = width > 0 ? width : sizeof(spill_str);
    size_t done = 0;
    for (size_t end = 0; done == end && done < count;) {
        end = sp_min(done + VALUES_AT_ONCE, count);
        done += encode_some(env, dictionary, (const char *)values + done * cell_bytes, end - done,
                            width, indexes + done);
    }
    return done;
}

spill_str sp_dictionary_entry(const sp_dictionary_encoder *dictionary, size_t index, size_t width)
{
    spill_str value = value_at(dictionary->entries.data, dictionary->offsets.data, index, width);
    return width > 0 ? value
                     : (spill_str){value.ptr - SP_LENGTH_BYTES, value.len + SP_LENGTH_BYTES};
}

void sp_dictionary_encoder_clear(sp_dictionary_encoder *dictionary)
{
    dictionary->count = dictionary->entries.bytes = dictionary->offsets.bytes = 0;
    if (dictionary->slots.bytes > 0)
        memset(dictionary->slots.data, 0, dictionary->slots.bytes);
}

void sp_dictionary_encoder_free(sp_env *env, sp_dictionary_encoder *dictionary)
{
    sp_buffer_free(env, &dictionary->entries);
    sp_buffer_free(env, &dictionary->offsets);
    sp_buffer_free(env, &dictionary->slots);
    dictionary->count = 0;
}
