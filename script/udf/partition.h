/* script/udf/partition.h: runs a closure that streams a whole partition.
 *
 * Its lambda takes the Iterator that it gave last, or null, and the partition's index. It is called
 * once for each batch of output: see PartitionIterator in script/library/scala/iterators.scala,
 * which calls the kernels here.
 */
#ifndef SPILL_SCRIPT_UDF_PARTITION_H
#define SPILL_SCRIPT_UDF_PARTITION_H

#include "script/udf/closure.h"

/* Moves one input to its next batch, and gives the number of rows, which is 0 at the end. */
void sp_read_next_batch(sp_site *site);

/* These give a row of an input's present batch, and a list of all its rows from one on. */
void sp_read_record(sp_site *site);
void sp_read_records(sp_site *site);

/* Adds a record to the output, and gives whether its batch has room for more. */
void sp_emit_record(sp_site *site);

/* Adds one or more from the start of a list that is in memory. Gives their number, and the same. */
void sp_emit_records(sp_site *site);

#endif
