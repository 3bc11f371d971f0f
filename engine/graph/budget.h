/* engine/graph/budget.h: how a context deals out its memory budget.
 *
 * The problem. A job must stay within its budget whatever its data. Every allocation is charged
 * (base/memory.h) and one over the limit fails, but that alone would only turn too much data into
 * an error. To finish, each operator has to know how much it may use, so that it can spill when
 * that is full. And more threads must not make a job fail by leaving each of them too little.
 *
 * The method. A record may take a sixteenth of the budget (at most 1 GiB), whatever the threads.
 * Room for four such is kept back, and the rest is granted to tenants: whatever fills a table or a
 * buffer on a worker. A tenant makes one request (base/grant.h), and uses it twice:
 *
 *     static const sp_grant_request pages = {.least_bytes = 1 << 20, .most_bytes = 8 << 20};
 *
 *     sp_demand_add(&step->demand, pages);    in prepare; a sink sets stage.request instead
 *     size_t bytes = sp_grant(env, pages);    on the worker, which then keeps within bytes
 *
 * A stage runs as many workers as the free memory can give every tenant's least, with I/O buffers
 * and batches. The rest of a worker's part is dealt evenly among its tenants, but none gets more
 * than its most. What they leave goes to the scratch space, which holds blocks there before it
 * writes any to disk. The scratch space is sure of a sixth. Key filters, the hash tables and Bloom
 * filters of joins, last for a whole job, and together may take a quarter.
 *
 * An example, with 256 MiB, nothing reserved, and 2 threads. A stage chains three operators. One
 * asks for the pages above, and another for 128 KiB to 256 MiB for a table:
 *
 *     large records     4 x 16 MiB                                            64 MiB
 *     each worker       160 MiB is free for the two, but 64 each is ample
 *       I/O buffers     16 blocks of 256 KiB, and 320 KiB of arrays          4.3 MiB
 *       batches         4 x 64 KiB for each operator and for the sink        1.0 MiB
 *       pages           their most                                           8.0 MiB
 *       table           the remainder                                       50.7 MiB
 *     scratch space     the remainder                                         64 MiB
 *
 * Were the pages' least 100 MiB, the stage would run one worker. Many workers make do with less if
 * the scratch space could then hold half of the input, or all of a sort's. If not even the page
 * cache could hold it, they take all but the scratch space's sixth.
 *
 * Needs that show only at run time, such as a long line or a script's heap, have two backstops.
 *
 *   1. The room of three large records is the headroom, which only the oldest task may enter
 *      (base/pool.h). A tenant calls sp_admit_large before it grows past its grant. That waits to
 *      be the oldest if the size is over an eighth of the worker's part, or if nothing but the
 *      headroom is free. In that state the other workers also wait between batches,
 *      each gives up its streams after its piece, new grants shrink, and blocks go to disk.
 *   2. If an allocation is refused even so, the job turns frugal and starts again from the shuffles
 *      that it has finished. It then has one worker, small grants, no key filters and no new blocks
 *      in memory. So nearly the whole budget is free for one task, whatever the threads. This is
 *      not done if it would repeat something that the user can see: a print, a foreach, a child
 *      process, output to a stream, or additions to an accumulator that cannot be rolled back.
 *
 * If that fails too, the job reports it. The limit itself is never passed.
 */
#ifndef SPILL_ENGINE_GRAPH_BUDGET_H
#define SPILL_ENGINE_GRAPH_BUDGET_H

#include "engine/graph/context.h"
#include "engine/graph/plan.h"

/* Sets the context's limits, block size and number of workers, and the driver's sizes. At most half
 * of the options' memory may be reserved. `cores` matters if they name no number of threads. */
void sp_budget_open(spill_ctx *ctx, const spill_options *options, unsigned cores);

/* The memory that the workers of a stage could have if it started now. */
size_t sp_work_bytes(const spill_ctx *ctx);

/* The most that another key filter may take. Its owner subtracts what it takes from
 * ctx->key_filter_bytes_left, until the job ends. */
size_t sp_key_filter_grant(const spill_ctx *ctx);

/* What a stage asks of the budget. */
typedef struct sp_stage_demand {
    size_t pieces;
    size_t depth;           /* how many operators each worker chains */
    sp_demand tenants;      /* theirs and the sink's */
    size_t set_aside_bytes; /* what the sink needs apart from its workers */
    uint64_t input_bytes;   /* an estimate */
    /* Its data is too large for the page cache. The workers then get deep queues for direct I/O,
     * and the scratch space, whose memory would hold next to nothing of that data, gets its least.
     */
    bool bypasses_cache;
    bool makes_sorted_runs;
} sp_stage_demand;

/* What it gets. */
typedef struct sp_grants {
    unsigned workers; /* at least 1 */
    sp_sizes sizes;
    size_t least_bytes;   /* what a worker needs to start */
    size_t scratch_bytes; /* the scratch space's allowance during the stage */
} sp_grants;

sp_grants sp_budget_deal(const spill_ctx *ctx, const sp_stage_demand *stage);

/* Call this when a planned job has failed. If the budget refused it, and it may be tried again,
 * this clears the error, rolls the accumulators back, makes the job frugal, and returns true. */
SP_MUST_USE bool sp_budget_turn_frugal(const sp_job *job);

#endif
