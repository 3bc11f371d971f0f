/* ops/wide/group_stream.h: the stream of group_by_key and cogroup, which turns sorted runs into
 * one row for each key. */
#ifndef SPILL_OPS_WIDE_GROUP_STREAM_H
#define SPILL_OPS_WIDE_GROUP_STREAM_H

#include "ops/wide/external_sort.h"

/* The piece that holds a sorted key, which starts with its hash. */
static inline size_t sp_group_piece(sp_partitioning partitioning, spill_str key)
{
    return sp_run_of_hash(partitioning, __builtin_bswap64(sp_load64(key.ptr)));
}

/* The step's arguments are an sp_sort_spec for each input. Borrows the sort, whose forecast must be
 * for this partitioning. */
SP_MUST_USE sp_stream *sp_group_stream_open(sp_step *step, sp_env *env,
                                            const sp_external_sort *sort,
                                            sp_partitioning partitioning);

#endif
