/* ops/subtract.c: the left's records whose key is not on the right.
 *
 * The right's keys are shuffled first, and their size then chooses one of three ways:
 *
 *   exact sieve   they fit in memory, and the left streams past them. The pieces are the left's.
 *   Bloom sieve   the left streams past a filter of them, and only what that catches is shuffled.
 *                 The pieces are the left's and then, once those are done, the runs.
 *   no sieve      all of the left is shuffled. The pieces are the runs, so only this way is placed.
 */
#include "ops/exchange.h"
#include "shuffle/scatter.h"
#include "shuffle/sieve.h"

enum { LEFT, RIGHT };

/* Each sieve in a chain of operators has buffers of its own, so a shuffle ends a long chain. */
enum { SIEVES_MAX = 4 };

typedef struct arguments {
    sp_reduction sides[2];
} arguments;

typedef struct subtraction {
    sp_exchange exchange;
    sp_sieve *sieve;
    size_t sieve_bytes;
    size_t streamed_pieces;
    sp_scatter *
        *catchers; /* one for each worker, until all that the sieve catches has been caught */
} subtraction;

typedef struct subtract_stream {
    sp_stream stream;
    sp_step *step;
    bool streaming;
    sp_stream *input; /* the left or the runs */
    sp_keyer *keyer;
    sp_builder *out;
    uint16_t passed[SP_BATCH_ROWS];
    uint16_t caught[SP_BATCH_ROWS];
    sp_record_arrays arrays;
} subtract_stream;

static subtraction *state_of(const sp_step *step)
{
    return (subtraction *)step->state;
}

static const sp_reduction *side_of(const sp_step *step, size_t side)
{
    return &((const arguments *)step->ds->is.args)->sides[side];
}

static bool seek(sp_stream *stream, size_t piece)
{
    subtract_stream *self = (subtract_stream *)stream;
    sp_step *step = self->step;
    const subtraction *it = state_of(step);
    bool streaming = piece < it->streamed_pieces;
    if (self->input == NULL || streaming != self->streaming) {
        sp_stream_free(self->input);
        self->streaming = streaming;
        self->input =
            streaming ? sp_step_open(step->inputs[LEFT], stream->env)
                      : sp_exchange_open(step, stream->env, &it->exchange, side_of(step, RIGHT));
    }
    return self->input != NULL &&
           sp_stream_seek(self->input, streaming ? piece : piece - it->streamed_pieces);
}

static bool catch_records(subtract_stream *self, const sp_records *records, size_t count)
{
    sp_env *env = self->stream.env;
    const subtraction *it = state_of(self->step);
    sp_runs *runs = it->exchange.left;
    sp_scatter **catcher = &it->catchers[env->index];
    if (*catcher == NULL &&
        (*catcher = sp_scatter_open(env, runs, env->index, 0, sp_cut_runs(runs->cut),
                                    env->sizes.share_bytes)) == NULL)
        return false;
    sp_records caught = sp_records_select(records, self->caught, count, &self->arrays);
    return sp_scatter_add(*catcher, &caught);
}

static const sp_batch *next(sp_stream *stream)
{
    subtract_stream *self = (subtract_stream *)stream;
    const sp_batch *in = sp_stream_next(self->input);
    if (in == NULL || !self->streaming)
        return in;
    const subtraction *it = state_of(self->step);
    sp_records records;
    if (!sp_keyer_split(self->keyer, in, &records))
        return NULL;
    size_t passed = sp_sieve_sift(it->sieve, &records, self->passed, self->caught);
    if (it->catchers != NULL && passed < in->rows &&
        !catch_records(self, &records, in->rows - passed))
        return NULL;
    return sp_builder_select(self->out, in, self->passed, passed) ? &self->out->batch : NULL;
}

static void locate(sp_stream *stream, size_t row)
{
    subtract_stream *self = (subtract_stream *)stream;
    if (self->streaming)
        sp_stream_locate(self->input, self->passed[row]);
}

static void release_stream(sp_stream *stream)
{
    subtract_stream *self = (subtract_stream *)stream;
    sp_stream_free(self->input);
    sp_keyer_free(self->keyer);
    sp_builder_free(self->out);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, locate, .release = release_stream};
    subtract_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->step = step;
    /* An exact sieve keeps nothing that it catches, so it has no use for values. */
    self->keyer =
        sp_keyer_open(env, side_of(step, state_of(step)->catchers != NULL ? LEFT : RIGHT)->keying);
    self->out = sp_builder_open(env, step->ds->is.type);
    return sp_stream_ready(&self->stream);
}

static bool end_catcher(sp_env *env, void *arg, size_t worker)
{
    (void)env;
    sp_step *step = arg;
    sp_scatter *catcher = state_of(step)->catchers[worker];
    bool wanted = sp_ok(sp_step_env(step));
    bool ok = catcher == NULL || !wanted || sp_scatter_finish(catcher);
    sp_scatter_free(catcher);
    return ok;
}

static bool end_catching(sp_step *step)
{
    subtraction *it = state_of(step);
    spill_ctx *ctx = step->ds->ctx;
    if (it->catchers == NULL)
        return true;
    sp_tasks tasks = {end_catcher, step, ctx->workers, 0, ctx->workers, .pinned = true};
    bool ok = sp_pool_run(ctx->pool, &tasks);
    sp_free(&ctx->env, it->catchers);
    it->catchers = NULL;
    return ok;
}

static bool unlock(sp_step *step, size_t first, size_t *end)
{
    const subtraction *it = state_of(step);
    if (first >= it->streamed_pieces)
        return end_catching(step);
    *end = sp_min(*end, it->streamed_pieces);
    return sp_step_unlock(step->inputs[LEFT], first, end);
}

static bool load_run(sp_task *task)
{
    const subtraction *it = task->arg;
    return sp_sieve_load(it->sieve, it->exchange.keyed, task->piece,
                         *(sp_record_reader **)task->state);
}

static bool load_sieve(sp_step *step, sp_sieve_kind kind, size_t bytes)
{
    static const sp_sink sink = {sizeof(sp_record_reader *), sp_run_task_open,
                                 .end_piece = load_run, .close = sp_run_task_close};
    subtraction *it = state_of(step);
    spill_ctx *ctx = step->ds->ctx;
    sp_cut cut = it->exchange.keyed->cut;
    it->sieve_bytes = bytes;
    ctx->sieve_bytes_left -= bytes;
    it->sieve = sp_sieve_open(&ctx->env, cut, kind, bytes);
    sp_stage stage = {kind == SP_SIEVE_EXACT ? "load keys" : "load filter", NULL, &sink, it,
                      .end = sp_cut_runs(cut)};
    if (it->sieve == NULL || !sp_stage_run(ctx, &stage))
        return false;

    sp_step_follow(step);
    step->sieves++;
    it->streamed_pieces = step->pieces;
    if (kind == SP_SIEVE_EXACT)
        return true;
    step->gated = true;
    step->weight++;
    it->catchers = sp_alloc(&ctx->env, ctx->workers * sizeof(sp_scatter *));
    it->exchange.left = sp_runs_open(&ctx->env, ctx->scratch, cut, ctx->workers,
                                     side_of(step, LEFT)->keying.value->width > 0);
    return sp_ok(&ctx->env);
}

static sp_sieve_kind choose_sieve(const sp_step *step, size_t *bytes)
{
    const sp_step *left = step->inputs[LEFT];
    spill_ctx *ctx = step->ds->ctx;
    size_t forced_bytes = ctx->shared.tuning.table_bytes;
    *bytes = sp_min(ctx->sieve_bytes_left, forced_bytes != 0 ? forced_bytes : SIZE_MAX);
    if (left == NULL || (step->needs & SP_PLACED) || left->sieves >= SIEVES_MAX)
        return SP_SIEVE_NONE;
    sp_sieve_kind kind = sp_sieve_choose(state_of(step)->exchange.keyed, bytes);
    return kind == SP_SIEVE_BLOOM && ((step->needs & SP_AT_WILL) || left->weight > 1)
               ? SP_SIEVE_NONE
               : kind;
}

static bool plan(sp_step *step)
{
    sp_exchange *exchange = &state_of(step)->exchange;
    exchange->left = sp_runs_hold(step->ds->runs[LEFT]);
    exchange->keyed = sp_runs_hold(step->ds->runs[RIGHT]);
    if (exchange->keyed == NULL) {
        step->input_needs[RIGHT] = SP_READ;
        step->stages[RIGHT] = "shuffle the keys of";
    }
    if (exchange->left != NULL) {
        step->note = "its shuffle is kept from an earlier action";
    } else if (step->needs & SP_PLACED) {
        step->input_needs[LEFT] = SP_READ;
        step->stages[LEFT] = "shuffle";
    } else {
        step->input_needs[LEFT] = step->needs;
        step->note =
            "the left streams past those keys, or past a filter of them, as far as memory allows";
    }
    return true;
}

static bool prepare(sp_step *step)
{
    subtraction *it = state_of(step);
    sp_exchange *exchange = &it->exchange;
    spill_ds *ds = step->ds;
    if (exchange->keyed == NULL) {
        /* Only the right's keys fill tables, but the left must make enough pieces too. */
        uint64_t bytes = ds->is.inputs[RIGHT]->facts.bytes + ds->facts.bytes / 16;
        if (!sp_exchange_fill(step, RIGHT, side_of(step, RIGHT), true, (sp_cut){0}, bytes,
                              &exchange->keyed))
            return false;
        ds->runs[RIGHT] = sp_runs_hold(exchange->keyed);
    }

    size_t bytes;
    sp_sieve_kind kind = choose_sieve(step, &bytes);
    if (kind != SP_SIEVE_NONE && !load_sieve(step, kind, bytes))
        return false;
    if (kind == SP_SIEVE_EXACT)
        return true;
    if (exchange->left == NULL) {
        if (!sp_exchange_fill(step, LEFT, side_of(step, LEFT), false, exchange->keyed->cut, 0,
                              &exchange->left))
            return false;
        ds->runs[LEFT] = sp_runs_hold(exchange->left);
    }
    step->weight = sp_max(step->weight, 1);
    size_t run_pieces;
    if (!sp_exchange_lay_out(step, exchange, &run_pieces))
        return false;
    step->pieces = it->streamed_pieces + run_pieces;
    return true;
}

static size_t partition_of(const sp_step *step, size_t piece)
{
    return sp_exchange_partition(&state_of(step)->exchange, piece);
}

static void release(sp_step *step)
{
    subtraction *it = state_of(step);
    spill_ctx *ctx = step->ds->ctx;
    end_catching(step);
    sp_sieve_free(&ctx->env, it->sieve);
    ctx->sieve_bytes_left += it->sieve_bytes;
    sp_exchange_release(&ctx->env, &it->exchange);
}

static bool survey(spill_ds *ds, bool dry)
{
    (void)dry;
    ds->facts.bytes = ds->is.inputs[LEFT]->facts.bytes;
    return true;
}

static spill_ds *subtract(spill_ds *left, spill_ds *right, const char *name, sp_keying keying,
                          const sp_type *right_key)
{
    static const sp_operator op = {.shuffles = true,
                                   .takes_partitions = true,
                                   .state_bytes = sizeof(subtraction),
                                   .survey = survey,
                                   .plan = plan,
                                   .prepare = prepare,
                                   .partition_of = partition_of,
                                   .unlock = unlock,
                                   .open = open_stream,
                                   .release = release};
    if (!sp_type_equal(keying.key, right_key))
        return sp_dataset_refuse(left->ctx, "%s: the types differ: %s and %s", name,
                                 keying.key->text, right_key->text);
    arguments args = {{{.keying = keying}, {.keying = {keying.key, &sp_type_unit}}}};
    return sp_dataset_make(left->ctx,
                           (sp_definition){&op, name, left->is.type, {left, right}, .args = &args},
                           sizeof args);
}

spill_ds *spill_subtract(spill_ds *left, spill_ds *right)
{
    if (!sp_datasets_usable(left, right))
        return left->ctx->inert;
    return subtract(left, right, "subtract", (sp_keying){left->is.type, &sp_type_unit},
                    right->is.type);
}

spill_ds *spill_subtract_by_key(spill_ds *left, spill_ds *right)
{
    const char *name = "subtract_by_key";
    if (!sp_datasets_usable(left, right) || !sp_dataset_has_pairs(left, name) ||
        !sp_dataset_has_pairs(right, name))
        return left->ctx->inert;
    const sp_type *const *parts = left->is.type->parts;
    return subtract(left, right, name, (sp_keying){parts[0], parts[1]}, right->is.type->parts[0]);
}
