/* ops/source/even_split.h: divides a known number of rows evenly into partitions, by Spark's rule,
 * and each partition into the same number of pieces. */
#ifndef SPILL_OPS_SOURCE_EVEN_SPLIT_H
#define SPILL_OPS_SOURCE_EVEN_SPLIT_H

#include "formats/files/splits.h"

typedef struct sp_even_split {
    uint64_t rows;
    size_t pieces;        /* in all */
    size_t per_partition; /* pieces in each partition */
} sp_even_split;

static inline sp_even_split sp_even_split_plan(const sp_env *env, uint64_t rows, size_t partitions)
{
    size_t row_bytes = sizeof(int64_t);
    uint64_t piece_rows =
        sp_div_up(sp_piece_bytes(env, sp_min(rows, INT64_MAX / row_bytes) * row_bytes), row_bytes);
    size_t per_partition = sp_max(1, sp_div_up(rows / partitions, piece_rows));
    return (sp_even_split){rows, partitions * per_partition, per_partition};
}

/* Returns the index of a piece's first row. For one past the last piece, that is the row count. */
static inline uint64_t sp_even_split_start(sp_even_split split, size_t piece)
{
    return sp_share_start(split.rows, piece, split.pieces);
}

#endif
