/* cli/verbs/join.h: the verb join. */
#ifndef SPILL_CLI_VERBS_JOIN_H
#define SPILL_CLI_VERBS_JOIN_H

#include "cli/verbs/plan.h"

void plan_join(spill_ctx *ctx, const verb_arguments *arguments, verb_result *result);

#endif
