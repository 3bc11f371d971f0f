/* shuffle/hash/final_aggregator.h: one worker's part of the second half of an aggregation or
 * semi-join.
 *
 * Each run is read into an aggregation table, or partitioned again if its keys do not fit.
 */
#ifndef SPILL_SHUFFLE_HASH_FINAL_AGGREGATOR_H
#define SPILL_SHUFFLE_HASH_FINAL_AGGREGATOR_H

#include "shuffle/hash/aggregation_table.h"
#include "shuffle/hash/runs.h"

typedef struct sp_final_aggregator sp_final_aggregator;

/* If probe is NULL, the output is the final aggregates of build. Otherwise it is the records of
 * probe whose key is in build (with keeps_found) or is not (without). Borrows both, which must have
 * the same partitioning. */
SP_MUST_USE sp_final_aggregator *sp_final_aggregator_open(sp_env *env, const sp_combiner *combiner,
                                                          sp_runs *build, sp_runs *probe,
                                                          bool keeps_found);
/* Accepts NULL. */
void sp_final_aggregator_free(sp_final_aggregator *aggregator);

/* Starts on the runs from first up to end. With `sorts`, aggregates come in the order of
 * shuffle/hash/table_order.h. */
void sp_final_aggregator_start(sp_final_aggregator *aggregator, size_t first, size_t end,
                               bool sorts);

/* Gives records, maybe none, valid until the next call. False at the end and on error. */
SP_MUST_USE bool sp_final_aggregator_next(sp_final_aggregator *aggregator, sp_records *records);

#endif
