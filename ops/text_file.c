/* ops/text_file.c: the lines of some files. */
#include "formats/lines.h"
#include "ops/step.h"

typedef struct arguments {
    size_t count;
    const char **paths;
} arguments;

typedef struct files {
    sp_splits splits;
    sp_input inputs[];
} files;

static bool survey(spill_ds *ds, bool dry)
{
    spill_ctx *ctx = ds->ctx;
    sp_env *env = &ctx->env;
    const arguments *args = ds->is.args;
    if (ds->learnt == NULL)
        ds->learnt =
            sp_arena_alloc(env, &ctx->arena, sizeof(files) + args->count * sizeof(sp_input));
    files *it = ds->learnt;
    if (it == NULL)
        return false;

    /* All are examined before any is captured, so that a wrong name is reported at once. */
    sp_fingerprint *print = &ds->facts.print;
    for (size_t i = 0; i < args->count; i++) {
        it->inputs[i].path = args->paths[i];
        if (!sp_keep_going(env) || !sp_input_examine(env, &it->inputs[i]))
            return false;
        sp_fingerprint_doubt(
            print, sp_input_identify(&it->inputs[i], ctx->has_checkpoints, &print->digest));
    }
    for (sp_input *input = it->inputs; input < it->inputs + args->count; input++) {
        if ((!dry && !sp_input_capture(env, input, ctx->scratch)) || !sp_lines_check(env, input))
            return false;
    }
    if (!sp_splits_plan(env, &ctx->arena, &it->splits, it->inputs, args->count,
                        ds->facts.partitions))
        return false;
    ds->facts.partitions = it->splits.partitions;
    ds->facts.bytes = it->splits.total_bytes;
    return true;
}

static void release_dataset(spill_ds *ds)
{
    const arguments *args = ds->is.args;
    for (size_t i = 0; ds->learnt != NULL && i < args->count; i++)
        sp_input_release(&((files *)ds->learnt)->inputs[i]);
}

static const sp_splits *splits_of(const sp_step *step)
{
    return &((const files *)step->ds->learnt)->splits;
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
    const arguments *args = ds->is.args;
    sp_buffer_printf(&ds->ctx->env, text, " %s", args->paths[0]);
    if (args->count > 1)
        sp_buffer_printf(&ds->ctx->env, text, " and %zu more", args->count - 1);
    if (!((const files *)ds->learnt)->inputs[0].is_stream)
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
    arguments args = {count, sp_arena_alloc(env, &ctx->arena, count * sizeof(const char *))};
    for (size_t i = 0; sp_ok(env) && i < count; i++) {
        if (paths[i] == NULL)
            return sp_dataset_refuse(ctx, "text_file: a path is NULL");
        args.paths[i] = sp_arena_text(env, &ctx->arena, paths[i]);
    }
    return sp_dataset_make(ctx, (sp_definition){&op, "text_file", &sp_type_string, .args = &args},
                           sizeof args);
}

spill_ds *spill_text_file(spill_ctx *ctx, const char *path)
{
    return spill_text_files(ctx, &path, 1);
}
