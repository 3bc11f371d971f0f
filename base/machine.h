/* base/machine.h: what the machine and this process's cgroups allow. */
#ifndef SPILL_BASE_MACHINE_H
#define SPILL_BASE_MACHINE_H

#include <stddef.h>

/* The cores that this process may use, given its CPU affinity and quota. At least 1. */
unsigned sp_machine_cores(void);

/* The memory that is available, as of at most a second ago, since finding out takes several files.
 * The page cache counts as free, since Linux gives it up on demand. */
size_t sp_machine_free_bytes(void);

/* How much more this process may map, given `ulimit -v` and `ulimit -d`. SIZE_MAX if neither is
 * set. */
size_t sp_machine_address_bytes(void);

#endif
