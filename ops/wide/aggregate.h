/* ops/wide/aggregate.h: one record for each key: distinct, the counts and the reductions. */
#ifndef SPILL_OPS_WIDE_AGGREGATE_H
#define SPILL_OPS_WIDE_AGGREGATE_H

#include "ops/callback/function.h"

/* function is in the context's arena. */
spill_ds *sp_reduce_with(spill_ds *input, const sp_function *function);

/* The kernel's input has the fields of two values, and it gives one value for each row. */
spill_ds *sp_reduce_by_udf(spill_ds *pairs, const sp_udf *udf);

#endif
