/* ops/wide/joined_rows.h: unpacks the records that a join has brought together into its rows. */
#ifndef SPILL_OPS_WIDE_JOINED_ROWS_H
#define SPILL_OPS_WIDE_JOINED_ROWS_H

#include "ops/wide/join_step.h"
#include "shuffle/join/join_table.h"

/* Returns out's batch, or NULL on error. It uses up `joined`. A semi-join's rows have no right
 * value. */
SP_MUST_USE const sp_batch *sp_unpack_joined(sp_builder *out, const sp_join_spec *spec,
                                             sp_joined *joined);

#endif
