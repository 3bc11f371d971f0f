#include "engine/run/scratch_use.h"

#include <math.h>

#include "engine/graph/plan.h"
#include "engine/run/report.h"

/* A smaller sample says too little about the rest. */
enum { SAMPLE_BYTES = 32 << 20, SAMPLE_DIVISOR = 32 };

void sp_scratch_use_begin(spill_ctx *ctx, uint64_t input_bytes)
{
    ctx->scratch_use.input_bytes = input_bytes;
    ctx->scratch_use.first_bytes = sp_scratch_file_bytes(ctx->scratch);
}

/* Pieces may be far from equal, and the input's size may be a guess. The larger of the two
 * fractions gives the fewer false alarms. */
static double fraction_done(const spill_ctx *ctx)
{
    const spill_stage *stage = &ctx->stage;
    double pieces = (double)(sp_report_counter(ctx, SP_PIECES_DONE) + ctx->workers) /
                    (double)sp_max(stage->pieces - stage->pieces_reused, 1);
    double bytes =
        ctx->scratch_use.input_bytes == 0
            ? 0
            : (double)sp_report_counter(ctx, SP_BYTES_READ) / (double)ctx->scratch_use.input_bytes;
    return fmin(fmax(pieces, bytes), 1);
}

void sp_scratch_use_check(spill_ctx *ctx)
{
    uint64_t held = sp_scratch_file_bytes(ctx->scratch);
    uint64_t added = sp_min(held - sp_min(held, ctx->scratch_use.first_bytes),
                            sp_report_counter(ctx, SP_BYTES_SPILLED));
    if (added < SAMPLE_BYTES)
        return;
    uint64_t to_come = (uint64_t)fmin((double)added * (1 / fraction_done(ctx) - 1), 0x1p62);
    if (!sp_scratch_is_direct(ctx->scratch) && sp_outgrows_cache(held + to_come))
        sp_scratch_bypass_cache(ctx->scratch);

    uint64_t free_bytes = sp_scratch_free_bytes(ctx->scratch);
    if (ctx->scratch_use.has_warned || to_come <= free_bytes || added < free_bytes / SAMPLE_DIVISOR)
        return;
    ctx->scratch_use.has_warned = true;
    sp_notice(ctx,
              "at this rate the job needs %s of scratch space, but %s has room for only %s; free "
              "some space, or choose another scratch folder (--tmp)",
              sp_format_size(held + to_come).text, sp_scratch_folder(&ctx->env, ctx->scratch),
              sp_format_size(held + free_bytes).text);
}

static bool reads_piece_by_piece(const sp_step *step)
{
    return step->op->plan == NULL && step->op->prepare == NULL && step->inputs[0] != NULL;
}

/* Whether nothing but the dataset and its one step holds its runs, and nobody could tell if they
 * were computed again. */
static bool can_give_up_runs(const spill_ds *ds)
{
    const sp_fingerprint *it = &ds->facts.fingerprint;
    for (size_t i = 0; i < SP_LENGTH(ds->kept.runs); i++) {
        const sp_runs *runs = ds->kept.runs[i];
        if (runs != NULL && (runs->references != 2 || runs->store->scratch == NULL))
            return false;
    }
    return !it->varies && !it->accumulates && !it->prints && !it->acts;
}

spill_ds *sp_scratch_use_consume(const sp_step *source)
{
    sp_scratch *scratch = source->ds->ctx->scratch;
    uint64_t held = sp_scratch_file_bytes(scratch);
    if (held == 0 || sp_scratch_free_bytes(scratch) / 2 > held)
        return NULL;
    const sp_step *step = source;
    for (; step->stored == NULL && sp_step_readers(step) == 1; step = step->inputs[0]) {
        if (reads_piece_by_piece(step))
            continue;
        if (!sp_step_computes(step) || !can_give_up_runs(step->ds))
            return NULL;
        for (size_t i = 0; i < SP_LENGTH(step->ds->kept.runs); i++) {
            if (step->ds->kept.runs[i] != NULL)
                step->ds->kept.runs[i]->is_read_last = true;
        }
        return step->ds;
    }
    return NULL;
}

void sp_scratch_use_end(spill_ctx *ctx, spill_ds *consumed)
{
    for (size_t i = 0; consumed != NULL && i < SP_LENGTH(consumed->kept.runs); i++) {
        sp_runs **runs = &consumed->kept.runs[i];
        /* If the step read a finer copy, the other holder is a dataset that still needs them. */
        if (*runs != NULL)
            (*runs)->is_read_last = false;
        sp_runs_release(&ctx->env, *runs);
        *runs = NULL;
    }
    sp_scratch_trim(ctx->scratch);
}
