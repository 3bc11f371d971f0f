/* ops/wide/key_sort.h: an external sort by hash and key, which brings each key's values together in
 * the input's order. It is behind the groupings, and the joins and reductions that keep an order.
 *
 * A piece is a range of hashes, as in shuffle/hash/runs.h. So the order of the keys does not depend
 * on the number of pieces.
 */
#ifndef SPILL_OPS_WIDE_KEY_SORT_H
#define SPILL_OPS_WIDE_KEY_SORT_H

#include "ops/wide/external_sort.h"
#include "shuffle/sort/pregrouper.h"

/* A step's state, or the first member of it. */
typedef struct sp_key_sort {
    sp_external_sort sort;
    sp_partitioning partitioning;
} sp_key_sort;

/* An operator's prepare and partition_of methods. Its plan and release are the external sort's. */
bool sp_key_sort_prepare(sp_step *step);
size_t sp_key_sort_partition_of(const sp_step *step, size_t piece);

/* Reads the items of a piece, one for each value. */
typedef struct sp_key_reader {
    const sp_merged *merged;
    size_t at; /* the items that are ready are those from `at` up to `end`; the caller moves `at` */
    size_t end;
    sp_env *env;
    sp_partitioning partitioning;
    size_t piece;
    bool ended; /* the piece has no items after those */
    sp_merge_cursor *cursor;
    sp_ungrouper ungrouper;
} sp_key_reader;

/* The reader starts as all zeroes. A failure is left in env, and closing is legal at any point. */
void sp_key_reader_open(sp_key_reader *reader, const sp_step *step, sp_env *env);
void sp_key_reader_close(sp_key_reader *reader);
SP_MUST_USE bool sp_key_reader_seek(sp_key_reader *reader, size_t piece);
/* Reads on, unless items are ready. Returns false at the end of the piece and on error. */
SP_MUST_USE bool sp_key_reader_fill(sp_key_reader *reader);

/* The packed key of an item, without the hash in front of it. */
static inline spill_str sp_key_reader_key(const sp_key_reader *reader, size_t item)
{
    spill_str key = reader->merged->keys[item];
    return (spill_str){key.ptr + SP_SORTER_HASH_BYTES, key.len - SP_SORTER_HASH_BYTES};
}

#endif
