/* ops/wide/exchange.h: the two halves of a hash shuffle, as aggregations and joins use them: a
 * stage that writes an input to runs, and the pieces in which the step then reads those runs.
 *
 * Normally a piece is one run. But the number of runs follows the memory, so a step that needs
 * fixed pieces chooses its pieces from the dataset's partitions and estimated size alone. Each is
 * then one or more whole runs, and runs that are too coarse for that are first partitioned more
 * finely.
 */
#ifndef SPILL_OPS_WIDE_EXCHANGE_H
#define SPILL_OPS_WIDE_EXCHANGE_H

#include "engine/run/stage.h"
#include "ops/wide/reducer.h"

typedef struct sp_exchange {
    /* An aggregation's input, or a join's build side. */
    sp_runs *runs;
    sp_runs *probe;       /* a join's probe side, partitioned alike; otherwise NULL */
    bool keeps_found;     /* for a semi-join; see sp_final_aggregator_open */
    unsigned piece_shift; /* the shift of the sp_partitioning whose runs are the pieces */
} sp_exchange;

/* Runs a stage that shuffles the step's input number `side` into *runs, which the caller must
 * release. With `combine` it pre-aggregates; without, it keeps every record. If the partitioning is
 * all zeroes, one is chosen to suit an input of about `bytes`. */
SP_MUST_USE bool sp_exchange_write(sp_step *step, size_t side, const sp_reduction *reduction,
                                   bool combine, sp_partitioning partitioning, uint64_t bytes,
                                   sp_runs **runs);

/* Called while planning. If an earlier process completed this shuffle, sets the dataset's
 * kept.runs[side] to its runs. They must have the given partitioning, unless that is all zeroes.
 * Finding none is not a failure. */
SP_MUST_USE bool sp_exchange_recall(sp_step *step, size_t side, const sp_reduction *reduction,
                                    bool combine, sp_partitioning partitioning);

/* Divides the runs into pieces: sets piece_shift and *pieces. This may run stages that replace the
 * runs by finer ones. */
SP_MUST_USE bool sp_exchange_lay_out(sp_step *step, sp_exchange *exchange, size_t *pieces);

/* The first of a piece's runs. */
static inline size_t sp_exchange_first_run(const sp_exchange *exchange, size_t piece)
{
    return piece << (exchange->piece_shift - exchange->runs->partitioning.shift);
}

/* The partition that a piece belongs to. Meaningful only for fixed pieces. */
size_t sp_exchange_partition(const sp_step *step, const sp_exchange *exchange, size_t piece);

/* Opens a stream of the final aggregates or, if there is a probe side, of its rows that the
 * semi-join keeps. Each row starts with the fields of the reduction's key. */
SP_MUST_USE sp_stream *sp_exchange_open(const sp_step *step, sp_env *env,
                                        const sp_exchange *exchange, const sp_reduction *reduction);

void sp_exchange_release(sp_env *env, sp_exchange *exchange);

/* The open and close methods for a stage with no input, each of whose pieces reads one run. The
 * task's state is a pointer to an sp_record_reader. */
bool sp_run_task_open(sp_task *task);
void sp_run_task_close(sp_task *task);

#endif
