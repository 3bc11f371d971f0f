/* engine/graph/budget.h: how a context divides its memory budget.
 *
 * The problem. A job must stay within its budget whatever its data. Every allocation is charged
 * (base/memory.h) and one over the limit fails, but that alone would only turn too much data into
 * an error. To finish, each operator has to know beforehand how much it may use, so that it can
 * spill when that is full.
 *
 * The method. When a context opens, what the caller has not reserved is split in three:
 *
 *   1. Room for large records. A record may take a sixteenth of the budget (at most 1 GiB), and
 *      room for four such is kept back. Only the oldest task may use it (base/pool.h), so it is
 *      needed once, however many workers there are.
 *   2. Memory for the scratch space, which holds blocks there before it writes any to disk. It
 *      gets a sixth of the rest, and more when the workers have ample.
 *   3. Work memory. Up to a third of it may go to key filters, the hash tables and Bloom filters of
 *      joins, which last for a whole job.
 *
 * Each stage then divides the work memory that is free when it starts: plans, key filters and open
 * cursors have taken some. It runs as many workers as that can support, with equal parts. From a
 * worker's part come its I/O buffers and its batches. What remains is split in equal shares, one
 * for each operator in the chain that fills a table or a buffer. The number of those operators is
 * the chain's weight, and the number of all its operators is its depth. Operators read the outcome
 * from env->sizes, and never bargain with one another.
 *
 * An example, with 256 MiB, nothing reserved, and 2 threads:
 *
 *     large records     4 x 16 MiB                                            64 MiB
 *     work memory       5/6 of the other 192 is 160, but 64 each is ample    128 MiB
 *     scratch space     the remainder                                         64 MiB
 *
 * A stage of depth 3 and weight 2 starts while next to nothing is in use. Each worker has 64 MiB:
 *
 *     I/O buffers       16 blocks of 256 KiB, and 320 KiB of arrays          4.3 MiB
 *     batches           4 x 64 KiB for each operator and for the sink        1.0 MiB
 *     shares            2 x 29.3 MiB                                        58.7 MiB
 *
 * So each of the two operators spills at 29.3 MiB. A record that needs over 8 MiB, an eighth of the
 * worker's part, waits until its task is the oldest.
 *
 * The sizes have floors, below which an operator could not work. If even those do not fit, an
 * allocation fails and the job reports it: the limit itself is never passed.
 */
#ifndef SPILL_ENGINE_GRAPH_BUDGET_H
#define SPILL_ENGINE_GRAPH_BUDGET_H

#include "engine/graph/context.h"

enum { SP_WORKER_BYTES_MIN = 1 << 20 };

/* Sets the context's limits, block size and number of workers. Returns how many bytes of blocks the
 * scratch space may hold in memory. At most half of memory_bytes may be reserved. */
size_t sp_divide_budget(spill_ctx *ctx, size_t memory_bytes, const spill_options *options);

/* The work memory that is free now, which a stage that started now would divide. */
size_t sp_work_bytes(const spill_ctx *ctx);

/* What a stage asks of the budget. */
typedef struct sp_demand {
    size_t pieces;
    size_t depth;           /* how many operators each worker chains */
    size_t weight;          /* how many of them, and of the sink, need a share */
    size_t set_aside_bytes; /* what the sink needs apart from its workers */
} sp_demand;

/* Returns how many workers the stage should run, at least 1, and sets what each of them may use. */
unsigned sp_divide_work(const spill_ctx *ctx, sp_demand demand, sp_sizes *sizes);

/* Divides one worker's memory among a chain of depth operators, weight of which need a share. */
sp_sizes sp_sizes_for(const spill_ctx *ctx, size_t worker_bytes, size_t weight, size_t depth);

#endif
