/* shuffle/join/key_filter.h: the keys of some runs, in memory, so that other rows can stream past
 * them.
 *
 * If the keys fit, the sieve is exact: a table for each run. Otherwise it is a Bloom filter, and
 * only the rows that it catches need to be shuffled. Either way each run has its own share of the
 * memory, so runs are loaded in parallel, in cache, and without locks.
 */
#ifndef SPILL_SHUFFLE_JOIN_KEY_FILTER_H
#define SPILL_SHUFFLE_JOIN_KEY_FILTER_H

#include "shuffle/hash/runs.h"
#include "shuffle/join/mates.h"

typedef enum sp_key_filter_kind {
    SP_KEY_FILTER_NONE,
    SP_KEY_FILTER_BLOOM,
    SP_KEY_FILTER_EXACT
} sp_key_filter_kind;

typedef struct sp_key_filter sp_key_filter;

/* The best kind that fits in *bytes, which is then set to what it needs. With `joins` the tables
 * of an exact sieve are those of mates.h. */
sp_key_filter_kind sp_key_filter_choose(const sp_runs *keys, bool joins, size_t *bytes);

/* kind and bytes are as chosen. */
SP_MUST_USE sp_key_filter *sp_key_filter_open(sp_env *env, sp_cut cut, bool joins,
                                              sp_key_filter_kind kind, size_t bytes);
/* Accepts NULL. */
void sp_key_filter_free(sp_env *env, sp_key_filter *sieve);

/* Each run is loaded once, by any thread, before the first sift. */
SP_MUST_USE bool sp_key_filter_load(sp_key_filter *sieve, const sp_runs *keys, size_t run,
                                    sp_record_reader *reader);

/* Lists the records whose key is surely not in the sieve, and the others. Gives the first number.
 */
size_t sp_key_filter_sift(const sp_key_filter *sieve, const sp_records *records, uint16_t *passed,
                          uint16_t *caught);

/* These are for an exact sieve. The first is as sp_table_find; there is a table for each run. */
void sp_key_filter_find(const sp_key_filter *sieve, const sp_records *records, void **states);
const sp_table *sp_key_filter_tables(const sp_key_filter *sieve);

#endif
