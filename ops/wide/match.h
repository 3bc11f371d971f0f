/* ops/wide/match.h: the operator under joins, subtract and restrict: it brings equal keys together.
 *
 * One side, the held, is shuffled first. Its size then chooses one of three ways for the other:
 *
 *   exact sieve   the held side fits in memory, and the other streams past it. The pieces are that
 *                 side's and then, if held records without a mate are wanted, the sieve's tables.
 *   Bloom sieve   the other streams past a filter, and only what that catches is shuffled.
 *                 The pieces are that side's and then, once those are done, the runs.
 *   no sieve      all is shuffled. The pieces are the runs, so only this way is placed.
 */
#ifndef SPILL_OPS_WIDE_MATCH_H
#define SPILL_OPS_WIDE_MATCH_H

#include "ops/wide/exchange.h"
#include "shuffle/join/key_filter.h"

enum { SP_LEFT, SP_RIGHT };

typedef struct sp_matching {
    sp_reduction sides[2];
    bool keeps_lone[2]; /* whether a record without a mate makes a row */
    /* Both sides' values are wanted, and the smaller is held. Otherwise the right's keys are. */
    bool joins;
    bool symmetric; /* it has as many partitions as the input with more, not as the left */
    /* Streams of the pieces that stream, and of the rest, each numbered from 0. */
    sp_stream *(*open_streamed)(sp_step *step, sp_env *env);
    sp_stream *(*open_rest)(sp_step *step, sp_env *env);
} sp_matching;

/* Refuses keys of different types. */
spill_ds *sp_match_make(spill_ds *left, spill_ds *right, const char *name, const sp_type *type,
                        sp_matching matching);

/* A step's state. */
typedef struct sp_match {
    size_t held;          /* which side */
    sp_exchange exchange; /* keyed is the held side */
    sp_key_filter_kind kind;
    sp_key_filter *sieve;
    size_t key_filter_bytes;
    size_t streamed_pieces;
    /* One for each worker, until all that a Bloom sieve catches has been caught. */
    struct sp_catcher *catchers;
    sp_journal *journal; /* of what has been caught; or NULL */
} sp_match;

static inline sp_match *sp_match_of(const sp_step *step)
{
    return (sp_match *)step->state;
}

static inline const sp_matching *sp_matching_of(const sp_step *step)
{
    return step->ds->def.args;
}

/* One worker's reading of the side that streams. */
typedef struct sp_sifter {
    const sp_step *step;
    sp_stream *input;
    sp_key_encoder *keyer;
    sp_records records;       /* of the last batch */
    sp_record_arrays *arrays; /* only with a Bloom sieve */
    size_t unsifted_batches;  /* still to be caught whole */
    uint16_t passed[SP_BATCH_ROWS];
    uint16_t caught[SP_BATCH_ROWS];
} sp_sifter;

/* sifter starts as all zeroes. Close is legal at any point. */
SP_MUST_USE bool sp_sifter_open(sp_sifter *sifter, sp_step *step, sp_env *env);
void sp_sifter_close(sp_sifter *sifter, sp_env *env);

/* As sp_stream_next, and sets records. */
SP_MUST_USE const sp_batch *sp_sifter_next(sp_sifter *sifter);

/* Lists the rows of that batch that are known by now to be kept: those without a mate if they are
 * wanted, and otherwise those with one. The rows that are in doubt are shuffled. NULL on error. */
SP_MUST_USE const uint16_t *sp_sifter_sift(sp_sifter *sifter, size_t *count);

#endif
