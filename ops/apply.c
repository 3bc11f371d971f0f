/* ops/apply.c: gives a C callback to the operator for its kind. */
#include "ops/callback/function.h"
#include "ops/narrow/filter.h"
#include "ops/narrow/map.h"
#include "ops/wide/aggregate.h"

spill_ds *spill_apply(spill_ds *ds, spill_fn_kind kind, void (*fn)(void), const char *type,
                      const spill_fn_options *options, size_t options_bytes)
{
    static const char *const names[] = {
        [SPILL_FN_MAP] = "map",
        [SPILL_FN_FLAT_MAP] = "flat_map",
        [SPILL_FN_MAP_BATCHES] = "map_batches",
        [SPILL_FN_FILTER] = "filter",
        [SPILL_FN_FILTER_BATCHES] = "filter_batches",
        [SPILL_FN_FOREACH] = "foreach",
        [SPILL_FN_REDUCE] = "reduce",
        [SPILL_FN_REDUCE_BY_KEY] = "reduce_by_key",
    };
    spill_ctx *ctx = ds->ctx;
    spill_fn_options copy;
    if (!sp_dataset_usable(ds) ||
        !sp_copy_options(&ctx->env, &copy, sizeof copy, options, options_bytes))
        return ctx->inert;
    if ((size_t)kind >= SP_LENGTH(names) || fn == NULL)
        return sp_dataset_refuse(ctx, "a callback is missing, or of an unknown kind");
    const sp_function *function =
        sp_function_make(ctx, (sp_function){.kind = kind, .name = names[kind], .code = fn}, &copy);
    if (function == NULL)
        return ctx->inert;

    if (kind == SPILL_FN_FILTER || kind == SPILL_FN_FILTER_BATCHES)
        return sp_filter(ds, function);
    if (kind == SPILL_FN_REDUCE || kind == SPILL_FN_REDUCE_BY_KEY)
        return sp_reduce_with(ds, function);
    return sp_map(ds, function,
                  kind == SPILL_FN_FOREACH ? &sp_type_unit
                                           : sp_type_parse(&ctx->env, &ctx->arena, type));
}
