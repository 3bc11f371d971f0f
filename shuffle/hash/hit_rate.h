/* shuffle/hash/hit_rate.h: decides whether a pre-aggregating table or cache still saves work.
 *
 * Skewed keys are mostly in the table by the time it is full, so it goes on hitting and is kept.
 * Clustered keys hit while it fills but not afterwards, so it is flushed and starts over at once.
 * Keys that hardly repeat bypass it, for longer each time.
 */
#ifndef SPILL_SHUFFLE_HASH_HIT_RATE_H
#define SPILL_SHUFFLE_HASH_HIT_RATE_H

#include "base/env.h"

typedef struct sp_hit_count {
    uint64_t rows;
    uint64_t absorbed; /* as a hit or as a new key */
} sp_hit_count;

/* Starts as all zeroes. */
typedef struct sp_hit_rate {
    sp_hit_count lifetime; /* since the table was last empty */
    sp_hit_count window;
    uint64_t bypass_rows; /* how many more rows are to bypass it */
    uint64_t last_bypass_rows;
} sp_hit_rate;

/* Whether a batch of so many rows should bypass the table. Counts them if so. */
bool sp_hit_rate_bypasses(sp_hit_rate *rate, size_t rows);

/* Records how a batch fared. Returns false once the table should be flushed. */
bool sp_hit_rate_note(sp_hit_rate *rate, sp_hit_count batch);

/* Call when flushing a table that holds `keys` keys. Decides how many rows will bypass it. */
void sp_hit_rate_restart(sp_hit_rate *rate, size_t keys);

#endif
