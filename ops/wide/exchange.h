/* ops/wide/exchange.h: what the wide operators share: the stages that fill runs, and the pieces
 * that read them.
 *
 * Normally a piece is one run. A step that must be placed has pieces that depend on its facts
 * alone, each of several runs, and runs that are too coarse for that are refined first.
 */
#ifndef SPILL_OPS_WIDE_EXCHANGE_H
#define SPILL_OPS_WIDE_EXCHANGE_H

#include "engine/run/stage.h"
#include "ops/wide/reducer.h"

typedef struct sp_exchange {
    sp_runs *keyed;
    sp_runs *left;        /* only for matching */
    bool keeps_found;     /* as in sp_regroup_open */
    unsigned piece_shift; /* as in sp_cut */
} sp_exchange;

/* Runs a stage that shuffles one of the step's inputs into *runs. Without combine every record
 * is kept. A cut with no partitions is chosen here, for so many bytes. */
SP_MUST_USE bool sp_exchange_fill(sp_step *step, size_t side, const sp_reduction *reduction,
                                  bool combine, sp_cut cut, uint64_t bytes, sp_runs **runs);

/* For a plan: sets the dataset's runs of that side to those that an earlier run has finished, if it
 * has, with the given cut or any. */
SP_MUST_USE bool sp_exchange_recall(sp_step *step, size_t side, const sp_reduction *reduction,
                                    bool combine, sp_cut cut);

/* Runs to be filled by the workers, each its own part: in the journal's store if there is one. */
SP_MUST_USE sp_runs *sp_exchange_runs(spill_ctx *ctx, sp_journal *journal, sp_cut cut, size_t parts,
                                      bool with_values);
/* Seals a lot of the part that the lot's worker has just finished. */
SP_MUST_USE bool sp_exchange_seal(sp_commit_group *lot, const sp_runs *runs);
/* Makes the runs those of all the journal's lots. */
SP_MUST_USE bool sp_exchange_unite(sp_env *env, sp_journal *journal, sp_runs *runs);

/* Sets piece_shift, refining the runs if it must, and gives the number of pieces. */
SP_MUST_USE bool sp_exchange_lay_out(sp_step *step, sp_exchange *exchange, size_t *pieces);

/* The first of a piece's runs. */
static inline size_t sp_exchange_first_run(const sp_exchange *exchange, size_t piece)
{
    return piece << (exchange->piece_shift - exchange->keyed->cut.shift);
}

size_t sp_exchange_partition(const sp_exchange *exchange, size_t piece);

/* A stream of the step's records, whose first fields are the reduction's key. */
SP_MUST_USE sp_stream *sp_exchange_open(const sp_step *step, sp_env *env,
                                        const sp_exchange *exchange, const sp_reduction *reduction);

void sp_exchange_release(sp_env *env, sp_exchange *exchange);

/* For a sink without a source whose state is a record reader, for the run that each piece is. */
bool sp_run_task_open(sp_task *task);
void sp_run_task_close(sp_task *task);

#endif
