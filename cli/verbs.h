/* cli/verbs.h: the one-line jobs, each a plan made through the public API. */
#ifndef SPILL_CLI_VERBS_H
#define SPILL_CLI_VERBS_H

#include "spill.h"

typedef struct verb_arguments {
    const char *const *files;
    size_t file_count;
    bool has_top;
    uint64_t top;
    bool keeps_order;
} verb_arguments;

typedef struct verb {
    const char *name;
    const char *files_help;
    const char *help;
    size_t file_count; /* 0 for any number */
    bool takes_top;
    bool takes_keep_order;
    spill_ds *(*plan)(spill_ctx *ctx, const verb_arguments *arguments);
} verb;

/* Ended by one without a name. */
extern const verb verbs[];

#endif
