#include "ops/wide/external_sort.h"

#include "ops/wide/kept_sort.h"
#include "ops/wide/shuffle_journal.h"
#include "shuffle/hash/preaggregator.h"
#include "shuffle/sort/pregrouper.h"

enum {
    /* The last merge may take this part of a worker's memory, as later operators need the rest. */
    MERGE_DIVISOR = 4,
    PIECES_MAX = 2048,
    PIECE_BYTES_MIN = 1 << 20,
    PIECE_DIVISOR = 3,
    PIECE_SLICES_MIN = 4, /* of each run */
    PIECE_SLICES_MAX = 16,
    FIXED_PIECE_BYTES = 8 << 20,
    FIXED_PIECE_ROWS = 1 << 20,
    OVERDUE_TIMES = 4,
    BLOCK_BYTES_MIN = 16 << 10,
};

typedef struct sort_stage {
    sp_step *step;
    sp_store *store;
    size_t side;
    size_t sorters;
    size_t merge_bytes;
    sp_buffer *runs; /* the sp_sorted_run arrays, by input and then by worker */
} sort_stage;

typedef struct sort_worker {
    sp_sorter *sorter;
    sp_row_sorter *row_sorter;
    /* A reduction has these in place of the row sorter. */
    sp_reducer reducer;
    sp_preaggregator *preaggregator;
} sort_worker;

typedef struct forecast_stage {
    sp_external_sort *sort;
    sp_merge_starts starts;
} forecast_stage;

static sp_external_sort *sort_of(const sp_step *step)
{
    return (sp_external_sort *)step->state;
}

static const sp_sort_spec *spec_of(const sp_step *step, size_t side)
{
    const sp_sort_spec *specs = sort_of(step)->specs;
    return (specs != NULL ? specs : (const sp_sort_spec *)step->ds->def.args) + side;
}

unsigned sp_external_sort_needs(const sp_step *step, size_t side)
{
    const sp_sort_spec *spec = spec_of(step, side);
    if (sort_of(step)->reduction != NULL)
        return SP_READ | SP_FIXED_PIECES | SP_CONTRIBUTES;
    bool ties_are_equal = spec->ordering.type == NULL ? spec->layout.value->width == 0
                                                      : sp_ordering_is_whole(&spec->ordering);
    return SP_READ | (ties_are_equal ? 0 : SP_FIXED_ORDER) |
           (spec->limit < UINT64_MAX ? SP_CONTRIBUTES : 0);
}

bool sp_external_sort_recall(sp_step *step)
{
    sp_external_sort *it = sort_of(step);
    if (sp_shuffle_journal_find(step, SP_SHUFFLE_SORTED, &it->journal) && it->journal != NULL)
        sp_store_retain(it->journal->store);
    return sp_ok(sp_step_env(step));
}

bool sp_external_sort_needs_input(const sp_step *step)
{
    return sort_of(step)->journal == NULL;
}

bool sp_external_sort_plan(sp_step *step)
{
    if ((sort_of(step)->kept = sp_runs_retain(step->ds->kept.runs[SP_SORTED_RUNS])) != NULL) {
        step->note = "its shuffle is kept from an earlier action";
        return true;
    }
    if (!sp_external_sort_recall(step))
        return false;
    for (size_t side = 0;
         sp_external_sort_needs_input(step) && side < 2 && step->ds->def.inputs[side] != NULL;
         side++) {
        step->input_needs[side] = sp_external_sort_needs(step, side);
        step->stages[side] = "sort runs of";
    }
    return true;
}

void sp_external_sort_release(sp_step *step)
{
    sp_external_sort *it = sort_of(step);
    sp_env *env = sp_step_env(step);
    sp_forecast_free(env, it->forecast);
    sp_free(env, it->runs.runs);
    sp_runs_release(env, it->kept);
    if (it->journal != NULL)
        sp_store_release(env, it->journal->store);
    *it = (sp_external_sort){0};
}

static bool open_sorter(sp_task *task)
{
    const sort_stage *stage = task->arg;
    sort_worker *it = task->state;
    sp_sorter_options options = sp_sorter_options_for(spec_of(stage->step, 0), stage->store,
                                                      sp_grant(task->env, sp_sorter_request));
    /* Pieces are cut by rank, and how many items are dropped depends on the memory. */
    options.keeps_last &= !(stage->step->needs & SP_FIXED_PIECES);
    return (it->sorter = sp_sorter_open(task->env, options)) != NULL;
}

static uint32_t tag_of(const sp_task *task)
{
    return (uint32_t)(((const sort_stage *)task->arg)->side << SP_TAG_SIDE_SHIFT | 2 * task->piece);
}

/* An odd tag says that an item is a single value: see shuffle/sort/pregrouper.h. */
static bool add_folded(void *arg, const sp_records *records)
{
    sp_task *task = arg;
    return sp_sorter_add(((sort_worker *)task->state)->sorter, records, tag_of(task) + 1);
}

static bool open_writer(sp_task *task)
{
    const sort_stage *stage = task->arg;
    const sp_reduction *reduction = sort_of(stage->step)->reduction;
    sort_worker *it = task->state;
    sp_env *env = task->env;
    if (!open_sorter(task))
        return false;
    if (reduction == NULL) {
        it->row_sorter = sp_row_sorter_open(env, spec_of(stage->step, stage->side), it->sorter);
    } else {
        sp_reducer_start(&it->reducer, env, stage->step->ds->ctx, reduction);
        it->preaggregator = sp_preaggregator_open_in_order(
            env, reduction->layout, &it->reducer.combiner,
            sp_pregrouper_bytes(sp_grant(env, sp_sorter_request)), add_folded, task);
    }
    return sp_ok(env);
}

static bool add_batch(sp_task *task, const sp_batch *batch)
{
    sort_worker *it = task->state;
    return it->row_sorter != NULL ? sp_row_sorter_add(it->row_sorter, batch, tag_of(task))
                                  : sp_preaggregator_add(it->preaggregator, batch);
}

static bool end_piece(sp_task *task)
{
    sort_worker *it = task->state;
    if (it->preaggregator == NULL)
        return true;
    bool ok = sp_ok(task->env) && sp_preaggregator_finish(it->preaggregator);
    if (task->env->holds_large_record) {
        sp_preaggregator_trim(it->preaggregator);
        sp_reducer_trim(&it->reducer);
    }
    return ok;
}

static bool finish_rows(sort_worker *it)
{
    return it->row_sorter == NULL || sp_row_sorter_finish(it->row_sorter);
}

static bool finish_writer(sp_task *task)
{
    const sort_stage *stage = task->arg;
    sp_sorted_runs runs;
    sort_worker *it = task->state;
    return finish_rows(it) &&
           sp_sorter_finish(it->sorter, stage->merge_bytes, stage->sorters, &runs) &&
           (runs.count == 0 ||
            sp_buffer_append(
                task->env,
                &stage->runs[stage->side * stage->step->ds->ctx->workers + task->env->index],
                runs.runs, runs.count * sizeof *runs.runs));
}

/* Whether to commit now. A commit ends the current run, and short runs make the merge wider. So it
 * comes early if the buffer is nearly full anyway, and otherwise late. */
static bool should_seal(sp_task *task)
{
    return sp_commit_group_is_due(
        &task->group,
        sp_sorter_is_nearly_full(((sort_worker *)task->state)->sorter) ? 0.5 : OVERDUE_TIMES);
}

static bool seal_writer(sp_task *task)
{
    sort_worker *it = task->state;
    sp_sorted_runs runs;
    return finish_rows(it) && sp_sorter_take_runs(it->sorter, &runs) &&
           sp_commit_group_seal_bytes(&task->group, runs.runs, runs.count * sizeof *runs.runs);
}

/* With a journal, the runs are listed in its commit groups. Each task takes an equal share of the
 * groups, and merges their runs until they are few enough. */
static bool merge_commit_groups(sp_task *task)
{
    const sort_stage *stage = task->arg;
    sp_sorter *sorter = ((sort_worker *)task->state)->sorter;
    size_t workers = stage->step->ds->ctx->workers;
    size_t group_count;
    const sp_entry *entries = sp_journal_entries(sort_of(stage->step)->journal, &group_count);
    sp_buffer *kept = &stage->runs[task->piece];
    for (size_t i = task->piece; i < group_count; i += workers) {
        if (!sp_read_chunk(task->env, stage->store, entries[i].sequence, kept) ||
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

static void close_writer(sp_task *task)
{
    sort_worker *it = task->state;
    sp_row_sorter_free(it->row_sorter);
    sp_preaggregator_free(it->preaggregator);
    sp_reducer_trim(&it->reducer);
    sp_sorter_free(it->sorter);
}

/* The workers have left few runs each, but with many workers or large records not few enough. */
static bool unite_runs(sp_task *task)
{
    const sort_stage *stage = task->arg;
    spill_ctx *ctx = stage->step->ds->ctx;
    sp_sorter *sorter = ((sort_worker *)task->state)->sorter;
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
    *kept = (sp_runs){.references = 1,
                      .store = sp_store_retain(stage->store),
                      .partitioning = {1, SP_PARTITION_SHIFT, 0},
                      .parts = 2 * runs.count};
    for (size_t i = 0; i < runs.count; i++) {
        kept->sequences[2 * i] = runs.runs[i].first;
        kept->sequences[2 * i + 1] = runs.runs[i].pages;
    }
    sort_of(stage->step)->kept = kept;
    return true;
}

static bool adopts_any(const sp_step *step, uint64_t block_bytes)
{
    (void)step, (void)block_bytes;
    return true;
}

/* One journal has the pieces of both inputs, since a merge reads one store. Its choice is the size
 * of blocks, from which the size of slices follows. */
static bool open_journal(sp_step *step)
{
    sp_external_sort *it = sort_of(step);
    if (it->journal != NULL)
        return sp_shuffle_journal_reuse(step, SP_SHUFFLE_SORTED, it->journal, step->ds->def.name);
    size_t pieces = 0;
    sp_digest layout = {0};
    for (size_t side = 0; side < 2 && step->inputs[side] != NULL; side++) {
        pieces += step->inputs[side]->pieces;
        sp_digest_number(&layout, step->inputs[side]->layout);
    }
    sp_shuffle_setup setup = {pieces, layout.low, sp_step_env(step)->shared->block_bytes,
                              adopts_any};
    bool ok = sp_shuffle_journal_begin(step, SP_SHUFFLE_SORTED, &setup, &it->journal);
    if (it->journal != NULL)
        sp_store_retain(it->journal->store);
    return ok;
}

static bool sort_sides(sp_step *step, sort_stage *it)
{
    static const sp_sink sink = {sizeof(sort_worker),        open_writer,
                                 .consume = add_batch,       .end_piece = end_piece,
                                 .finish = finish_writer,    .close = close_writer,
                                 .should_seal = should_seal, .seal = seal_writer};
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
                          .request = sp_sorter_request,
                          .end = input->pieces,
                          .journal = sort_of(step)->journal,
                          .journal_first = first,
                          .makes_sorted_runs = true,
                          .reads_last = true};
        if (!sp_stage_run(step->ds->ctx, &stage))
            return false;
        first += input->pieces;
    }
    return true;
}

static size_t worker_bytes(spill_ctx *ctx)
{
    return sp_stage_grant(ctx, &(sp_stage){.request = {0, SIZE_MAX}, .end = ctx->workers});
}

/* Makes the slices small enough for the last merge to take all the runs that are expected. That
 * saves merging some beforehand, but is not worth small reads from the disk itself. */
static void fit_slices(const sort_stage *it)
{
    sp_step *const *inputs = it->step->inputs;
    spill_ctx *ctx = it->step->ds->ctx;
    uint64_t bytes =
        inputs[0]->ds->facts.bytes + (inputs[1] != NULL ? inputs[1]->ds->facts.bytes : 0);
    if (sp_outgrows_cache(2 * bytes))
        return;
    sp_stage stage = {.source = inputs[0],
                      .request = sp_sorter_request,
                      .end = ctx->workers,
                      .makes_sorted_runs = true};
    /* About half of a sorter's buffer goes to the entries that are sorted. */
    uint64_t runs = 2 * bytes / sp_stage_grant(ctx, &stage) + it->sorters;
    while (it->store->block_bytes > BLOCK_BYTES_MIN &&
           runs * sp_forecast_run_bytes(&ctx->env, it->store, &(sp_sorted_run){0}) >
               it->merge_bytes)
        it->store->block_bytes /= 2;
}

static bool keep_input(sp_step *step)
{
    const sp_reduction *reduction = sort_of(step)->reduction;
    return !(step->input_needs[0] & SP_CONTRIBUTES) ||
           (reduction != NULL ? sp_keep_folded_rows(step, reduction)
                              : sp_keep_best_rows(step, spec_of(step, 0)));
}

static bool sort_inputs(sp_step *step)
{
    static const sp_sink merging = {sizeof(sort_worker), open_sorter,
                                    .end_piece = merge_commit_groups, .close = close_writer};
    static const sp_sink uniting = {sizeof(sort_worker), open_sorter, .end_piece = unite_runs,
                                    .close = close_writer};
    spill_ctx *ctx = step->ds->ctx;
    sp_env *env = &ctx->env;
    if (!keep_input(step) || !open_journal(step))
        return false;
    sp_journal *journal = sort_of(step)->journal;
    if (journal != NULL)
        journal->store->block_bytes = journal->choice;
    size_t sides = step->ds->def.inputs[1] != NULL ? 2 : 1;
    sort_stage it = {
        step,
        journal != NULL ? sp_store_retain(journal->store) : sp_store_temporary(env, ctx->scratch),
        .sorters = sides * ctx->workers, .merge_bytes = worker_bytes(ctx) / MERGE_DIVISOR,
        .runs = sp_alloc(env, 2 * sizeof(sp_buffer) * ctx->workers)};
    if (sp_ok(env) && journal == NULL)
        fit_slices(&it);
    bool ok = sp_ok(env) && sort_sides(step, &it) &&
              (journal == NULL ||
               sp_stage_run(ctx, &(sp_stage){"merge", NULL, &merging, &it,
                                             .request = sp_sorter_request, .end = ctx->workers})) &&
              sp_stage_run(ctx, &(sp_stage){"merge", NULL, &uniting, &it,
                                            .request = sp_sorter_request, .end = 1});
    for (size_t i = 0; it.runs != NULL && i < sides * ctx->workers; i++)
        sp_buffer_free(env, &it.runs[i]);
    sp_free(env, it.runs);
    sp_store_release(env, it.store);
    return ok;
}

bool sp_external_sort_make_runs(sp_step *step)
{
    sp_external_sort *it = sort_of(step);
    if (it->kept == NULL && !sort_inputs(step))
        return false;
    const sp_runs *kept = it->kept;
    size_t count = kept->parts / 2;
    it->runs =
        (sp_sorted_runs){kept->store, sp_sorter_options_for(spec_of(step, 0), NULL, 0).tag_bytes,
                         sp_alloc(sp_step_env(step), count * sizeof(sp_sorted_run)), count};
    for (size_t i = 0; it->runs.runs != NULL && i < count; i++) {
        sp_sequence pages = kept->sequences[2 * i + 1];
        it->runs.runs[i] = (sp_sorted_run){kept->sequences[2 * i], .pages = pages};
        it->size.rows += pages.rows;
        it->size.bytes += pages.bytes;
    }
    return it->runs.runs != NULL;
}

/* A piece reads about one slice of each run in vain, so it should be large. But workers can write
 * ordered output side by side only if each can hold the whole text of a piece. */
static size_t free_piece_bytes(const sp_step *step)
{
    sp_sorted_runs runs = sort_of(step)->runs;
    size_t wasted_bytes = runs.count * sp_slice_bytes(sp_step_env(step), runs.store);
    size_t held_bytes = worker_bytes(step->ds->ctx) / PIECE_DIVISOR;
    return sp_max(PIECE_BYTES_MIN, sp_clamp(held_bytes, PIECE_SLICES_MIN * wasted_bytes,
                                            PIECE_SLICES_MAX * wasted_bytes));
}

size_t sp_external_sort_pieces(const sp_step *step)
{
    const sp_external_sort *it = sort_of(step);
    const sp_env *env = sp_step_env(step);
    size_t forced_bytes = env->shared->tuning.piece_bytes;
    /* A grouping's items are partial groups, whose number depends on the memory. So it is not
     * used. */
    uint64_t rows = spec_of(step, 0)->ordering.type != NULL ? it->size.rows : 0;
    size_t wanted;
    if (forced_bytes != 0)
        wanted = step->ds->facts.bytes / forced_bytes;
    else if (step->needs & SP_FIXED_PIECES)
        wanted = sp_max(step->ds->facts.bytes / FIXED_PIECE_BYTES, rows / FIXED_PIECE_ROWS);
    else
        wanted = it->size.bytes / free_piece_bytes(step);
    return sp_clamp(it->size.rows > 0 ? wanted : 1, 1, PIECES_MAX);
}

static bool make_forecast(sp_task *task)
{
    const forecast_stage *stage = task->arg;
    sp_external_sort *it = stage->sort;
    return (it->forecast = sp_forecast_make(task->env, it->runs, stage->starts)) != NULL;
}

bool sp_external_sort_forecast(sp_step *step, sp_merge_starts starts)
{
    static const sp_sink sink = {.end_piece = make_forecast};
    spill_ds *ds = step->ds;
    forecast_stage it = {sort_of(step), starts};
    if (ds->kept.runs[SP_SORTED_RUNS] == NULL)
        ds->kept.runs[SP_SORTED_RUNS] = sp_runs_retain(it.sort->kept);
    step->pieces = starts.count;
    sp_grant_request merge = {SP_GRANT_BYTES_MIN, 0};
    sp_sorted_runs runs = it.sort->runs;
    for (size_t i = 0; i < runs.count; i++)
        merge.least_bytes += sp_forecast_run_bytes(sp_step_env(step), runs.store, &runs.runs[i]);
    sp_demand_add(&step->demand, merge);
    sp_demand_add(&step->demand, sp_merge_cursor_request(runs.store));
    return sp_stage_run(ds->ctx, &(sp_stage){"schedule", NULL, &sink, &it, .end = 1});
}
