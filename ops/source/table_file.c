#include "ops/source/table_file.h"

#include <stdio.h>

#include "engine/graph/rejects.h"
#include "engine/run/job.h"
#include "formats/cassandra/address.h"
#include "formats/files/extension.h"
#include "formats/files/json_root.h"
#include "formats/files/text_reader.h"
#include "formats/read/table.h"
#include "ops/source/cassandra_table.h"
#include "ops/source/files.h"
#include "ops/source/parquet_file.h"

static bool analyse(spill_ds *ds, bool dry)
{
    spill_ctx *ctx = ds->ctx;
    const spill_table_options *options = sp_files_args(ds);
    if (!sp_files_analyse_splits(ds, dry, sizeof(sp_table_files)))
        return false;
    sp_table_files *table = ds->analysis;
    table->has_several_readers = ctx->workers > 1;
    if (options->format <= SPILL_FORMAT_TSV)
        ds->facts.partitions = table->splits.input_count;
    const uint64_t settings[] = {options->format,   (unsigned char)options->separator,
                                 options->quotes,   options->no_header,
                                 options->no_title, options->skip,
                                 options->ragged};
    sp_digest_add(&ds->facts.fingerprint.digest, settings, sizeof settings);
    sp_dialect named = sp_dialect_named(options);
    sp_digest_number(&ds->facts.fingerprint.digest, (uint64_t)sp_layout_id(&named, sp_str("")));
    bool ok = sp_inputs_prefetch(&ctx->env, sp_files_of(ds), SP_PREFETCH_START_BYTES, UINT64_MAX) &&
              sp_table_files_analyse(&ctx->env, &ctx->arena, table, options);
    sp_inputs_end_prefetch(&ctx->env, sp_files_of(ds));
    return ok && sp_rejects_track(ds, &table->splits, dry);
}

/* Each CSV file is one partition, as it is when the script runs on Spark (see spark/). */
static size_t partition_of(const sp_step *step, size_t piece)
{
    const sp_splits *splits = step->ds->analysis;
    sp_split split = sp_splits_find(splits, piece);
    return ((const spill_table_options *)sp_files_args(step->ds))->format <= SPILL_FORMAT_TSV
               ? (size_t)(split.input - splits->inputs)
               : split.partition;
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    return sp_table_files_stream(env, step->ds->analysis);
}

/* Gives the user a notice about an odd row, if one was seen. Clearing it avoids a repeat. */
static void report_once(spill_ctx *ctx, sp_row_warning *oddity, const char *what)
{
    const sp_input *input = oddity->input;
    oddity->input = NULL;
    if (input != NULL && sp_ok(&ctx->env))
        sp_notice(ctx, "%s, line %llu: %s", sp_input_name(input),
                  oddity->line != 0 ? oddity->line
                                    : sp_line_number_at(&ctx->env, input, oddity->offset),
                  what);
}

static void release(sp_step *step)
{
    sp_table_files *table = step->ds->analysis;
    sp_files_release_step(step);
    report_once(step->ds->ctx, &table->header_again,
                "this row is the same as the header, and is read as a value");
    if (table->has_opening_quote)
        report_once(step->ds->ctx, &table->literal_quote,
                    "the quote that starts a field here is text, but those round other fields are "
                    "removed; to keep them all, use --quotes never (in a script, quotes=)");
    report_once(
        step->ds->ctx, &table->header_only,
        "this is read as a header with no rows; if it is data, use --no-header (in a script, "
        "header=false)");
    report_once(step->ds->ctx, &table->separators_only,
                "this row, and any other with nothing but separators, is passed over as blank");
}

static const sp_operator table_operator = {.reads_forward = true,
                                           .analyse = analyse,
                                           .release_dataset = sp_files_release,
                                           .input_files = sp_files_of,
                                           .file_of = sp_files_file_of,
                                           .prepare = sp_files_prepare,
                                           .partition_of = partition_of,
                                           .open = open_stream,
                                           .release = release,
                                           .describe = sp_files_describe};

/* Returns what is wrong with the dialect that the options name, or NULL. */
static const char *check_dialect(const spill_table_options *options)
{
    sp_dialect it = sp_dialect_named(options);
    if (((unsigned char)it.separator > 0x7F && it.separator_rest.len == 0) ||
        (it.separator != 0 && strchr("\"\r\n", it.separator) != NULL) ||
        strpbrk(it.separator_rest.ptr, "\"\r\n") != NULL)
        return "the separator must be whole characters, and hold no quote or line end";
    if (it.escape != 0 && (it.format != SPILL_FORMAT_CSV || it.escape == it.separator ||
                           (signed char)it.escape <= ' '))
        return "an escape is for CSV and TSV, and must be a visible character that is no separator";
    if (it.comment.len > 0 && it.format != SPILL_FORMAT_CSV && it.format != SPILL_FORMAT_LINES)
        return "JSON has no comments";
    return strpbrk(it.comment.ptr, "\r\n") != NULL ? "a comment mark cannot hold a line end" : NULL;
}

static bool check_root(sp_env *env, spill_table_options *options)
{
    size_t keys = 1;
    for (const char *at = options->root; *at != '\0'; at++)
        keys += *at == '.';
    if ((options->format != SPILL_FORMAT_JSON && options->format != SPILL_FORMAT_JSON_LINES) ||
        options->skip > 0 || keys > SP_ROOT_KEYS_MAX)
        return sp_fail(env, SPILL_ERR_USAGE,
                       "a root needs the format json and no lines skipped, and has at most %d keys",
                       SP_ROOT_KEYS_MAX);
    options->format = SPILL_FORMAT_JSON;
    return true;
}

spill_ds *spill_table_files_sized(spill_ctx *ctx, const char *const *paths, size_t count,
                                  const spill_table_options *options, size_t options_bytes)
{
    static const char *const names[] = {"csv", "tsv", "json_lines", "json", "lines"};
    sp_env *env = &ctx->env;
    spill_table_options *copy = sp_ok(env) ? sp_arena_alloc(env, &ctx->arena, sizeof *copy) : NULL;
    if (copy == NULL || !sp_copy_options(env, copy, sizeof *copy, options, options_bytes))
        return ctx->inert;
    if (copy->format == SPILL_FORMAT_PARQUET && count == 1 && paths != NULL && *paths != NULL &&
        sp_is_cassandra_url(*paths))
        return sp_cassandra_source(ctx, *paths);
    if (copy->format == SPILL_FORMAT_PARQUET)
        return spill_parquet_files(ctx, paths, count);
    if ((size_t)copy->format >= SP_LENGTH(names) || copy->quotes > SPILL_QUOTES_NEVER)
        return sp_dataset_refuse(ctx, "table_files: there is no such format, or kind of quotes");
    const char *fault = check_dialect(copy);
    if (fault != NULL)
        return sp_dataset_refuse(ctx, "%s: %s", names[copy->format], fault);
    const char **texts[] = {&copy->long_separator, &copy->comment, &copy->nulls};
    for (size_t i = 0; i < SP_LENGTH(texts); i++) {
        if (*texts[i] != NULL && (*texts[i] = sp_arena_text(env, &ctx->arena, *texts[i])) == NULL)
            return ctx->inert;
    }
    copy->ragged |= copy->allows_long_rows;
    if (copy->root != NULL && !check_root(env, copy))
        return ctx->inert;
    copy->no_title |= copy->skip > 0;
    spill_ds *rows = sp_files_text_source(
        ctx, (sp_definition){&table_operator, names[copy->format], &sp_type_row, .args = copy},
        paths, count, (sp_path_rules){0}, copy->encoding);
    return sp_files_with_root(rows, copy->root);
}

bool sp_is_typed_source(const spill_ds *ds)
{
    return sp_is_parquet_source(ds) || sp_is_cassandra_source(ds);
}

bool sp_is_table_source(const spill_ds *ds)
{
    return ds->def.op == &table_operator || sp_is_typed_source(ds);
}

const sp_layout *sp_source_layout(spill_ds *table)
{
    if (!table->analysed) {
        sp_job job = {0};
        bool ok = sp_job_plan(&job, table, SP_READ, false);
        sp_job_end(&job, table->ctx);
        if (!ok)
            return NULL;
    }
    if (sp_is_cassandra_source(table))
        return sp_cassandra_source_layout(table);
    return sp_is_parquet_source(table) ? sp_parquet_source_layout(table)
                                       : sp_table_files_first_layout(table->analysis);
}

spill_header spill_header_of(spill_ds *table)
{
    if (sp_dataset_usable(table) && !sp_is_table_source(table))
        sp_dataset_refuse(table->ctx, "header_of: the dataset must come from spill_table_files");
    const sp_layout *layout = sp_ok(&table->ctx->env) ? sp_source_layout(table) : NULL;
    return layout != NULL ? layout->header : (spill_header){.separator = ','};
}

size_t spill_header_find(const spill_header *header, const char *name)
{
    size_t column = sp_header_find(header, sp_str(name));
    return column < header->width ? column + 1 : 0;
}
