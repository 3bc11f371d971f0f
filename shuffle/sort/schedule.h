/* shuffle/sort/schedule.h: the slices of some sorted runs, in the order that their merge needs them.
 *
 * Merging the fences gives that order, so a merge reads ahead through all its runs as if they were
 * one. The schedule also has stops at which a merge can start, each with one slice of every run.
 * The first items from there are not all that belong there; but once the merge is past the last
 * fence before the stop, it has every item and knows its rank. So workers share one merge without
 * a search or a sample, and where they divide it does not depend on how the runs were cut.
 */
#ifndef SPILL_SHUFFLE_SORT_SCHEDULE_H
#define SPILL_SHUFFLE_SORT_SCHEDULE_H

#include "shuffle/sort/tournament.h"

typedef struct sp_stops {
    size_t count;
    /* Whether a merge from this stop can do without an item, and all that come before it. No more
     * than `rank` items do, itself included. Not asked of stop 0, which is the start. */
    bool (*passes)(const void *arg, size_t stop, spill_str key, uint64_t rank);
    const void *arg;
} sp_stops;

typedef struct sp_schedule sp_schedule;

/* The memory that making or following a schedule takes for this run. */
size_t sp_schedule_run_bytes(const sp_env *env, const sp_store *store, const sp_sorted_run *run);

/* Borrows the runs' store. */
SP_MUST_USE sp_schedule *sp_schedule_make(sp_env *env, sp_sorted_runs runs, sp_stops stops);
/* Accepts NULL. */
void sp_schedule_free(sp_env *env, sp_schedule *schedule);

/* One thread's merge. */
typedef struct sp_follower sp_follower;

/* Borrows schedule. */
SP_MUST_USE sp_follower *sp_follower_open(sp_env *env, const sp_schedule *schedule);
/* Accepts NULL. */
void sp_follower_free(sp_follower *follower);

/* It goes on from the stop to the end of the runs. */
SP_MUST_USE bool sp_follower_start(sp_follower *follower, size_t stop_number);

/* As sp_tournament_next. */
SP_MUST_USE const sp_merged *sp_follower_next(sp_follower *follower);

/* Merges the runs on this thread, and hands on their first `most` items: count of each batch. */
typedef bool sp_merged_fn(void *arg, const sp_merged *merged, size_t count);
SP_MUST_USE bool sp_merge_runs(sp_env *env, sp_sorted_runs runs, uint64_t most, sp_merged_fn *take,
                               void *arg);

#endif
