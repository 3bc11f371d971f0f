/* cli/options/command.h: the command line, once it is parsed. */
#ifndef SPILL_CLI_OPTIONS_COMMAND_H
#define SPILL_CLI_OPTIONS_COMMAND_H

#include "cli/messages/report.h"
#include "cli/verbs/verbs.h"
#include "script/script.h"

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

#endif
