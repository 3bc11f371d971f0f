#include "ops/narrow/map.h"

#include "engine/graph/step.h"
#include "ops/callback/call.h"

typedef struct map_stream {
    sp_stream stream;
    sp_stream *input;
    spill_call call;
    spill_batch in;
    size_t in_rows;
    size_t in_first; /* the current output came from input rows [in_first, in_next) */
    size_t in_next;
    sp_buffer ends; /* a uint32_t for each of those: the rows emitted up to its end */

    /* The output may be larger than a batch, so it is returned in slices. */
    size_t slice_first;
    size_t rows_returned;
    sp_row_reader *replay; /* reads back an output that overflowed; else NULL */
    size_t replay_end;     /* how many of those rows are wanted */
    sp_batch slice;
    sp_column columns[];
} map_stream;

static void end_replay(map_stream *self)
{
    sp_row_reader_free(self->replay);
    self->replay = NULL;
    sp_call_drop_overflow(&self->call);
}

static bool seek(sp_stream *stream, size_t piece)
{
    map_stream *self = (map_stream *)stream;
    end_replay(self);
    sp_call_reset(&self->call);
    self->in_next = self->in_rows = self->rows_returned = 0;
    return sp_stream_seek(self->input, piece);
}

/* Runs the callback on input rows until they have made a batch. */
static bool run_rows(map_stream *self)
{
    spill_call *call = &self->call;
    sp_env *env = call->env;
    sp_builder *out = call->out.rows;
    spill_row *row = &self->in.row;
    spill_row_fn *on_row = call->function->on_row;
    bool one_each = call->function->kind == SPILL_FN_MAP;
    size_t count = row->batch->rows;
    if (!sp_buffer_reserve(env, &self->ends, count * sizeof(uint32_t)))
        return false;

    uint32_t *ends = self->ends.data;
    while (self->in_next < count && sp_builder_bytes(out) < env->sizes.batch_bytes &&
           call->out.overflow == NULL) {
        size_t before = out->batch.rows;
        row->index = self->in_next++;
        on_row(call, row);
        bool ok = sp_ok(env) && (!one_each || sp_call_emitted_one(call, before));
        /* A row that may be set aside gives nothing. */
        if (!ok && (one_each || call->ctx->rejects != NULL))
            *(call->out.overflow != NULL ? &self->replay_end : &out->batch.rows) = before;
        ends[row->index] = (uint32_t)out->batch.rows;
        if (!ok)
            return sp_call_fail_row(call, self->input, row->index);
    }
    return true;
}

static bool run_batch(map_stream *self)
{
    spill_call *call = &self->call;
    self->in_next = self->in_rows;
    call->function->on_batch(call, &self->in);
    return sp_ok(call->env) || sp_call_annotate_error(call, NULL, 0);
}

/* Runs the callback on more input, which may emit nothing. Returns false at the end of the piece
 * and on error. */
static bool advance(map_stream *self)
{
    spill_call *call = &self->call;
    if (!sp_call_may_go_on(call, &self->stream, self->input, self->in_next - 1))
        return false;
    if (self->in_next == self->in_rows) {
        if ((self->in.row.batch = sp_stream_next(self->input)) == NULL)
            return false;
        self->in_next = 0;
        self->in_rows = self->in.row.batch->rows;
    }
    sp_builder_clear(call->out.rows);
    self->rows_returned = 0;
    self->replay_end = SIZE_MAX;
    self->in_first = self->in_next;
    bool ok = self->in_rows == 0 ||
              (call->function->kind == SPILL_FN_MAP_BATCHES ? run_batch(self) : run_rows(self));
    /* If the callback is at fault, the rows before the failure still come out. If the engine
     * failed, the overflow may be in any state, so nothing does. */
    spill_status status = call->env->error.status;
    if (!ok && ((status != SPILL_ERR_CALLBACK && status != SPILL_ERR_USAGE) ||
                !sp_stream_defer_error(&self->stream)))
        return false;
    if (!sp_function_verify(call->env, call->function))
        return false;
    /* Free a large input early, or each step of a chain would hold its own copy of a long record.
     */
    if (self->in_next == self->in_rows &&
        sp_builder_bytes(call->out.rows) > 2 * call->env->sizes.batch_bytes)
        sp_stream_drop_batch(self->input);
    if (call->out.overflow == NULL)
        return true;

    sp_sequence sequence;
    if (!sp_call_seal(call, &sequence) ||
        (self->replay = sp_row_reader_open(call->env, call->out.rows->batch.type)) == NULL)
        return false;
    sp_row_reader_start(self->replay, call->overflow_store, sequence);
    return true;
}

static const sp_batch *give(map_stream *self, const sp_batch *from, size_t first, size_t rows)
{
    self->slice = sp_batch_slice(from, first, rows, self->columns);
    self->slice_first = self->rows_returned;
    self->rows_returned += rows;
    return &self->slice;
}

static const sp_batch *next(sp_stream *stream)
{
    map_stream *self = (map_stream *)stream;
    if (self->replay != NULL) {
        size_t wanted = self->replay_end - self->rows_returned;
        const sp_batch *batch = wanted > 0 ? sp_row_reader_next(self->replay) : NULL;
        if (batch != NULL)
            return give(self, batch, 0, sp_min(batch->rows, wanted));
        if (!sp_ok(stream->env))
            return NULL;
        end_replay(self);
        self->rows_returned = 0;
    }
    const sp_batch *out = &self->call.out.rows->batch;
    if (self->rows_returned == out->rows && !advance(self))
        return NULL;
    return give(self, out, self->rows_returned,
                sp_min(out->rows - self->rows_returned, stream->env->sizes.batch_rows));
}

static void locate(sp_stream *stream, size_t row)
{
    map_stream *self = (map_stream *)stream;
    if (self->call.function->kind == SPILL_FN_MAP_BATCHES)
        return;
    size_t source = self->in_first;
    /* Only the last input row can have overflowed, which leaves its end unknown. */
    while (source + 1 < self->in_next &&
           ((uint32_t *)self->ends.data)[source] <= self->slice_first + row)
        source++;
    sp_stream_locate(self->input, source);
}

static void drop_batch(sp_stream *stream)
{
    map_stream *self = (map_stream *)stream;
    if (self->replay == NULL && self->rows_returned == self->call.out.rows->batch.rows) {
        sp_builder_trim(self->call.out.rows);
        self->rows_returned = 0;
    }
}

static void release(sp_stream *stream)
{
    map_stream *self = (map_stream *)stream;
    end_replay(self);
    sp_call_release(&self->call);
    sp_row_release(&self->in.row);
    sp_buffer_free(stream->env, &self->ends);
    sp_stream_free(self->input);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, locate, release,
                                              .drop_batch = drop_batch};
    const spill_ds *ds = step->ds;
    map_stream *self =
        sp_stream_alloc(env, &methods, sizeof *self + ds->def.type->width * sizeof(sp_column));
    if (self == NULL)
        return NULL;
    self->in.row.env = env;
    if (sp_call_open(&self->call, env, ds->ctx, ds->def.args, ds->def.type))
        self->input = sp_step_open(step->inputs[0], env);
    self->call.step = step;
    return sp_stream_ready(&self->stream);
}

spill_ds *sp_map(spill_ds *input, const sp_function *function, const sp_type *type)
{
    static const sp_operator op = {
        .blames_rows = true, .analyse = sp_analyse_function, .open = open_stream};
    return sp_dataset_make(
        input->ctx, (sp_definition){&op, function->name, type, {input}, .args = function}, 0);
}
