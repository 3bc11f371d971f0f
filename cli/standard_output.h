/* cli/standard_output.h: what happens when standard output fails, or its reader leaves.
 *
 * Status 0 means that every file of the job is whole. So a closed pipe ends a job quietly only if
 * the job has nothing else to write. Otherwise the job goes on, and what it prints is dropped.
 */
#ifndef SPILL_CLI_STANDARD_OUTPUT_H
#define SPILL_CLI_STANDARD_OUTPUT_H

#include <stdbool.h>

/* Makes any exit with status 0 a failure if stdout has lost text, other than to a closed pipe. */
void check_stdout_at_exit(void);

/* Whether writing to this path writes to standard output. */
bool is_stdout(const char *path);

/* Replaces stdout with a stream that takes a closed pipe for a success while *drops is true.
 * Nothing may have been printed yet, and *drops must last until the exit. False if memory is short.
 */
bool let_stdout_drop(const bool *drops);

#endif
