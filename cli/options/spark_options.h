/* cli/options/spark_options.h: the rules for a command line that has --on. */
#ifndef SPILL_CLI_OPTIONS_SPARK_OPTIONS_H
#define SPILL_CLI_OPTIONS_SPARK_OPTIONS_H

#include "cli/options/command.h"

/* Call this when getopt meets an option that is not spill's. It saves argv[optind - 1] and its
 * value for spark-submit, or exits if spark-submit would not accept them. */
void take_spark_option(command *it, char **argv);

/* Exits with EXIT_USAGE if the command asks for something that only works locally. */
void check_spark_command(const command *it);

#endif
