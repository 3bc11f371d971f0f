/* cli/spark/process.h: runs Spark's programs, which inherit this process's open descriptors. */
#ifndef SPILL_CLI_SPARK_PROCESS_H
#define SPILL_CLI_SPARK_PROCESS_H

#include <sys/types.h>

#include "base/env.h"

/* Starts the program at the path argv[0], which gets SIGTERM when this process ends. Returns its
 * id, or -1. */
pid_t start_program(sp_env *env, const char *const *argv);
/* Waits for the program, and returns its exit status as a shell would report it. */
int await_program(pid_t id);

#endif
