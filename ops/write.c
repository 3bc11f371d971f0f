/* ops/write.c: a dataset as lines of text, in one file or in a folder of parts.
 *
 * Each worker prints into a buffer of its own. If order matters, it writes only when its piece has
 * the turn, and the buffer is large so that it seldom waits before the piece's end. Otherwise the
 * buffer stays in the cache and is written whenever it is full.
 */

#include "formats/print.h"
#include "ops/job.h"
#include "ops/stage.h"
#include "storage/bulk.h"
#include "storage/publish.h"

enum { ORDERED_BUFFER_BYTES_MAX = 64 << 20, BULK_BYTES_MAX = 32 << 20 };

typedef struct output {
    sp_publication publication;
    const sp_step *step;
    bool ordered;

    pthread_mutex_t lock; /* guards the rest */
    sp_bulk *bulk;
    sp_file part;
    size_t partition;
    sp_path part_path;
} output;

typedef struct typist {
    sp_printer printer; /* first, so that its drain can find the rest */
    sp_task *task;
    bool locked;
} typist;

static bool name_part(sp_env *env, const output *out, size_t partition, sp_path *path)
{
    return sp_path_printf(env, path, "%s/part-%05zu", out->publication.draft.text, partition);
}

static bool turn_to_part(sp_env *env, output *out, size_t partition)
{
    if (out->part.name != NULL && out->partition == partition)
        return true;
    if (!sp_bulk_finish(env, out->bulk))
        return false;
    sp_file_close(&out->part);
    out->partition = partition;
    sp_bulk_start(out->bulk, &out->part);
    return name_part(env, out, partition, &out->part_path) &&
           sp_file_open(env, &out->part, out->part_path.text, O_WRONLY | O_CREAT | O_EXCL, 0666);
}

static bool write_locked(sp_env *env, output *out, size_t piece, spill_str text)
{
    if (out->publication.streaming)
        return sp_file_write(env, &out->publication.file, text.ptr, text.len, SP_STREAM);
    return (!out->publication.is_folder ||
            turn_to_part(env, out, sp_step_partition(out->step, piece))) &&
           sp_bulk_write(env, out->bulk, text.ptr, text.len);
}

static void unlock(typist *it)
{
    if (it->locked)
        pthread_mutex_unlock(&((output *)it->task->arg)->lock);
    it->locked = false;
}

static bool drain(sp_printer *printer, spill_str text, bool ends_line)
{
    typist *it = (typist *)printer;
    output *out = it->task->arg;
    sp_env *env = printer->env;
    /* Whoever keeps the lock must not then have to wait for the turn. */
    if (!it->locked && (out->ordered || !ends_line) && !env->wait_turn(env))
        return false;
    if (!it->locked)
        pthread_mutex_lock(&out->lock);
    it->locked = true;
    bool ok = write_locked(env, out, it->task->piece, text);

    if (ends_line || !ok)
        unlock(it);

    return ok;
}

static bool open_typist(sp_task *task)
{
    const output *out = task->arg;
    typist *it = task->state;
    sp_env *env = task->env;
    size_t bytes = out->ordered ? sp_min(env->sizes.share_bytes, ORDERED_BUFFER_BYTES_MAX)
                                : env->shared->block_bytes;
    it->task = task;
    it->printer = (sp_printer){env, out->publication.is_folder ? SP_STYLE_SCALA : SP_STYLE_TABS,
                               drain, sp_alloc(env, bytes), .capacity_bytes = bytes};
    return it->printer.text != NULL;
}

static bool print_batch(sp_task *task, const sp_batch *batch)
{
    typist *it = task->state;
    bool ok = sp_print(&it->printer, batch);
    unlock(it);
    return ok;
}

static bool end_piece(sp_task *task)
{
    const output *out = task->arg;
    typist *it = task->state;
    /* Even an empty partition gets its file. */
    return sp_ok(task->env) &&
           (!out->ordered ||
            (sp_print_flush(&it->printer) &&
             (!out->publication.is_folder || drain(&it->printer, (spill_str){sp_empty, 0}, true))));
}

static bool finish_typist(sp_task *task)
{
    return sp_print_flush(&((typist *)task->state)->printer);
}

static void close_typist(sp_task *task)
{
    sp_free(task->env, ((typist *)task->state)->printer.text);
}

static bool sync_part(sp_task *task)
{
    sp_path path;
    return name_part(task->env, task->arg, task->piece, &path) &&
           sp_path_sync(task->env, path.text);
}

static bool finish_folder(spill_ctx *ctx, output *out)
{
    static const sp_sink sink = {.end_piece = sync_part};
    sp_stage stage = {"sync", NULL, &sink, out, .end = out->step->ds->facts.partitions};
    sp_file_close(&out->part);
    return sp_stage_run(ctx, &stage);
}

static bool write_all(spill_ds *ds, output *out, sp_job *job)
{
    static const sp_sink sink = {sizeof(typist),          open_typist,
                                 .consume = print_batch,  .end_piece = end_piece,
                                 .finish = finish_typist, .close = close_typist};
    bool to_folder = out->publication.is_folder;
    if (!sp_job_start(job, ds, SP_READ | (to_folder ? SP_PLACED : 0)))
        return false;
    out->step = job->result;
    out->ordered = ds->ordered || to_folder;
    sp_stage stage = {
        "write", job->result, &sink, out, .weight = out->ordered, .end = job->result->pieces};
    if (!out->publication.streaming)
        stage.set_aside_bytes = sp_min(sp_work_bytes(ds->ctx) / 6, BULK_BYTES_MAX);
    sp_env *env = &ds->ctx->env;
    if ((out->bulk = sp_bulk_open(env, stage.set_aside_bytes)) == NULL)
        return false;
    sp_bulk_start(out->bulk, &out->publication.file);
    return sp_stage_run(ds->ctx, &stage) && sp_bulk_finish(env, out->bulk) &&
           (!to_folder || finish_folder(ds->ctx, out));
}

static spill_status publish(spill_ds *ds, const char *path,
                            bool (*open_target)(sp_env *, sp_publication *, const char *))
{
    spill_ctx *ctx = ds->ctx;
    sp_env *env = &ctx->env;
    if (!sp_dataset_usable(ds))
        return env->error.status;
    if (path == NULL) {
        sp_fail(env, SPILL_ERR_USAGE, "the output's path is NULL");
        return SPILL_ERR_USAGE;
    }

    output out = {.lock = PTHREAD_MUTEX_INITIALIZER};
    sp_job job = {0};
    /* The target is opened first, so that a wrong one is reported before the work. */
    bool ok = open_target(env, &out.publication, path) && write_all(ds, &out, &job);
    sp_bulk_free(env, out.bulk);
    sp_job_end(&job, ctx);
    ok = ok && sp_keep_going(env) && sp_publish_commit(env, &out.publication);
    sp_file_close(&out.part);
    sp_publish_close(&out.publication);
    return ok ? SPILL_OK : env->error.status;
}

spill_status spill_write(spill_ds *ds, const char *path)
{
    static const char *const extensions[] = {".csv", ".jsonl", ".gz", ".zst",
                                             ".lz4", ".bz2",   ".xz"};
    const char *extension = path != NULL ? strrchr(path, '.') : NULL;
    for (size_t i = 0; extension != NULL && i < SP_LENGTH(extensions); i++) {
        if (strcasecmp(extension, extensions[i]) == 0)
            sp_dataset_refuse(ds->ctx,
                              "cannot write to %s: spill writes plain text, not the %s format; "
                              "choose another name, or write to standard output",
                              path, extension);
    }
    return publish(ds, path, sp_publish_file);
}

spill_status spill_save_as_text_file(spill_ds *ds, const char *folder)
{
    return publish(ds, folder, sp_publish_folder);
}
