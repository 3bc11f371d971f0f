#include "ops/files.h"

#include "formats/lines.h"

typedef struct source {
    sp_path_rules rules;
    const void *args;
    const char *encoding;
    sp_inputs *files;
    bool began_capture; /* a new list would forget what was taken from a stream */
    size_t path_count;
    const char *paths[];
} source;

static source *source_of(const spill_ds *ds)
{
    return (source *)ds->is.args;
}

spill_ds *sp_files_source(spill_ctx *ctx, sp_definition definition, const char *const *paths,
                          size_t count, sp_path_rules rules)
{
    return sp_files_text_source(ctx, definition, paths, count, rules, NULL);
}

spill_ds *sp_files_text_source(spill_ctx *ctx, sp_definition definition, const char *const *paths,
                               size_t count, sp_path_rules rules, const char *encoding)
{
    sp_env *env = &ctx->env;
    if (!sp_ok(env) || count == 0)
        return sp_dataset_refuse(ctx, "%s: no file was named", definition.name);
    source *it = sp_arena_alloc(env, &ctx->arena, sizeof *it + count * sizeof(char *));
    if (it == NULL)
        return ctx->inert;
    *it = (source){rules, definition.args, .path_count = count};
    if (encoding != NULL)
        it->encoding = sp_arena_text(env, &ctx->arena, encoding);
    for (size_t i = 0; i < count; i++) {
        if (paths[i] == NULL)
            return sp_dataset_refuse(ctx, "%s: a path is NULL", definition.name);
        it->paths[i] = sp_arena_text(env, &ctx->arena, paths[i]);
    }
    definition.args = it;
    return sp_dataset_make(ctx, definition, 0);
}

const void *sp_files_args(const spill_ds *ds)
{
    return source_of(ds)->args;
}

bool sp_files_survey(spill_ds *ds, bool dry, bool (*check)(sp_env *env, const sp_input *input))
{
    spill_ctx *ctx = ds->ctx;
    sp_env *env = &ctx->env;
    source *it = source_of(ds);
    if (it->files == NULL || !(it->files->settled || it->began_capture))
        it->files = sp_paths_resolve(env, &ctx->arena, it->paths, it->path_count, it->rules);
    sp_inputs *files = it->files;
    sp_fingerprint *print = &ds->facts.print;
    /* All are examined before any is captured, so that a wrong name is reported at once. */
    if (files == NULL ||
        !sp_inputs_identify(env, files, ctx->has_checkpoints, &print->digest, &print->unknown))
        return false;
    for (sp_input *input = files->each; input < files->each + files->count; input++) {
        it->began_capture |= input->is_stream && !dry;
        if (!files->settled && ((!dry && !sp_input_capture(env, input, ctx->scratch)) ||
                                (check != NULL && !check(env, input))))
            return false;
        ds->facts.bytes += input->bytes;
    }
    files->settled |= !dry;
    return true;
}

bool sp_files_survey_text(spill_ds *ds, bool dry, size_t learnt_bytes)
{
    spill_ctx *ctx = ds->ctx;
    if (!sp_files_survey(ds, dry, sp_lines_check))
        return false;
    const sp_inputs *files = sp_files_of(ds);
    sp_splits *splits = ds->learnt = sp_arena_alloc(&ctx->env, &ctx->arena, learnt_bytes);
    if (splits == NULL || !sp_splits_plan(&ctx->env, &ctx->arena, splits, files->each, files->count,
                                          ds->facts.partitions))
        return false;
    ds->facts.partitions = splits->partitions;
    return true;
}

bool sp_files_prepare(sp_step *step)
{
    step->pieces = ((const sp_splits *)step->ds->learnt)->pieces;
    return true;
}

size_t sp_files_partition_of(const sp_step *step, size_t piece)
{
    return sp_splits_find(step->ds->learnt, piece).partition;
}

void sp_files_release_step(sp_step *step)
{
    (void)step;
}

const sp_inputs *sp_files_of(const spill_ds *ds)
{
    return source_of(ds)->files;
}

void sp_files_release(spill_ds *ds)
{
    sp_inputs *files = source_of(ds)->files;
    for (size_t i = 0; files != NULL && i < files->count; i++)
        sp_input_release(&files->each[i]);
}

void sp_files_describe(const spill_ds *ds, sp_buffer *text)
{
    sp_env *env = &ds->ctx->env;
    const sp_inputs *files = sp_files_of(ds);
    sp_buffer_printf(env, text, " %s",
                     files->count > 0 ? files->each[0].path : source_of(ds)->paths[0]);
    if (files->count > 1)
        sp_buffer_printf(env, text, " and %zu more", files->count - 1);
    if (files->count == 0 || !files->each[0].is_stream)
        sp_buffer_printf(env, text, " (%s)", sp_format_size(ds->facts.bytes).text);
}
