/* shuffle/sort/sorter.h: one thread's records into sorted runs, and many runs into few enough to merge.
 *
 * Call order: open; add records or runs; finish; free. Free is legal at any point.
 * Equal keys stay in the order in which they were added, so tags must not fall.
 */
#ifndef SPILL_SHUFFLE_SORT_SORTER_H
#define SPILL_SHUFFLE_SORT_SORTER_H

#include "shuffle/sort/schedule.h"

enum { SP_SORTER_HASH_BYTES = 4 };

typedef struct sp_sorter_options {
    sp_store *store; /* borrowed */
    size_t tag_bytes;
    uint64_t most; /* the items that are wanted, from the first */
    size_t memory_bytes;
} sp_sorter_options;

typedef struct sp_sorter sp_sorter;

SP_MUST_USE sp_sorter *sp_sorter_open(sp_env *env, sp_sorter_options options);
/* Accepts NULL. */
void sp_sorter_free(sp_sorter *sorter);

/* If the records have hashes, each key gets the high half of its hash in front, big-endian. */
SP_MUST_USE bool sp_sorter_add(sp_sorter *sorter, const sp_records *records, uint32_t tag);
SP_MUST_USE bool sp_sorter_add_runs(sp_sorter *sorter, const sp_sorted_run *runs, size_t count);

/* Whether the records that are in no run yet are twice as many as are wanted, and worth a run. */
bool sp_sorter_has_surplus(const sp_sorter *sorter);

/* Makes a run of those records, of which there must be some. *last is valid until the next call. */
SP_MUST_USE bool sp_sorter_cut(sp_sorter *sorter, sp_item *last);

/* Whether a run that was cut now would be nearly as long as any. */
bool sp_sorter_is_nearly_full(const sp_sorter *sorter);
size_t sp_sorter_slice_bytes(const sp_sorter *sorter);

/* Hands over all that was added, as it is, and goes on empty. *runs is valid until the next call.
 */
SP_MUST_USE bool sp_sorter_take_runs(sp_sorter *sorter, sp_sorted_runs *runs);

/* Leaves so few runs that one merge within merge_bytes can take those of so many sorters. Two runs
 * always count as few enough for one. *runs is valid until the sorter is freed. */
SP_MUST_USE bool sp_sorter_finish(sp_sorter *sorter, size_t merge_bytes, size_t sorters,
                                  sp_sorted_runs *runs);

#endif
