/* storage/block.h: the one stored format: checksummed blocks, and sequences of them.
 *
 * A block is a header and a payload. Integers are little-endian.
 *
 *     u64 checksum | u32 stored_bytes | u32 raw_bytes | u32 rest_bytes | u16 version | u16 kind
 *
 * The payload is lz4, or raw when the two sizes are equal. The checksum is the XXH3 of all
 * that follows it, so damage is caught before decompression, which alone would miss most of it.
 *
 * A sequence is a series of chunks. A chunk is one data block or, if it is too long for that,
 * several: rest_bytes says how much of it is still to come. The blocks are the leaves of a tree
 * of index blocks, whose payloads are arrays of sp_ref. So a sequence of any length is known by
 * one reference, and takes next to no memory to write or read.
 */
#ifndef SPILL_STORAGE_BLOCK_H
#define SPILL_STORAGE_BLOCK_H

#include "base/env.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored integers are little-endian");

enum {
    SP_FORMAT_VERSION = 1,
    SP_BLOCK_BYTES_MAX = 256 << 10,
    SP_INDEX_REFS = 128,
    SP_INDEX_LEVELS = 6,
};

typedef enum sp_block_kind {
    SP_BLOCK_DATA = 1,
    SP_BLOCK_INDEX,
    /* A copy of a catalogue entry, after its piece's blocks, by which a segment describes itself.
     * rest_bytes is the low half of its own offset there, so that data cannot pass for one. */
    SP_BLOCK_ENTRY,
} sp_block_kind;

typedef struct sp_block_header {
    uint64_t checksum;
    uint32_t stored_bytes;
    uint32_t raw_bytes;
    uint32_t rest_bytes;
    uint16_t version;
    uint16_t kind;
} sp_block_header;

/* Where a block is. */
typedef struct sp_ref {
    union {
        uint64_t offset;
        const char *memory;
    };
    uint32_t bytes; /* with the header */
    uint16_t file;  /* counted from 1 within its store; 0 is memory */
    uint16_t kind;
} sp_ref;

/* All zeroes is the empty sequence. */
typedef struct sp_sequence {
    sp_ref root;
    uint64_t rows;
    uint64_t bytes; /* of its chunks */
} sp_sequence;

/* Writes a block to out, which has room for the header and header.raw_bytes; gives its size.
 * With lz4 it is compressed, if that saves enough to pay for decompressing. */
size_t sp_block_encode(char *out, sp_block_header header, const char *raw, bool lz4);

/* Whether a whole, sound block starts at data and ends within bytes. Fills in header. */
bool sp_block_check(const char *data, size_t bytes, sp_block_header *header);

/* Writes the raw_bytes of a checked block to out. */
SP_MUST_USE bool sp_block_decode(const char *data, const sp_block_header *header, char *out);

#endif
