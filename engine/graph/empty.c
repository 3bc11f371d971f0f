#include "engine/graph/empty.h"

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    ds->facts.partitions = 0;
    return true;
}

static bool plan(sp_step *step)
{
    step->stored = sp_stored_temporary(sp_step_env(step), step->ds->ctx->scratch, 0);
    return step->stored != NULL;
}

const sp_operator sp_empty_operator = {.analyse = analyse, .plan = plan};

spill_ds *spill_empty(spill_ctx *ctx, const char *type_text)
{
    const sp_type *type =
        sp_ok(&ctx->env) ? sp_type_parse(&ctx->env, &ctx->arena, type_text) : NULL;
    return sp_dataset_make(ctx, (sp_definition){&sp_empty_operator, "empty", .type = type}, 0);
}
