#include "engine/graph/dataset.h"

#include <stdio.h>
#include <stdlib.h>

#include "checkpoint/journal.h"

enum { FILLED_PARTITIONS_MIN = 64, FILLED_PARTITIONS_MAX = 1 << 16 };

bool sp_dataset_usable(spill_ds *ds)
{
    sp_env *env = &ds->ctx->env;
    return sp_ok(env) &&
           (ds->def.op != NULL ||
            sp_fail(env, SPILL_ERR_USAGE, "this dataset was made by a call that failed"));
}

bool sp_datasets_usable(spill_ds *first, spill_ds *second)
{
    if (first->ctx != second->ctx)
        return sp_fail(&first->ctx->env, SPILL_ERR_USAGE,
                       "datasets of two contexts cannot be combined");
    return sp_dataset_usable(first) && sp_dataset_usable(second);
}

bool sp_dataset_has_pairs(spill_ds *ds, const char *name)
{
    return sp_dataset_usable(ds) && (sp_type_is_pair(ds->def.type) ||
                                     sp_fail(&ds->ctx->env, SPILL_ERR_USAGE,
                                             "%s needs pairs, not %s", name, ds->def.type->text));
}

const sp_type *sp_pair_type(spill_ctx *ctx, const sp_type *first, const sp_type *second)
{
    const sp_type *parts[] = {first, second};
    return first != NULL && second != NULL
               ? sp_type_make(&ctx->env, &ctx->arena, SP_TUPLE, parts, 2)
               : NULL;
}

spill_ds *sp_dataset_refuse(spill_ctx *ctx, const char *format, ...)
{
    spill_error error = {.status = SPILL_ERR_USAGE};
    va_list args;
    va_start(args, format);
    vsnprintf(error.message, sizeof error.message, format, args);
    va_end(args);
    sp_fail_with(&ctx->env, &error);
    return ctx->inert;
}

size_t sp_filled_partitions(const spill_ds *ds)
{
    return sp_min(ds->facts.partitions, sp_clamp(ds->facts.chosen_partitions, FILLED_PARTITIONS_MIN,
                                                 FILLED_PARTITIONS_MAX));
}

size_t sp_filled_partition(const spill_ds *ds, size_t index)
{
    return index * ds->facts.partitions / sp_filled_partitions(ds);
}

void sp_dataset_find_depth(spill_ds *ds)
{
    ds->depth = 0;
    for (size_t i = 0; ds->kept.checkpointed == NULL && i < 2 && ds->def.inputs[i] != NULL; i++)
        ds->depth = sp_max(ds->depth, ds->def.inputs[i]->depth + 1);
}

spill_ds *sp_dataset_make(spill_ctx *ctx, sp_definition definition, size_t args_bytes)
{
    sp_env *env = &ctx->env;
    spill_ds made = {.def = definition, .ctx = ctx, .ordered = !definition.op->shuffles};
    if (!sp_ok(env))
        return ctx->inert;
    for (size_t i = 0; i < 2 && definition.inputs[i] != NULL; i++)
        made.ordered &= definition.inputs[i]->ordered || definition.op->orders;
    sp_dataset_find_depth(&made);
    if (made.depth > SP_LINEAGE_MAX)
        return sp_dataset_refuse(ctx, "%s: a lineage is limited to %d steps; a checkpoint cuts it",
                                 definition.name, SP_LINEAGE_MAX);
    if (definition.partitions > SP_PARTITIONS_MAX)
        return sp_dataset_refuse(ctx, "%s: partitions are limited to %d", definition.name,
                                 SP_PARTITIONS_MAX);

    if (args_bytes > 0)
        made.def.args = sp_arena_copy(env, &ctx->arena, definition.args, args_bytes);
    made.def.type = sp_type_intern(env, &ctx->lasting, &ctx->types, definition.type);
    spill_ds *ds = sp_ok(env) ? sp_alloc(env, sizeof *ds) : NULL;
    if (ds == NULL)
        return ctx->inert;
    made.older = ctx->newest_dataset;
    made.id = ctx->next_id++;
    *ds = made;
    ctx->dataset_count++;
    return ctx->newest_dataset = ds;
}

sp_arena *sp_dataset_arena(spill_ds *ds)
{
    return ds->generation != NULL ? &ds->generation->arena : &ds->ctx->arena;
}

static int by_id(const void *a, const void *b)
{
    size_t a_id = (*(spill_ds *const *)a)->id;
    size_t b_id = (*(spill_ds *const *)b)->id;
    return (a_id > b_id) - (a_id < b_id);
}

static bool visit(spill_ds *ds, sp_buffer *datasets)
{
    if (ds == NULL || ds->planning.visit == ds->ctx->visits)
        return true;
    ds->planning.visit = ds->ctx->visits;
    return sp_buffer_append(&ds->ctx->env, datasets, &ds, sizeof(spill_ds *));
}

bool sp_dataset_lineage(spill_ds *ds, sp_buffer *datasets)
{
    ds->ctx->visits++;
    if (!visit(ds, datasets))
        return false;
    for (size_t i = 0; i < datasets->bytes / sizeof(spill_ds *); i++) {
        spill_ds *it = ((spill_ds **)datasets->data)[i];
        if (it->kept.checkpointed == NULL &&
            !(visit(it->def.inputs[0], datasets) && visit(it->def.inputs[1], datasets)))
            return false;
    }
    qsort(datasets->data, datasets->bytes / sizeof(spill_ds *), sizeof(spill_ds *), by_id);
    return true;
}

void sp_dataset_drop_runs(spill_ds *ds)
{
    for (size_t i = 0; i < SP_LENGTH(ds->kept.runs); i++) {
        sp_runs_release(&ds->ctx->env, ds->kept.runs[i]);
        ds->kept.runs[i] = NULL;
    }
}

void sp_dataset_drop_cache(spill_ds *ds)
{
    sp_stored_release(&ds->ctx->env, ds->kept.cache);
    ds->kept.cache = NULL;
}

void sp_dataset_drop_stores(spill_ds *ds)
{
    sp_stored **stores[] = {&ds->kept.result, &ds->kept.cache, &ds->kept.checkpointed,
                            &ds->kept.damaged_checkpoint};
    for (size_t i = 0; i < SP_LENGTH(stores); i++) {
        sp_stored_release(&ds->ctx->env, *stores[i]);
        *stores[i] = NULL;
    }
    sp_dataset_drop_runs(ds);
}

spill_ds *spill_with_partitions(spill_ds *ds, size_t partitions)
{
    if (!sp_dataset_usable(ds))
        return ds->ctx->inert;
    if (partitions == 0 || !ds->def.op->takes_partitions)
        return sp_dataset_refuse(ds->ctx, "%s cannot be given %zu partitions", ds->def.name,
                                 partitions);
    if (ds->inputs_dropped)
        return sp_dataset_refuse(ds->ctx,
                                 "%s has lost its inputs to a checkpoint; repartition it instead",
                                 ds->def.name);
    sp_definition definition = ds->def;
    definition.partitions = partitions;
    spill_ds *copy = sp_dataset_make(ds->ctx, definition, 0);
    if (copy != ds->ctx->inert)
        copy->generation = sp_generation_retain(ds->generation);
    return copy;
}

const char *spill_type(const spill_ds *ds)
{
    return ds->def.op != NULL ? ds->def.type->text : "";
}
