/* ops/position/partition_reader.h: for operators such as glom and pipe that read each input
 * partition from start to end, and so have one output piece for each partition. */
#ifndef SPILL_OPS_POSITION_PARTITION_READER_H
#define SPILL_OPS_POSITION_PARTITION_READER_H

#include "engine/graph/step.h"

/* The prepare method of such an operator. Its plan method is sp_plan_fixed_pieces, and its
 * partition_of is sp_partition_of_evenly. */
bool sp_prepare_whole_partitions(sp_step *step);

/* Reads all the pieces of a partition in order, on one thread. Starts as all zeroes but for env and
 * step, and can be used again after a release. */
typedef struct sp_partition_reader {
    sp_env *env;
    sp_step *step; /* the one that is read */

    sp_stream *stream;
    size_t next_piece;
    size_t end_piece;
    bool reading; /* whether the stream is part-way through piece next_piece - 1 */
} sp_partition_reader;

void sp_partition_reader_seek(sp_partition_reader *reader, size_t partition);

/* Returns a batch that is not empty, or NULL at the end of the partition and on error. */
SP_MUST_USE const sp_batch *sp_partition_reader_next(sp_partition_reader *reader);

void sp_partition_reader_release(sp_partition_reader *reader);

#endif
