#include "ops/narrow/filter.h"

#include "engine/graph/step.h"
#include "ops/callback/call.h"

typedef struct filter_stream {
    sp_stream stream;
    sp_stream *input;
    spill_call call;
    spill_batch in;
    sp_buffer selection; /* the rows kept, and after them a flag for each input row */
    sp_builder *out;
} filter_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    filter_stream *self = (filter_stream *)stream;
    sp_call_reset(&self->call);
    return sp_stream_seek(self->input, piece);
}

/* Sets the flags, and gives the number of rows before the first that fails. */
static size_t decide(filter_stream *self, bool *keep)
{
    spill_call *call = &self->call;
    spill_row *row = &self->in.row;
    size_t count = row->batch->rows;
    if (call->function->kind == SPILL_FN_FILTER_BATCHES) {
        memset(keep, 0, count);
        call->function->keeps_rows(call, &self->in, keep);
        if (sp_ok(call->env))
            return count;
        sp_call_blame(call, NULL, 0);
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        row->index = i;
        keep[i] = call->function->keeps_row(call, row);
        if (!sp_ok(call->env)) {
            sp_call_blame(call, self->input, i);
            return i;
        }
    }
    return count;
}

static const sp_batch *next(sp_stream *stream)
{
    filter_stream *self = (filter_stream *)stream;
    const sp_batch *in = stream->deferred == NULL ? sp_stream_next(self->input) : NULL;
    if (in == NULL || in->rows == 0)
        return in;
    if (!sp_buffer_reserve(stream->env, &self->selection,
                           in->rows * (sizeof(uint16_t) + sizeof(bool))))
        return NULL;
    uint16_t *rows = self->selection.data;
    bool *keep = (bool *)(rows + in->rows);
    self->in.row.batch = in;
    size_t decided = decide(self, keep);
    if ((!sp_ok(stream->env) && !sp_stream_defer_error(stream)) ||
        !sp_function_verify(stream->env, self->call.function))
        return NULL;

    size_t count = 0;
    for (size_t i = 0; i < decided; i++) {
        rows[count] = (uint16_t)i;
        count += keep[i];
    }
    if (count == in->rows)
        return in;
    return sp_builder_select(self->out, in, rows, count) ? &self->out->batch : NULL;
}

static void locate(sp_stream *stream, size_t row)
{
    filter_stream *self = (filter_stream *)stream;
    sp_stream_locate(self->input, ((uint16_t *)self->selection.data)[row]);
}

static void drop_batch(sp_stream *stream)
{
    sp_stream_drop_batch(((filter_stream *)stream)->input);
}

static void release(sp_stream *stream)
{
    filter_stream *self = (filter_stream *)stream;
    sp_call_release(&self->call);
    sp_row_release(&self->in.row);
    sp_buffer_free(stream->env, &self->selection);
    sp_builder_free(self->out);
    sp_stream_free(self->input);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, locate, release,
                                              .drop_batch = drop_batch};
    const spill_ds *ds = step->ds;
    filter_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->in.row.env = env;
    if (sp_call_open(&self->call, env, ds->ctx, ds->def.args, NULL) &&
        (self->out = sp_builder_open(env, ds->def.type)) != NULL)
        self->input = sp_step_open(step->inputs[0], env);
    return sp_stream_ready(&self->stream);
}

spill_ds *sp_filter(spill_ds *input, const sp_function *function)
{
    static const sp_operator op = {.analyse = sp_analyse_function, .open = open_stream};
    return sp_dataset_make(
        input->ctx,
        (sp_definition){&op, function->name, input->def.type, {input}, .args = function}, 0);
}
