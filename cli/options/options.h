/* cli/options/options.h: parses the command line of a verb, a script or the prompt. */
#ifndef SPILL_CLI_OPTIONS_OPTIONS_H
#define SPILL_CLI_OPTIONS_OPTIONS_H

#include "cli/options/command.h"

/* The result borrows from argv. This exits after --help, --methods or --version, and with
 * EXIT_USAGE if the command is wrong. */
command parse_command(int argc, char **argv);

#endif
