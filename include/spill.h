/* spill.h: lazy datasets over files far larger than memory. docs/c-api.md is the guide.
 *
 * Programs include only this header. The headers in spill/ document each function.
 *
 * A context owns every dataset and cursor made from it, and copies the arguments that it is given.
 * It keeps its first error, and later calls then do nothing, so a program needs only one check, on
 * spill_close. No function returns a NULL context, dataset or cursor.
 *
 * One thread uses a context at a time. Callbacks run concurrently on the context's workers, and may
 * be run more than once for the same record. A callback may use only the call, rows and batches
 * that it is given.
 *
 * A function whose name ends in _sized takes the size of its options struct, so that the struct can
 * grow in later versions. C programs call the inline function that follows it.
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
