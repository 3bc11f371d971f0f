/* shuffle/hash/hot.h: totals of short keys, straight from a batch's columns.
 *
 * It is a cache, not a table: a key has one place, and gets it if it comes first. The key and its
 * total lie there together, so a row costs one cache line, and no probing, hashing in full or
 * packing of its value. Whatever is long or finds its place taken is left to the caller. */
#ifndef SPILL_SHUFFLE_HASH_HOT_H
#define SPILL_SHUFFLE_HASH_HOT_H

#include "shuffle/hash/key_encoder.h"
#include "shuffle/hash/totals.h"

typedef struct sp_hot sp_hot;

/* Whether there can be one. */
bool sp_hot_suits(sp_key_layout keying, const sp_combiner *combiner);

/* Borrows combiner. It starts small, and uses more of its memory as keys come. */
SP_MUST_USE sp_hot *sp_hot_open(sp_env *env, sp_key_layout keying, const sp_combiner *combiner,
                                size_t memory_bytes);

/* Accepts NULL. */
void sp_hot_free(sp_hot *hot);

/* Gives the rows that are left, which are valid until the next call and while the batch is. */
SP_MUST_USE const sp_batch *sp_hot_absorb(sp_hot *hot, const sp_batch *batch);

size_t sp_hot_keys(const sp_hot *hot);

/* Whether it would be larger if it were cleared now. */
bool sp_hot_is_outgrown(const sp_hot *hot);

/* As sp_totals_next, for partial totals. */
bool sp_hot_next(sp_hot *hot, size_t *place, sp_records *records);
void sp_hot_clear(sp_hot *hot);

#endif
