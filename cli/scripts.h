/* cli/scripts.h: running a script from a file, from the command line, or at a prompt. */
#ifndef SPILL_CLI_SCRIPTS_H
#define SPILL_CLI_SCRIPTS_H

#include "cli/options/command.h"

/* Runs a script here or, with --on, on Spark. Returns the exit status. The error behind a failure
 * stays in the context, for the caller to print. */
int run_script(spill_ctx *ctx, const command *it);

#endif
