/* cli/scripts.h: running a script from a file, from the command line, or at a prompt. */
#ifndef SPILL_CLI_SCRIPTS_H
#define SPILL_CLI_SCRIPTS_H

#include "cli/options/command.h"

/* Gives the exit status, and leaves its cause in the context. */
int run_script(spill_ctx *ctx, const command *it);

#endif
