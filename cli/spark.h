/* cli/spark.h: running a script on Apache Spark, for --on.
 *
 * The script is checked here and then handed, with its arguments, to the driver in spark/. That
 * sends the last value back as records, so the result is written by the same code as any other.
 */
#ifndef SPILL_CLI_SPARK_H
#define SPILL_CLI_SPARK_H

#include "cli/options.h"
#include "storage/io.h"

/* Takes argv[optind - 1], which is no option of spill's, and its value. Exits if it is wrong. */
void take_spark_option(command *it, char **argv);
/* Exits if the command cannot run on Spark. */
void check_spark_command(const command *it);

/* Gives the exit status. */
int run_on_spark(spill_ctx *ctx, const command *it, sp_sound_script script);

/* ---- cli/spark_library.c ---- */

typedef struct spark_paths {
    sp_path submit;
    sp_path jar; /* of spark/ */
    sp_path logging;
} spark_paths;

/* Finds Spark, and compiles spark/ with it unless the user's cache has that already. */
SP_MUST_USE bool prepare_spark(sp_env *env, spark_paths *paths);

/* Starts a program that ends when this process does. Gives its id, or -1. */
pid_t start_program(sp_env *env, const char *const *argv);
/* Its exit status, as a shell gives it. */
int await_program(pid_t id);

/* ---- cli/spark_result.c ---- */

/* The records that come through a pipe. At its end, `succeeded` says whether they were all. */
typedef struct spark_result {
    FILE *pipe;
    bool (*succeeded)(struct spark_result *result);
} spark_result;

/* Borrows result. */
spill_ds *spark_records(spill_ctx *ctx, spark_result *result, const char *type);

#endif
