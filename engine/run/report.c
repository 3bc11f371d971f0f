#include "engine/run/report.h"

void sp_report_begin(spill_ctx *ctx, const char *name, size_t pieces, size_t reused)
{
    ctx->stage = (spill_stage){.number = ctx->stage.number + 1,
                               .name = name,
                               .pieces = pieces,
                               .pieces_reused = reused,
                               .memory_budget_bytes = ctx->stage.memory_budget_bytes};
    ctx->stage_start_seconds = sp_seconds();
    ctx->shared.peak_bytes = ctx->shared.used_bytes;
    for (unsigned i = 0; i < ctx->workers; i++) {
        for (size_t counter = 0; counter < SP_COUNTERS; counter++)
            sp_pool_env(ctx->pool, i)->counters[counter] = 0;
    }
}

uint64_t sp_report_counter(const spill_ctx *ctx, sp_counter counter)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < ctx->workers; i++)
        sum += sp_pool_env(ctx->pool, i)->counters[counter];
    return sum;
}

/* A cursor may pass to another thread, whose clock then tells nothing about the driver's time. */
static void report_cpu(spill_ctx *ctx)
{
    unsigned busy_workers = 0;
    for (unsigned i = 0; i < ctx->workers; i++)
        busy_workers += sp_pool_env(ctx->pool, i)->counters[SP_PIECES_DONE] > 0;
    uint64_t now = sp_pool_caller_nanoseconds(ctx->pool);
    uint64_t driver = now - sp_min(now, ctx->driver_nanoseconds);
    uint64_t all = sp_report_counter(ctx, SP_CPU_NANOSECONDS);
    uint64_t serial = busy_workers > 1 ? sp_report_counter(ctx, SP_SERIAL_NANOSECONDS) : all;
    ctx->stage.cpu_seconds = (double)(driver + all) * 1e-9;
    ctx->stage.serial_seconds = (double)(driver + serial) * 1e-9;
    if (ctx->stage.finished)
        ctx->driver_nanoseconds = now;
}

void sp_report_progress(spill_ctx *ctx)
{
    spill_stage *stage = &ctx->stage;
    if (ctx->on_stage == NULL || stage->name == NULL)
        return;
    stage->seconds = sp_seconds() - ctx->stage_start_seconds;
    stage->pieces_done = stage->pieces_reused + sp_report_counter(ctx, SP_PIECES_DONE);
    stage->rows_in = sp_report_counter(ctx, SP_ROWS_IN);
    stage->rows_out = sp_report_counter(ctx, SP_ROWS_OUT);
    stage->bytes_read = sp_report_counter(ctx, SP_BYTES_READ);
    stage->bytes_spilled = sp_report_counter(ctx, SP_BYTES_SPILLED);
    stage->peak_memory_bytes = ctx->shared.peak_bytes;
    report_cpu(ctx);
    ctx->on_stage(stage, ctx->on_stage_arg);
}

void sp_report_end(spill_ctx *ctx)
{
    ctx->stage.finished = true;
    sp_report_progress(ctx);
    ctx->stage.name = NULL;
}

void sp_report_reused(spill_ctx *ctx, const char *name, size_t pieces)
{
    sp_report_begin(ctx, name, pieces, pieces);
    sp_report_end(ctx);
}
