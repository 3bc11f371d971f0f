/* shuffle/hash/backlog.h: the runs that one worker has still to do, in the second half of a shuffle.
 *
 * A run that does not fit is divided by another hash, as often as it takes, so neither skew nor
 * a poor guess at the fan-out can break the budget.
 */
#ifndef SPILL_SHUFFLE_HASH_BACKLOG_H
#define SPILL_SHUFFLE_HASH_BACKLOG_H

#include "shuffle/hash/runs.h"

/* The same run of two sides that are cut alike. The second may be NULL. */
typedef struct sp_run_pair {
    sp_runs *sides[2];
    size_t run;
} sp_run_pair;

typedef struct sp_backlog_level {
    sp_run_pair next;
    size_t end;
} sp_backlog_level;

typedef struct sp_backlog {
    sp_record_reader *reader; /* the owner may use it between calls */
    size_t table_bytes;       /* what dividing leaves of the worker's share */
    sp_backlog_level top;
    sp_buffer levels; /* each is a run that was divided, and owns its runs */
} sp_backlog;

/* Borrows the runs. Close is legal after a failure too, and on all zeroes. */
SP_MUST_USE bool sp_backlog_open(sp_backlog *backlog, sp_env *env, sp_runs *first, sp_runs *second);
void sp_backlog_close(sp_backlog *backlog);

/* Turns to the runs from first up to end. */
void sp_backlog_start(sp_backlog *backlog, size_t first, size_t end);

/* Gives a pair that lasts until the next call. False at the end. */
bool sp_backlog_next(sp_backlog *backlog, sp_run_pair *pair);

/* Puts the last pair back, in about so many parts. */
SP_MUST_USE bool sp_backlog_divide(sp_backlog *backlog, sp_run_pair pair, size_t ways);

static inline sp_sequence sp_run_pair_size(sp_run_pair pair, size_t side)
{
    return sp_runs_size(pair.sides[side], pair.run, pair.run + 1);
}

#endif
