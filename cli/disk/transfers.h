/* cli/disk/transfers.h: the throughput of plain reads and writes. */
#ifndef SPILL_CLI_DISK_TRANSFERS_H
#define SPILL_CLI_DISK_TRANSFERS_H

#include "cli/disk/benchmark.h"

/* Runs those of the sequential, random and mapped tests that are wanted, all on one file. */
SP_MUST_USE bool measure_transfers(benchmark *it);

#endif
