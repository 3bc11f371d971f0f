/* cli/disk/round_trips.h: the throughput of the engine's own writer and reader. */
#ifndef SPILL_CLI_DISK_ROUND_TRIPS_H
#define SPILL_CLI_DISK_ROUND_TRIPS_H

#include "cli/disk/benchmark.h"

/* test is TEST_SPILL, or TEST_CHECKPOINT, which needs it->named_folder. */
SP_MUST_USE bool measure_round_trips(benchmark *it, disk_test test);

#endif
