/* cli/prompt/script_file.h: reads a script from a file, for the prompt's :load and `spill SCRIPT`.
 */
#ifndef SPILL_CLI_PROMPT_SCRIPT_FILE_H
#define SPILL_CLI_PROMPT_SCRIPT_FILE_H

#include "script/script.h"

/* Reads the file, or standard input for "-", and checks it with sp_script_check. Returns whether
 * the script is ready to run; if it is not, the context has the error. */
bool check_file(spill_ctx *ctx, sp_script *script, const char *path);

#endif
