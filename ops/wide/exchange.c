#include "ops/wide/exchange.h"

#include "engine/resume/progress.h"
#include "shuffle/hash/feed.h"
#include "shuffle/hash/regroup.h"
#include "shuffle/hash/scatter.h"

/* A placed step has at least so many pieces, unless they would be smaller than this. */
enum { PLACED_PIECES = 128, PLACED_PIECE_BYTES_MIN = 2 << 20 };

/* A run's draft and its smallest tray. */
enum { RUN_BYTES_LEAST = 2560 };

typedef struct filling {
    spill_ctx *ctx;
    const sp_reduction *reduction;
    bool combine;
    sp_runs *runs;
} filling;

typedef struct filler {
    sp_reducer reducer;
    sp_feed *feed;
} filler;

static bool open_filler(sp_task *task)
{
    const filling *stage = task->arg;
    filler *it = task->state;
    sp_reducer_start(&it->reducer, task->env, stage->ctx, stage->reduction);
    return (it->feed = sp_feed_open(task->env, stage->runs, stage->reduction->keying,
                                    stage->combine ? &it->reducer.combiner : NULL)) != NULL;
}

static bool fill(sp_task *task, const sp_batch *batch)
{
    return sp_feed_add(((filler *)task->state)->feed, batch);
}

static bool end_fill(sp_task *task)
{
    filler *it = task->state;
    if (task->env->holds_large_record) {
        sp_feed_trim(it->feed);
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
    sp_reducer_trim(&it->reducer);
}

sp_runs *sp_exchange_runs(spill_ctx *ctx, sp_journal *journal, sp_cut cut, size_t parts,
                          bool with_values)
{
    sp_runs *runs = sp_runs_open(&ctx->env, ctx->scratch, cut, parts, with_values);
    if (runs != NULL && journal != NULL) {
        sp_store_release(&ctx->env, runs->store);
        runs->store = sp_store_hold(journal->store);
    }
    return runs;
}

bool sp_exchange_seal(sp_commit_group *lot, const sp_runs *runs)
{
    size_t count = sp_cut_runs(runs->cut);
    sp_sequence *part = sp_alloc(lot->env, count * sizeof *part);
    for (size_t i = 0; part != NULL && i < count; i++)
        part[i] = runs->sequences[i * runs->parts + lot->env->index];
    bool ok = part != NULL && sp_commit_group_seal_bytes(lot, part, count * sizeof *part);
    sp_free(lot->env, part);
    return ok;
}

/* There may be any number of lots, so each run gets one index of them all. Some runs at a time. */
static bool link_lots(sp_env *env, sp_writer *writer, sp_journal *journal, sp_runs *runs,
                      size_t first, size_t end)
{
    sp_sequence_builder *drafts = sp_alloc(env, (end - first) * sizeof *drafts);
    sp_buffer part = {0};
    size_t lots;
    const sp_entry *entries = sp_journal_entries(journal, &lots);
    bool ok = drafts != NULL;
    for (size_t lot = 0; ok && lot < lots; lot++) {
        ok = sp_commit_group_read(env, journal->store, entries[lot].sequence, &part);
        for (size_t i = first; ok && i < end; i++)
            ok = sp_writer_link(writer, &drafts[i - first], ((sp_sequence *)part.data)[i]);
    }
    for (size_t i = first; drafts != NULL && i < end; i++) {
        ok = ok && sp_writer_finish(writer, &drafts[i - first], &runs->sequences[i * runs->parts]);
        sp_sequence_builder_free(env, &drafts[i - first]);
    }
    sp_free(env, drafts);
    sp_buffer_free(env, &part);
    return ok;
}

bool sp_exchange_unite(sp_env *env, sp_journal *journal, sp_runs *runs)
{
    size_t count = sp_cut_runs(runs->cut);
    size_t at_once = sp_max(env->shared->limit_bytes / 16 / RUN_BYTES_LEAST, 1);
    memset(runs->sequences, 0, count * runs->parts * sizeof(sp_sequence));
    sp_writer *writer = sp_writer_open(env, journal->store);
    bool ok = writer != NULL;
    for (size_t first = 0; ok && first < count; first += at_once)
        ok = link_lots(env, writer, journal, runs, first, sp_min(first + at_once, count));
    ok = ok && sp_writer_flush(writer);
    sp_writer_free(writer);
    return ok;
}

static bool seal_filler(sp_task *task)
{
    return finish_filler(task) && sp_exchange_seal(&task->group, ((filling *)task->arg)->runs);
}

static sp_purpose purpose_of(const sp_step *step, size_t side)
{
    return side == 1                         ? (sp_purpose){"runs-1", "the first shuffle"}
           : step->ds->def.inputs[1] != NULL ? (sp_purpose){"runs-0", "the second shuffle"}
                                             : (sp_purpose){"runs-0", "the shuffle"};
}

static bool has_values(const sp_reduction *reduction, bool combine)
{
    return reduction->keying.value->width > 0 ||
           (combine && reduction->combiner.kind != SP_COMBINE_NOTHING);
}

/* The cut of a journal's lots, unless this run has too little memory to write so many runs. */
static sp_cut cut_of(const sp_step *step, const sp_journal *journal)
{
    spill_ctx *ctx = step->ds->ctx;
    sp_cut cut = {step->ds->facts.partitions, (unsigned)journal->choice, 0};
    size_t share_bytes = sp_stage_share_bytes(ctx, &(sp_stage){.weight = 1, .end = ctx->workers});
    return sp_cut_runs(cut) * RUN_BYTES_LEAST <= share_bytes * 3 / 4 ? cut : (sp_cut){0};
}

bool sp_exchange_recall(sp_step *step, size_t side, const sp_reduction *reduction, bool combine,
                        sp_cut cut)
{
    spill_ds *ds = step->ds;
    sp_journal *journal = NULL;
    if (ds->kept.runs[side] == NULL && !sp_progress_find(step, purpose_of(step, side), &journal))
        return false;
    /* The other side of a match is still to be cut alike. */
    if (journal == NULL || (cut.partitions != 0 && cut.shift != journal->choice) ||
        (side == 1 && cut_of(step, journal).partitions == 0))
        return true;
    cut = (sp_cut){ds->facts.partitions, (unsigned)journal->choice, 0};
    sp_runs *runs = sp_exchange_runs(ds->ctx, journal, cut, 1, has_values(reduction, combine));
    if (runs == NULL || !sp_exchange_unite(&ds->ctx->env, journal, runs)) {
        sp_runs_release(&ds->ctx->env, runs);
        return false;
    }
    ds->kept.runs[side] = runs;
    sp_report_reused(ds->ctx, "shuffle", journal->pieces);
    return sp_progress_take_up(step, purpose_of(step, side), journal);
}

bool sp_exchange_fill(sp_step *step, size_t side, const sp_reduction *reduction, bool combine,
                      sp_cut cut, uint64_t bytes, sp_runs **runs)
{
    static const sp_sink sink = {
        sizeof(filler),          open_filler,           .consume = fill,    .end_piece = end_fill,
        .finish = finish_filler, .close = close_filler, .seal = seal_filler};
    spill_ctx *ctx = step->ds->ctx;
    filling arg = {ctx, reduction, combine, NULL};
    sp_step *input = step->inputs[side];
    sp_stage stage = {"shuffle", input, &sink, &arg, .weight = 1, .end = input->pieces};
    sp_journal *journal = NULL;
    if (input->pieces > 0 && !sp_progress_open(step, purpose_of(step, side), &journal))
        return false;
    if (cut.partitions == 0 && journal != NULL && journal->done_count > 0)
        cut = cut_of(step, journal);
    if (cut.partitions == 0)
        cut =
            sp_cut_within(step->ds->facts.partitions,
                          sp_feed_fan_out(bytes, sp_stage_share_bytes(ctx, &stage), ctx->workers));
    if (journal != NULL && !sp_progress_begin(step, purpose_of(step, side), journal, input->pieces,
                                              input->layout, cut.shift))
        return false;

    stage.journal = journal;
    arg.runs = sp_exchange_runs(ctx, journal, cut, sp_clamp(input->pieces, 1, ctx->workers),
                                has_values(reduction, combine));
    if (arg.runs == NULL || !sp_stage_run(ctx, &stage) ||
        (journal != NULL && !sp_exchange_unite(&ctx->env, journal, arg.runs))) {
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
    if (step->needs & SP_FIXED_PIECES) {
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
    if ((self->out = sp_builder_open(env, step->ds->def.type)) != NULL)
        self->regroup = sp_regroup_open(env, &self->reducer.combiner, exchange->keyed,
                                        exchange->left, exchange->keeps_found);
    return sp_stream_ready(&self->stream);
}
