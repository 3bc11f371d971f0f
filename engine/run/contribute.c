#include "engine/run/contribute.h"

#include "engine/resume/incremental.h"
#include "formats/files/input.h"
#include "storage/segment.h"

/* A group ends with its file, so in a large one it can be longer than a shuffle's. */
enum { OVERDUE_TIMES = 4 };

typedef struct reading_stage {
    const sp_contributor *contributor;
    sp_contributions *all;
    bool is_by_piece;
} reading_stage;

/* The files go to several journals, so this sink runs the contributor's in a task of its own, which
 * it starts again for each journal. */
typedef struct reading_task {
    sp_task inner;
    sp_missing_piece piece;
    _Alignas(max_align_t) char state[];
} reading_task;

static const sp_sink *inner_sink(const sp_task *task)
{
    return ((const reading_stage *)task->arg)->contributor->sink;
}

static bool skips(sp_task *task)
{
    return sp_contributions_missing(((reading_stage *)task->arg)->all, task->piece).journal == NULL;
}

/* Keeps the layouts of one group out of the next, which may be of another file. */
static void forget_layouts(sp_commit_group *group)
{
    group->used_layouts.ids.bytes = group->used_layouts.stored.bytes = group->layout_count = 0;
    group->note.layouts = (sp_sequence){0};
}

static bool seal(sp_task *task)
{
    sp_task *inner = &((reading_task *)task->state)->inner;
    bool ok = inner->group.note.pieces.bytes == 0 || inner_sink(task)->seal(inner);
    if (inner->group.tracks_layouts)
        forget_layouts(&inner->group);
    task->env->packed_pointer = false;
    return ok;
}

static void close_inner(sp_task *task)
{
    reading_task *it = task->state;
    const sp_sink *sink = inner_sink(task);
    if (it->inner.env != NULL && sink->close != NULL)
        sink->close(&it->inner);
    sp_commit_group_close(&it->inner.group);
    memset(it->state, 0, sink->state_bytes);
}

static bool begin_piece(sp_task *task)
{
    const reading_stage *stage = task->arg;
    const sp_sink *sink = inner_sink(task);
    reading_task *it = task->state;
    sp_env *env = task->env;
    sp_missing_piece piece = sp_contributions_missing(stage->all, task->piece);
    if (piece.file != it->piece.file && !seal(task))
        return false;
    it->piece = piece;
    it->inner.piece = task->piece;
    if (it->inner.group.journal == piece.journal)
        return true;
    close_inner(task);
    it->inner = (sp_task){env, stage->contributor->arg, it->state, .piece = task->piece};
    env->accumulator_deltas = &it->inner.group.note.accumulator_deltas;
    env->reject_copies = &it->inner.group.rejects;
    if (!sp_commit_group_open(&it->inner.group, env, piece.journal))
        return false;
    it->inner.group.tracks_layouts = !stage->contributor->form.makes_rows;
    return sink->open == NULL || sink->open(&it->inner);
}

static bool consume(sp_task *task, const sp_batch *batch)
{
    sp_task *inner = &((reading_task *)task->state)->inner;
    bool may_keep_rows = !((const reading_stage *)task->arg)->contributor->only_totals;
    return (!may_keep_rows || !inner->group.tracks_layouts ||
            sp_used_layouts_add(task->env, &inner->group.used_layouts, batch)) &&
           inner_sink(task)->consume(inner, batch);
}

static bool end_piece(sp_task *task)
{
    const sp_sink *sink = inner_sink(task);
    reading_task *it = task->state;
    const sp_keyed_file *file = it->piece.file;
    if (!sp_ok(task->env) || (sink->end_piece != NULL && !sink->end_piece(&it->inner)) ||
        !sp_commit_group_add(&it->inner.group, it->piece.number))
        return false;
    bool goes_on = !((const reading_stage *)task->arg)->is_by_piece &&
                   task->piece + 1 < file->first_piece + file->pieces &&
                   !sp_commit_group_is_due(&it->inner.group, OVERDUE_TIMES);
    return goes_on || seal(task);
}

/* Whether the step gives just the lines or rows of local files that need no decoding. */
static bool is_plain_files(const sp_step *step)
{
    if (step->op->concatenates)
        return is_plain_files(step->inputs[0]) && is_plain_files(step->inputs[1]);
    const sp_inputs *files = step->op->file_of != NULL ? step->op->input_files(step->ds) : NULL;
    bool is_plain = files != NULL;
    for (size_t i = 0; is_plain && i < files->count; i++)
        is_plain = !files->each[i].is_decoded && files->each[i].object == NULL;
    return is_plain;
}

static const char *why_not(const sp_step *step, const sp_contributor *contributor)
{
    sp_fingerprint all = contributor->form.fingerprint;
    const char *doubt = all.unknown;
    sp_fingerprint_add(&all, &step->ds->facts.fingerprint);
    if (all.prints || all.acts)
        return "a function prints, or is run for its side effects";
    if (contributor->keeps_all && is_plain_files(step))
        return "it needs all their rows, and a copy of those would be no faster to read";
    return doubt != NULL ? doubt : sp_file_keys_doubt(step);
}

bool sp_contribute_refuse(const sp_step *step, const char *consumer, const char *why)
{
    spill_ctx *ctx = step->ds->ctx;
    if (why != ctx->incremental->last_reason)
        sp_notice(ctx, "reusing no files for %s: %s", consumer, why);
    ctx->incremental->last_reason = why;
    return sp_file_keys_sync(step);
}

bool sp_contribute(sp_step *step, const sp_contributor *contributor, sp_contributions **all)
{
    spill_ctx *ctx = step->ds->ctx;
    *all = NULL;
    if (!step->is_by_file)
        return true;
    const char *why = why_not(step, contributor);
    if (why != NULL)
        return sp_contribute_refuse(step, contributor->form.name, why);
    sp_contribution_form form = contributor->form;
    /* Rejects are listed by piece. */
    form.is_by_piece |= ctx->rejects != NULL;
    reading_stage it = {contributor, sp_contributions_find(step, form), form.is_by_piece};
    sp_sink sink = {sizeof(reading_task) + contributor->sink->state_bytes,
                    .skips = skips,
                    .begin_piece = begin_piece,
                    .consume = consume,
                    .end_piece = end_piece,
                    .finish = seal,
                    .close = close_inner};
    sp_stage stage = {"read", step, &sink, &it, contributor->request, .end = step->pieces};
    for (size_t piece = 0; it.all != NULL && piece < step->pieces; piece++)
        stage.reused += sp_contributions_missing(it.all, piece).journal == NULL;
    if (it.all == NULL || !sp_stage_run(ctx, &stage) || !sp_contributions_finish(it.all)) {
        sp_contributions_free(it.all);
        return false;
    }
    *all = it.all;
    return true;
}

static bool add_to_state(sp_task *task, const sp_batch *batch)
{
    const sp_stage *stage = task->arg;
    return stage->sink->consume(&(sp_task){task->env, stage->arg, .state = task->state}, batch);
}

static bool seal_state(sp_task *task)
{
    size_t bytes = ((const sp_stage *)task->arg)->sink->state_bytes;
    task->env->packed_pointer = false;
    bool ok = sp_commit_group_seal_bytes(&task->group, task->state, bytes);
    memset(task->state, 0, bytes);
    return ok;
}

static bool add_up(const sp_stage *stage, const sp_contributions *all, sp_stage_totals totals)
{
    sp_env *env = sp_step_env(stage->source);
    size_t count;
    const sp_contribution *each = sp_contributions_of(all, 0, stage->end, &count);
    sp_reader *reader = sp_reader_open(env);
    void *aligned = sp_alloc(env, stage->sink->state_bytes);
    for (size_t i = 0; i < count && sp_ok(env); i++) {
        spill_str state;
        sp_reader_start(reader, each[i].store, &each[i].sequence, 1);
        if (sp_reader_next(reader, &state))
            totals.add(stage->arg, memcpy(aligned, state.ptr, stage->sink->state_bytes));
    }
    sp_free(env, aligned);
    sp_reader_free(reader);
    sp_segments_close(env);
    return sp_ok(env);
}

static bool run_to_end(sp_stage *stage)
{
    while (!sp_stage_run(stage->source->ds->ctx, stage)) {
        if (!stage->reads_once || !sp_budget_turn_frugal(stage->source->job))
            return false;
        stage->first = stage->failed;
    }
    return true;
}

bool sp_stage_run_totals(sp_stage *stage, sp_stage_totals totals)
{
    sp_sink sink = {stage->sink->state_bytes, .consume = add_to_state, .seal = seal_state};
    sp_digest_text(&totals.form.fingerprint.digest, totals.form.name = stage->name);
    sp_contributions *all;
    if (!sp_contribute(stage->source,
                       &(sp_contributor){totals.form, &sink, stage, .request = stage->request,
                                         .only_totals = true},
                       &all))
        return false;
    bool ok = all != NULL ? add_up(stage, all, totals) : run_to_end(stage);
    sp_contributions_free(all);
    return ok;
}
