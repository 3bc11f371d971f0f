/* ops/action/write/lines.c: writes a dataset as lines of text, to one file or to a folder of part
 * files.
 *
 * This file runs the job, and each of its neighbours has one part in that:
 *
 *     format.h        chooses how records are printed, and the header
 *     rows.h          finds the header of Rows
 *     line_writer.h   prints on each worker, and keeps the pieces in order
 *     reorder.h       holds the pieces that end before their turn
 *     compressor.h    compresses the text
 *     output.h        puts the bytes in the file or the part files
 *     resume.h        lets a later run continue an unfinished output
 */
#include "ops/action/write/lines.h"

#include "engine/run/action.h"
#include "formats/files/destination.h"
#include "ops/action/write/line_writer.h"
#include "ops/action/write/resume.h"

typedef struct write_request {
    const char *path;
    bool to_folder; /* of part files */
    const sp_codec *codec;
    sp_line_format format;
    sp_digest key; /* identifies the path and options to a later run */
} write_request;

/* Writes text, compressed if need be, while no worker is running. */
static bool write_on_driver(sp_env *env, sp_write_state *state, spill_str text)
{
    if (state->compressor.codec == NULL)
        return sp_text_output_write(env, &state->output, 0, text);
    char *member = sp_alloc(env, sp_member_bytes_max(text.len));
    size_t bytes = member != NULL ? sp_compressor_encode(env, &state->compressor, text, member) : 0;
    bool ok = bytes > 0 && sp_text_output_write(env, &state->output, 0, (spill_str){member, bytes});
    sp_free(env, member);
    return ok;
}

/* An output that is resumed has its header already. */
static bool write_header(sp_env *env, sp_write_state *state)
{
    const sp_buffer *header = &state->format.header;
    return state->draft.end.pieces > 0 || header->bytes == 0 ||
           write_on_driver(env, state, (spill_str){header->data, header->bytes});
}

static bool close_array(sp_env *env, sp_write_state *state)
{
    const char *end = state->output.written ? "\n]\n" : "[]\n";
    return !state->format.in_array || write_on_driver(env, state, (spill_str){end, strlen(end)});
}

/* An empty file is not a valid compressed file, so that gets one member with no text. */
static bool finish(sp_env *env, sp_write_state *state)
{
    const sp_codec *codec = state->compressor.codec;
    char member[SP_MEMBER_OVERHEAD_BYTES];
    size_t bytes =
        codec != NULL ? sp_codec_encode(env, codec, (spill_str){sp_empty, 0}, member) : 0;
    return sp_ok(env) && sp_text_output_finish(&state->output, (spill_str){member, bytes});
}

static bool write_all(spill_ds *ds, sp_write_state *state, sp_job *job, sp_digest key)
{
    spill_ctx *ctx = ds->ctx;
    sp_env *env = &ctx->env;
    sp_publication *publication = state->output.publication;
    size_t partitions;
    if (spill_num_partitions(ds, &partitions) != SPILL_OK) /* which analyses it */
        return false;
    bool is_small = sp_dataset_is_small(ds);
    /* Part files show which partition a record is in. What went to a stream cannot be taken back,
     * so stored data is checked before any of it is written. */
    unsigned needs = SP_READ | (is_small ? SP_FIXED_ORDER : 0) |
                     (publication->is_folder ? SP_FIXED_PIECES : 0) |
                     (publication->streaming ? SP_CHECKED : 0);
    job->is_last = ctx->last_action != NULL;
    if (!sp_job_start(job, ds, needs) ||
        !sp_output_draft_open(&state->draft, job->result, key, publication))
        return false;
    state->ordered =
        ds->ordered || is_small || publication->is_folder || state->draft.journal != NULL;
    state->is_one_piece = job->result->pieces == 1;

    if (!sp_text_output_open(&state->output, job->result, state->draft.journal != NULL))
        return false;
    size_t encoder_bytes = sp_compressor_plan(&state->compressor, ctx);
    sp_stage stage = {
        .name = "write",
        .source = job->result,
        .sink = &sp_line_writer_sink,
        .arg = state,
        .request = sp_line_writer_request(&ctx->env, state),
        .set_aside_bytes = state->output.buffer_bytes + encoder_bytes,
        .end = job->result->pieces,
        .reused = state->draft.first,
        .reads_last = true,
        .has_begun = publication->streaming ? &state->output.written : NULL,
    };
    if (!sp_write_resume(env, &state->output, &state->draft) || !write_header(env, state))
        return false;
    state->reorder.turn = state->draft.first;
    state->awaits_bracket = state->format.in_array && !state->output.written;
    return sp_stage_run(ctx, &stage) && close_array(env, state) && finish(env, state);
}

static bool write_output(spill_ds *ds, sp_job *job, sp_publication *publication, void *arg)
{
    const write_request *request = arg;
    sp_env *env = &ds->ctx->env;
    bool to_folder = request->to_folder;
    sp_write_state state = {.format = request->format,
                            .reorder = {sp_line_writer_place, &state, .monitor = SP_MONITOR},
                            .output = {.publication = publication}};
    sp_compressor_init(&state.compressor, request->codec);
    publication->part_extension = request->codec != NULL ? request->codec->extension : NULL;
    /* The target is opened before the job starts, so that a wrong path is reported at once. */
    bool ok = sp_destination_open(env, ds->ctx->scratch, publication, request->path, to_folder) &&
              write_all(ds, &state, job, request->key);
    publication->is_untouched = !ok && strcmp(request->path, "-") == 0 && !state.output.written;
    sp_compressor_destroy(&state.compressor);
    sp_text_output_close(env, &state.output);
    sp_output_draft_close(env, &state.draft);
    return ok;
}

spill_status sp_write_lines(spill_ds *ds, const char *path, const spill_write_options *options,
                            bool is_json)
{
    sp_env *env = &ds->ctx->env;
    write_request request = {path, .codec = path != NULL ? sp_codec_by_name(path) : NULL,
                             .format = {.style = SP_STYLE_SCALA}};
    sp_digest_text(&request.key, path != NULL ? path : "");
    sp_digest_number(&request.key, options->format);
    sp_digest_number(&request.key, options->in_array);
    if (options->no_header)
        sp_digest_text(&request.key, "no header");
    sp_digest_add(&request.key, &options->separator, sizeof options->separator);
    if (options->header.ptr != NULL)
        sp_digest_add(&request.key, options->header.ptr, options->header.len);
    /* Without a dataset or a path, sp_run_save reports that. */
    bool ok = path == NULL || !sp_dataset_usable(ds) ||
              sp_line_format_choose(&request.format, &ds, is_json, options);
    spill_status status =
        ok ? sp_run_save(ds, request.key, path, write_output, &request) : env->error.status;
    sp_line_format_free(env, &request.format);
    return status;
}

spill_status sp_save_lines(spill_ds *ds, const char *folder, const sp_codec *codec)
{
    write_request request = {folder, true, codec, .format = {.style = SP_STYLE_SCALA}};
    sp_digest_text(&request.key, folder != NULL ? folder : "");
    if (codec != NULL)
        sp_digest_text(&request.key, codec->name);
    return sp_run_save(ds, request.key, folder, write_output, &request);
}

spill_status spill_save_as_text_file(spill_ds *ds, const char *folder)
{
    return sp_save_lines(ds, folder, NULL);
}
