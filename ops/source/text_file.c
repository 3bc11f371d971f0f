/* ops/source/text_file.c: the lines of some files. */
#include "engine/graph/rejects.h"
#include "formats/read/lines.h"
#include "ops/source/files.h"

static bool analyse(spill_ds *ds, bool dry)
{
    return sp_files_analyse_splits(ds, dry, sizeof(sp_splits)) &&
           sp_rejects_track(ds, ds->analysis, dry);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    return sp_lines_stream(env, step->ds->analysis);
}

static spill_ds *text_files(spill_ctx *ctx, const char *const *paths, size_t count,
                            sp_path_rules rules, const char *encoding)
{
    static const sp_operator op = {.takes_partitions = true,
                                   .reads_forward = true,
                                   .analyse = analyse,
                                   .release_dataset = sp_files_release,
                                   .input_files = sp_files_of,
                                   .file_of = sp_files_file_of,
                                   .prepare = sp_files_prepare,
                                   .partition_of = sp_files_partition_of,
                                   .open = open_stream,
                                   .release = sp_files_release_step,
                                   .describe = sp_files_describe};
    return sp_files_text_source(ctx, (sp_definition){&op, "text_file", .type = &sp_type_string},
                                paths, count, rules, encoding);
}

spill_ds *spill_text_files(spill_ctx *ctx, const char *const *paths, size_t count)
{
    return text_files(ctx, paths, count, (sp_path_rules){0}, NULL);
}

spill_ds *spill_text_file(spill_ctx *ctx, const char *path)
{
    return text_files(ctx, &path, 1, (sp_path_rules){.refuses_hidden = true}, NULL);
}

spill_ds *spill_text_files_sized(spill_ctx *ctx, const char *const *paths, size_t count,
                                 const spill_text_options *options, size_t options_bytes)
{
    spill_text_options copy;
    if (!sp_ok(&ctx->env) ||
        !sp_copy_options(&ctx->env, &copy, sizeof copy, options, options_bytes))
        return ctx->inert;
    return text_files(ctx, paths, count, (sp_path_rules){.refuses_hidden = copy.refuses_hidden},
                      copy.encoding);
}
