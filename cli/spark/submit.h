/* cli/spark/submit.h: running a script on Apache Spark, for --on.
 *
 * The script is checked here and then handed, with its arguments, to spark/driver.scala, which runs
 * as Spark's driver. That program sends the last value back as records, so the result is written by
 * the same code as any other.
 */
#ifndef SPILL_CLI_SPARK_SUBMIT_H
#define SPILL_CLI_SPARK_SUBMIT_H

#include "cli/options/command.h"

/* Runs a script that has passed the checker, and returns the exit status. One that writes files
 * goes on when standard output is a closed pipe. */
int run_on_spark(spill_ctx *ctx, const command *it, sp_sound_script script, bool writes_files);

#endif
