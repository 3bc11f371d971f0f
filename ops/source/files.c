#include "ops/source/files.h"

#include "formats/files/decoder.h"
#include "formats/files/encoding.h"
#include "formats/files/passes.h"

enum { FILES_PER_TASK = 64 };

typedef struct file_source {
    sp_path_rules rules;
    const void *args;
    sp_text_form *forms; /* one for each path */
    sp_inputs *files;
    bool has_streams; /* if so, the paths are not resolved again, which would lose what was read */
    size_t path_count;
    const char *paths[];
} file_source;

static file_source *source_of(const spill_ds *ds)
{
    return (file_source *)ds->def.args;
}

spill_ds *sp_files_source(spill_ctx *ctx, sp_definition definition, const char *const *paths,
                          size_t count, sp_path_rules rules)
{
    return sp_files_text_source(ctx, definition, paths, count, rules, NULL);
}

/* Gives each path its form. The encoding is one name for all, or one for each with "=" between. */
static bool keep_forms(spill_ctx *ctx, file_source *it, const char *encoding)
{
    sp_env *env = &ctx->env;
    char *names = encoding != NULL ? sp_arena_text(env, &ctx->arena, encoding) : NULL;
    sp_text_form form = {0};
    it->forms = sp_arena_alloc(env, &ctx->arena, it->path_count * sizeof *it->forms);
    size_t named = 0;
    for (size_t i = 0; sp_ok(env) && i < it->path_count; i++) {
        if (names != NULL) {
            form.encoding = strsep(&names, "=");
            named += sp_encoding_check(env, &form.encoding);
        }
        it->forms[i] = form;
    }
    return sp_ok(env) &&
           ((names == NULL && (named <= 1 || named == it->path_count)) ||
            sp_fail(env, SPILL_ERR_USAGE,
                    "\"%s\" must name one encoding, or one for each input, of which there are %zu",
                    encoding, it->path_count));
}

spill_ds *sp_files_text_source(spill_ctx *ctx, sp_definition definition, const char *const *paths,
                               size_t count, sp_path_rules rules, const char *encoding)
{
    sp_env *env = &ctx->env;
    if (!sp_ok(env) || count == 0)
        return sp_dataset_refuse(ctx, "%s: no file was named", definition.name);
    file_source *it = sp_arena_alloc(env, &ctx->arena, sizeof *it + count * sizeof(char *));
    if (it == NULL)
        return ctx->inert;
    *it = (file_source){rules, definition.args, .path_count = count};
    if (!keep_forms(ctx, it, encoding))
        return ctx->inert;
    for (size_t i = 0; i < count; i++) {
        if (paths[i] == NULL)
            return sp_dataset_refuse(ctx, "%s: a path is NULL", definition.name);
        it->paths[i] = sp_arena_text(env, &ctx->arena, paths[i]);
    }
    definition.args = it;
    return sp_dataset_make(ctx, definition, 0);
}

spill_ds *sp_files_with_root(spill_ds *ds, const char *root)
{
    if (root == NULL || !sp_dataset_usable(ds))
        return ds;
    root = sp_arena_text(&ds->ctx->env, &ds->ctx->arena, root);
    for (size_t i = 0; i < source_of(ds)->path_count; i++)
        source_of(ds)->forms[i].root = root;
    return ds;
}

const void *sp_files_args(const spill_ds *ds)
{
    return source_of(ds)->args;
}

/* A name for a descriptor stands for one stream, whereas a named pipe is a new one each time. */
static bool names_descriptor(const sp_input *input)
{
    return strcmp(input->path, "-") == 0 || strncmp(input->path, "/dev/", 5) == 0;
}

/* Deals with another open stream before input is opened. If both name the same descriptor, they
 * share one spool. If both are named pipes, the other is read to its end first, because their
 * writer may not open this one until it has finished with that one. */
static bool reconcile_streams(sp_env *env, sp_input *input, sp_input *other)
{
    if (other->spool == NULL || names_descriptor(input) != names_descriptor(other))
        return true;
    uint64_t bytes;
    if (!names_descriptor(input))
        return sp_spool_drain(env, other->spool, &bytes);
    if (input->spool == NULL && other->device == input->device && other->inode == input->inode)
        input->spool = sp_spool_retain(other->spool);
    return true;
}

static bool open_stream(spill_ctx *ctx, sp_input *input)
{
    for (const spill_ds *ds = ctx->newest_dataset; ds != NULL; ds = ds->older) {
        bool reads_files = ds->def.op != NULL && ds->def.op->release_dataset == sp_files_release;
        const file_source *it = reads_files ? source_of(ds) : NULL;
        for (size_t i = 0; it != NULL && it->has_streams && i < it->files->count; i++) {
            if (!reconcile_streams(&ctx->env, input, &it->files->each[i]))
                return false;
        }
    }
    return input->spool != NULL || sp_input_open_stream(&ctx->env, input, ctx->scratch);
}

typedef struct examine_request {
    const file_source *source;
    bool is_text;
} examine_request;

static bool examine_some(sp_env *env, void *arg, size_t task)
{
    const examine_request *it = arg;
    sp_inputs *files = it->source->files;
    for (size_t i = task * FILES_PER_TASK; i < sp_min((task + 1) * FILES_PER_TASK, files->count);
         i++) {
        sp_input *input = &files->each[i];
        if (!sp_keep_going(env) ||
            !(it->is_text ? sp_decoder_examine(env, input, it->source->forms[input->argument])
                          : sp_input_examine(env, input)))
            return false;
    }
    return true;
}

/* Examines each file, and chooses the decoder of local text. With many small files this is much of
 * the job, so the workers share it. */
static bool examine(spill_ctx *ctx, examine_request it)
{
    sp_inputs *files = it.source->files;
    sp_tasks tasks = {examine_some, &it, ctx->workers,
                      .end = sp_div_up(files->count, FILES_PER_TASK)};
    files->examined = files->settled || (tasks.end > 1 ? sp_pool_run(ctx->pool, &tasks)
                                                       : examine_some(&ctx->env, &it, 0));
    return files->examined;
}

/* Resolves the paths and fingerprints the files. Then, unless an earlier analysis has fixed the
 * list, it calls visit for each file. A dry analysis neither opens nor visits streams. */
static bool find_files(spill_ds *ds, bool dry, bool is_text, sp_copying copying,
                       bool (*visit)(spill_ds *ds, sp_input *input))
{
    spill_ctx *ctx = ds->ctx;
    sp_env *env = &ctx->env;
    file_source *it = source_of(ds);
    if (it->files == NULL || !(it->files->settled || it->has_streams))
        it->files = sp_paths_resolve(env, &ctx->arena, it->paths, it->path_count, it->rules);
    sp_inputs *files = it->files;
    for (size_t i = 0; i < it->path_count; i++)
        sp_digest_text(&ds->facts.job, it->paths[i]);
    /* An incremental run leaves most files unread. */
    if (files != NULL)
        files->syncs_later = !ctx->has_checkpoints;
    /* All are examined before any stream is opened, so that a wrong name is reported at once. */
    if (files == NULL || !examine(ctx, (examine_request){it, is_text}) ||
        !sp_inputs_identify(env, files, sp_keeps_fingerprints(ctx), &ds->facts.files,
                            &ds->facts.fingerprint.unknown) ||
        (!files->settled && !sp_inputs_ready(env, files, ctx->scratch, copying)))
        return false;
    for (sp_input *input = files->each; !files->settled && input < files->each + files->count;
         input++) {
        bool opens = input->is_stream && input->spool == NULL && !dry;
        it->has_streams |= opens;
        if ((opens && !open_stream(ctx, input)) ||
            (!(input->is_stream && dry) && !visit(ds, input)))
            return false;
    }
    files->settled |= !dry;
    return true;
}

static bool drain(spill_ds *ds, sp_input *input)
{
    return !input->is_stream || sp_spool_drain(&ds->ctx->env, input->spool, &input->bytes);
}

bool sp_files_analyse(spill_ds *ds, bool dry, bool (*check)(sp_env *env, const sp_input *input))
{
    if (!find_files(ds, dry, false, SP_COPY_ALL, drain))
        return false;
    const sp_inputs *files = sp_files_of(ds);
    for (const sp_input *input = files->each; input < files->each + files->count; input++) {
        if (check != NULL && !check(&ds->ctx->env, input))
            return false;
        ds->facts.bytes += input->bytes;
    }
    return true;
}

bool sp_files_analyse_ranges(spill_ds *ds, bool dry)
{
    return find_files(ds, dry, false, dry ? SP_COPY_NONE : SP_COPY_UNRANGED, drain);
}

static bool choose_decoder(spill_ds *ds, sp_input *input)
{
    input->is_guessed = input->object != NULL; /* until choose_for_objects has seen it */
    return !input->is_stream ||
           sp_decoder_choose(&ds->ctx->env, input, source_of(ds)->forms[input->argument]);
}

/* Reading an object's first bytes costs a request. A small one is one piece whatever they are, so
 * it is taken to be like the one before it, if their names agree. */
static bool can_guess(const sp_inputs *files, const sp_input *input, uint64_t small_bytes)
{
    return input > files->each && input->bytes <= small_bytes && !input->object->has_head &&
           sp_codec_by_name(input->path) == sp_codec_by_name(input[-1].path);
}

/* This goes for settled files too, since a dataset that shares them may want more partitions. */
static bool choose_for_objects(spill_ds *ds)
{
    sp_env *env = &ds->ctx->env;
    const file_source *it = source_of(ds);
    sp_inputs *files = it->files;
    sp_input *end = files->each + files->count;
    uint64_t small_bytes = sp_small_object_bytes(files->each, files->count, ds->facts.partitions);
    sp_object *last = NULL;
    for (sp_input *input = files->each; input < end; input++) {
        if (input->is_guessed && !can_guess(files, input, small_bytes) &&
            !sp_prefetch_plan(env, &last, input->object, SP_OBJECT_HEAD_BYTES))
            return false;
    }
    for (sp_input *input = files->each; input < end && sp_ok(env); input++) {
        if (input->is_guessed && can_guess(files, input, small_bytes))
            sp_decoder_guess(input, input - 1, it->forms[input->argument]);
        else if (input->is_guessed && !sp_decoder_choose(env, input, it->forms[input->argument]))
            break;
    }
    sp_inputs_end_prefetch(env, files);
    return sp_ok(env);
}

static void add_form(sp_digest *digest, const sp_text_form *form)
{
    sp_digest_text(digest, form->encoding != NULL ? form->encoding : "");
    sp_digest_text(digest, form->root != NULL ? form->root : "");
}

bool sp_files_analyse_text(spill_ds *ds, bool dry)
{
    const file_source *it = source_of(ds);
    /* The hash must not change with the number of paths, which an incremental run lets vary. */
    for (const sp_text_form *form = it->forms; form < it->forms + it->path_count; form++) {
        if (form > it->forms && form->encoding == form[-1].encoding)
            continue;
        sp_digest_number(&ds->facts.fingerprint.digest, (size_t)(form - it->forms));
        add_form(&ds->facts.fingerprint.digest, form);
    }
    if (!find_files(ds, dry, true, dry ? SP_COPY_NONE : SP_COPY_UNRANGED, choose_decoder) ||
        !choose_for_objects(ds))
        return false;
    spill_ctx *ctx = ds->ctx;
    for (sp_input *input = it->files->each; input < it->files->each + it->files->count; input++) {
        if (input->is_decoded && input->passes == NULL &&
            !sp_passes_make(&ctx->env, &ctx->arena, it->files, ctx->scratch))
            return false;
        ds->facts.bytes += sp_text_bytes(input);
    }
    return true;
}

bool sp_files_analyse_splits(spill_ds *ds, bool dry, size_t analysis_bytes)
{
    return sp_files_analyse_text(ds, dry) && sp_files_split(ds, analysis_bytes, 1);
}

bool sp_files_split(spill_ds *ds, size_t analysis_bytes, size_t partition_bytes_min)
{
    spill_ctx *ctx = ds->ctx;
    const sp_inputs *files = sp_files_of(ds);
    sp_splits *splits = ds->analysis = sp_arena_alloc(&ctx->env, &ctx->arena, analysis_bytes);
    if (splits == NULL || !sp_splits_plan(&ctx->env, &ctx->arena, splits, files->each, files->count,
                                          ds->facts.partitions, partition_bytes_min))
        return false;
    ds->facts.partitions = splits->partitions;
    return true;
}

static sp_passes *passes_of(const spill_ds *ds)
{
    const sp_inputs *files = sp_files_of(ds);
    for (size_t i = files != NULL ? files->count : 0; i-- > 0;) {
        if (files->each[i].passes != NULL)
            return files->each[i].passes;
    }
    return NULL;
}

bool sp_files_prepare_text(sp_step *step, uint64_t whole_bytes)
{
    sp_env *env = sp_step_env(step);
    const sp_inputs *files = sp_files_of(step->ds);
    sp_passes_ask(files, &step->demand);
    if (!sp_inputs_prefetch(env, files, whole_bytes, whole_bytes))
        return false;
    for (const sp_input *input = files->each; input < files->each + files->count; input++) {
        if (input->object != NULL && input->object->prefetch_bytes > 0) {
            sp_demand_add(&step->demand, sp_prefetch_request(env));
            break;
        }
    }
    return true;
}

bool sp_files_prepare(sp_step *step)
{
    const sp_splits *splits = step->ds->analysis;
    step->pieces = splits->pieces;
    return sp_files_prepare_text(step, splits->small_object_bytes);
}

size_t sp_files_partition_of(const sp_step *step, size_t piece)
{
    return sp_splits_find(step->ds->analysis, piece).partition;
}

sp_file_piece sp_files_file_of(const sp_step *step, size_t piece)
{
    const sp_splits *splits = step->ds->analysis;
    sp_split split = sp_splits_find(splits, piece);
    sp_digest form = {0};
    add_form(&form, &source_of(step->ds)->forms[split.input->argument]);
    return (sp_file_piece){split.input, split.start, split.end, form.low, splits->rejects};
}

void sp_files_release_step(sp_step *step)
{
    sp_passes_end(sp_step_env(step), passes_of(step->ds));
    sp_inputs_end_prefetch(sp_step_env(step), sp_files_of(step->ds));
}

const sp_inputs *sp_files_of(const spill_ds *ds)
{
    return source_of(ds)->files;
}

const char *sp_files_argument(const spill_ds *ds, const sp_input *input)
{
    return source_of(ds)->paths[input->argument];
}

void sp_files_release(spill_ds *ds)
{
    sp_inputs *files = source_of(ds)->files;
    for (size_t i = 0; files != NULL && i < files->count; i++)
        sp_input_release(&ds->ctx->env, &files->each[i]);
}

void sp_files_describe(const spill_ds *ds, sp_buffer *text)
{
    sp_env *env = &ds->ctx->env;
    const sp_inputs *files = sp_files_of(ds);
    sp_buffer_printf(env, text, " %s",
                     files->count > 0 ? files->each[0].path : source_of(ds)->paths[0]);
    if (files->count > 1)
        sp_buffer_printf(env, text, " and %zu more", files->count - 1);
    uint64_t bytes = 0;
    for (size_t i = 0; i < files->count; i++)
        bytes += files->each[i].bytes;
    if (files->count == 0 || !files->each[0].is_stream)
        sp_buffer_printf(env, text, " (%s)", sp_format_size(bytes).text);
}
