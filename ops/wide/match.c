#include "ops/wide/match.h"

#include "engine/run/job.h"
#include "ops/wide/catch.h"

enum {
    /* Each sieve in a chain of operators has buffers of its own, so a shuffle ends a long chain. */
    SIEVES_MAX = 4,
    /* A filter that passes fewer than one row in so many is left aside for so many batches. */
    PAYING_ONE_IN = 8,
    UNSIFTED_BATCHES = 32,
};

/* Once a step is prepared, its first input is the side that is not held. */
enum { STREAMED, HELD };

static bool keeps_streamed(const sp_step *step)
{
    return sp_matching_of(step)->keeps_lone[1 - sp_match_of(step)->held];
}

static bool keeps_held(const sp_step *step)
{
    return sp_matching_of(step)->keeps_lone[sp_match_of(step)->held];
}

bool sp_sifter_open(sp_sifter *sifter, sp_step *step, sp_env *env)
{
    const sp_match *it = sp_match_of(step);
    const sp_matching *matching = sp_matching_of(step);
    sp_key_layout keying = matching->sides[1 - it->held].keying;
    if (!matching->joins && it->catchers == NULL)
        keying.value = &sp_type_unit;
    sifter->step = step;
    return (sifter->keyer = sp_key_encoder_open(env, keying)) != NULL &&
           (it->kind != SP_KEY_FILTER_BLOOM ||
            (sifter->arrays = sp_alloc(env, sizeof *sifter->arrays)) != NULL) &&
           (sifter->input = sp_step_open(step->inputs[STREAMED], env)) != NULL;
}

void sp_sifter_close(sp_sifter *sifter, sp_env *env)
{
    sp_stream_free(sifter->input);
    sp_key_encoder_free(sifter->keyer);
    sp_free(env, sifter->arrays);
}

const sp_batch *sp_sifter_next(sp_sifter *sifter)
{
    const sp_batch *batch = sp_stream_next(sifter->input);
    return batch != NULL && sp_key_encoder_split(sifter->keyer, batch, &sifter->records) ? batch
                                                                                         : NULL;
}

const uint16_t *sp_sifter_sift(sp_sifter *sifter, size_t *count)
{
    const sp_match *it = sp_match_of(sifter->step);
    const sp_records *records = &sifter->records;
    sp_env *env = sifter->input->env;
    *count = 0;
    if (sifter->unsifted_batches > 0) {
        sifter->unsifted_batches--;
        return sp_catch_add(it, env, *records) ? sifter->passed : NULL;
    }
    size_t passed = sp_key_filter_sift(it->sieve, records, sifter->passed, sifter->caught);
    size_t caught = records->count - passed;
    bool keeps_passed = keeps_streamed(sifter->step);
    if (it->kind == SP_KEY_FILTER_EXACT) {
        *count = keeps_passed ? passed : caught;
        return keeps_passed ? sifter->passed : sifter->caught;
    }
    /* Rows that are kept must pass again if the step is read again, so those are always sifted. */
    if (keeps_passed)
        *count = passed;
    else if (passed * PAYING_ONE_IN < records->count)
        sifter->unsifted_batches = UNSIFTED_BATCHES;
    return sp_catch_add(it, env, sp_records_select(records, sifter->caught, caught, sifter->arrays))
               ? sifter->passed
               : NULL;
}

typedef struct match_stream {
    sp_stream stream;
    sp_step *step;
    size_t piece;
    bool streaming;
    sp_stream *current;
} match_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    match_stream *self = (match_stream *)stream;
    const sp_matching *matching = sp_matching_of(self->step);
    const sp_match *it = sp_match_of(self->step);
    size_t streamed_pieces = it->streamed_pieces;
    bool streaming = piece < streamed_pieces;
    self->piece = piece;
    if (streaming && it->catchers != NULL && !sp_catch_start_piece(it, stream->env, piece))
        return false;
    if (self->current == NULL || streaming != self->streaming) {
        sp_stream_free(self->current);
        self->streaming = streaming;
        self->current =
            (streaming ? matching->open_streamed : matching->open_rest)(self->step, stream->env);
    }
    return self->current != NULL &&
           sp_stream_seek(self->current, streaming ? piece : piece - streamed_pieces);
}

static const sp_batch *next(sp_stream *stream)
{
    match_stream *self = (match_stream *)stream;
    const sp_match *it = sp_match_of(self->step);
    const sp_batch *batch = sp_stream_next(self->current);
    if (batch == NULL && self->streaming && it->catchers != NULL && sp_ok(stream->env))
        sp_catch_end_piece(it, stream->env, self->piece);
    return batch;
}

static void locate(sp_stream *stream, size_t row)
{
    sp_stream_locate(((match_stream *)stream)->current, row);
}

static void release_stream(sp_stream *stream)
{
    sp_stream_free(((match_stream *)stream)->current);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {seek, next, locate, .release = release_stream};
    match_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->step = step;
    return &self->stream;
}

static bool pass_barrier(sp_step *step, size_t first, size_t *end)
{
    const sp_match *it = sp_match_of(step);
    if (first >= it->streamed_pieces)
        return sp_catch_close(step);
    *end = sp_min(*end, it->streamed_pieces);
    return sp_step_pass_barrier(step->inputs[STREAMED], first, end);
}

/* An exact sieve learns which held records have mates from the rows that stream past it. */
static bool must_read(const sp_step *step, size_t piece)
{
    const sp_match *it = sp_match_of(step);
    if (piece >= it->streamed_pieces)
        return false;
    bool own = it->kind == SP_KEY_FILTER_EXACT
                   ? keeps_held(step)
                   : it->catchers != NULL && (it->journal == NULL || !it->journal->done[piece]);
    return own || sp_step_must_read(step->inputs[STREAMED], piece);
}

static bool load_run(sp_task *task)
{
    const sp_match *it = task->arg;
    return sp_key_filter_load(it->sieve, it->exchange.keyed, task->piece,
                              *(sp_record_reader **)task->state);
}

static bool load_sieve(sp_step *step, size_t bytes)
{
    static const sp_sink sink = {sizeof(sp_record_reader *), sp_run_task_open,
                                 .end_piece = load_run, .close = sp_run_task_close};
    sp_match *it = sp_match_of(step);
    const sp_matching *matching = sp_matching_of(step);
    spill_ctx *ctx = step->ds->ctx;
    sp_cut cut = it->exchange.keyed->cut;
    it->key_filter_bytes = bytes;
    ctx->key_filter_bytes_left -= bytes;
    it->sieve = sp_key_filter_open(&ctx->env, cut, matching->joins, it->kind, bytes);
    sp_stage stage = {it->kind == SP_KEY_FILTER_EXACT ? "load keys" : "load filter", NULL, &sink,
                      it, .end = sp_cut_runs(cut)};
    if (it->sieve == NULL || !sp_stage_run(ctx, &stage))
        return false;

    sp_step_follow(step);
    step->key_filters++;
    step->choices = it->kind == SP_KEY_FILTER_BLOOM ? bytes : 1;
    it->streamed_pieces = step->pieces;
    if (it->kind == SP_KEY_FILTER_EXACT) {
        step->has_barrier |= keeps_held(step);
        step->pieces += keeps_held(step) ? sp_cut_runs(cut) : 0;
        return true;
    }
    step->has_barrier = true;
    step->weight++;
    return sp_catch_open(step);
}

static size_t held_side(const spill_ds *ds)
{
    spill_ds *const *inputs = ds->def.inputs;
    bool joins = ((const sp_matching *)ds->def.args)->joins;
    return joins && inputs[SP_LEFT]->facts.bytes < inputs[SP_RIGHT]->facts.bytes ? SP_LEFT
                                                                                 : SP_RIGHT;
}

/* A loop may join to one cached dataset round after round, which need not be shuffled each time.
 * Gives whether an earlier join has this input, and sets *runs if one of those has kept its runs.
 */
static bool joined_before(const spill_ds *ds, size_t side, sp_runs **runs)
{
    const spill_ds *input = ds->def.inputs[side];
    bool found = false;
    *runs = NULL;
    if (!((const sp_matching *)ds->def.args)->joins ||
        !(input->marks.cache != NULL || input->marks.checkpoint_label != NULL))
        return false;
    for (const spill_ds *it = ds->older; it != input && *runs == NULL; it = it->older) {
        if (it->def.op != ds->def.op || !((const sp_matching *)it->def.args)->joins ||
            !it->analysed || it->facts.partitions != ds->facts.partitions ||
            (it->def.inputs[SP_LEFT] != input && it->def.inputs[SP_RIGHT] != input))
            continue;
        found = true;
        *runs = it->kept.runs[it->def.inputs[held_side(it)] == input ? HELD : STREAMED];
    }
    return found;
}

static sp_key_filter_kind choose_sieve(const sp_step *step, bool recurs, size_t *bytes)
{
    const sp_step *streamed = step->inputs[STREAMED];
    spill_ctx *ctx = step->ds->ctx;
    size_t forced_bytes = ctx->shared.tuning.table_bytes;
    *bytes = sp_min(ctx->key_filter_bytes_left, forced_bytes != 0 ? forced_bytes : SIZE_MAX);
    if (streamed == NULL || (step->needs & SP_FIXED_PIECES) || streamed->key_filters >= SIEVES_MAX)
        return SP_KEY_FILTER_NONE;
    sp_key_filter_kind kind =
        sp_key_filter_choose(sp_match_of(step)->exchange.keyed, sp_matching_of(step)->joins, bytes);
    bool gates = kind == SP_KEY_FILTER_BLOOM || keeps_held(step);
    /* A piece that a resumed job must_read would add to accumulators again. */
    bool rereads = step->job->accumulates && step->ds->planning.progress_dir != NULL;
    return (gates && ((step->needs & SP_RANDOM_ACCESS) || rereads)) ||
                   (kind == SP_KEY_FILTER_BLOOM && (streamed->weight > 1 || recurs))
               ? SP_KEY_FILTER_NONE
               : kind;
}

static bool plan(sp_step *step)
{
    sp_match *it = sp_match_of(step);
    bool joins = sp_matching_of(step)->joins;
    it->held = held_side(step->ds);
    size_t other = 1 - it->held;
    const sp_reduction *sides = sp_matching_of(step)->sides;
    sp_runs *const *runs = step->ds->kept.runs;
    /* Damage may have cost one side alone, which is then cut as the other is. */
    sp_cut cut = runs[STREAMED] != NULL ? runs[STREAMED]->cut : (sp_cut){0};
    if (!sp_exchange_recall(step, HELD, &sides[it->held], !joins, cut) ||
        (runs[HELD] != NULL &&
         !sp_exchange_recall(step, STREAMED, &sides[other], false, runs[HELD]->cut)))
        return false;
    it->exchange.left = sp_runs_hold(step->ds->kept.runs[STREAMED]);
    it->exchange.keyed = sp_runs_hold(step->ds->kept.runs[HELD]);
    if (it->exchange.keyed == NULL) {
        step->input_needs[it->held] = SP_READ;
        step->stages[it->held] = joins ? "shuffle" : "shuffle the keys of";
    }
    if (it->exchange.left != NULL) {
        step->note = "its shuffle is kept from an earlier action";
    } else if (step->needs & SP_FIXED_PIECES) {
        step->input_needs[other] = SP_READ;
        step->stages[other] = "shuffle";
    } else {
        step->input_needs[other] = step->needs;
        step->note = other == SP_LEFT ? "the left streams past those keys, or past a filter of "
                                        "them, as far as memory allows"
                                      : "the right streams past those keys, or past a filter of "
                                        "them, as far as memory allows";
    }
    return true;
}

static bool shuffle(sp_step *step, size_t role, sp_cut cut, sp_runs **runs)
{
    const sp_matching *matching = sp_matching_of(step);
    spill_ds *ds = step->ds;
    size_t held = sp_match_of(step)->held;
    size_t side = role == HELD ? held : 1 - held;
    /* Only the held side fills tables, but the other must make enough pieces too. */
    uint64_t bytes = ds->def.inputs[held]->facts.bytes + ds->def.inputs[1 - held]->facts.bytes / 16;
    sp_runs *earlier;
    joined_before(ds, side, &earlier);
    if (earlier != NULL && (cut.partitions == 0 || cut.shift == earlier->cut.shift))
        *runs = sp_runs_hold(earlier);
    else if (!sp_exchange_fill(step, role, &matching->sides[side], role == HELD && !matching->joins,
                               cut, bytes, runs))
        return false;
    ds->kept.runs[role] = sp_runs_hold(*runs);
    return true;
}

static bool prepare(sp_step *step)
{
    sp_match *it = sp_match_of(step);
    sp_exchange *exchange = &it->exchange;
    sp_step *held = step->inputs[it->held];
    step->inputs[STREAMED] = step->inputs[1 - it->held];
    step->inputs[HELD] = held;
    sp_runs *earlier;
    bool recurs = joined_before(step->ds, 1 - it->held, &earlier);
    const sp_runs *other = exchange->left != NULL ? exchange->left : earlier;
    sp_cut cut = other != NULL ? other->cut : (sp_cut){0};
    if (exchange->keyed == NULL && !shuffle(step, HELD, cut, &exchange->keyed))
        return false;

    size_t bytes;
    it->kind = choose_sieve(step, recurs, &bytes);
    if (it->kind != SP_KEY_FILTER_NONE && !load_sieve(step, bytes))
        return false;
    if (it->kind == SP_KEY_FILTER_EXACT)
        return true;
    if (exchange->left == NULL && !shuffle(step, STREAMED, exchange->keyed->cut, &exchange->left))
        return false;
    step->weight = sp_max(step->weight, 1);
    size_t run_pieces;
    if (!sp_exchange_lay_out(step, exchange, &run_pieces))
        return false;
    step->pieces = it->streamed_pieces + run_pieces;
    return true;
}

static size_t partition_of(const sp_step *step, size_t piece)
{
    return sp_exchange_partition(&sp_match_of(step)->exchange, piece);
}

static void release(sp_step *step)
{
    sp_match *it = sp_match_of(step);
    spill_ctx *ctx = step->ds->ctx;
    sp_catch_close(step);
    sp_key_filter_free(&ctx->env, it->sieve);
    ctx->key_filter_bytes_left += it->key_filter_bytes;
    sp_exchange_release(&ctx->env, &it->exchange);
}

static bool analyse(spill_ds *ds, bool dry)
{
    (void)dry;
    const sp_matching *matching = ds->def.args;
    const sp_facts *left = &ds->def.inputs[SP_LEFT]->facts;
    const sp_facts *right = &ds->def.inputs[SP_RIGHT]->facts;
    ds->facts.bytes = sp_max(left->bytes, matching->joins ? right->bytes : 0);
    if (matching->symmetric && ds->def.partitions == 0)
        ds->facts.partitions = sp_max(left->partitions, right->partitions);
    sp_digest_number(&ds->facts.fingerprint.digest, ds->facts.partitions);
    return true;
}

spill_ds *sp_match_make(spill_ds *left, spill_ds *right, const char *name, const sp_type *type,
                        sp_matching matching)
{
    static const sp_operator op = {.shuffles = true,
                                   .takes_partitions = true,
                                   .state_bytes = sizeof(sp_match),
                                   .analyse = analyse,
                                   .plan = plan,
                                   .prepare = prepare,
                                   .partition_of = partition_of,
                                   .pass_barrier = pass_barrier,
                                   .must_read = must_read,
                                   .open = open_stream,
                                   .release = release};
    sp_key_layout sides[] = {matching.sides[SP_LEFT].keying, matching.sides[SP_RIGHT].keying};
    if (!sp_type_equal(sides[SP_LEFT].key, sides[SP_RIGHT].key))
        return sp_dataset_refuse(left->ctx, "%s: the types differ: %s and %s", name,
                                 sides[SP_LEFT].key->text, sides[SP_RIGHT].key->text);
    return sp_dataset_make(left->ctx,
                           (sp_definition){&op, name, type, {left, right}, .args = &matching},
                           sizeof matching);
}
