/* cli/checkpoints.h: spill checkpoint ls, verify, rm and gc. */
#ifndef SPILL_CLI_CHECKPOINTS_H
#define SPILL_CLI_CHECKPOINTS_H

/* argv starts at the word "checkpoint". Returns the exit status. */
int run_checkpoint(int argc, char **argv);

#endif
