/* shuffle/hash/totals.h: one value for each key, combined from all that are added, in bounded memory.
 *
 * The same code takes a dataset's records and the partial totals that it gave out earlier.
 */
#ifndef SPILL_SHUFFLE_HASH_TOTALS_H
#define SPILL_SHUFFLE_HASH_TOTALS_H

#include "shuffle/hash/lanes.h"
#include "shuffle/hash/merge.h"
#include "shuffle/hash/table.h"

typedef struct sp_combiner {
    enum {
        SP_COMBINE_NOTHING, /* keys only */
        SP_COMBINE_COUNT,   /* a record without a value counts 1 */
        SP_COMBINE_FIELDS,  /* values are 8-byte fields, each with its fold */
        SP_COMBINE_MERGE,   /* values are any bytes */
        SP_COMBINE_SKETCH,  /* values are sketches, and a final total is an estimate, as a Long */
    } kind;

    size_t width;
    const sp_fold *folds;

    sp_merge_fn *merge;
    void *merge_arg;

    unsigned precision; /* of a sketch */
} sp_combiner;

/* Whether a total lies outside its state. */
static inline bool sp_combiner_merges(const sp_combiner *combiner)
{
    return combiner->kind == SP_COMBINE_MERGE || combiner->kind == SP_COMBINE_SKETCH;
}

size_t sp_combiner_state_bytes(const sp_combiner *combiner);

/* Makes a zeroed state that of no values. */
void sp_combiner_start(const sp_combiner *combiner, int64_t *state);

typedef struct sp_totals sp_totals;

SP_MUST_USE sp_totals *sp_totals_open(sp_env *env, const sp_combiner *combiner,
                                      size_t memory_bytes);
/* Accepts NULL. */
void sp_totals_free(sp_totals *totals);

SP_MUST_USE bool sp_totals_clear(sp_totals *totals, size_t expected_count);
const sp_table *sp_totals_table(const sp_totals *totals);

/* Whether to add these records. With at most one key it always is: dividing them could not help. */
bool sp_totals_accepts(const sp_totals *totals, const sp_records *records);
SP_MUST_USE bool sp_totals_add(sp_totals *totals, const sp_records *records);

/* Whether values alone have used up the memory. */
bool sp_totals_overgrown(const sp_totals *totals);

/* Adds only the records whose key is there already, and leaves the others in records. */
SP_MUST_USE bool sp_totals_absorb(sp_totals *totals, sp_records *records);

/* Drops what a value need not store. The records are valid until the next call. */
void sp_totals_shorten(sp_totals *totals, sp_records *records);

/* Lists the totals, from *place, which starts as 0: partial ones to add again, with hashes, or
 * final ones as packed rows. False at the end, and on error: a sum that does not fit a Long. */
SP_MUST_USE bool sp_totals_next(sp_totals *totals, size_t *place, bool final, sp_records *records);

#endif
