/* ops/narrow/filter.c: keeps the records for which a callback returns true.
 *
 * This is the model for a narrow operator: one that makes each piece of its output from the same
 * piece of its input. Such an operator has three parts, which come here in this order:
 *
 *   1. A stream (partition/stream.h), which does the work. Each worker has its own, so it needs no
 *      locks. The engine seeks it to a piece, calls next until that returns NULL, and seeks again.
 *   2. An sp_operator (engine/graph/operator.h), which tells the engine how to plan the dataset and
 *      open such streams.
 *   3. A constructor, which adds a dataset to the lineage. Nothing runs until an action needs it.
 *
 * A function that fails records its error in the stream's env, and returns false or NULL.
 */
#include "ops/narrow/filter.h"

#include "engine/graph/step.h"
#include "ops/callback/call.h"

/* ---- The stream ---- */

typedef struct filter_stream {
    sp_stream stream; /* first, so that each method can cast it back to a filter_stream */
    sp_stream *input;
    spill_call call;
    spill_batch in; /* the current input batch, as the callback sees it */
    size_t in_rows;
    size_t in_next; /* the first of its rows that the callback has not seen */
    /* The uint16_t indexes of the input rows that were kept. The callback's answers, a bool for
     * each input row, follow in the same buffer. */
    sp_buffer selection;
    sp_builder *out;
} filter_stream;

/* Moves to the start of a piece. Pieces may come in any order, and may be computed again, so
 * nothing that affects the output may carry over from the last one. */
static bool seek(sp_stream *stream, size_t piece)
{
    filter_stream *self = (filter_stream *)stream;
    sp_call_reset(&self->call);
    self->in_next = self->in_rows = 0;
    return sp_stream_seek(self->input, piece);
}

/* Runs the callback on the rest of the input batch, or until it fails, and sets keep for the rows
 * that it wants. */
static void run_predicate(filter_stream *self, bool *keep)
{
    spill_call *call = &self->call;
    spill_row *row = &self->in.row;
    size_t first = self->in_next;
    size_t count = self->in_next = self->in_rows;
    memset(keep, 0, count);
    if (call->function->kind == SPILL_FN_FILTER_BATCHES) {
        call->function->keeps_rows(call, &self->in, keep);
        if (!sp_ok(call->env)) {
            memset(keep, 0, count);
            sp_call_annotate_error(call, NULL, 0);
        }
        return;
    }
    for (size_t i = first; i < count; i++) {
        row->index = i;
        keep[i] = call->function->keeps_row(call, row);
        if (!sp_ok(call->env)) {
            keep[i] = sp_call_fail_row(call, self->input, i);
            self->in_next = i + 1;
            return;
        }
    }
}

/* Lists the indexes of the true flags, and returns how many there are. The loop has no branch on
 * the flag, which the CPU could not predict. */
static size_t list_kept_rows(const bool *keep, size_t count, uint16_t *rows)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        rows[kept] = (uint16_t)i;
        kept += keep[i];
    }
    return kept;
}

/* Returns the next batch, which may be empty and must stay valid until the next call. Returns NULL
 * at the end of the piece, and on failure. */
static const sp_batch *next(sp_stream *stream)
{
    filter_stream *self = (filter_stream *)stream;
    sp_env *env = stream->env;
    /* If the last batch ended in a failure, that ends the stream, unless its row is set aside. */
    if (!sp_call_may_go_on(&self->call, stream, self->input, self->in_next - 1))
        return NULL;
    const sp_batch *in = self->in.row.batch;
    if (self->in_next == self->in_rows) {
        if ((in = self->in.row.batch = sp_stream_next(self->input)) == NULL || in->rows == 0)
            return in;
        self->in_next = 0;
        self->in_rows = in->rows;
    }

    /* Memory always comes through the env, which charges it to the budget. */
    if (!sp_buffer_reserve(env, &self->selection, in->rows * (sizeof(uint16_t) + sizeof(bool))))
        return NULL;
    uint16_t *rows = self->selection.data;
    bool *keep = (bool *)(rows + in->rows);
    run_predicate(self, keep);

    /* The rows before a failure must still come out, since a consumer such as take may need no
     * more than those. So the error is held back until the next call. */
    if (!sp_ok(env) && !sp_stream_defer_error(stream))
        return NULL;
    if (!sp_function_verify(env, self->call.function))
        return NULL;

    size_t kept = list_kept_rows(keep, self->in_next, rows);
    if (kept == in->rows)
        return in;
    /* This copies cells only: strings and lists remain views of the input batch. */
    return sp_builder_select(self->out, in, rows, kept) ? &self->out->batch : NULL;
}

/* Optional. A later operator has failed on a row of the last batch. Passing the matching input row
 * on lets the source add its file and line to the error. */
static void locate(sp_stream *stream, size_t row)
{
    filter_stream *self = (filter_stream *)stream;
    const uint16_t *rows = self->selection.data;
    sp_stream_locate(self->input, rows[row]);
}

/* Optional. The consumer has finished with the last batch, so the input may free what it views. */
static void drop_batch(sp_stream *stream)
{
    filter_stream *self = (filter_stream *)stream;
    if (self->in_next == self->in_rows)
        sp_stream_drop_batch(self->input);
}

/* Frees what the stream holds, but not the stream itself. It also cleans up after a failure in
 * open_stream, so any member may still be zero. */
static void release(sp_stream *stream)
{
    filter_stream *self = (filter_stream *)stream;
    sp_call_release(&self->call);
    sp_row_release(&self->in.row);
    sp_buffer_free(stream->env, &self->selection);
    sp_builder_free(self->out);
    sp_stream_free(self->input);
}

/* ---- The operator ---- */

/* Makes one worker's stream. env is that worker's. */
static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {
        .seek = seek,
        .next = next,
        .locate = locate,
        .release = release,
        .drop_batch = drop_batch,
    };
    const spill_ds *ds = step->ds;
    const sp_function *function = ds->def.args;
    filter_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->in.row.env = env;
    if (sp_call_open(&self->call, env, ds->ctx, function, NULL) &&
        (self->out = sp_builder_open(env, ds->def.type)) != NULL)
        self->input = sp_step_open(step->inputs[0], env);
    self->call.step = step;
    /* If any of that failed, this frees the stream and returns NULL. */
    return sp_stream_ready(&self->stream);
}

/* The methods that are left out default to what a narrow operator needs: its pieces and partitions
 * are those of its input.
 *
 * analyse must add to the dataset's fingerprint every argument that the result depends on, or a
 * later run could reuse a stale checkpoint. Here that is the callback. ops/narrow/select.c shows
 * how to add plain arguments, and how a public constructor checks them. */
static const sp_operator filter_operator = {
    .blames_rows = true, .analyse = sp_analyse_function, .open = open_stream};

/* ---- The constructor ---- */

spill_ds *sp_filter(spill_ds *input, const sp_function *function)
{
    sp_definition definition = {
        .op = &filter_operator,
        .name = function->name,
        .type = input->def.type,
        .inputs = {input},
        .args = function,
    };
    /* The function already outlives the dataset, so no bytes of the arguments are copied. */
    return sp_dataset_make(input->ctx, definition, 0);
}
