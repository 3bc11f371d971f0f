/* shuffle/hash/scatter.h: one thread's writing of records into runs, each through a tray of its own.
 *
 * Call order: open, add repeatedly, finish, free. Free is legal at any point.
 * After a finish it can start again, and its part is then replaced.
 * Within a run, one scatter's records keep their order.
 */
#ifndef SPILL_SHUFFLE_HASH_SCATTER_H
#define SPILL_SHUFFLE_HASH_SCATTER_H

#include "shuffle/hash/runs.h"

typedef struct sp_scatter sp_scatter;

/* The most runs that this much memory feeds well. */
size_t sp_scatter_fan_out(size_t memory_bytes);

/* Writes one part of count runs from the first, in which all the records must fall. Borrows runs.
 */
SP_MUST_USE sp_scatter *sp_scatter_open(sp_env *env, sp_runs *runs, size_t part, size_t first,
                                        size_t count, size_t memory_bytes);
SP_MUST_USE bool sp_scatter_add(sp_scatter *scatter, const sp_records *records);
SP_MUST_USE bool sp_scatter_finish(sp_scatter *scatter);
/* Accepts NULL. */
void sp_scatter_free(sp_scatter *scatter);

/* Divides one run of from among count runs of to, from the first, as their part 0. */
SP_MUST_USE bool sp_scatter_run(sp_record_reader *reader, const sp_runs *from, size_t run,
                                sp_runs *to, size_t first, size_t count, size_t memory_bytes);

#endif
