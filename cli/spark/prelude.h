/* cli/spark/prelude.h: finds Spark, and provides the jar that is compiled from spark/. */
#ifndef SPILL_CLI_SPARK_PRELUDE_H
#define SPILL_CLI_SPARK_PRELUDE_H

#include "storage/io.h"

typedef struct spark_paths {
    sp_path submit;
    sp_path jar; /* compiled from spark/ */
    sp_path logging;
} spark_paths;

/* Finds Spark and sets paths. It first compiles spark/, unless the user's cache has the jar
 * already. */
SP_MUST_USE bool prepare_spark(sp_env *env, spark_paths *paths);

#endif
