/* ops/source/hbase_table.c: the Rows of an HBase table, with a partition for each region. */
#include "engine/graph/step.h"
#include "formats/remote/hbase.h"

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    spill_ctx *ctx = ds->ctx;
    sp_hbase_table *table = sp_arena_copy(&ctx->env, &ctx->arena, ds->def.args, sizeof *table);
    if (table == NULL || !sp_hbase_find_regions(&ctx->env, &ctx->arena, table))
        return false;
    ds->analysis = table;
    ds->facts.partitions = table->regions;
    /* Only a guess: the server does not say. */
    ds->facts.bytes = table->regions * 256 * SPILL_MIB;
    ds->facts.fingerprint.varies = true;
    sp_fingerprint_set_unknown(&ds->facts.fingerprint,
                               "an HBase table has no version to know it by");
    return true;
}

static bool prepare(sp_step *step)
{
    step->pieces = step->ds->facts.partitions;
    sp_demand_add(&step->demand, sp_hbase_request);
    return true;
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    return sp_hbase_stream(env, step->ds->analysis);
}

static void describe(const spill_ds *ds, sp_buffer *text)
{
    sp_buffer_printf(&ds->ctx->env, text, " %s", ((const sp_hbase_table *)ds->def.args)->name);
}

spill_ds *spill_hbase_table(spill_ctx *ctx, const char *url, const char *table)
{
    static const sp_operator op = {.analyse = analyse,
                                   .prepare = prepare,
                                   .partition_of = sp_partition_of_evenly,
                                   .open = open_stream,
                                   .describe = describe};
    sp_hbase_table named;
    if (!sp_ok(&ctx->env) || !sp_hbase_name(&ctx->env, &ctx->arena, &named, url != NULL ? url : "",
                                            table != NULL ? table : ""))
        return ctx->inert;
    return sp_dataset_make(ctx, (sp_definition){&op, "hbase_table", &sp_type_row, .args = &named},
                           sizeof named);
}
