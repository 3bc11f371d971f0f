/* cli/messages/usage.h: exit statuses, error messages, and the parsing of options' values. */
#ifndef SPILL_CLI_MESSAGES_USAGE_H
#define SPILL_CLI_MESSAGES_USAGE_H

#include "spill.h"

enum { EXIT_JOB_FAILED = 1, EXIT_USAGE = 2 };

/* Prints an error on standard error. A usage error may quote the script or command, so secrets in
 * it are hidden. */
void report_failure(const char *prefix, spill_error error);

/* Prints why the command is wrong, and exits with EXIT_USAGE. */
__attribute__((format(printf, 1, 2))) _Noreturn void refuse(const char *format, ...);

/* The functions below parse an option's value, and call refuse if it is wrong. */
uint64_t parse_count(const char *option, const char *text, uint64_t least, uint64_t most);
/* 256M, 256m, 256MB and 256MiB are all 256 * 2^20. */
size_t parse_size(const char *option, const char *text);
size_t parse_memory(const char *text);
/* The index of text among choices, which are separated by ", ". */
int parse_choice(const char *option, const char *text, const char *choices);

#endif
