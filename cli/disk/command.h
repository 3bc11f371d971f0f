/* cli/disk/command.h: `spill bench disk DIR`, which measures a disk as the engine uses it. */
#ifndef SPILL_CLI_DISK_COMMAND_H
#define SPILL_CLI_DISK_COMMAND_H

#include <stddef.h>

/* argv starts at the word "bench". reserved_bytes is what the process holds already.
 * Gives the exit status. */
int run_bench(int argc, char **argv, size_t reserved_bytes);

#endif
