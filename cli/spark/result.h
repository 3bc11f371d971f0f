/* cli/spark/result.h: reads a script's result from Spark, as a dataset. */
#ifndef SPILL_CLI_SPARK_RESULT_H
#define SPILL_CLI_SPARK_RESULT_H

#include <stdio.h>

#include "spill.h"

/* The records that come through a pipe. At its end, `succeeded` says whether they were all. */
typedef struct spark_result {
    FILE *pipe;
    bool (*succeeded)(struct spark_result *result);
} spark_result;

/* Borrows result. */
spill_ds *spark_records(spill_ctx *ctx, spark_result *result, const char *type);

#endif
