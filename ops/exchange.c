#include "ops/exchange.h"

#include "shuffle/feed.h"
#include "shuffle/regroup.h"
#include "shuffle/scatter.h"

/* A placed step has at least so many pieces, unless they would be smaller than this. */
enum { PLACED_PIECES = 128, PLACED_PIECE_BYTES_MIN = 2 << 20 };

typedef struct filling {
    spill_ctx *ctx;
    const sp_reduction *reduction;
    bool combine;
    sp_runs *runs;
} filling;

typedef struct filler {
    sp_reducer reducer;
    sp_keyer *keyer;
    sp_feed *feed;
} filler;

static bool open_filler(sp_task *task)
{
    const filling *stage = task->arg;
    filler *it = task->state;
    sp_reducer_start(&it->reducer, task->env, stage->ctx, stage->reduction);
    if ((it->keyer = sp_keyer_open(task->env, stage->reduction->keying)) == NULL)
        return false;
    if (stage->reduction->combiner.kind == SP_COMBINE_SKETCH)
        sp_keyer_sketch(it->keyer);
    return (it->feed = sp_feed_open(task->env, stage->runs,
                                    stage->combine ? &it->reducer.combiner : NULL)) != NULL;
}

static bool fill(sp_task *task, const sp_batch *batch)
{
    filler *it = task->state;
    sp_records records;
    return sp_keyer_split(it->keyer, batch, &records) && sp_feed_add(it->feed, &records);
}

static bool end_fill(sp_task *task)
{
    filler *it = task->state;
    if (task->env->overdrawn) {
        sp_keyer_trim(it->keyer);
        sp_reducer_trim(&it->reducer);
    }
    return true;
}

static bool finish_filler(sp_task *task)
{
    return sp_feed_finish(((filler *)task->state)->feed);
}

static void close_filler(sp_task *task)
{
    filler *it = task->state;
    sp_feed_free(it->feed);
    sp_keyer_free(it->keyer);
    sp_reducer_trim(&it->reducer);
}

bool sp_exchange_fill(sp_step *step, size_t side, const sp_reduction *reduction, bool combine,
                      sp_cut cut, uint64_t bytes, sp_runs **runs)
{
    static const sp_sink sink = {sizeof(filler),          open_filler,
                                 .consume = fill,         .end_piece = end_fill,
                                 .finish = finish_filler, .close = close_filler};
    spill_ctx *ctx = step->ds->ctx;
    filling arg = {ctx, reduction, combine, NULL};
    sp_step *input = step->inputs[side];
    sp_stage stage = {"shuffle", input, &sink, &arg, .weight = 1, .end = input->pieces};
    if (cut.partitions == 0)
        cut =
            sp_cut_within(step->ds->facts.partitions,
                          sp_feed_fan_out(bytes, sp_stage_share_bytes(ctx, &stage), ctx->workers));

    bool with_values = reduction->keying.value->width > 0 ||
                       (combine && reduction->combiner.kind != SP_COMBINE_NOTHING);
    arg.runs = sp_runs_open(&ctx->env, ctx->scratch, cut, sp_min(ctx->workers, input->pieces),
                            with_values);
    if (arg.runs == NULL || !sp_stage_run(ctx, &stage)) {
        sp_runs_release(&ctx->env, arg.runs);
        return false;
    }
    *runs = arg.runs;
    return true;
}

typedef struct refining {
    const sp_runs *from;
    sp_runs *to;
} refining;

bool sp_run_task_open(sp_task *task)
{
    return (*(sp_record_reader **)task->state = sp_record_reader_open(task->env)) != NULL;
}

void sp_run_task_close(sp_task *task)
{
    sp_record_reader_free(*(sp_record_reader **)task->state);
}

static bool refine_run(sp_task *task)
{
    const refining *it = task->arg;
    unsigned bits = it->from->cut.shift - it->to->cut.shift;
    size_t first = task->piece << bits;
    size_t count = sp_min((size_t)1 << bits, sp_cut_runs(it->to->cut) - first);
    return sp_scatter_run(*(sp_record_reader **)task->state, it->from, task->piece, it->to, first,
                          count, task->env->sizes.share_bytes);
}

/* Each pass divides every run as many ways as the memory allows. */
static bool refine(spill_ctx *ctx, sp_runs **runs, unsigned shift)
{
    static const sp_sink sink = {sizeof(sp_record_reader *), sp_run_task_open,
                                 .end_piece = refine_run, .close = sp_run_task_close};
    while (*runs != NULL && (*runs)->cut.shift > shift) {
        refining arg = {.from = *runs};
        sp_cut cut = arg.from->cut;
        sp_stage stage = {"place", NULL, &sink, &arg, .weight = 1, .end = sp_cut_runs(cut)};
        cut.shift -= (unsigned)sp_min(
            cut.shift - shift, sp_log2(sp_scatter_fan_out(sp_stage_share_bytes(ctx, &stage))));
        arg.to = sp_runs_open(&ctx->env, ctx->scratch, cut, 1, arg.from->with_values);
        if (arg.to == NULL || !sp_stage_run(ctx, &stage)) {
            sp_runs_release(&ctx->env, arg.to);
            return false;
        }
        sp_runs_release(&ctx->env, *runs);
        *runs = arg.to;
    }
    return true;
}

bool sp_exchange_lay_out(sp_step *step, sp_exchange *exchange, size_t *pieces)
{
    sp_cut cut = exchange->keyed->cut;
    if (step->needs & SP_PLACED) {
        const sp_facts *facts = &step->ds->facts;
        size_t forced_bytes = step->ds->ctx->shared.tuning.piece_bytes;
        size_t wanted =
            sp_min(PLACED_PIECES,
                   facts->bytes / (forced_bytes != 0 ? forced_bytes : PLACED_PIECE_BYTES_MIN));
        cut = sp_cut_within(facts->partitions, sp_max(wanted, facts->partitions));
        cut.shift = (unsigned)sp_min(cut.shift, SP_PARTITION_SHIFT);
    }
    exchange->piece_shift = cut.shift;
    *pieces = sp_cut_runs(cut);
    return refine(step->ds->ctx, &exchange->keyed, cut.shift) &&
           refine(step->ds->ctx, &exchange->left, cut.shift);
}

size_t sp_exchange_partition(const sp_exchange *exchange, size_t piece)
{
    return piece << exchange->piece_shift >> SP_PARTITION_SHIFT;
}

void sp_exchange_release(sp_env *env, sp_exchange *exchange)
{
    sp_runs_release(env, exchange->keyed);
    sp_runs_release(env, exchange->left);
}

typedef struct exchange_stream {
    sp_stream stream;
    sp_exchange exchange;
    size_t key_width;
    sp_reducer reducer;
    sp_regroup *regroup;
    sp_builder *out;
} exchange_stream;

static bool seek(sp_stream *stream, size_t piece)
{
    exchange_stream *self = (exchange_stream *)stream;
    sp_regroup_start(self->regroup, sp_exchange_first_run(&self->exchange, piece),
                     sp_exchange_first_run(&self->exchange, piece + 1));
    return true;
}

static const sp_batch *next(sp_stream *stream)
{
    exchange_stream *self = (exchange_stream *)stream;
    sp_records records;
    return sp_regroup_next(self->regroup, &records) &&
                   sp_unpack(self->out, self->key_width, records.keys, records.values,
                             records.count, NULL)
               ? &self->out->batch
               : NULL;
}

static void release(sp_stream *stream)
{
    exchange_stream *self = (exchange_stream *)stream;
    sp_regroup_free(self->regroup);
    sp_builder_free(self->out);
    sp_reducer_trim(&self->reducer);
}

sp_stream *sp_exchange_open(const sp_step *step, sp_env *env, const sp_exchange *exchange,
                            const sp_reduction *reduction)
{
    static const sp_stream_methods methods = {.seek = seek, .next = next, .release = release};
    exchange_stream *self = sp_stream_alloc(env, &methods, sizeof *self);
    if (self == NULL)
        return NULL;
    self->exchange = *exchange;
    self->key_width = reduction->keying.key->width;
    sp_reducer_start(&self->reducer, env, step->ds->ctx, reduction);
    if ((self->out = sp_builder_open(env, step->ds->is.type)) != NULL)
        self->regroup = sp_regroup_open(env, &self->reducer.combiner, exchange->keyed,
                                        exchange->left, exchange->keeps_found);
    return sp_stream_ready(&self->stream);
}
