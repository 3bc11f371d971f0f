/* cli/disk/latency.h: the tests that time single operations. */
#ifndef SPILL_CLI_DISK_LATENCY_H
#define SPILL_CLI_DISK_LATENCY_H

#include "cli/disk/benchmark.h"

/* Times the sync that follows a small append. */
SP_MUST_USE bool measure_sync(benchmark *it);

/* Times reading a catalogue from a cold cache. It needs it->named_folder. */
SP_MUST_USE bool measure_look_ups(benchmark *it);

#endif
