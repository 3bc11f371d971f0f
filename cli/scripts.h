/* cli/scripts.h: running a script from a file, from the command line, or at a prompt. */
#ifndef SPILL_CLI_SCRIPTS_H
#define SPILL_CLI_SCRIPTS_H

#include "cli/options.h"

/* Gives the exit status, and leaves its cause in the context. */
int run_script(spill_ctx *ctx, const command *it);

/* As sp_script_check. "-" is standard input. */
bool check_file(spill_ctx *ctx, sp_script *script, const char *path);

/* Reports each error itself, and gives the exit status. */
int run_prompt(spill_ctx *ctx, sp_script *script);

#endif
