/* ops/text_file.c: the lines of some files. */
#include "formats/lines.h"
#include "ops/step.h"

/* Shared with the copies that spill_with_partitions makes. */
static sp_inputs *files_of(const spill_ds *ds)
{
    return (sp_inputs *)ds->is.args;
}

static bool survey(spill_ds *ds, bool dry)
{
    spill_ctx *ctx = ds->ctx;
    sp_env *env = &ctx->env;
    sp_inputs *it = files_of(ds);
    sp_input *end = it->each + it->count;
    sp_fingerprint *print = &ds->facts.print;
    /* All are examined before any is captured, so that a wrong name is reported at once. */
    if (!sp_inputs_identify(env, it, ctx->has_checkpoints, &print->digest, &print->unknown))
        return false;
    for (sp_input *input = it->each; !it->settled && input < end; input++) {
        if ((!dry && !sp_input_capture(env, input, ctx->scratch)) || !sp_lines_check(env, input))
            return false;
    }
    it->settled |= !dry;

    sp_splits *splits = ds->learnt = sp_arena_alloc(env, &ctx->arena, sizeof *splits);
    if (splits == NULL ||
        !sp_splits_plan(env, &ctx->arena, splits, it->each, it->count, ds->facts.partitions))
        return false;
    ds->facts.partitions = splits->partitions;
    ds->facts.bytes = splits->total_bytes;
    return true;
}

static void release_dataset(spill_ds *ds)
{
    for (size_t i = 0; i < files_of(ds)->count; i++)
        sp_input_release(&files_of(ds)->each[i]);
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

static void describe(const spill_ds *ds, sp_buffer *text)
{
    const sp_inputs *it = files_of(ds);
    sp_buffer_printf(&ds->ctx->env, text, " %s", it->each[0].path);
    if (it->count > 1)
        sp_buffer_printf(&ds->ctx->env, text, " and %zu more", it->count - 1);
    if (!it->each[0].is_stream)
        sp_buffer_printf(&ds->ctx->env, text, " (%s)", sp_format_size(ds->facts.bytes).text);
}

spill_ds *spill_text_files(spill_ctx *ctx, const char *const *paths, size_t count)
{
    static const sp_operator op = {.takes_partitions = true,
                                   .survey = survey,
                                   .release_dataset = release_dataset,
                                   .prepare = prepare,
                                   .partition_of = partition_of,
                                   .open = open_stream,
                                   .describe = describe};
    sp_env *env = &ctx->env;
    if (!sp_ok(env) || count == 0)
        return sp_dataset_refuse(ctx, "text_file: no file was named");
    for (size_t i = 0; i < count; i++) {
        if (paths[i] == NULL)
            return sp_dataset_refuse(ctx, "text_file: a path is NULL");
    }
    sp_inputs *it = sp_inputs_make(env, &ctx->arena, paths, count);
    return sp_dataset_make(ctx, (sp_definition){&op, "text_file", &sp_type_string, .args = it}, 0);
}

spill_ds *spill_text_file(spill_ctx *ctx, const char *path)
{
    return spill_text_files(ctx, &path, 1);
}
