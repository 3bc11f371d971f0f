/* ops/wide/probe_shuffle.h: shuffles the probe rows that a join's Bloom filter could not rule out.
 *
 * This shuffle has no stage of its own. It happens as a side effect while some later stage reads
 * the join's first pieces. It does have its own journal, so after a kill the two may have committed
 * different pieces. A piece that only the reading stage has committed is read again, for the sake
 * of this shuffle. A piece that only this shuffle has committed is not written again.
 */
#ifndef SPILL_OPS_WIDE_PROBE_SHUFFLE_H
#define SPILL_OPS_WIDE_PROBE_SHUFFLE_H

#include "ops/wide/join_step.h"

/* Sets the join's writers, journal and exchange.probe. The filter must be loaded. */
SP_MUST_USE bool sp_probe_shuffle_open(sp_step *step);

/* Whether the records of this piece of the probe side are still to be written. */
bool sp_probe_shuffle_lacks(const sp_hash_join *it, size_t piece);

/* A worker calls these around and during each piece of the probe side, while the join has writers.
 * Adding is also legal when it has none, and then does nothing. */
SP_MUST_USE bool sp_probe_shuffle_start_piece(const sp_hash_join *it, sp_env *env, size_t piece);
SP_MUST_USE bool sp_probe_shuffle_add(const sp_hash_join *it, sp_env *env, sp_records records);
bool sp_probe_shuffle_end_piece(const sp_hash_join *it, sp_env *env, size_t piece);

/* Finishes the writers and makes the runs readable, unless the job has failed. Legal at any
 * point. */
bool sp_probe_shuffle_close(sp_step *step);

#endif
