#include "ops/callback/udf.h"

#include "ops/callback/function.h"
#include "engine/graph/step.h"

typedef struct kernel_stream {
    sp_stream stream;
    sp_stream *input;
    const sp_kernel_methods *kernel;
    void *state;
    bool lists_escape;
    bool started;
} kernel_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    kernel_stream *self = (kernel_stream *)stream;
    self->started = false;
    return sp_stream_seek(self->input, piece);
}

static void locate(sp_stream *stream, size_t row)
{
    kernel_stream *self = (kernel_stream *)stream;
    sp_stream_locate(self->input, self->kernel->source(self->state, row));
}

static const sp_batch *next(sp_stream *stream)
{
    kernel_stream *self = (kernel_stream *)stream;
    for (;;) {
        const sp_batch *batch = self->started ? self->kernel->next(self->state) : NULL;
        if (stream->env->error.status == SPILL_ERR_CALLBACK)
            locate(stream, 0);
        if (batch != NULL || !sp_keep_going(stream->env))
            return batch;
        if ((batch = sp_stream_next(self->input)) == NULL)
            return NULL;
        self->started = batch->rows > 0;
        if (self->started)
            self->kernel->start(self->state, batch, self->lists_escape);
    }
}

static void release(sp_stream *stream)
{
    kernel_stream *self = (kernel_stream *)stream;
    if (self->state != NULL)
        self->kernel->close(self->state);
    sp_stream_free(self->input);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, locate, .release = release};
    const sp_kernel *kernel = step->ds->is.args;
    kernel_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->kernel = kernel->methods;
    self->lists_escape = step->lists_escape;
    if ((self->state = kernel->methods->open(kernel, env)) != NULL)
        self->input = sp_step_open(step->inputs[0], env);
    if (self->input != NULL && self->input->methods->require != NULL)
        self->input->methods->require(self->input, kernel->required);
    return sp_stream_ready(&self->stream);
}

static bool survey(spill_ds *ds, bool dry)
{
    (void)dry;
    sp_fingerprint_add(&ds->facts.print, &((const sp_kernel *)ds->is.args)->print);
    return true;
}

static bool prepare(sp_step *step)
{
    sp_step_follow(step);
    /* Any other operator in a chain is allowed four batches. */
    step->depth += SP_KERNEL_BATCHES / 4 - 1;
    return true;
}

static const sp_operator kernel_operator = {
    .survey = survey, .prepare = prepare, .open = open_stream};

spill_ds *sp_transform(spill_ds *ds, const sp_kernel *kernel, const char *type)
{
    spill_ctx *ctx = ds->ctx;
    if (!sp_dataset_usable(ds))
        return ctx->inert;
    const sp_type *parsed = sp_type_parse(&ctx->env, &ctx->arena, type);
    return sp_dataset_make(
        ctx,
        (sp_definition){&kernel_operator, kernel->name, parsed, {ds}, kernel, .kernel = kernel}, 0);
}

spill_ds *sp_reduce_by_kernel(spill_ds *pairs, const sp_kernel *kernel)
{
    spill_ctx *ctx = pairs->ctx;
    sp_function function = {.kind = SPILL_FN_REDUCE_BY_KEY,
                            .name = kernel->name,
                            .kernel = kernel,
                            .files = sp_inputs_make(&ctx->env, &ctx->arena, NULL, 0),
                            .print = kernel->print};
    const sp_function *copy = sp_arena_copy(&ctx->env, &ctx->arena, &function, sizeof function);
    spill_ds *reduced = sp_ok(&ctx->env) ? sp_reduce_with(pairs, copy) : ctx->inert;
    if (reduced != ctx->inert)
        reduced->is.kernel = kernel;
    return reduced;
}
