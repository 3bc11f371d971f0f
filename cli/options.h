/* cli/options.h: the command line. */
#ifndef SPILL_CLI_OPTIONS_H
#define SPILL_CLI_OPTIONS_H

#include "cli/usage.h"
#include "cli/verbs.h"
#include "script/script.h"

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

#endif
