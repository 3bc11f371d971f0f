/* ops/action/statistics.h: what scripts need of the statistics beyond the public API. */
#ifndef SPILL_OPS_ACTION_STATISTICS_H
#define SPILL_OPS_ACTION_STATISTICS_H

#include "spill.h"

/* spill_stats, which is faster if the variance is not wanted. That then means nothing. */
spill_status sp_stats(spill_ds *numbers, bool wants_variance, spill_statistics *stats);

#endif
