/* ops/wide/join_step.h: the arguments and state of a hash join, which all its parts share. */
#ifndef SPILL_OPS_WIDE_JOIN_STEP_H
#define SPILL_OPS_WIDE_JOIN_STEP_H

#include "ops/wide/exchange.h"
#include "shuffle/join/key_filter.h"

enum { SP_LEFT, SP_RIGHT };

/* The dataset's arguments. The arrays are indexed by SP_LEFT and SP_RIGHT. */
typedef struct sp_join_spec {
    sp_reduction sides[2];
    bool keeps_unmatched[2]; /* whether a record with no match on the other side makes a row */
    /* True for a join, which outputs both sides' values. False for a semi-join, which only asks
     * whether a key is on the right. */
    bool joins;
    bool symmetric; /* the result has as many partitions as the input with more, not as the left */
    /* These open streams of the probe side's pieces, and of the pieces that follow those: the runs,
     * or the tables' unmatched records. Each numbers its pieces from 0. */
    sp_stream *(*open_probe)(sp_step *step, sp_env *env);
    sp_stream *(*open_rest)(sp_step *step, sp_env *env);
} sp_join_spec;

/* A step's state. */
typedef struct sp_hash_join {
    size_t build;         /* SP_LEFT or SP_RIGHT */
    sp_exchange exchange; /* the runs of both sides */
    sp_key_filter_kind kind;
    sp_key_filter *filter;
    size_t key_filter_bytes;
    size_t probe_pieces;
    /* One for each worker while probe rows are being shuffled past a Bloom filter; else NULL. */
    struct sp_probe_writer *writers;
    sp_journal *journal; /* of that shuffle; or NULL */
} sp_hash_join;

static inline sp_hash_join *sp_hash_join_of(const sp_step *step)
{
    return (sp_hash_join *)step->state;
}

static inline const sp_join_spec *sp_join_spec_of(const sp_step *step)
{
    return step->ds->def.args;
}

/* Indexes of the dataset's kept runs and, once the step is prepared, of its inputs. */
enum { SP_PROBE_INPUT, SP_BUILD_INPUT };

/* Whether the unmatched rows of the probe side, or of the build side, are output. */
static inline bool sp_join_keeps_probe(const sp_step *step)
{
    return sp_join_spec_of(step)->keeps_unmatched[1 - sp_hash_join_of(step)->build];
}

static inline bool sp_join_keeps_build(const sp_step *step)
{
    return sp_join_spec_of(step)->keeps_unmatched[sp_hash_join_of(step)->build];
}

#endif
