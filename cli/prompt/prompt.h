/* cli/prompt/prompt.h: the interactive prompt. */
#ifndef SPILL_CLI_PROMPT_PROMPT_H
#define SPILL_CLI_PROMPT_PROMPT_H

#include "script/script.h"

/* Reads entries from standard input and runs them, until it ends or the user quits. Each error is
 * printed and then cleared. Returns the exit status. */
int run_prompt(spill_ctx *ctx, sp_script *script);

#endif
