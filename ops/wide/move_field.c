#include "ops/wide/move_field.h"

#include "engine/graph/context.h"

spill_ds *sp_move_field(spill_ds *ds, const sp_type *type, size_t moved, size_t to)
{
    spill_ctx *ctx = ds->ctx;
    size_t *fields =
        type == NULL ? NULL : sp_arena_alloc(&ctx->env, &ctx->arena, type->width * sizeof *fields);
    if (fields == NULL || !sp_dataset_usable(ds))
        return ctx->inert;
    for (size_t i = 0, from = 0; i < type->width; i++) {
        from += i != to && from == moved;
        fields[i] = i == to ? moved : from++;
    }
    return spill_select(ds, type->text, fields, type->width);
}
