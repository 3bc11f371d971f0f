/* ops/position/glom.c: makes each partition into one list.
 *
 * A list that outgrows a few batches becomes a stored list. If the input is in the scratch space
 * already, the list links to its pieces and copies nothing. The list's space is freed when the
 * stream moves on, unless a consumer may still read it then (see sp_step.lists_escape).
 */
#include "ops/position/partition_reader.h"
#include "partition/rows.h"

enum { INLINE_BATCHES = 4 };

typedef struct glom_stream {
    sp_stream stream;
    const sp_step *step;
    sp_partition_reader input;
    bool has_returned;
    sp_builder *out;
    sp_store *store;
    sp_row_writer *writer; /* while a stored list is being made */
} glom_stream;

static void drop_list(glom_stream *self)
{
    sp_row_writer_free(self->writer);
    sp_store_release(self->stream.env, self->store);
    self->writer = NULL;
    self->store = NULL;
}

static bool seek(sp_stream *stream, size_t piece)
{
    glom_stream *self = (glom_stream *)stream;
    drop_list(self);
    sp_builder_clear(self->out);
    sp_partition_reader_seek(&self->input, piece);
    self->has_returned = false;
    return true;
}

static size_t inline_bytes_max(const sp_env *env)
{
    return sp_min(INLINE_BATCHES * env->sizes.batch_bytes, env->sizes.large_bytes / 2);
}

static bool start_storing(glom_stream *self)
{
    sp_env *env = self->stream.env;
    self->store = sp_step_list_store(self->step, env);
    return self->store != NULL &&
           (self->writer = sp_row_writer_open(env, self->store, self->input.step->ds->def.type)) !=
               NULL;
}

static bool end_storing(glom_stream *self)
{
    sp_stored_list list = {.store = self->store};
    bool ok = sp_ok(self->stream.env) && sp_row_writer_finish_and_flush(self->writer, &list.items);
    /* Whoever reads the list can have the memory that making it took. */
    sp_row_writer_free(self->writer);
    self->writer = NULL;
    sp_partition_reader_release(&self->input);
    sp_builder_clear(self->out);
    return ok && sp_builder_reserve(self->out, 1) && sp_builder_stored_list(self->out, 0, 0, &list);
}

static bool is_worth_linking(const glom_stream *self)
{
    const sp_stored *stored = self->input.step->stored;
    if (!sp_stored_complete(stored) || stored->store->scratch == NULL)
        return false;
    uint64_t bytes = 0;
    for (size_t i = self->input.next_piece; i < self->input.end_piece; i++)
        bytes += stored->pieces[i].sequence.bytes;
    return bytes > inline_bytes_max(self->stream.env);
}

static bool link_pieces(glom_stream *self)
{
    const sp_stored *stored = self->input.step->stored;
    if (!start_storing(self) || !sp_store_keep_alive(self->stream.env, self->store, stored->store))
        return false;
    for (size_t i = self->input.next_piece; i < self->input.end_piece; i++) {
        if (!sp_writer_link(self->writer->blocks, &self->writer->sequence,
                            stored->pieces[i].sequence))
            return false;
    }
    return end_storing(self);
}

static bool copy_rows(glom_stream *self)
{
    sp_builder *out = self->out;
    sp_builder *items = out->items[0];
    const sp_batch *batch;
    while (sp_builder_bytes(items) + out->extra_bytes <= inline_bytes_max(out->env)) {
        if ((batch = sp_partition_reader_next(&self->input)) == NULL) {
            if (!sp_ok(out->env) || !sp_builder_reserve(out, 1))
                return false;
            out->batch.columns[0].lists[0] = (sp_list){.count = (uint32_t)items->batch.rows};
            return true;
        }
        if (!sp_builder_copy(items, batch, 0, batch->rows))
            return false;
    }
    if (!start_storing(self) ||
        !sp_row_writer_add(self->writer, &items->batch, 0, items->batch.rows))
        return false;
    sp_builder_clear(out);
    while ((batch = sp_partition_reader_next(&self->input)) != NULL &&
           sp_row_writer_add(self->writer, batch, 0, batch->rows)) {
    }
    return end_storing(self);
}

static const sp_batch *next(sp_stream *stream)
{
    glom_stream *self = (glom_stream *)stream;
    if (self->has_returned || !(is_worth_linking(self) ? link_pieces(self) : copy_rows(self)))
        return NULL;
    self->has_returned = true;
    self->out->batch.rows = 1;
    return &self->out->batch;
}

static void release(sp_stream *stream)
{
    glom_stream *self = (glom_stream *)stream;
    drop_list(self);
    sp_partition_reader_release(&self->input);
    sp_builder_free(self->out);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, .release = release};
    glom_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->step = step;
    self->input = (sp_partition_reader){env, .step = step->inputs[0]};
    self->out = sp_builder_open(env, step->ds->def.type);
    return sp_stream_ready(&self->stream);
}

spill_ds *spill_glom(spill_ds *ds)
{
    static const sp_operator op = {.plan = sp_plan_fixed_pieces,
                                   .prepare = sp_prepare_whole_partitions,
                                   .partition_of = sp_partition_of_evenly,
                                   .open = open_stream};
    spill_ctx *ctx = ds->ctx;
    if (!sp_dataset_usable(ds))
        return ctx->inert;
    const sp_type *type = sp_type_make(&ctx->env, &ctx->arena, SP_LIST, &ds->def.type, 1);
    return sp_dataset_make(ctx, (sp_definition){&op, "glom", type, .inputs = {ds}}, 0);
}
