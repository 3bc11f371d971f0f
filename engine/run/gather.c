#include "engine/run/gather.h"

#include "engine/graph/accumulator.h"

enum { WAVE_GROWTH = 4, WAVE_PIECES_PER_WORKER = 16 };

typedef struct gather_args {
    const sp_step *step;
    sp_stored *stored;
    size_t first;
    uint64_t rows_max;
} gather_args;

typedef struct gather_state {
    sp_row_writer *writer;
    bool broken;
} gather_state;

static bool open_writer(sp_task *task)
{
    const gather_args *stage = task->arg;
    gather_state *it = task->state;
    it->writer = sp_row_writer_open(task->env, stage->stored->store, stage->step->ds->def.type);
    return it->writer != NULL;
}

static bool gather_batch(sp_task *task, const sp_batch *batch)
{
    const gather_args *stage = task->arg;
    gather_state *it = task->state;
    uint64_t wanted = stage->rows_max - it->writer->sequence.rows;
    it->broken = !sp_row_writer_add(it->writer, batch, 0, sp_min(batch->rows, wanted));
    return !it->broken && batch->rows < wanted;
}

static bool end_piece(sp_task *task)
{
    const gather_args *stage = task->arg;
    gather_state *it = task->state;
    if (it->broken)
        return false;
    /* The rows before a failure are kept, so the error is set aside while they are sealed. */
    spill_error error;
    sp_error_take(task->env, &error);
    sp_sequence sequence;
    if (!sp_row_writer_finish_and_flush(it->writer, &sequence))
        return false;
    size_t partition =
        stage->step->needs & SP_FIXED_PIECES ? sp_step_partition(stage->step, task->piece) : 0;
    return sp_stored_put(task->env, stage->stored, task->piece - stage->first, partition,
                         sequence) &&
           (error.status == SPILL_OK || sp_fail_with(task->env, &error));
}

static void close_writer(sp_task *task)
{
    sp_row_writer_free(((gather_state *)task->state)->writer);
}

/* The stage has its name, source and range. */
static bool gather(sp_stage *stage, uint64_t rows_max, sp_stored **stored)
{
    static const sp_sink sink = {sizeof(gather_state), open_writer, .consume = gather_batch,
                                 .end_piece = end_piece, .close = close_writer};
    spill_ctx *ctx = stage->source->ds->ctx;
    *stored = sp_stored_temporary(&ctx->env, ctx->scratch, stage->end - stage->first);
    if (*stored == NULL)
        return false;
    gather_args arg = {stage->source, *stored, stage->first, rows_max};
    stage->sink = &sink;
    stage->arg = &arg;
    if (sp_stage_run(ctx, stage))
        return true;
    (*stored)->count = sp_min(stage->failed + 1, stage->end) - stage->first;
    return false;
}

bool sp_gather(sp_step *step, const char *name, size_t first, size_t end, uint64_t rows_max,
               sp_stored **stored)
{
    return gather(&(sp_stage){name, step, .first = first, .end = end}, rows_max, stored);
}

bool sp_gather_some(sp_step *result, const char *name, size_t first, sp_stored **stored)
{
    sp_stage stage = {name, result, .first = first, .end = result->pieces, .can_go_on = true};
    if (gather(&stage, UINT64_MAX, stored))
        return true;
    if (!stage.reads_once || !sp_budget_turn_frugal(result->job))
        return false;
    (*stored)->count = stage.failed - first;
    return true;
}

bool sp_step_store(sp_step *step, const char *name)
{
    if (sp_stored_complete(step->stored))
        return true;
    sp_stored *stored;
    bool ok = sp_gather(step, name, 0, step->pieces, UINT64_MAX, &stored);
    sp_stored_release(sp_step_env(step), ok ? step->stored : stored);
    if (ok) {
        step->stored = stored;
        step->depth = step->key_filters = 0;
        step->demand = (sp_demand){0};
        step->has_barrier = false;
    }
    return ok;
}

static bool next_wave(sp_scan *scan)
{
    sp_step *step = scan->step;
    sp_env *env = sp_step_env(step);
    if (scan->error != NULL)
        sp_fail_with(env, scan->error);
    size_t first = scan->next_piece;
    if (scan->error != NULL || first == step->pieces)
        return false;
    sp_stored_release(env, scan->wave);
    scan->wave_next = 0;
    if (first == 0 && sp_stored_complete(step->stored)) {
        scan->wave = sp_stored_retain(step->stored);
        scan->next_piece = step->pieces;
        return true;
    }

    size_t workers = step->ds->ctx->workers;
    scan->wave_pieces = sp_clamp(WAVE_GROWTH * scan->wave_pieces, scan->reads_all ? workers : 1,
                                 WAVE_PIECES_PER_WORKER * workers);
    /* Reading ahead of a take would find rejects that depend on the number of workers. */
    if (step->ds->ctx->rejects != NULL && scan->rows_left < UINT64_MAX / 2)
        scan->wave_pieces = 1;
    scan->next_piece = sp_min(first + scan->wave_pieces, step->pieces);
    sp_accumulators_save(step->ds->ctx);
    sp_stage stage = {scan->name, step, .first = first, .end = scan->next_piece,
                      .can_go_on = step == step->job->result};
    if (gather(&stage, scan->rows_left, &scan->wave))
        return true;
    if (sp_budget_turn_frugal(step->job)) {
        /* Accumulators have been rolled back to the wave's start. */
        scan->next_piece = stage.reads_once ? stage.failed : first;
        if (scan->next_piece == first)
            return next_wave(scan);
        scan->wave->count = scan->next_piece - first;
        return true;
    }
    if (scan->wave == NULL || (scan->error = sp_alloc(env, sizeof *scan->error)) == NULL)
        return false;
    sp_error_take(env, scan->error);
    return true;
}

const sp_batch *sp_scan_next(sp_scan *scan, size_t *rows)
{
    sp_env *env = sp_step_env(scan->step);
    if (scan->rows_left == 0 ||
        (scan->reader == NULL &&
         (scan->reader = sp_row_reader_open(env, scan->step->ds->def.type)) == NULL))
        return NULL;
    const sp_batch *batch;
    while ((batch = sp_row_reader_next(scan->reader)) == NULL) {
        if (scan->wave != NULL && scan->wave == scan->step->stored && scan->wave_next > 0)
            sp_stored_locate(env, scan->wave, scan->wave_next - 1);
        if (!sp_ok(env) ||
            ((scan->wave == NULL || scan->wave_next == scan->wave->count) && !next_wave(scan)) ||
            !sp_stored_start(env, scan->reader, scan->wave, scan->wave_next++))
            return NULL;
    }
    *rows = sp_min(batch->rows, scan->rows_left);
    scan->rows_left -= *rows;
    return batch;
}

void sp_scan_release(sp_scan *scan)
{
    if (scan->step == NULL)
        return;
    sp_env *env = sp_step_env(scan->step);
    sp_row_reader_free(scan->reader);
    sp_stored_release(env, scan->wave);
    sp_free(env, scan->error);
    *scan = (sp_scan){0};
}
