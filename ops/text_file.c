/* ops/text_file.c: the lines of some files. */
#include "formats/lines.h"
#include "ops/files.h"

static bool survey(spill_ds *ds, bool dry)
{
    spill_ctx *ctx = ds->ctx;
    if (!sp_files_survey(ds, dry, sp_lines_check))
        return false;
    const sp_inputs *files = sp_files_of(ds);
    sp_splits *splits = ds->learnt = sp_arena_alloc(&ctx->env, &ctx->arena, sizeof *splits);
    if (splits == NULL || !sp_splits_plan(&ctx->env, &ctx->arena, splits, files->each, files->count,
                                          ds->facts.partitions))
        return false;
    ds->facts.partitions = splits->partitions;
    return true;
}

static const sp_splits *splits_of(const sp_step *step)
{
    return step->ds->learnt;
}

static bool prepare(sp_step *step)
{
    step->pieces = splits_of(step)->pieces;
    return true;
}

static size_t partition_of(const sp_step *step, size_t piece)
{
    return sp_splits_find(splits_of(step), piece).partition;
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    return sp_lines_stream(env, splits_of(step));
}

static spill_ds *text_files(spill_ctx *ctx, const char *const *paths, size_t count,
                            sp_path_rules rules)
{
    static const sp_operator op = {.takes_partitions = true,
                                   .survey = survey,
                                   .release_dataset = sp_files_release,
                                   .prepare = prepare,
                                   .partition_of = partition_of,
                                   .open = open_stream,
                                   .describe = sp_files_describe};
    return sp_files_source(ctx, (sp_definition){&op, "text_file", .type = &sp_type_string}, paths,
                           count, rules);
}

spill_ds *spill_text_files(spill_ctx *ctx, const char *const *paths, size_t count)
{
    return text_files(ctx, paths, count, (sp_path_rules){0});
}

spill_ds *spill_text_file(spill_ctx *ctx, const char *path)
{
    return text_files(ctx, &path, 1, (sp_path_rules){.refuses_hidden = true});
}
