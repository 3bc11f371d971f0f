/* ops/source/parallelize.c: a dataset from an array of values. */
#include "ops/callback/values.h"
#include "ops/source/even_split.h"
#include "ops/source/loader.h"

static void load(sp_loader *loader, const spill_value *fields, sp_even_split split)
{
    sp_builder *rows = loader->rows;
    for (size_t piece = 0; piece < split.pieces; piece++) {
        uint64_t end = sp_even_split_start(split, piece + 1);
        for (uint64_t row = sp_even_split_start(split, piece); row < end; row++) {
            if (!sp_put_records(rows, fields + row * rows->batch.type->width, 1) ||
                !sp_loader_end_record(loader)) {
                sp_error_prefix(rows->env, "parallelize: record %llu", (unsigned long long)row);
                return;
            }
        }
        if (!sp_loader_end_piece(loader, piece / split.per_partition))
            return;
    }
}

spill_ds *spill_parallelize(spill_ctx *ctx, const char *type_text, spill_values fields,
                            size_t partitions)
{
    sp_env *env = &ctx->env;
    const sp_type *type = sp_ok(env) ? sp_type_parse(env, &ctx->arena, type_text) : NULL;
    size_t count;
    if (type == NULL || !sp_count_records(env, type, fields.count, &count))
        return ctx->inert;
    if (partitions > SP_PARTITIONS_MAX)
        return sp_dataset_refuse(ctx, "parallelize: partitions are limited to %d",
                                 SP_PARTITIONS_MAX);
    partitions = partitions != 0 ? partitions : SP_PARTITIONS_DEFAULT;
    sp_loader loader;
    if (sp_loader_open(&loader, ctx, type))
        load(&loader, fields.ptr, sp_even_split_plan(env, count, partitions));
    return sp_loader_finish(&loader, "parallelize", partitions);
}
