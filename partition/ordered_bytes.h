/* partition/ordered_bytes.h: writes a value as bytes that compare as partition/compare.h does.
 *
 *     Long, Double   8 bytes, big-endian, from the least number up
 *     Boolean        1 byte
 *     String         its bytes, with 1 after each 0, and then 0 0
 *     Option         0, or 1 and the item
 *     List           its length as a Long, 0, and the items
 *
 * The bytes depend on the content alone, so they serve both to sort and to digest a list. As a list
 * may be larger than memory, only the first bytes go to a key, and the rest are handed on in
 * chunks.
 */
#ifndef SPILL_PARTITION_ORDERED_BYTES_H
#define SPILL_PARTITION_ORDERED_BYTES_H

#include "partition/batch.h"

enum { SP_ORDERED_CHUNK_BYTES = 4096 };

typedef struct sp_ordered_writer {
    sp_env *env;
    spill_str key;
    size_t key_room_bytes; /* how many more bytes go to the key */
    /* Receives the bytes after those. All chunks but the last are full. */
    void (*take)(struct sp_ordered_writer *writer, spill_str chunk);
    size_t chunk_bytes;
    char chunk[SP_ORDERED_CHUNK_BYTES];
} sp_ordered_writer;

/* Writes one cell, to its last chunk. A failure to read a stored list is left in env. */
void sp_write_ordered(sp_ordered_writer *writer, const sp_batch *batch, size_t field, size_t row);

/* Lengthens a key. While it has no memory yet, this only measures. */
SP_INLINE void sp_key_append(spill_str *key, const void *data, size_t bytes)
{
    if (key->ptr != NULL)
        memcpy((char *)key->ptr + key->len, data, bytes);
    key->len += bytes;
}

/* The word whose bytes in memory are those of a Long. */
SP_INLINE uint64_t sp_ordered_word(int64_t number)
{
    return __builtin_bswap64((uint64_t)number ^ UINT64_C(1) << 63);
}

#endif
