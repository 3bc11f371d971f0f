/* cli/verbs/verbs.h: the one-line jobs, each a plan made through the public API. */
#ifndef SPILL_CLI_VERBS_VERBS_H
#define SPILL_CLI_VERBS_VERBS_H

#include "cli/verbs/plan.h"

typedef struct verb {
    const char *name;
    const char *files_help;
    const char *help;
    size_t file_count;   /* 0 for any number */
    const char *options; /* those that not every verb takes */
    void (*plan)(spill_ctx *ctx, const verb_arguments *arguments, verb_result *result);
} verb;

/* Ended by one without a name. */
extern const verb verbs[];

/* Writes the result or, with explain, gives the plan to that. */
void run_plan(spill_ctx *ctx, const verb *it, verb_arguments arguments,
              const char *(*explain)(spill_ds *ds));

#endif
