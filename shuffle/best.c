#include "shuffle/best.h"

#include <stdlib.h>

#include "partition/rows.h"

struct sp_best {
    sp_env *env;
    sp_store *store;
    sp_ranking ranking;
    sp_builder *candidates;
    sp_builder *bar; /* one row or none */
    sp_row_writer *writer;
    size_t depth;
    sp_sequence sorted[65]; /* each more than twice as long as the next */
};

/* One side of a merge. */
typedef struct side {
    sp_row_reader *reader;
    const sp_batch *batch;
    size_t row;
} side;

static int rank(size_t field, const sp_batch *a, size_t a_row, const sp_batch *b, size_t b_row)
{
    int order = -sp_compare_field(a, a_row, b, b_row, field);
    return order != 0 ? order : sp_compare_rows(a, a_row, b, b_row);
}

sp_best *sp_best_open(sp_env *env, sp_store *store, sp_ranking ranking)
{
    sp_best *best = sp_alloc(env, sizeof *best);
    if (best == NULL)
        return NULL;
    *best = (sp_best){env,
                      store,
                      ranking,
                      sp_builder_open(env, ranking.type),
                      sp_builder_open(env, ranking.type),
                      .writer = sp_row_writer_open(env, store, ranking.type)};
    if (sp_ok(env))
        return best;
    sp_best_free(best);
    return NULL;
}

void sp_best_free(sp_best *best)
{
    if (best == NULL)
        return;
    sp_builder_free(best->candidates);
    sp_builder_free(best->bar);
    sp_row_writer_free(best->writer);
    sp_free(best->env, best);
}

static bool is_full(const sp_best *best)
{
    return best->writer->draft.rows == best->ranking.count;
}

static bool write_row(sp_best *best, const sp_batch *batch, size_t row)
{
    if (!sp_row_writer_add(best->writer, batch, row, 1))
        return false;
    sp_builder *bar = best->bar;
    if (!is_full(best) ||
        (bar->batch.rows > 0 && rank(best->ranking.field, batch, row, &bar->batch, 0) >= 0))
        return true;
    sp_builder_clear(bar);
    if (!sp_builder_copy(bar, batch, row, 1))
        return false;
    /* A large row cannot be kept from piece to piece. Without a bar, only time is lost. */
    if (sp_builder_bytes(bar) > best->env->sizes.large_bytes)
        sp_builder_clear(bar);
    return true;
}

static bool merge_last_two(sp_best *best)
{
    side sides[2] = {{0}};
    best->depth--;
    for (size_t i = 0; i < 2 && sp_ok(best->env); i++) {
        if ((sides[i].reader = sp_row_reader_open(best->env, best->ranking.type)) != NULL) {
            sp_row_reader_start(sides[i].reader, best->store, best->sorted[best->depth - i]);
            sides[i].batch = sp_row_reader_next(sides[i].reader);
        }
    }
    side *a = &sides[0];
    side *b = &sides[1];
    while (sp_ok(best->env) && !is_full(best) && (a->batch != NULL || b->batch != NULL)) {
        bool takes_a = b->batch == NULL ||
                       (a->batch != NULL &&
                        rank(best->ranking.field, a->batch, a->row, b->batch, b->row) <= 0);
        side *it = takes_a ? a : b;
        if (write_row(best, it->batch, it->row) && ++it->row == it->batch->rows)
            *it = (side){it->reader, sp_row_reader_next(it->reader), 0};
    }
    sp_row_reader_free(a->reader);
    sp_row_reader_free(b->reader);
    return sp_ok(best->env) && sp_row_writer_seal(best->writer, &best->sorted[best->depth - 1]);
}

bool sp_best_add_sorted(sp_best *best, sp_sequence sequence)
{
    if (sequence.rows > 0)
        best->sorted[best->depth++] = sequence;
    while (best->depth > 1 &&
           best->sorted[best->depth - 2].rows / 2 <= best->sorted[best->depth - 1].rows) {
        if (!merge_last_two(best))
            return false;
    }
    return true;
}

static int rank_candidates(const void *a, const void *b, void *arg)
{
    const sp_best *best = arg;
    const sp_batch *batch = &best->candidates->batch;
    return rank(best->ranking.field, batch, sp_load32(a), batch, sp_load32(b));
}

static bool sort_candidates(sp_best *best)
{
    const sp_batch *batch = &best->candidates->batch;
    /* The second half is never touched: it stands for what qsort_r allocates. */
    uint32_t *order = sp_alloc(best->env, 2 * batch->rows * sizeof *order);
    if (order == NULL)
        return false;
    for (size_t i = 0; i < batch->rows; i++)
        order[i] = (uint32_t)i;
    qsort_r(order, batch->rows, sizeof *order, rank_candidates, best);
    for (size_t i = 0; i < batch->rows && !is_full(best) && write_row(best, batch, order[i]);)
        i++;
    sp_free(best->env, order);
    sp_builder_clear(best->candidates);
    sp_sequence sequence;
    return sp_ok(best->env) && sp_row_writer_seal(best->writer, &sequence) &&
           sp_best_add_sorted(best, sequence);
}

/* The first row, from this one, that is not plainly below the bar. */
static size_t skip_low_rows(const sp_best *best, const sp_batch *batch, size_t row)
{
    size_t field = best->ranking.field;
    if (best->bar->batch.rows == 0 || batch->type->fields[field]->kind != SP_LONG)
        return row;
    const int64_t *values = batch->columns[field].longs;
    int64_t bar = best->bar->batch.columns[field].longs[0];
    while (row < batch->rows && values[row] < bar)
        row++;
    return row;
}

bool sp_best_add(sp_best *best, const sp_batch *batch)
{
    sp_builder *candidates = best->candidates;
    const sp_batch *bar = &best->bar->batch;
    for (size_t row = 0; (row = skip_low_rows(best, batch, row)) < batch->rows; row++) {
        if (bar->rows > 0 && rank(best->ranking.field, batch, row, bar, 0) >= 0)
            continue;
        if (!sp_builder_copy(candidates, batch, row, 1))
            return false;
        if ((candidates->batch.rows >= sp_max(best->ranking.count, SP_BATCH_ROWS) ||
             sp_builder_bytes(candidates) > best->env->sizes.large_bytes / 2) &&
            !sort_candidates(best))
            return false;
    }
    return true;
}

bool sp_best_finish(sp_best *best, sp_sequence *sequence)
{
    if (!sort_candidates(best))
        return false;
    while (best->depth > 1) {
        if (!merge_last_two(best))
            return false;
    }
    *sequence = best->depth > 0 ? best->sorted[0] : (sp_sequence){.rows = 0};
    return true;
}
