#include "ops/table_file.h"

#include <stdio.h>

#include "formats/source.h"
#include "formats/table.h"
#include "ops/files.h"
#include "ops/job.h"

static bool survey(spill_ds *ds, bool dry)
{
    spill_ctx *ctx = ds->ctx;
    const spill_table_options *options = sp_files_args(ds);
    if (!sp_files_survey_text(ds, dry, sizeof(sp_table_files)))
        return false;
    sp_table_files *table = ds->learnt;
    table->has_several_readers = ctx->workers > 1;
    if (options->format <= SPILL_FORMAT_TSV)
        ds->facts.partitions = table->splits.input_count;
    const uint64_t settings[] = {options->format,          (unsigned char)options->separator,
                                 options->quotes,          options->no_header,
                                 options->no_title,        options->skip,
                                 options->allows_long_rows};
    sp_digest_add(&ds->facts.print.digest, settings, sizeof settings);
    return sp_table_files_survey(&ctx->env, &ctx->arena, table, options);
}

/* As in the prelude for Spark, each file of CSV is one partition. */
static size_t partition_of(const sp_step *step, size_t piece)
{
    const sp_splits *splits = step->ds->learnt;
    sp_split split = sp_splits_find(splits, piece);
    return ((const spill_table_options *)sp_files_args(step->ds))->format <= SPILL_FORMAT_TSV
               ? (size_t)(split.input - splits->inputs)
               : split.partition;
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    return sp_table_files_stream(env, step->ds->learnt);
}

static const sp_operator table_operator = {.survey = survey,
                                           .release_dataset = sp_files_release,
                                           .prepare = sp_files_prepare,
                                           .partition_of = partition_of,
                                           .open = open_stream,
                                           .release = sp_files_release_step,
                                           .describe = sp_files_describe};

spill_ds *spill_table_files_sized(spill_ctx *ctx, const char *const *paths, size_t count,
                                  const spill_table_options *options, size_t options_bytes)
{
    static const char *const names[] = {"csv", "tsv", "json_lines", "json", "lines"};
    sp_env *env = &ctx->env;
    spill_table_options *copy = sp_ok(env) ? sp_arena_alloc(env, &ctx->arena, sizeof *copy) : NULL;
    if (copy == NULL || !sp_copy_options(env, copy, sizeof *copy, options, options_bytes))
        return ctx->inert;
    if ((size_t)copy->format >= SP_LENGTH(names) || copy->quotes > SPILL_QUOTES_NEVER)
        return sp_dataset_refuse(ctx, "table_files: there is no such format, or kind of quotes");
    if ((unsigned char)copy->separator > 0x7F ||
        (copy->separator != 0 && strchr("\"\r\n", copy->separator) != NULL))
        return sp_dataset_refuse(ctx, "%s: the separator must be ASCII, and no quote or line end",
                                 names[copy->format]);
    copy->no_title |= copy->skip > 0;
    return sp_files_text_source(
        ctx, (sp_definition){&table_operator, names[copy->format], &sp_type_row, .args = copy},
        paths, count, (sp_path_rules){0}, copy->encoding);
}

const sp_layout *sp_find_layout(const spill_ctx *ctx, int64_t id)
{
    for (const spill_ds *ds = ctx->newest_dataset; ds != NULL; ds = ds->older) {
        const sp_layout *layout = ds->is.op == &table_operator && ds->learnt != NULL
                                      ? sp_table_files_layout(ds->learnt, id)
                                      : NULL;
        if (layout != NULL)
            return layout;
    }
    return NULL;
}

spill_header spill_header_of(spill_ds *table)
{
    spill_header none = {.separator = ','};
    if (!sp_dataset_usable(table))
        return none;
    if (table->is.op != &table_operator) {
        sp_dataset_refuse(table->ctx, "header_of: the dataset must come from spill_table_files");
        return none;
    }
    sp_job job = {0};
    bool ok = sp_job_plan(&job, table, SP_READ, false);
    sp_job_end(&job, table->ctx);
    const sp_layout *layout = ok ? sp_table_files_first_layout(table->learnt) : NULL;
    return layout != NULL ? layout->header : none;
}

size_t spill_header_find(const spill_header *header, const char *name)
{
    return sp_header_find(header, spill_cstr(name).as.bytes) + 1;
}
