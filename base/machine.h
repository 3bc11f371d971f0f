/* base/machine.h: what the machine and this process's cgroups allow. */
#ifndef SPILL_BASE_MACHINE_H
#define SPILL_BASE_MACHINE_H

#include <stddef.h>

unsigned sp_machine_cores(void);

/* Counts the page cache as free, since the kernel gives it up on demand. */
size_t sp_machine_free_bytes(void);

#endif
