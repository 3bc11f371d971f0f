/* ops/position/pipe.c: runs a program once for each partition, sends it the records as lines, and
 * returns the lines that it prints.
 *
 * One loop both sends and receives, and waits until either is possible, so we and the child never
 * wait for each other. Printing a batch cannot be suspended, so text that does not fit a buffer is
 * queued in the scratch space until the child takes it.
 */
#include "engine/run/gather.h"
#include "formats/print/print.h"
#include "formats/read/lines.h"
#include "formats/text/scan.h"
#include "ops/position/partition_reader.h"
#include "storage/child.h"

/* A child takes two file descriptors. Its input and output are a tenant each, and that count
 * keeps a stage from chaining two pipes. */
enum { TENANTS = 2 };

/* Prints the input, and holds the text until the child has taken it. */
typedef struct child_input {
    sp_printer printer; /* first, so that drain can cast it back to this struct */
    sp_scratch *scratch;
    sp_partition_reader input;
    spill_str unsent;
    sp_buffer text; /* the start of a batch's text; the rest, if any, is in the queue */
    sp_store *queue;
    sp_writer *writer;
    sp_sequence_builder queue_builder;
    sp_sequence queued;
    sp_reader *reader;
} child_input;

typedef struct pipe_stream {
    sp_stream stream;
    const char *const *argv;
    sp_child child;
    child_input to_child;

    sp_buffer received;
    sp_line_splitter cutter;
    sp_column column;
    sp_batch out;
    spill_str lines[SP_BATCH_ROWS];
} pipe_stream;

static void drop_queue(child_input *it)
{
    sp_env *env = it->printer.env;
    sp_reader_free(it->reader);
    sp_writer_free(it->writer);
    sp_sequence_builder_free(env, &it->queue_builder);
    sp_store_release(env, it->queue);
    it->reader = NULL;
    it->writer = NULL;
    it->queue = NULL;
}

static bool drain(sp_printer *printer, spill_str text, bool ends_line)
{
    (void)ends_line;
    child_input *it = (child_input *)printer;
    sp_env *env = printer->env;
    if (it->queue == NULL && it->text.bytes + text.len <= 2 * printer->capacity_bytes)
        return sp_buffer_append(env, &it->text, text.ptr, text.len);
    if (it->queue == NULL && ((it->queue = sp_store_temporary(env, it->scratch)) == NULL ||
                              (it->writer = sp_writer_open(env, it->queue)) == NULL))
        return false;
    return sp_writer_add(it->writer, &it->queue_builder, text.ptr, text.len, 0);
}

/* Points unsent at the next text to send, printing another batch if need be. Returns false at the
 * end of the partition and on error. */
static bool print_more(child_input *it)
{
    sp_env *env = it->printer.env;
    if (it->reader != NULL && sp_reader_next(it->reader, &it->unsent))
        return true;
    drop_queue(it);
    it->text.bytes = 0;
    const sp_batch *batch = sp_partition_reader_next(&it->input);
    sp_printer *printer = &it->printer;
    if (batch == NULL || !sp_print(printer, batch))
        return false;
    /* Usually the printer has all of the text, which is then sent from there. */
    if (it->text.bytes == 0 && it->queue == NULL) {
        it->unsent = (spill_str){printer->text, printer->bytes};
        printer->bytes = printer->line_start = 0;
        return true;
    }
    if (!sp_print_flush(printer))
        return false;
    it->unsent = (spill_str){it->text.bytes > 0 ? it->text.data : sp_empty, it->text.bytes};
    if (it->queue == NULL)
        return true;
    if (!sp_writer_finish(it->writer, &it->queue_builder, &it->queued) ||
        !sp_writer_flush(it->writer) || (it->reader = sp_reader_open(env)) == NULL)
        return false;
    sp_reader_start(it->reader, it->queue, &it->queued, 1);
    return true;
}

/* Sends a buffer's worth, or as much as the child takes now. */
static bool send_input(pipe_stream *self)
{
    child_input *it = &self->to_child;
    sp_env *env = self->stream.env;
    for (size_t sent = 0; self->child.input.name != NULL && sent < it->printer.capacity_bytes;) {
        if (it->unsent.len == 0 && !print_more(it)) {
            if (sp_ok(env))
                sp_file_close(&self->child.input);
            break;
        }
        sent += it->unsent.len;
        if (!sp_child_send(env, &self->child, &it->unsent) || it->unsent.len > 0)
            break;
    }
    return sp_ok(env);
}

/* Discards the lines that were returned, keeping an incomplete last one. Then it waits for the
 * child, receives what is there, and sends more input unless the child has more to say. */
static bool send_and_receive(pipe_stream *self)
{
    sp_env *env = self->stream.env;
    sp_buffer *text = &self->received;
    size_t kept = text->bytes - self->cutter.line_start;
    size_t limit = env->shared->record_bytes_max;
    if (kept > limit)
        return sp_fail(env, SPILL_ERR_DATA,
                       "%s wrote a line longer than the limit of %s, which is 1/16 of the memory "
                       "budget and at most 1 GiB",
                       self->argv[0], sp_format_size(limit).text);
    sp_drop_split_lines(&self->cutter, text);

    size_t room = sp_min(self->to_child.printer.capacity_bytes, limit + 1 - kept);
    size_t got = 0;
    bool ok = sp_buffer_reserve(env, text, kept + room) && sp_child_wait(env, &self->child) &&
              sp_child_receive(env, &self->child, (char *)text->data + kept, room, &got) &&
              (got == room || send_input(self));
    text->bytes += got;
    return ok;
}

static bool has_open_pipe(const sp_child *child)
{
    return child->input.name != NULL || child->output.name != NULL;
}

static const sp_batch *next(sp_stream *stream)
{
    pipe_stream *self = (pipe_stream *)stream;
    sp_buffer *text = &self->received;
    while (self->cutter.scanned == text->bytes && has_open_pipe(&self->child)) {
        if (!send_and_receive(self))
            return NULL;
    }
    if (self->cutter.scanned < text->bytes) {
        size_t room = sp_max(stream->env->sizes.batch_rows, SP_SCAN_STEP);
        self->out.rows = sp_split_lines(&self->cutter, text, self->lines, room);
        return &self->out;
    }
    if (self->cutter.line_start < text->bytes) {
        self->lines[0] = (spill_str){(char *)text->data + self->cutter.line_start,
                                     text->bytes - self->cutter.line_start};
        self->cutter.line_start = text->bytes;
        self->out.rows = 1;
        return &self->out;
    }
    if (self->child.id != 0 && !sp_child_finish(stream->env, &self->child))
        sp_error_prefix(stream->env, "pipe");
    return NULL;
}

static bool seek(sp_stream *stream, size_t piece)
{
    pipe_stream *self = (pipe_stream *)stream;
    sp_child_release(&self->child);
    drop_queue(&self->to_child);
    sp_partition_reader_seek(&self->to_child.input, piece);
    self->to_child.unsent.len = self->received.bytes = 0;
    self->cutter = (sp_line_splitter){0};
    return sp_child_start(stream->env, &self->child, self->argv) ||
           sp_error_prefix(stream->env, "pipe");
}

static void release(sp_stream *stream)
{
    pipe_stream *self = (pipe_stream *)stream;
    sp_child_release(&self->child);
    drop_queue(&self->to_child);
    sp_partition_reader_release(&self->to_child.input);
    sp_free(stream->env, self->to_child.printer.text);
    sp_buffer_free(stream->env, &self->to_child.text);
    sp_buffer_free(stream->env, &self->received);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, .release = release};
    pipe_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    size_t bytes = env->shared->block_bytes;
    self->argv = step->ds->def.args;
    self->to_child.printer =
        (sp_printer){env, SP_STYLE_SCALA, drain, sp_alloc(env, bytes), .capacity_bytes = bytes};
    self->to_child.scratch = step->ds->ctx->scratch;
    self->to_child.input = (sp_partition_reader){env, .step = step->inputs[0]};
    self->column.strings = self->lines;
    self->out = (sp_batch){&sp_type_string, 0, .columns = &self->column};
    return sp_stream_ready(&self->stream);
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    sp_fingerprint_set_unknown(&ds->facts.fingerprint, "a command's output cannot be identified");
    ds->facts.fingerprint.acts = true;
    ds->facts.fingerprint.varies = true;
    return true;
}

/* Unlike sp_prepare_whole_partitions, this does not compute the input ahead to use idle workers,
 * since the child may read little of it. */
static bool prepare(sp_step *step)
{
    if (step->inputs[0]->demand.tenants >= TENANTS &&
        !sp_step_store(step->inputs[0], step->ds->def.name))
        return false;
    sp_step_inherit(step);
    step->pieces = step->ds->facts.partitions;
    for (size_t i = 0; i < TENANTS; i++)
        sp_demand_add(&step->demand, sp_buffers_request(sp_step_env(step)));
    return true;
}

static void describe(const spill_ds *ds, sp_buffer *text)
{
    for (const char *const *word = ds->def.args; *word != NULL; word++)
        sp_buffer_printf(&ds->ctx->env, text, " %s", *word);
}

spill_ds *spill_pipe(spill_ds *ds, const char *const *argv)
{
    static const sp_operator op = {.analyse = analyse,
                                   .plan = sp_plan_fixed_pieces,
                                   .prepare = prepare,
                                   .partition_of = sp_partition_of_evenly,
                                   .open = open_stream,
                                   .describe = describe};
    spill_ctx *ctx = ds->ctx;
    if (!sp_dataset_usable(ds) || argv == NULL || argv[0] == NULL)
        return sp_dataset_refuse(ctx, "pipe: no program was named");
    size_t count = 0;
    while (argv[count] != NULL)
        count++;
    const char **words = sp_arena_alloc(&ctx->env, &ctx->arena, (count + 1) * sizeof *words);
    for (size_t i = 0; words != NULL && i < count; i++)
        words[i] = sp_arena_text(&ctx->env, &ctx->arena, argv[i]);
    return sp_dataset_make(ctx, (sp_definition){&op, "pipe", &sp_type_string, {ds}, .args = words},
                           0);
}
