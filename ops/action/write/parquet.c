#include "ops/action/write/parquet.h"

#include <strings.h>

#include "engine/run/action.h"
#include "engine/run/stage.h"
#include "formats/files/destination.h"
#include "formats/parquet/write/file.h"
#include "ops/action/write/resume.h"
#include "ops/action/write/vectors.h"

enum {
    /* How much input makes one row group. The least holds even if some workers are then idle. */
    SPAN_BYTES_MIN = 4 << 20,
    SPAN_BYTES_USUAL = 16 << 20,
    SPAN_BYTES_PER_COLUMN = 1 << 20, /* a wide table needs more, for its dictionaries to pay */
};

typedef struct parquet_request {
    const char *path;
    sp_page_codec codec;
    sp_digest key; /* identifies the path and options to a later run */
} parquet_request;

/* What the workers of one write share. Claims are made under the lock, and all else by the oldest
 * task. */
typedef struct parquet_stage {
    pthread_mutex_t lock;
    sp_parquet_output file;
    sp_text_output output;
    sp_output_draft draft;
    sp_store *footers;
    sp_writer *restorer; /* the driver's writer to that, while it resumes */
    bool ends_groups;    /* each span of pieces ends its row group */
    size_t next_piece;   /* the first that the draft has not been told of */
} parquet_stage;

typedef struct parquet_task {
    sp_parquet_encoder encoder;
    sp_row_group_writer *group;
    sp_writer *footers;
    sp_bulk_writer *bulk; /* NULL unless it fills claims */
    sp_bulk_claim claim;  /* for the sealed group, which is not written until it is needed again */
} parquet_task;

/* What a claim has to know of a row group's pages. */
typedef struct pages_end {
    size_t bytes;
    size_t last_bytes;
    char last[SP_SECTOR_BYTES];
} pages_end;

static bool open_task(sp_task *task)
{
    const parquet_stage *stage = task->arg;
    parquet_task *self = task->state;
    const sp_message *message = stage->file.message;
    self->encoder = (sp_parquet_encoder){
        task->env, message,
        .grant_bytes = sp_grant(task->env, sp_parquet_encoder_request(task->env, message))};
    return (self->group = sp_row_group_open(&self->encoder)) != NULL &&
           (self->footers = sp_writer_open(task->env, stage->footers)) != NULL &&
           (stage->output.worker_bytes == 0 ||
            (self->bulk = sp_bulk_writer_open(task->env, stage->output.worker_bytes)) != NULL);
}

static bool note_page(sp_env *env, void *arg, spill_str page)
{
    (void)env;
    pages_end *it = arg;
    size_t added = sp_min(page.len, sizeof it->last);
    size_t kept = sp_min(it->last_bytes, sizeof it->last - added);
    memmove(it->last, it->last + it->last_bytes - kept, kept);
    memcpy(it->last + kept, page.ptr + page.len - added, added);
    it->last_bytes = kept + added;
    it->bytes += page.len;
    return true;
}

static bool fill_page(sp_env *env, void *arg, spill_str page)
{
    (void)env;
    parquet_task *self = arg;
    return sp_bulk_fill(self->bulk, &self->claim, page);
}

static bool fill_claim(parquet_task *self)
{
    if (self->claim.bulk == NULL)
        return true;
    bool ok = sp_parquet_write_pages(self->group, fill_page, self) && sp_bulk_submit(self->bulk);
    sp_row_group_clear(self->group);
    return ok;
}

/* Filling the claim is put off, so that a task that ends here passes the turn on at once. */
static bool claim_place(sp_task *task)
{
    parquet_stage *stage = task->arg;
    parquet_task *self = task->state;
    sp_env *env = task->env;
    pages_end end = {0};
    if (!sp_parquet_write_pages(self->group, note_page, &end) ||
        (stage->ends_groups && !env->wait_until_oldest(env)))
        return false;
    pthread_mutex_lock(&stage->lock);
    sp_serial_begin(env);
    bool ok = sp_parquet_output_place(&stage->file, self->group, self->footers, &(spill_str){0});
    if (ok)
        sp_bulk_claim_next(stage->output.bulk, end.bytes, (spill_str){end.last, end.last_bytes},
                           &self->claim);
    sp_serial_end(env);
    pthread_mutex_unlock(&stage->lock);
    return ok && (!env->holds_large_record || fill_claim(self));
}

static bool end_group(sp_task *task)
{
    parquet_stage *stage = task->arg;
    parquet_task *self = task->state;
    sp_env *env = task->env;
    if (!fill_claim(self) || self->group->rows == 0 || !sp_row_group_seal(self->group))
        return sp_ok(env);
    if (self->bulk != NULL)
        return claim_place(task);
    spill_str metadata;
    return env->wait_until_oldest(env) &&
           sp_parquet_output_add(&stage->file, self->group, self->footers, &metadata) &&
           (stage->draft.journal == NULL ||
            sp_output_draft_add_entry(env, &stage->draft, metadata));
}

static bool encode_batch(sp_task *task, const sp_batch *batch)
{
    parquet_task *self = task->state;
    const sp_vector_batch *vectors = batch->parsed;
    for (sp_row_range range = {0, batch->rows, vectors->places}; range.first < range.end;) {
        bool is_full;
        if (!fill_claim(self) || !sp_row_group_add(self->group, vectors->table, &range, &is_full) ||
            (is_full && !end_group(task)))
            return false;
    }
    return true;
}

static bool is_written(sp_task *task)
{
    return task->piece < ((const parquet_stage *)task->arg)->draft.first;
}

static bool end_piece(sp_task *task)
{
    parquet_stage *stage = task->arg;
    sp_env *env = task->env;
    if (!sp_ok(env) || !stage->ends_groups || task->piece + 1 < task->span_end)
        return sp_ok(env);
    if (!end_group(task) || stage->draft.journal == NULL)
        return sp_ok(env);
    /* A row group holds the whole span, so progress can be committed only after its last piece. */
    bool ok = env->wait_until_oldest(env);
    for (; ok && stage->next_piece < task->piece; stage->next_piece++)
        ok = sp_output_draft_add(env, &stage->draft, stage->next_piece, &(bool){false});
    return ok && sp_write_record_piece(env, &stage->output, &stage->draft, stage->next_piece++);
}

static bool finish_task(sp_task *task)
{
    parquet_task *self = task->state;
    return end_group(task) && fill_claim(self) && sp_writer_flush(self->footers) &&
           (self->bulk == NULL || sp_bulk_drain(self->bulk));
}

static void close_task(sp_task *task)
{
    parquet_task *self = task->state;
    self->encoder.env = task->env;
    sp_bulk_release(task->env, self->claim.bulk);
    sp_bulk_writer_free(self->bulk);
    sp_row_group_free(self->group);
    sp_parquet_encoder_release(&self->encoder);
    sp_writer_free(self->footers);
}

static bool write_bytes(sp_env *env, void *output, spill_str bytes)
{
    return sp_text_output_write(env, output, 0, bytes);
}

static bool restore_group(sp_env *env, void *arg, spill_str metadata)
{
    parquet_stage *stage = arg;
    return sp_parquet_output_restore(env, &stage->file, stage->restorer, metadata);
}

static bool resume(sp_env *env, parquet_stage *stage)
{
    stage->next_piece = stage->draft.first;
    bool ok = sp_write_resume(env, &stage->output, &stage->draft) &&
              (stage->restorer = sp_writer_open(env, stage->footers)) != NULL &&
              sp_output_draft_replay(env, &stage->draft, restore_group, stage) &&
              sp_writer_flush(stage->restorer);
    sp_writer_free(stage->restorer);
    return ok;
}

/* How many pieces make a row group. One that outgrew its grant would have to wait for its turn with
 * its span half done. Each worker gets the same number of spans, so that they end together. */
static size_t choose_span(spill_ds *ds, const sp_stage *stage)
{
    size_t workers = ds->ctx->workers;
    size_t columns = ((const parquet_stage *)stage->arg)->file.message->leaf_count;
    size_t span_bytes = sp_min(sp_stage_grant(ds->ctx, stage) / 2,
                               sp_max(SPAN_BYTES_USUAL, columns * SPAN_BYTES_PER_COLUMN));
    size_t spans = sp_div_up(ds->facts.bytes, span_bytes);
    spans = sp_max(spans, sp_min(sp_round_up(spans, workers), ds->facts.bytes / SPAN_BYTES_MIN));
    /* Tests make pieces small so that small data takes the paths of large data. */
    return ds->ctx->shared.tuning.piece_bytes != 0 ? 2 : sp_div_up(stage->end, sp_max(spans, 1));
}

static bool write_all(spill_ds *ds, sp_job *job, parquet_stage *it, const parquet_request *request)
{
    static const sp_sink sink = {sizeof(parquet_task), open_task, is_written,
                                 encode_batch,         end_piece, finish_task,
                                 .close = close_task};
    spill_ctx *ctx = ds->ctx;
    sp_env *env = &ctx->env;
    sp_publication *publication = it->output.publication;
    if (publication->streaming)
        sp_vectors_demand_survey(ds);
    if (spill_num_partitions(ds, &(size_t){0}) != SPILL_OK) /* which analyses it */
        return false;
    bool is_small = sp_dataset_is_small(ds);
    if (!sp_job_start(job, ds,
                      SP_READ | (is_small ? SP_FIXED_ORDER : 0) |
                          (publication->streaming ? SP_CHECKED : 0)))
        return false;
    sp_step *step = job->result;
    sp_digest key = request->key;
    sp_digest_number(&key, sp_schema_hash(sp_vectors_schema(step), 0));
    it->file.message = sp_message_make(env, step->arena, sp_vectors_schema(step), request->codec);
    if (it->file.message == NULL || !sp_output_draft_open(&it->draft, step, key, publication) ||
        !sp_text_output_open(&it->output, step, it->draft.journal != NULL) ||
        (it->footers = sp_store_temporary(env, ctx->scratch)) == NULL || !resume(env, it))
        return false;
    sp_stage stage = {"write",
                      step,
                      &sink,
                      it,
                      sp_parquet_encoder_request(env, it->file.message),
                      it->output.buffer_bytes,
                      .end = step->pieces,
                      .reused = it->draft.first};
    it->ends_groups = ((ds->ordered || is_small) && ctx->workers > 1) || it->draft.journal != NULL;
    stage.span = it->ends_groups ? choose_span(ds, &stage) : 1;
    return sp_stage_run(ctx, &stage) && sp_parquet_output_finish(env, &it->file, it->footers) &&
           sp_text_output_finish(&it->output, (spill_str){sp_empty, 0});
}

static bool write_file(spill_ds *ds, sp_job *job, sp_publication *publication, void *arg)
{
    const parquet_request *request = arg;
    sp_env *env = &ds->ctx->env;
    parquet_stage it = {PTHREAD_MUTEX_INITIALIZER,
                        .file = {.write = write_bytes, .arg = &it.output},
                        .output = {.publication = publication}};
    /* The target is opened before the job starts, so that a wrong path is reported at once. */
    bool ok = sp_destination_open(env, ds->ctx->scratch, publication, request->path, false) &&
              write_all(ds, job, &it, request);
    publication->is_untouched = !ok && strcmp(request->path, "-") == 0 && !it.output.written;
    sp_parquet_output_release(env, &it.file);
    sp_store_release(env, it.footers);
    sp_text_output_close(env, &it.output);
    sp_output_draft_close(env, &it.draft);
    return ok;
}

bool sp_parquet_codec_named(sp_env *env, const char *name, sp_page_codec *codec)
{
    name = name != NULL ? name : "snappy";
    static const char *const names[] = {
        [SP_PAGE_UNCOMPRESSED] = "none", [SP_PAGE_SNAPPY] = "snappy", [SP_PAGE_GZIP] = "gzip",
        [SP_PAGE_BROTLI] = "brotli",     [SP_PAGE_ZSTD] = "zstd",     [SP_PAGE_LZ4_RAW] = "lz4"};
    for (*codec = 0; *codec < SP_LENGTH(names); ++*codec) {
        if (names[*codec] != NULL && strcasecmp(names[*codec], name) == 0)
            return true;
    }
    return sp_fail(env, SPILL_ERR_USAGE,
                   "--compression takes snappy, zstd, gzip, lz4, brotli or none, not \"%s\"", name);
}

spill_status sp_write_parquet(spill_ds *ds, const char *path, const spill_write_options *options)
{
    sp_env *env = &ds->ctx->env;
    parquet_request request = {.path = path};
    if (options->header.ptr != NULL || options->separator != 0 || options->in_array)
        sp_fail(env, SPILL_ERR_USAGE, "write: Parquet has no header, separator or array");
    if (!sp_parquet_codec_named(env, options->compression, &request.codec))
        return env->error.status;
    sp_digest_text(&request.key, "parquet");
    sp_digest_number(&request.key, request.codec);
    spill_ds *vectors = sp_vectors_of(ds, options->types);
    while (sp_run_save(vectors, request.key, path, write_file, &request) != SPILL_OK &&
           sp_vectors_retry(vectors)) {
    }
    return env->error.status;
}
