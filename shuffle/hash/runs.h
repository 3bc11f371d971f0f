/* shuffle/hash/runs.h: records grouped by ranges of their key's hash.
 *
 * The high half of a hash, as a fraction, times the number of partitions, is a position in
 * 32.32 fixed point whose whole part is the partition. A run is the positions that agree above
 * bit `shift`. So a shift of 32 makes one run for each partition, each bit less halves the runs,
 * and each bit more joins neighbours: the fan-out can follow the budget while the partition of
 * a record never does.
 */
#ifndef SPILL_SHUFFLE_HASH_RUNS_H
#define SPILL_SHUFFLE_HASH_RUNS_H

#include "partition/records.h"

enum { SP_PARTITION_SHIFT = 32 };

typedef struct sp_cut {
    uint64_t partitions; /* below 2^31 */
    unsigned shift;
    uint64_t seed;
} sp_cut;

SP_INLINE size_t sp_cut_run(sp_cut cut, uint64_t hash)
{
    return (hash >> 32) * cut.partitions >> cut.shift;
}

static inline size_t sp_cut_runs(sp_cut cut)
{
    return (((cut.partitions << 32) - 1) >> cut.shift) + 1;
}

/* The finest cut that has no more than so many runs. */
sp_cut sp_cut_within(size_t partitions, size_t runs_max);

typedef struct sp_runs {
    size_t holders;
    sp_store *store;
    sp_cut cut;
    bool with_values;
    size_t parts;            /* a run has one sequence from each of its writers */
    sp_sequence sequences[]; /* by run, then by part */
} sp_runs;

/* Starts empty, with one holder. */
SP_MUST_USE sp_runs *sp_runs_open(sp_env *env, sp_scratch *scratch, sp_cut cut, size_t parts,
                                  bool with_values);

/* Both accept NULL, and are for the thread that opened the runs. */
sp_runs *sp_runs_hold(sp_runs *runs);
void sp_runs_release(sp_env *env, sp_runs *runs);

/* The rows and bytes of the runs from first up to end. */
sp_sequence sp_runs_size(const sp_runs *runs, size_t first, size_t end);

void sp_runs_start(const sp_runs *runs, size_t run, sp_record_reader *reader);

/* As sp_record_reader_next, and hashes the keys. */
SP_MUST_USE bool sp_runs_next(sp_record_reader *reader, uint64_t seed, sp_records *records);

#endif
