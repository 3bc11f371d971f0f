/* cli/options.h: the command line. */
#ifndef SPILL_CLI_OPTIONS_H
#define SPILL_CLI_OPTIONS_H

#include "cli/verbs.h"
#include "script/script.h"

enum { EXIT_JOB_FAILED = 1, EXIT_USAGE = 2 };

typedef enum stats_format { STATS_NONE, STATS_TABLE, STATS_JSON } stats_format;

typedef struct command {
    /* With none of these three, the prompt. */
    const verb *verb;
    const char *code;
    const char *script_path;

    verb_arguments arguments;
    const char *const *args; /* a script's */
    size_t arg_count;
    spill_options engine;
    const char *output;
    sp_explanation explain;
    stats_format stats;

    const char *master; /* of Spark, or NULL */
    const char *spark_options[256];
    size_t spark_option_count;
} command;

/* Exits after --help or --version, and on a wrong command. */
command parse_command(int argc, char **argv);

/* For subcommands with options of their own. Each of these exits on a wrong value. */
__attribute__((format(printf, 1, 2))) _Noreturn void refuse(const char *format, ...);
uint64_t parse_count(const char *option, const char *text, uint64_t least, uint64_t most);
/* 256M, 256m, 256MB and 256MiB are all 256 * 2^20. */
size_t parse_size(const char *option, const char *text);
size_t parse_memory(const char *text);
/* The index of text among choices, which are separated by ", ". */
int parse_choice(const char *option, const char *text, const char *choices);

#endif
