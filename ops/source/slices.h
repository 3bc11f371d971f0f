/* ops/source/slices.h: how so many rows divide into partitions, by Spark's rule, and those into pieces. */
#ifndef SPILL_OPS_SOURCE_SLICES_H
#define SPILL_OPS_SOURCE_SLICES_H

#include "formats/files/splits.h"

typedef struct sp_slices {
    uint64_t rows;
    size_t pieces;
    size_t per_partition;
} sp_slices;

static inline sp_slices sp_slices_plan(const sp_env *env, uint64_t rows, size_t partitions)
{
    size_t row_bytes = sizeof(int64_t);
    uint64_t piece_rows =
        sp_div_up(sp_piece_bytes(env, sp_min(rows, INT64_MAX / row_bytes) * row_bytes), row_bytes);
    size_t per_partition = sp_max(1, sp_div_up(rows / partitions, piece_rows));
    return (sp_slices){rows, partitions * per_partition, per_partition};
}

static inline uint64_t sp_slice_start(sp_slices slices, size_t piece)
{
    return sp_share_start(slices.rows, piece, slices.pieces);
}

#endif
