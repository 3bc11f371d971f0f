/* shuffle/hash/direct_cache.h: a direct-mapped cache that aggregates short keys straight from a
 * batch's columns.
 *
 * Each key maps to one slot, and the first key to come keeps that slot until the cache is cleared.
 * A key and its aggregate lie together, so a row costs one cache line, with no probing, no full
 * hash and no packing of its value. A row whose key is long, or whose slot is taken, is left to the
 * caller.
 */
#ifndef SPILL_SHUFFLE_HASH_DIRECT_CACHE_H
#define SPILL_SHUFFLE_HASH_DIRECT_CACHE_H

#include "shuffle/hash/aggregation_table.h"
#include "shuffle/hash/key_encoder.h"

typedef struct sp_direct_cache sp_direct_cache;

/* Whether such keys can be short enough, and the aggregate is small and of fixed size. */
bool sp_direct_cache_suits(sp_key_layout layout, const sp_combiner *combiner);

/* Borrows combiner. It starts small, and uses more of its memory as keys come. */
SP_MUST_USE sp_direct_cache *sp_direct_cache_open(sp_env *env, sp_key_layout layout,
                                                  const sp_combiner *combiner, size_t memory_bytes);

/* Accepts NULL. */
void sp_direct_cache_free(sp_direct_cache *cache);

/* Aggregates the rows that hit, and returns the others; NULL on error. The result is valid until
 * the next call, and only while the batch is. */
SP_MUST_USE const sp_batch *sp_direct_cache_absorb(sp_direct_cache *cache, const sp_batch *batch);

size_t sp_direct_cache_keys(const sp_direct_cache *cache);

/* Whether the cache is crowded and has memory to spare, so that clearing it would make it grow. */
bool sp_direct_cache_is_outgrown(const sp_direct_cache *cache);

/* Lists the next partial aggregates, with hashes. *slot starts as 0. False at the end. */
bool sp_direct_cache_next(sp_direct_cache *cache, size_t *slot, sp_records *records);
void sp_direct_cache_clear(sp_direct_cache *cache);

#endif
