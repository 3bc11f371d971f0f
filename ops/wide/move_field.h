/* ops/wide/move_field.h: moves one field of a record into or out of its key or its value. */
#ifndef SPILL_OPS_WIDE_MOVE_FIELD_H
#define SPILL_OPS_WIDE_MOVE_FIELD_H

#include "engine/graph/dataset.h"

/* Returns ds as rows of `type`, with field `moved` put at index `to`. If that is past the end, the
 * field is dropped. */
spill_ds *sp_move_field(spill_ds *ds, const sp_type *type, size_t moved, size_t to);

#endif
