/* shuffle/join/sieve.h: the keys of some runs, in memory, so that other rows can stream past them.
 *
 * If the keys fit, the sieve is exact: a table for each run. Otherwise it is a Bloom filter, and
 * only the rows that it catches need to be shuffled. Either way each run has its own share of the
 * memory, so runs are loaded in parallel, in cache, and without locks.
 */
#ifndef SPILL_SHUFFLE_JOIN_SIEVE_H
#define SPILL_SHUFFLE_JOIN_SIEVE_H

#include "shuffle/join/mates.h"
#include "shuffle/hash/runs.h"

typedef enum sp_sieve_kind { SP_SIEVE_NONE, SP_SIEVE_BLOOM, SP_SIEVE_EXACT } sp_sieve_kind;

typedef struct sp_sieve sp_sieve;

/* The best kind that fits in *bytes, which is then set to what it needs. With `joins` the tables
 * of an exact sieve are those of mates.h. */
sp_sieve_kind sp_sieve_choose(const sp_runs *keys, bool joins, size_t *bytes);

/* kind and bytes are as chosen. */
SP_MUST_USE sp_sieve *sp_sieve_open(sp_env *env, sp_cut cut, bool joins, sp_sieve_kind kind,
                                    size_t bytes);
/* Accepts NULL. */
void sp_sieve_free(sp_env *env, sp_sieve *sieve);

/* Each run is loaded once, by any thread, before the first sift. */
SP_MUST_USE bool sp_sieve_load(sp_sieve *sieve, const sp_runs *keys, size_t run,
                               sp_record_reader *reader);

/* Lists the records whose key is surely not in the sieve, and the others. Gives the first number.
 */
size_t sp_sieve_sift(const sp_sieve *sieve, const sp_records *records, uint16_t *passed,
                     uint16_t *caught);

/* These are for an exact sieve. The first is as sp_table_find; there is a table for each run. */
void sp_sieve_find(const sp_sieve *sieve, const sp_records *records, void **states);
const sp_table *sp_sieve_tables(const sp_sieve *sieve);

#endif
