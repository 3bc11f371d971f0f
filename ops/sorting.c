#include "ops/sorting.h"

enum {
    /* The merge must fit in a share, however many other operators a later stage has. */
    MERGE_WEIGHT = 4,
    PIECES_MAX = 2048,
    PIECE_BYTES_MIN = 1 << 20,
    PIECE_SLICES_PER_RUN = 16, /* it wastes one of them */
    PLACED_PIECE_BYTES = 8 << 20,
    PLACED_PIECE_ROWS = 1 << 20,
};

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
    return (const sp_ranking *)ds->is.args + side;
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
        if (by[i].field >= ds->is.type->width)
            return sp_fail(env, SPILL_ERR_USAGE, "%s: %s has no field %zu", name, ds->is.type->text,
                           by[i].field);
    }
    *ordering =
        (sp_ordering){ds->is.type, sp_arena_copy(env, &ds->ctx->arena, by, by_count * sizeof *by),
                      by_count, false};
    return ordering->by != NULL;
}

void sp_ordering_identify(spill_ds *ds)
{
    const sp_ordering *ordering = &ranking_of(ds, 0)->ordering;
    for (size_t i = 0; i < ordering->by_count; i++)
        sp_digest_number(&ds->facts.print.digest,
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

bool sp_sorting_plan(sp_step *step)
{
    if ((sorting_of(step)->kept = sp_runs_hold(step->ds->runs[0])) != NULL) {
        step->note = "its shuffle is kept from an earlier action";
        return true;
    }
    for (size_t side = 0; side < 2 && step->ds->is.inputs[side] != NULL; side++) {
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

static bool sort_inputs(sp_step *step)
{
    static const sp_sink sorting = {sizeof(filler), open_filler, .consume = add_batch,
                                    .finish = finish_filler, .close = close_filler};
    static const sp_sink uniting = {sizeof(filler), open_sorter, .end_piece = unite_runs,
                                    .close = close_filler};
    spill_ctx *ctx = step->ds->ctx;
    sp_env *env = &ctx->env;
    size_t sides = step->inputs[1] != NULL ? 2 : 1;
    filling it = {step, sp_store_temporary(env, ctx->scratch), .sorters = sides * ctx->workers,
                  .merge_bytes = sp_stage_share_bytes(
                      ctx, &(sp_stage){.weight = MERGE_WEIGHT, .end = ctx->workers}),
                  .runs = sp_alloc(env, 2 * sizeof(sp_buffer) * ctx->workers)};
    bool ok = sp_ok(env);
    for (; ok && it.side < sides; it.side++) {
        sp_step *input = step->inputs[it.side];
        ok = (input->pieces <= 1U << (SP_TAG_SIDE_SHIFT - 1) ||
              sp_fail(env, SPILL_ERR_USAGE,
                      "%s: its input is limited to 2^30 pieces; use fewer partitions",
                      step->ds->is.name)) &&
             sp_stage_run(ctx, &(sp_stage){step->ds->is.name, input, &sorting, &it, .weight = 1,
                                           .end = input->pieces});
    }
    ok = ok && sp_stage_run(ctx, &(sp_stage){"merge", NULL, &uniting, &it, .weight = 1, .end = 1});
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
    else if (step->needs & SP_PLACED)
        wanted = sp_max(step->ds->facts.bytes / PLACED_PIECE_BYTES, rows / PLACED_PIECE_ROWS);
    else
        wanted = it->size.bytes / sp_max(PIECE_BYTES_MIN, PIECE_SLICES_PER_RUN * it->runs.count *
                                                              sp_slice_bytes(env));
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
    if (ds->runs[0] == NULL)
        ds->runs[0] = sp_runs_hold(it.sorting->kept);
    step->pieces = stops.count;
    step->weight = 1;
    return sp_stage_run(ds->ctx, &(sp_stage){"schedule", NULL, &sink, &it, .weight = 1, .end = 1});
}
