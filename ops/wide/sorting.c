#include "ops/wide/sorting.h"

#include "engine/resume/progress.h"

enum {
    /* The merge must fit in a share, however many other operators a later stage has. */
    MERGE_WEIGHT = 4,
    PIECES_MAX = 2048,
    PIECE_BYTES_MIN = 1 << 20,
    PIECE_SLICES_PER_RUN = 16, /* it wastes one of them */
    PLACED_PIECE_BYTES = 8 << 20,
    PLACED_PIECE_ROWS = 1 << 20,
    OVERDUE_TIMES = 4,
};

static const sp_purpose purpose = {"runs", "the sorted runs"};

typedef struct filling {
    sp_step *step;
    sp_store *store;
    size_t side;
    size_t sorters;
    size_t merge_bytes;
    sp_buffer *runs; /* for each side, those of each worker */
} filling;

typedef struct filler {
    sp_sorter *sorter;
    sp_ranker *ranker;
} filler;

typedef struct scheduling {
    sp_sorting *sorting;
    sp_stops stops;
} scheduling;

static sp_sorting *sorting_of(const sp_step *step)
{
    return (sp_sorting *)step->state;
}

static const sp_ranking *ranking_of(const spill_ds *ds, size_t side)
{
    return (const sp_ranking *)ds->def.args + side;
}

bool sp_ordering_make(spill_ds *ds, const char *name, const spill_order *by, size_t by_count,
                      sp_ordering *ordering)
{
    sp_env *env = &ds->ctx->env;
    if (!sp_dataset_usable(ds))
        return false;
    if (by == NULL && by_count > 0)
        return sp_fail(env, SPILL_ERR_USAGE, "%s: the fields to sort by are NULL", name);
    for (size_t i = 0; i < by_count; i++) {
        if (by[i].field >= ds->def.type->width)
            return sp_fail(env, SPILL_ERR_USAGE, "%s: %s has no field %zu", name,
                           ds->def.type->text, by[i].field);
    }
    *ordering =
        (sp_ordering){ds->def.type, sp_arena_copy(env, &ds->ctx->arena, by, by_count * sizeof *by),
                      by_count, false};
    return ordering->by != NULL;
}

void sp_ordering_identify(spill_ds *ds)
{
    const sp_ordering *ordering = &ranking_of(ds, 0)->ordering;
    for (size_t i = 0; i < ordering->by_count; i++)
        sp_digest_number(&ds->facts.fingerprint.digest,
                         2 * ordering->by[i].field + ordering->by[i].descending);
}

void sp_ordering_describe(const spill_ds *ds, sp_buffer *text)
{
    const sp_ordering *ordering = &ranking_of(ds, 0)->ordering;
    for (size_t i = 0; i < ordering->by_count; i++)
        sp_buffer_printf(&ds->ctx->env, text, "%s field %zu%s", i == 0 ? " by" : ",",
                         ordering->by[i].field, ordering->by[i].descending ? " descending" : "");
    sp_buffer_printf(&ds->ctx->env, text, " of");
}

bool sp_sorting_recall(sp_step *step)
{
    sp_sorting *it = sorting_of(step);
    if (!sp_progress_find(step, purpose, &it->journal))
        it->journal = NULL;
    if (it->journal != NULL)
        sp_store_hold(it->journal->store);
    return sp_ok(sp_step_env(step));
}

bool sp_sorting_plan(sp_step *step)
{
    if ((sorting_of(step)->kept = sp_runs_hold(step->ds->kept.runs[0])) != NULL) {
        step->note = "its shuffle is kept from an earlier action";
        return true;
    }
    if (!sp_sorting_recall(step))
        return false;
    for (size_t side = 0;
         sorting_of(step)->journal == NULL && side < 2 && step->ds->def.inputs[side] != NULL;
         side++) {
        step->input_needs[side] = SP_READ;
        step->stages[side] = "sort runs of";
    }
    return true;
}

void sp_sorting_release(sp_step *step)
{
    sp_sorting *it = sorting_of(step);
    sp_env *env = sp_step_env(step);
    sp_schedule_free(env, it->schedule);
    sp_free(env, it->runs.runs);
    sp_runs_release(env, it->kept);
    if (it->journal != NULL)
        sp_store_release(env, it->journal->store);
    *it = (sp_sorting){0};
}

static bool open_sorter(sp_task *task)
{
    const filling *stage = task->arg;
    filler *it = task->state;
    it->sorter =
        sp_sorter_open(task->env, sp_ranking_options(ranking_of(stage->step->ds, 0), stage->store,
                                                     task->env->sizes.share_bytes));
    return it->sorter != NULL;
}

static bool open_filler(sp_task *task)
{
    const filling *stage = task->arg;
    filler *it = task->state;
    return open_sorter(task) &&
           (it->ranker = sp_ranker_open(task->env, ranking_of(stage->step->ds, stage->side),
                                        it->sorter)) != NULL;
}

static bool add_batch(sp_task *task, const sp_batch *batch)
{
    const filling *stage = task->arg;
    return sp_ranker_add(((filler *)task->state)->ranker, batch,
                         (uint32_t)(stage->side << SP_TAG_SIDE_SHIFT | 2 * task->piece));
}

static bool finish_filler(sp_task *task)
{
    const filling *stage = task->arg;
    sp_sorted_runs runs;
    filler *it = task->state;
    return sp_ranker_finish(it->ranker) &&
           sp_sorter_finish(it->sorter, stage->merge_bytes, stage->sorters, &runs) &&
           (runs.count == 0 ||
            sp_buffer_append(
                task->env,
                &stage->runs[stage->side * stage->step->ds->ctx->workers + task->env->index],
                runs.runs, runs.count * sizeof *runs.runs));
}

/* Cutting a run early would make the merge wider. */
static bool is_ripe(sp_task *task)
{
    return sp_commit_group_is_due(
        &task->group,
        sp_sorter_is_nearly_full(((filler *)task->state)->sorter) ? 0.5 : OVERDUE_TIMES);
}

static bool seal_filler(sp_task *task)
{
    filler *it = task->state;
    sp_sorted_runs runs;
    return sp_ranker_finish(it->ranker) && sp_sorter_take_runs(it->sorter, &runs) &&
           sp_commit_group_seal_bytes(&task->group, runs.runs, runs.count * sizeof *runs.runs);
}

/* Does for an even share of the lots what finish_filler does for a worker's runs. */
static bool merge_lots(sp_task *task)
{
    const filling *stage = task->arg;
    sp_sorter *sorter = ((filler *)task->state)->sorter;
    size_t workers = stage->step->ds->ctx->workers;
    size_t lots;
    const sp_entry *entries = sp_journal_entries(sorting_of(stage->step)->journal, &lots);
    sp_buffer *kept = &stage->runs[task->piece];
    for (size_t i = task->piece; i < lots; i += workers) {
        if (!sp_commit_group_read(task->env, stage->store, entries[i].sequence, kept) ||
            !sp_sorter_add_runs(sorter, kept->data, kept->bytes / sizeof(sp_sorted_run)))
            return false;
    }
    sp_sorted_runs runs;
    kept->bytes = 0;
    return sp_sorter_finish(sorter, stage->merge_bytes, workers, &runs) &&
           sp_sorter_take_runs(sorter, &runs) &&
           (runs.count == 0 ||
            sp_buffer_append(task->env, kept, runs.runs, runs.count * sizeof *runs.runs));
}

static void close_filler(sp_task *task)
{
    filler *it = task->state;
    sp_ranker_free(it->ranker);
    sp_sorter_free(it->sorter);
}

/* The workers have left few runs each, but with many workers or large records not few enough. */
static bool unite_runs(sp_task *task)
{
    const filling *stage = task->arg;
    spill_ctx *ctx = stage->step->ds->ctx;
    sp_sorter *sorter = ((filler *)task->state)->sorter;
    for (const sp_buffer *runs = stage->runs; runs < stage->runs + 2 * ctx->workers; runs++) {
        if (!sp_sorter_add_runs(sorter, runs->data, runs->bytes / sizeof(sp_sorted_run)))
            return false;
    }
    sp_sorted_runs runs;
    if (!sp_sorter_finish(sorter, stage->merge_bytes, 1, &runs))
        return false;
    sp_runs *kept = sp_alloc(task->env, sizeof *kept + 2 * runs.count * sizeof(sp_sequence));
    if (kept == NULL)
        return false;
    *kept = (sp_runs){.holders = 1,
                      .store = sp_store_hold(stage->store),
                      .cut = {1, SP_PARTITION_SHIFT, 0},
                      .parts = 2 * runs.count};
    for (size_t i = 0; i < runs.count; i++) {
        kept->sequences[2 * i] = runs.runs[i].first;
        kept->sequences[2 * i + 1] = runs.runs[i].pages;
    }
    sorting_of(stage->step)->kept = kept;
    return true;
}

/* One journal has the pieces of both sides, since a merge reads one store. Its choice is the size
 * of blocks, from which that of slices follows. */
static bool open_journal(sp_step *step)
{
    sp_sorting *it = sorting_of(step);
    if (it->journal != NULL) {
        sp_report_reused(step->ds->ctx, step->ds->def.name, it->journal->pieces);
        return sp_progress_take_up(step, purpose, it->journal);
    }
    size_t pieces = 0;
    sp_digest layout = {0};
    for (size_t side = 0; side < 2 && step->inputs[side] != NULL; side++) {
        pieces += step->inputs[side]->pieces;
        sp_digest_number(&layout, step->inputs[side]->layout);
    }
    sp_journal *journal = NULL;
    if (pieces > 0 && !sp_progress_open(step, purpose, &journal))
        return false;
    if (journal == NULL)
        return true;
    it->journal = journal;
    sp_store_hold(journal->store);
    size_t block_bytes =
        journal->done_count > 0 ? journal->choice : sp_step_env(step)->shared->block_bytes;
    return sp_progress_begin(step, purpose, journal, pieces, layout.low, block_bytes);
}

static bool fill_sides(sp_step *step, filling *it)
{
    static const sp_sink sink = {
        sizeof(filler),        open_filler,        .consume = add_batch, .finish = finish_filler,
        .close = close_filler, .is_ripe = is_ripe, .seal = seal_filler};
    size_t first = 0;
    for (; it->side < 2 && step->inputs[it->side] != NULL; it->side++) {
        sp_step *input = step->inputs[it->side];
        if (input->pieces > 1U << (SP_TAG_SIDE_SHIFT - 1))
            return sp_fail(sp_step_env(step), SPILL_ERR_USAGE,
                           "%s: its input is limited to 2^30 pieces; use fewer partitions",
                           step->ds->def.name);
        sp_stage stage = {step->ds->def.name,
                          input,
                          &sink,
                          it,
                          .weight = 1,
                          .end = input->pieces,
                          .journal = sorting_of(step)->journal,
                          .journal_first = first};
        if (!sp_stage_run(step->ds->ctx, &stage))
            return false;
        first += input->pieces;
    }
    return true;
}

static bool sort_inputs(sp_step *step)
{
    static const sp_sink merging = {sizeof(filler), open_sorter, .end_piece = merge_lots,
                                    .close = close_filler};
    static const sp_sink uniting = {sizeof(filler), open_sorter, .end_piece = unite_runs,
                                    .close = close_filler};
    spill_ctx *ctx = step->ds->ctx;
    sp_env *env = &ctx->env;
    if (!open_journal(step))
        return false;
    sp_journal *journal = sorting_of(step)->journal;
    if (journal != NULL)
        journal->store->block_bytes = journal->choice;
    size_t sides = step->ds->def.inputs[1] != NULL ? 2 : 1;
    filling it = {
        step,
        journal != NULL ? sp_store_hold(journal->store) : sp_store_temporary(env, ctx->scratch),
        .sorters = sides * ctx->workers,
        .merge_bytes =
            sp_stage_share_bytes(ctx, &(sp_stage){.weight = MERGE_WEIGHT, .end = ctx->workers}),
        .runs = sp_alloc(env, 2 * sizeof(sp_buffer) * ctx->workers)};
    bool ok =
        sp_ok(env) && fill_sides(step, &it) &&
        (journal == NULL || sp_stage_run(ctx, &(sp_stage){"merge", NULL, &merging, &it, .weight = 1,
                                                          .end = ctx->workers})) &&
        sp_stage_run(ctx, &(sp_stage){"merge", NULL, &uniting, &it, .weight = 1, .end = 1});
    for (size_t i = 0; it.runs != NULL && i < sides * ctx->workers; i++)
        sp_buffer_free(env, &it.runs[i]);
    sp_free(env, it.runs);
    sp_store_release(env, it.store);
    return ok;
}

bool sp_sorting_fill(sp_step *step)
{
    sp_sorting *it = sorting_of(step);
    if (it->kept == NULL && !sort_inputs(step))
        return false;
    const sp_runs *kept = it->kept;
    size_t count = kept->parts / 2;
    it->runs = (sp_sorted_runs){kept->store,
                                sp_ranking_options(ranking_of(step->ds, 0), NULL, 0).tag_bytes,
                                sp_alloc(sp_step_env(step), count * sizeof(sp_sorted_run)), count};
    for (size_t i = 0; it->runs.runs != NULL && i < count; i++) {
        sp_sequence pages = kept->sequences[2 * i + 1];
        it->runs.runs[i] = (sp_sorted_run){kept->sequences[2 * i], .pages = pages};
        it->size.rows += pages.rows;
        it->size.bytes += pages.bytes;
    }
    return it->runs.runs != NULL;
}

size_t sp_sorting_pieces_wanted(const sp_step *step)
{
    const sp_sorting *it = sorting_of(step);
    const sp_env *env = sp_step_env(step);
    size_t forced_bytes = env->shared->tuning.piece_bytes;
    /* How many bundles the rows of groups make depends on the memory. */
    uint64_t rows = ranking_of(step->ds, 0)->ordering.type != NULL ? it->size.rows : 0;
    size_t wanted;
    if (forced_bytes != 0)
        wanted = step->ds->facts.bytes / forced_bytes;
    else if (step->needs & SP_FIXED_PIECES)
        wanted = sp_max(step->ds->facts.bytes / PLACED_PIECE_BYTES, rows / PLACED_PIECE_ROWS);
    else
        wanted = it->size.bytes / sp_max(PIECE_BYTES_MIN, PIECE_SLICES_PER_RUN * it->runs.count *
                                                              sp_slice_bytes(env, it->runs.store));
    return sp_clamp(it->size.rows > 0 ? wanted : 1, 1, PIECES_MAX);
}

static bool make_schedule(sp_task *task)
{
    const scheduling *stage = task->arg;
    sp_sorting *it = stage->sorting;
    return (it->schedule = sp_schedule_make(task->env, it->runs, stage->stops)) != NULL;
}

bool sp_sorting_schedule(sp_step *step, sp_stops stops)
{
    static const sp_sink sink = {.end_piece = make_schedule};
    spill_ds *ds = step->ds;
    scheduling it = {sorting_of(step), stops};
    if (ds->kept.runs[0] == NULL)
        ds->kept.runs[0] = sp_runs_hold(it.sorting->kept);
    step->pieces = stops.count;
    step->weight = 1;
    return sp_stage_run(ds->ctx, &(sp_stage){"schedule", NULL, &sink, &it, .weight = 1, .end = 1});
}
