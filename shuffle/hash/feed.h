/* shuffle/hash/feed.h: one worker's side of the first half of a shuffle.
 *
 * Tables absorb the keys that repeat, for as long as that pays, and the rest is scattered.
 * Call order: open, add repeatedly, finish, free. Free is legal at any point.
 */
#ifndef SPILL_SHUFFLE_HASH_FEED_H
#define SPILL_SHUFFLE_HASH_FEED_H

#include "shuffle/hash/key_encoder.h"
#include "shuffle/hash/runs.h"
#include "shuffle/hash/totals.h"

typedef struct sp_feed sp_feed;

/* How many runs to cut about so many bytes into, when each worker's feed has share_bytes. */
size_t sp_feed_fan_out(uint64_t bytes, size_t share_bytes, size_t workers);

/* Writes the worker's part of runs, which it borrows. Without a combiner every record is kept. */
SP_MUST_USE sp_feed *sp_feed_open(sp_env *env, sp_runs *runs, sp_key_layout keying,
                                  const sp_combiner *combiner);
SP_MUST_USE bool sp_feed_add(sp_feed *feed, const sp_batch *batch);

/* Frees what it took for large records. */
void sp_feed_trim(sp_feed *feed);

SP_MUST_USE bool sp_feed_finish(sp_feed *feed);
/* Accepts NULL. */
void sp_feed_free(sp_feed *feed);

#endif
