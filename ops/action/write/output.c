#include "ops/action/write/output.h"

#include <assert.h>

#include "engine/run/draft.h"
#include "engine/run/stage.h"
#include "formats/files/destination.h"
#include "storage/queue.h"

enum { OUTPUT_BUFFER_BYTES = 32 << 20, WORKER_BUFFER_BYTES = 4 << 20 };

static bool takes_claims(const sp_text_output *out)
{
    return !out->publication->streaming && out->publication->url == NULL;
}

/* A draft's progress is one offset, up to which all has been written, so the workers cannot write a
 * draft side by side. */
static void share_buffers(sp_text_output *out, bool is_draft)
{
    const spill_ctx *ctx = out->step->ds->ctx;
    size_t workers = sp_clamp(out->step->pieces, 1, ctx->workers);
    if (!takes_claims(out))
        return;
    out->buffer_bytes =
        sp_min(sp_work_bytes(ctx) / 6, sp_max(OUTPUT_BUFFER_BYTES, workers * WORKER_BUFFER_BYTES));
    if (!is_draft && out->buffer_bytes / workers >= SP_BULK_WRITER_BYTES_MIN)
        out->worker_bytes = out->buffer_bytes / workers;
}

bool sp_text_output_open(sp_text_output *out, const sp_step *step, bool is_draft)
{
    sp_env *env = sp_step_env(step);
    out->step = step;
    out->env.shared = env->shared;
    share_buffers(out, is_draft);
    out->writer = sp_bulk_writer_open(&out->env, out->worker_bytes > 0 ? 0 : out->buffer_bytes);
    return out->writer != NULL || sp_fail_with(env, &out->env.error);
}

void sp_text_output_close(sp_env *env, sp_text_output *out)
{
    sp_bulk_writer_free(out->writer);
    sp_queue_close(&out->env);
    sp_bulk_release(env, out->bulk);
    sp_file_close(&out->part);
}

static sp_file *current_file(sp_text_output *out)
{
    return out->publication->is_folder ? &out->part : &out->publication->file;
}

static bool start_file(sp_env *env, sp_text_output *out, uint64_t bytes)
{
    if (!takes_claims(out))
        return true;
    out->bulk = sp_bulk_open(env, current_file(out), bytes);
    sp_file_close(&out->part);
    return out->bulk != NULL;
}

bool sp_text_output_start(sp_env *env, sp_text_output *out)
{
    out->partition = out->publication->is_folder ? SIZE_MAX : 0;
    return out->publication->is_folder || start_file(env, out, 0);
}

bool sp_text_output_reopen(sp_env *env, sp_text_output *out, size_t partition, uint64_t bytes)
{
    out->written = bytes > 0;
    out->partition = partition;
    return (!out->publication->is_folder ||
            (sp_part_path(env, out->publication, partition, &out->part_path) &&
             sp_file_open(env, &out->part, out->part_path.text, O_WRONLY, 0))) &&
           sp_file_truncate(env, current_file(out), bytes) && start_file(env, out, bytes);
}

static bool drain(sp_env *env, sp_text_output *out)
{
    return sp_bulk_drain(out->writer) || sp_fail_with(env, &out->env.error);
}

/* The file is complete once the claims on it have been filled too. */
static bool end_file(sp_env *env, sp_text_output *out)
{
    if (!drain(env, out))
        return false;
    sp_bulk *bulk = out->bulk;
    out->bulk = NULL;
    sp_file_close(&out->part);
    return sp_bulk_release(env, bulk);
}

static bool turn_to_piece(sp_env *env, sp_text_output *out, size_t piece)
{
    size_t partition = out->publication->is_folder ? sp_step_partition(out->step, piece) : 0;
    if (partition == out->partition)
        return true;
    assert(out->partition == SIZE_MAX || partition > out->partition);
    /* A part that is empty may yet be given bytes when the output is finished. */
    if (!end_file(env, out) ||
        (out->offered_bytes > 0 &&
         !sp_destination_offer_whole(env, out->publication, out->part_path.text)))
        return false;
    out->offered_bytes = 0;
    if (!sp_part_path(env, out->publication, partition, &out->part_path) ||
        !sp_file_open(env, &out->part, out->part_path.text, O_WRONLY | O_CREAT | O_EXCL, 0666) ||
        !start_file(env, out, 0))
        return false;
    out->partition = partition;
    return true;
}

bool sp_text_output_claim(sp_env *env, sp_text_output *out, size_t piece, spill_str text,
                          sp_bulk_claim *claim)
{
    if (text.len > 0)
        out->written = true;
    if (!turn_to_piece(env, out, piece))
        return false;
    sp_bulk_claim_next(out->bulk, text.len, text, claim);
    return true;
}

/* The draft for a URL stays in the page cache, from where it is read back to be uploaded. */
static bool write_for_upload(sp_env *env, sp_text_output *out, spill_str text)
{
    return sp_file_write(env, current_file(out), text.ptr, text.len, out->offered_bytes) &&
           sp_destination_offer(env, out->publication, out->part_path.text,
                                out->offered_bytes += text.len);
}

bool sp_text_output_write(sp_env *env, sp_text_output *out, size_t piece, spill_str text)
{
    if (text.len > 0)
        out->written = true;
    if (out->publication->streaming)
        return sp_file_write(env, &out->publication->file, text.ptr, text.len, SP_STREAM);
    if (out->publication->url != NULL)
        return turn_to_piece(env, out, piece) && write_for_upload(env, out, text);
    sp_bulk_claim claim;
    return sp_text_output_claim(env, out, piece, text, &claim) &&
           (sp_bulk_fill(out->writer, &claim, text) || sp_fail_with(env, &out->env.error));
}

bool sp_text_output_flush(sp_env *env, sp_text_output *out)
{
    return drain(env, out) && sp_bulk_complete(env, out->bulk);
}

typedef struct last_writes {
    const sp_publication *publication;
    spill_str if_empty;
} last_writes;

/* The stage has no source, and its "pieces" are the partitions. One that had no piece to write
 * gets its file here. */
static bool sync_part(sp_task *task)
{
    const last_writes *it = task->arg;
    sp_path path;
    sp_file part = {0};
    struct stat status;
    bool ok = sp_part_path(task->env, it->publication, task->piece, &path) &&
              sp_file_open(task->env, &part, path.text, O_WRONLY | O_CREAT, 0666) &&
              sp_file_stat(task->env, &part, &status) &&
              (status.st_size > 0 ||
               sp_file_write(task->env, &part, it->if_empty.ptr, it->if_empty.len, 0));
    sp_file_close(&part);
    return ok && (((sp_text_output *)task->arg)->publication->url != NULL ||
                  sp_path_sync(task->env, path.text));
}

bool sp_text_output_finish(sp_text_output *out, spill_str if_empty)
{
    static const sp_sink sink = {.end_piece = sync_part};
    const spill_ds *ds = out->step->ds;
    bool is_empty_file = !out->written && !out->publication->is_folder;
    if ((is_empty_file && !sp_text_output_write(&ds->ctx->env, out, 0, if_empty)) ||
        !end_file(&ds->ctx->env, out))
        return false;
    if (!out->publication->is_folder)
        return true;
    sp_stage stage = {"sync", NULL, &sink, &(last_writes){out->publication, if_empty},
                      .end = ds->facts.partitions};
    return sp_stage_run(ds->ctx, &stage);
}
