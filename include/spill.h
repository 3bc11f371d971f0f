/* spill.h: lazy datasets over files far larger than memory. docs/c-api.md is the guide.
 *
 * Programs include this header alone. Its parts, in spill/, document each function.
 *
 * A context owns every dataset and cursor made from it, and copies what it is given.
 * Its first error sticks and later calls do nothing, so one check, on spill_close, covers a
 * program. No function returns a NULL context, dataset or cursor.
 *
 * One thread uses a context at a time. Callbacks run concurrently on the context's workers,
 * may be run again, and use only their own call, rows and batches.
 */
#ifndef SPILL_H
#define SPILL_H

#include "spill/actions.h"
#include "spill/arrow.h"
#include "spill/callbacks.h"
#include "spill/checkpoints.h"
#include "spill/context.h"
#include "spill/sources.h"
#include "spill/tables.h"
#include "spill/transformations.h"
#include "spill/values.h"

#endif
