#include "ops/position/positions.h"

#include "checkpoint/folder.h"
#include "engine/run/gather.h"
#include "engine/run/job.h"
#include "ops/persist/checkpoint.h"

/* A copy that is not complete yet will have this run's stamp once it is. A damaged one cannot be
 * mended in the same order, so it is checked now. */
static bool identify_order(spill_ds *ds, const spill_ds *consumer, bool dry)
{
    sp_step step = {.ds = ds, .job = &(sp_job){.dry = dry}, .needs = SP_CHECKED};
    sp_journal *journal =
        consumer->planning.fed_dir != NULL
            ? sp_progress_journal(&step, consumer->planning.fed_dir, SP_ROLE_ORDER)
            : sp_progress_journal(&step, consumer->planning.progress_dir, "pin");
    if (journal == NULL || !sp_checkpoint_probe(&step, journal))
        return false;
    sp_store_hold(journal->store);
    ds->kept.order = journal;
    ds->kept.order_id =
        (sp_journal_complete(journal) ? journal->store->id : journal->stamp) & SP_STAMP_NONCE;
    return true;
}

static bool plan_pin(sp_step *step)
{
    step->stored = sp_stored_hold(step->ds->kept.pinned);
    if (step->stored != NULL) {
        step->note = "kept from an earlier action";
        return true;
    }
    step->needs |= SP_CHECKED;
    if (step->ds->kept.order != NULL && sp_journal_complete(step->ds->kept.order)) {
        step->note = "reusable from an earlier run";
        return true;
    }
    step->input_needs[0] = SP_READ | SP_FIXED_PIECES;
    step->stages[0] = "fix the order of";
    return true;
}

static bool prepare_pin(sp_step *step)
{
    sp_step *input = step->inputs[0];
    sp_journal *order = step->ds->kept.order;
    /* A durable store may turn out damaged, and be mended in another order. */
    if (order == NULL && sp_stored_complete(input->stored) && input->stored->store->scratch != NULL)
        step->stored = sp_stored_hold(input->stored);
    else if (!(order != NULL
                   ? sp_checkpoint_fill(step, (sp_purpose){SP_ROLE_ORDER, "the order"}, order)
                   : sp_gather(input, "pin", 0, input->pieces, UINT64_MAX, &step->stored)))
        return false;
    step->ds->kept.pinned = sp_stored_hold(step->stored);
    return true;
}

static const sp_operator pin_operator = {.mark = "pin", .plan = plan_pin, .prepare = prepare_pin};

bool sp_analyse_positions(spill_ds *ds, bool dry)
{
    sp_fingerprint *fingerprint = &ds->facts.fingerprint;
    for (size_t i = 0; i < 2 && ds->def.inputs[i] != NULL; i++) {
        spill_ds *input = ds->def.inputs[i];
        if (input->ordered && input->facts.fingerprint.agreement == SP_SAME_ROWS)
            continue;
        input->marks.pin = &pin_operator;
        const sp_fingerprint *theirs = &input->facts.fingerprint;
        bool identifiable =
            theirs->unknown == NULL && !theirs->accumulates && input->facts.partitions > 0;
        if (input->kept.pinned == NULL && input->kept.order == NULL && identifiable &&
            ds->planning.progress_dir != NULL && !identify_order(input, ds, dry))
            return false;
        if (input->kept.order != NULL)
            sp_digest_number(&fingerprint->digest, input->kept.order_id);
        else
            sp_fingerprint_set_unknown(fingerprint,
                                       "it depends on an order that another run may not repeat");
    }
    fingerprint->agreement = SP_SAME_ROWS;
    return true;
}

static bool count_batch(sp_task *task, const sp_batch *batch)
{
    ((uint64_t *)task->arg)[task->piece + 1] += batch->rows;
    return true;
}

bool sp_positions_find(sp_positions *positions, const sp_step *step, size_t side)
{
    static const sp_sink sink = {.consume = count_batch};
    sp_step *input = positions->step = step->inputs[side];
    spill_ctx *ctx = step->ds->ctx;
    size_t pieces_max = SIZE_MAX / 2 / sizeof(uint64_t);
    uint64_t *starts = positions->starts =
        sp_alloc(&ctx->env, (sp_min(input->pieces, pieces_max) + 1) * sizeof *starts);
    if (starts == NULL)
        return false;

    sp_stage stage = {"count", input, &sink, starts, .end = input->pieces};
    bool counts = input->ds->def.inputs[0] == NULL && !sp_stored_complete(input->stored);
    if (!(counts ? sp_stage_run(ctx, &stage) : sp_step_store(input, step->ds->def.name)))
        return false;
    for (size_t i = 0; i < input->pieces; i++)
        starts[i + 1] =
            starts[i] + (counts ? starts[i + 1] : input->stored->pieces[i].sequence.rows);
    return true;
}

void sp_positions_release(sp_step *step)
{
    for (size_t i = 0; i < 2; i++)
        sp_free(sp_step_env(step), ((sp_positions *)step->state)[i].starts);
}

struct sp_span {
    sp_env *env;
    const sp_positions *positions;
    sp_stream *stream;
    uint64_t next;
    uint64_t end;

    const sp_batch *batch; /* has the rows from batch_start up to batch_end */
    uint64_t batch_start;
    uint64_t batch_end;
    uint64_t piece_end; /* 0 before the first piece */
    sp_batch slice;
    sp_column columns[];
};

sp_span *sp_span_open(sp_env *env, const sp_positions *positions)
{
    size_t width = positions->step->ds->def.type->width;
    sp_stream *stream = sp_step_open(positions->step, env);
    sp_span *span = stream == NULL ? NULL : sp_alloc(env, sizeof *span + width * sizeof(sp_column));
    if (span == NULL)
        sp_stream_free(stream);
    else
        *span = (sp_span){env, positions, .stream = stream};
    return span;
}

void sp_span_free(sp_span *span)
{
    if (span != NULL) {
        sp_stream_free(span->stream);
        sp_free(span->env, span);
    }
}

void sp_span_seek(sp_span *span, uint64_t first, uint64_t end)
{
    span->next = first;
    span->end = end;
}

static bool turn_to_piece(sp_span *span)
{
    const uint64_t *starts = span->positions->starts;
    size_t piece = 0;
    for (size_t end = span->positions->step->pieces; end - piece > 1;) {
        size_t middle = piece + (end - piece) / 2;
        *(starts[middle] <= span->next ? &piece : &end) = middle;
    }
    span->batch_start = span->batch_end = starts[piece];
    span->piece_end = starts[piece + 1];
    return sp_stream_seek(span->stream, piece);
}

/* A source checks, as a piece ends, that its file has not changed. */
static bool end_piece(sp_span *span)
{
    while (span->batch != NULL)
        span->batch = sp_stream_next(span->stream);
    span->batch_start = span->batch_end;
    return sp_ok(span->env);
}

size_t sp_span_ready(sp_span *span)
{
    if (span->next == span->piece_end && span->batch_end == span->piece_end && !end_piece(span))
        return 0;
    if (span->next == span->end ||
        ((span->next < span->batch_start || span->next >= span->piece_end) && !turn_to_piece(span)))
        return 0;
    while (span->next >= span->batch_end) {
        if (!sp_keep_going(span->env) || (span->batch = sp_stream_next(span->stream)) == NULL)
            return sp_fail(span->env, SPILL_ERR_IO, "%s was changed while it was in use",
                           span->positions->step->ds->def.name);
        span->batch_start = span->batch_end;
        span->batch_end += span->batch->rows;
    }
    return sp_min(span->batch_end, span->end) - span->next;
}

const sp_batch *sp_span_take(sp_span *span, size_t rows)
{
    span->slice = sp_batch_slice(span->batch, span->next - span->batch_start, rows, span->columns);
    span->next += rows;
    return &span->slice;
}
