/* cli/spark/process.h: runs Spark's programs, which inherit this process's open descriptors. */
#ifndef SPILL_CLI_SPARK_PROCESS_H
#define SPILL_CLI_SPARK_PROCESS_H

#include <sys/types.h>

#include "base/env.h"

/* Starts a program that ends when this process does. Gives its id, or -1. */
pid_t start_program(sp_env *env, const char *const *argv);
/* Its exit status, as a shell gives it. */
int await_program(pid_t id);

#endif
