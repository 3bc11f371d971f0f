/* ops/action/write.c: a dataset as lines of text, in one file or in a folder of parts.
 *
 * Each worker prints into a buffer of its own. If order matters, it writes only when its piece has
 * the turn, and the buffer is large so that it seldom waits before the piece's end. Otherwise the
 * buffer stays in the cache and is written whenever it is full.
 *
 * For a compressed file it prints a member's worth at a time, and that buffer holds the members.
 */
#include <semaphore.h>
#include <strings.h>

#include "engine/run/action.h"
#include "engine/run/draft.h"
#include "engine/run/stage.h"
#include "formats/files/codec.h"
#include "formats/files/destination.h"
#include "formats/files/extension.h"
#include "formats/print/csv_json.h"
#include "storage/bulk.h"

enum {
    ORDERED_BUFFER_BYTES_MAX = 64 << 20,
    BULK_BYTES_MAX = 32 << 20,
    MEMBER_BYTES_MIN = 32 << 10,
    MEMBER_BYTES_MAX = 1 << 20,
};

typedef struct output {
    sp_publication *publication;
    sp_output_draft draft;
    const sp_step *step;
    bool ordered;
    sp_style style;
    char separator;
    sp_buffer header; /* with its line end */

    const sp_codec *codec;
    size_t member_bytes;
    sem_t encoders; /* as many as there is memory for */

    pthread_mutex_t lock; /* guards the rest */
    sp_bulk *bulk;
    bool written;
    sp_file part;
    size_t partition;
    sp_path part_path;
} output;

typedef struct typist {
    sp_printer printer; /* first, so that its drain can find the rest */
    sp_task *task;
    bool locked;
    sp_buffer members;
} typist;

static bool turn_to_part(sp_env *env, output *out, size_t partition)
{
    if (out->part.name != NULL && out->partition == partition)
        return true;
    if (!sp_bulk_finish(env, out->bulk))
        return false;
    sp_file_close(&out->part);
    out->partition = partition;
    sp_bulk_start(out->bulk, &out->part, 0);
    return sp_part_path(env, out->publication, partition, &out->part_path) &&
           sp_file_open(env, &out->part, out->part_path.text, O_WRONLY | O_CREAT | O_EXCL, 0666);
}

static bool write_locked(sp_env *env, output *out, size_t piece, spill_str text)
{
    out->written |= text.len > 0;
    if (out->publication->streaming)
        return sp_file_write(env, &out->publication->file, text.ptr, text.len, SP_STREAM);
    return (!out->publication->is_folder ||
            turn_to_part(env, out, sp_step_partition(out->step, piece))) &&
           sp_bulk_write(env, out->bulk, text.ptr, text.len);
}

static void unlock(typist *it)
{
    if (it->locked)
        pthread_mutex_unlock(&((output *)it->task->arg)->lock);
    it->locked = false;
}

static bool hand_in(typist *it, spill_str text, bool ends_line)
{
    output *out = it->task->arg;
    sp_env *env = it->task->env;
    /* Whoever keeps the lock must not then have to wait for the turn. */
    if (!it->locked && (out->ordered || !ends_line) && !env->wait_until_oldest(env))
        return false;
    if (!it->locked)
        pthread_mutex_lock(&out->lock);
    it->locked = true;
    bool ok = write_locked(env, out, it->task->piece, text);

    if (ends_line || !ok)
        unlock(it);

    return ok;
}

static bool hand_in_members(typist *it, bool ends_line)
{
    spill_str members = {it->members.data, it->members.bytes};
    it->members.bytes = 0;
    return hand_in(it, members, ends_line);
}

static bool compress(typist *it, spill_str text, bool ends_line)
{
    output *out = it->task->arg;
    sp_buffer *members = &it->members;
    for (size_t at = 0; at < text.len; at += out->member_bytes) {
        spill_str part = {text.ptr + at, sp_min(text.len - at, out->member_bytes)};
        if (members->bytes + sp_member_bytes_max(part.len) > members->capacity_bytes &&
            !hand_in_members(it, false))
            return false;
        while (sem_wait(&out->encoders) != 0) {
        }
        size_t bytes = sp_codec_encode(it->task->env, out->codec, part,
                                       (char *)members->data + members->bytes);
        sem_post(&out->encoders);
        members->bytes += bytes;
        if (bytes == 0)
            return false;
    }
    return !ends_line || (out->ordered && !it->locked) || hand_in_members(it, true);
}

static bool drain(sp_printer *printer, spill_str text, bool ends_line)
{
    typist *it = (typist *)printer;
    return (it->members.data != NULL ? compress : hand_in)(it, text, ends_line);
}

static bool open_typist(sp_task *task)
{
    const output *out = task->arg;
    typist *it = task->state;
    sp_env *env = task->env;
    size_t bytes = out->ordered ? sp_min(env->sizes.share_bytes, ORDERED_BUFFER_BYTES_MAX)
                                : env->shared->block_bytes;
    if (out->codec != NULL) {
        bytes = sp_max(bytes, sp_member_bytes_max(out->member_bytes));
        if ((it->members = (sp_buffer){sp_alloc(env, bytes), 0, bytes}).data == NULL)
            return false;
        bytes = out->member_bytes;
    }
    it->task = task;
    it->printer = (sp_printer){
        env, out->style, drain, sp_alloc(env, bytes), bytes, .separator = out->separator};
    return it->printer.text != NULL;
}

static bool flush(typist *it)
{
    bool ok = sp_print_flush(&it->printer) && (it->members.bytes == 0 || hand_in_members(it, true));
    unlock(it);
    return ok;
}

static bool print_batch(sp_task *task, const sp_batch *batch)
{
    typist *it = task->state;
    bool ok = sp_print(&it->printer, batch);
    unlock(it);
    return ok;
}

static sp_file *current_file(output *out)
{
    return out->publication->is_folder ? &out->part : &out->publication->file;
}

static bool keep_progress(sp_task *task)
{
    output *out = task->arg;
    sp_env *env = task->env;
    bool due;
    if (!env->wait_until_oldest(env) || !sp_output_draft_add(env, &out->draft, task->piece, &due))
        return false;
    if (!due)
        return true;
    sp_draft_end end = {task->piece + 1, out->partition, sp_bulk_bytes(out->bulk)};
    if (!sp_bulk_finish(env, out->bulk) || !sp_output_draft_seal(env, &out->draft, end))
        return false;
    sp_bulk_start(out->bulk, current_file(out), end.bytes);
    return true;
}

static bool is_written(sp_task *task)
{
    return task->piece < ((const output *)task->arg)->draft.first;
}

static bool end_piece(sp_task *task)
{
    const output *out = task->arg;
    typist *it = task->state;
    /* Even an empty partition gets its file. */
    return sp_ok(task->env) &&
           (!out->ordered || (flush(it) && (!out->publication->is_folder ||
                                            hand_in(it, (spill_str){sp_empty, 0}, true)))) &&
           (out->draft.journal == NULL || keep_progress(task));
}

static bool finish_typist(sp_task *task)
{
    return flush(task->state);
}

static void close_typist(sp_task *task)
{
    typist *it = task->state;
    sp_free(task->env, it->printer.text);
    sp_free(task->env, it->members.data);
}

static bool sync_part(sp_task *task)
{
    sp_path path;
    return sp_part_path(task->env, ((output *)task->arg)->publication, task->piece, &path) &&
           sp_path_sync(task->env, path.text);
}

static bool finish_folder(spill_ctx *ctx, output *out)
{
    static const sp_sink sink = {.end_piece = sync_part};
    sp_stage stage = {"sync", NULL, &sink, out, .end = out->step->ds->facts.partitions};
    sp_file_close(&out->part);
    return sp_stage_run(ctx, &stage);
}

/* Gives the memory that compressing takes. */
static size_t plan_encoders(spill_ctx *ctx, output *out)
{
    size_t work_bytes = sp_work_bytes(ctx);
    out->member_bytes =
        sp_clamp(work_bytes / ctx->workers / 32, MEMBER_BYTES_MIN, MEMBER_BYTES_MAX);
    size_t each = out->codec->encoder_bytes + out->codec->encoder_factor * out->member_bytes;
    size_t encoders = sp_clamp(work_bytes / 2 / (each + 1), 1, ctx->workers);
    for (size_t i = 0; i < encoders; i++)
        sem_post(&out->encoders);
    return encoders * each + 2 * sp_member_bytes_max(out->member_bytes) * ctx->workers;
}

/* For the acting thread, while no worker runs. */
static bool write_alone(sp_env *env, output *out, spill_str text)
{
    if (out->codec == NULL)
        return write_locked(env, out, 0, text);
    char *member = sp_alloc(env, sp_member_bytes_max(text.len));
    size_t bytes = member != NULL ? sp_codec_encode(env, out->codec, text, member) : 0;
    bool ok = bytes > 0 && write_locked(env, out, 0, (spill_str){member, bytes});
    sp_free(env, member);
    return ok;
}

/* Goes on where an earlier run's draft ends, or else starts with the header. */
static bool start_output(sp_env *env, output *out)
{
    sp_draft_end end = out->draft.end;
    if (end.pieces == 0) {
        sp_bulk_start(out->bulk, &out->publication->file, 0);
        return out->header.bytes == 0 ||
               write_alone(env, out, (spill_str){out->header.data, out->header.bytes});
    }
    out->written = end.bytes > 0;
    out->partition = end.partition;
    sp_bulk_start(out->bulk, current_file(out), end.bytes);
    return (!out->publication->is_folder ||
            (sp_part_path(env, out->publication, end.partition, &out->part_path) &&
             sp_file_open(env, &out->part, out->part_path.text, O_WRONLY, 0))) &&
           sp_file_truncate(env, current_file(out), end.bytes);
}

static bool write_all(spill_ds *ds, output *out, sp_job *job, sp_digest key)
{
    static const sp_sink sink = {sizeof(typist),
                                 open_typist,
                                 is_written,
                                 .consume = print_batch,
                                 .end_piece = end_piece,
                                 .finish = finish_typist,
                                 .close = close_typist};
    bool to_folder = out->publication->is_folder;
    if (!sp_job_start(job, ds,
                      SP_READ | (to_folder ? SP_FIXED_PIECES : 0) |
                          (out->publication->streaming ? SP_CHECKED : 0)) ||
        !sp_output_draft_open(&out->draft, job->result, key, out->publication))
        return false;
    out->step = job->result;
    out->ordered = ds->ordered || to_folder || out->draft.journal != NULL;
    sp_stage stage = {"write",
                      job->result,
                      &sink,
                      out,
                      .weight = out->ordered,
                      .end = job->result->pieces,
                      .reused = out->draft.first};
    if (!out->publication->streaming)
        stage.set_aside_bytes = sp_min(sp_work_bytes(ds->ctx) / 6, BULK_BYTES_MAX);
    sp_env *env = &ds->ctx->env;
    if ((out->bulk = sp_bulk_open(env, stage.set_aside_bytes)) == NULL)
        return false;
    if (out->codec != NULL)
        stage.set_aside_bytes += plan_encoders(ds->ctx, out);
    /* A compressed file has at least one member. */
    return start_output(env, out) && sp_stage_run(ds->ctx, &stage) &&
           (out->written || out->codec == NULL ||
            write_alone(env, out, (spill_str){sp_empty, 0})) &&
           sp_bulk_finish(env, out->bulk) && (!to_folder || finish_folder(ds->ctx, out));
}

static bool choose_format(sp_env *env, output *out, const sp_type *type, const char *path,
                          const spill_write_options *options)
{
    static const spill_write_format by_name[] = {[SPILL_FORMAT_CSV] = SPILL_WRITE_CSV,
                                                 [SPILL_FORMAT_TSV] = SPILL_WRITE_TSV,
                                                 [SPILL_FORMAT_JSON_LINES] = SPILL_WRITE_JSON_LINES,
                                                 [SPILL_FORMAT_LINES] = SPILL_WRITE_TEXT};
    spill_write_format format =
        options->format != SPILL_WRITE_BY_NAME ? options->format : by_name[sp_format_by_name(path)];
    out->codec = sp_codec_by_name(path);
    out->style = format == SPILL_WRITE_TEXT         ? SP_STYLE_TABS
                 : format == SPILL_WRITE_JSON_LINES ? SP_STYLE_JSON
                                                    : SP_STYLE_CSV;
    out->separator = format == SPILL_WRITE_TSV ? '\t' : ',';
    if (options->separator != 0)
        out->separator = options->separator;

    if (options->header.ptr != NULL)
        return sp_buffer_append(env, &out->header, options->header.ptr, options->header.len) &&
               sp_buffer_append(env, &out->header, "\n", 1);
    return out->style != SP_STYLE_CSV ||
           (sp_csv_header(env, type, out->separator, &out->header) &&
            (out->header.bytes == 0 || sp_buffer_append(env, &out->header, "\n", 1)));
}

typedef struct request {
    const char *path;
    const spill_write_options *options; /* without them, to a folder */
    sp_digest key;
} request;

static bool write_output(spill_ds *ds, sp_job *job, sp_publication *publication, void *arg)
{
    const request *it = arg;
    sp_env *env = &ds->ctx->env;
    output out = {publication, .style = SP_STYLE_SCALA, .lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&out.encoders, 0, 0);
    /* The target is opened first, so that a wrong one is reported before the work. */
    bool ok =
        (it->options == NULL
             ? sp_destination_open(env, ds->ctx->scratch, publication, it->path, true)
             : choose_format(env, &out, ds->def.type, it->path, it->options) &&
                   sp_destination_open(env, ds->ctx->scratch, publication, it->path, false)) &&
        write_all(ds, &out, job, it->key);
    sem_destroy(&out.encoders);
    sp_buffer_free(env, &out.header);
    sp_bulk_free(env, out.bulk);
    sp_output_draft_close(env, &out.draft);
    sp_file_close(&out.part);
    return ok;
}

static spill_status publish(spill_ds *ds, const char *path, const spill_write_options *options)
{
    request it = {path, options, {0}};
    sp_digest_text(&it.key, path != NULL ? path : "");
    if (options != NULL) {
        sp_digest_number(&it.key, options->format);
        sp_digest_add(&it.key, &options->separator, sizeof options->separator);
        if (options->header.ptr != NULL)
            sp_digest_add(&it.key, options->header.ptr, options->header.len);
    }
    return sp_run_save(ds, it.key, path, write_output, &it);
}

spill_status spill_write_sized(spill_ds *ds, const char *path, const spill_write_options *options,
                               size_t options_bytes)
{
    sp_env *env = &ds->ctx->env;
    spill_write_options copy;
    return sp_copy_options(env, &copy, sizeof copy, options, options_bytes)
               ? publish(ds, path, &copy)
               : env->error.status;
}

spill_status spill_write(spill_ds *ds, const char *path)
{
    return spill_write_with(ds, path, NULL);
}

spill_status spill_save_as_text_file(spill_ds *ds, const char *folder)
{
    return publish(ds, folder, NULL);
}
