/* cli/disk/measure.h: runs the disk benchmark. */
#ifndef SPILL_CLI_DISK_MEASURE_H
#define SPILL_CLI_DISK_MEASURE_H

#include "cli/disk/findings.h"
#include "storage/scratch.h"

/* Makes all the measurements of found->plan. */
SP_MUST_USE bool measure_disk(sp_env *env, sp_scratch *scratch, disk_findings *found,
                              bool shows_progress);

#endif
