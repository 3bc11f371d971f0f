#include "shuffle/sort/ranker.h"

#include "partition/rows.h"
#include "shuffle/sort/bundle.h"

struct sp_ranker {
    sp_env *env;
    const sp_ranking *ranking;
    sp_sorter *sorter;
    sp_key_encoder *hasher;
    sp_bundler *bundler;
    sp_sort_key_encoder *keyer;
    sp_builder *bar; /* one row or none */
    sp_builder *candidates;
    uint16_t rows[SP_BATCH_ROWS];
};

typedef struct place {
    const sp_batch *batch;
    size_t row;
} place;

typedef struct storing {
    sp_sort_key_encoder *keyer;
    sp_row_writer *writer;
} storing;

sp_sorter_options sp_ranking_options(const sp_ranking *ranking, sp_store *store,
                                     size_t memory_bytes)
{
    bool hashed = ranking->ordering.type == NULL;
    bool whole = !hashed && sp_ordering_is_whole(&ranking->ordering);
    if (hashed)
        memory_bytes -= sp_bundler_bytes(memory_bytes);
    return (sp_sorter_options){store, whole ? 0 : sizeof(uint32_t), ranking->most, memory_bytes};
}

sp_ranker *sp_ranker_open(sp_env *env, const sp_ranking *ranking, sp_sorter *sorter)
{
    sp_ranker *ranker = sp_alloc(env, sizeof *ranker);
    if (ranker == NULL)
        return NULL;
    *ranker = (sp_ranker){env, ranking, .sorter = sorter};
    if (ranking->ordering.type == NULL) {
        ranker->hasher = sp_key_encoder_open(env, ranking->keying);
        ranker->bundler = sp_bundler_open(env, sorter);
    } else {
        ranker->keyer = sp_sort_key_encoder_open(env, &ranking->ordering);
        ranker->bar = sp_builder_open(env, ranking->ordering.type);
        ranker->candidates = sp_builder_open(env, ranking->ordering.type);
    }
    if (sp_ok(env))
        return ranker;
    sp_ranker_free(ranker);
    return NULL;
}

void sp_ranker_free(sp_ranker *ranker)
{
    if (ranker == NULL)
        return;
    sp_key_encoder_free(ranker->hasher);
    sp_bundler_free(ranker->bundler);
    sp_sort_key_encoder_free(ranker->keyer);
    sp_builder_free(ranker->bar);
    sp_builder_free(ranker->candidates);
    sp_free(ranker->env, ranker);
}

static bool precedes(const sp_ordering *ordering, const sp_batch *batch, size_t row, place bar)
{
    for (size_t i = 0; i < ordering->by_count; i++) {
        int order = sp_compare_field(batch, row, bar.batch, bar.row, ordering->by[i].field);
        if (order != 0)
            return (order < 0) != ordering->by[i].descending;
    }
    return false;
}

/* The first row, from this one, that is not plainly behind the bar. */
static size_t skip_rows(const sp_ordering *ordering, const sp_batch *batch, size_t row, place bar)
{
    if (ordering->by_count == 0)
        return batch->rows;
    size_t field = ordering->by[0].field;
    int64_t flip = -(int64_t)ordering->by[0].descending;
    const sp_column *column = &batch->columns[field];
    if (batch->type->fields[field]->kind == SP_LONG) {
        int64_t limit = bar.batch->columns[field].longs[bar.row] ^ flip;
        while (row < batch->rows && (column->longs[row] ^ flip) > limit)
            row++;
    } else if (batch->type->fields[field]->kind == SP_DOUBLE) {
        int64_t limit = sp_double_rank(bar.batch->columns[field].doubles[bar.row]) ^ flip;
        while (row < batch->rows && (sp_double_rank(column->doubles[row]) ^ flip) > limit)
            row++;
    }
    return row;
}

static const sp_batch *select_candidates(sp_ranker *ranker, const sp_batch *batch)
{
    const sp_ordering *ordering = &ranker->ranking->ordering;
    place bar = {&ranker->bar->batch, 0};
    if (bar.batch->rows == 0)
        return batch;
    size_t count = 0;
    for (size_t row = 0; (row = skip_rows(ordering, batch, row, bar)) < batch->rows; row++) {
        if (!precedes(ordering, batch, row, bar))
            continue;
        /* The maximum of rising rows is too common to pay for sorting them. */
        if (ranker->ranking->most == 1) {
            bar = (place){batch, row};
            count = 0;
        }
        ranker->rows[count++] = (uint16_t)row;
    }
    return sp_builder_select(ranker->candidates, batch, ranker->rows, count)
               ? &ranker->candidates->batch
               : NULL;
}

static bool raise_bar(sp_ranker *ranker)
{
    sp_item last;
    if (!sp_sorter_cut(ranker->sorter, &last))
        return false;
    /* A large row cannot be kept from piece to piece. With a lower bar, only time is lost. */
    if (last.key.len + last.value.len > ranker->env->sizes.large_bytes / 8)
        return true;
    const sp_batch *row = sp_sort_key_encoder_join(ranker->keyer, &last.key, &last.value, 1);
    sp_builder_clear(ranker->bar);
    return row != NULL && sp_builder_copy(ranker->bar, row, 0, 1);
}

bool sp_ranker_add(sp_ranker *ranker, const sp_batch *batch, uint32_t tag)
{
    sp_records records;
    if (ranker->hasher != NULL) {
        bool ok = sp_key_encoder_split(ranker->hasher, batch, &records) &&
                  sp_bundler_add(ranker->bundler, &records, tag);
        if (ranker->env->holds_large_record)
            sp_key_encoder_trim(ranker->hasher);
        return ok;
    }
    if ((batch = select_candidates(ranker, batch)) == NULL || batch->rows == 0)
        return batch != NULL;
    if (!sp_sort_key_encoder_split(ranker->keyer, batch, &records) ||
        !sp_sorter_add(ranker->sorter, &records, tag))
        return false;
    sp_sort_key_encoder_clear(ranker->keyer);
    return !sp_sorter_has_surplus(ranker->sorter) || raise_bar(ranker);
}

bool sp_ranker_finish(sp_ranker *ranker)
{
    return ranker->bundler == NULL || sp_bundler_flush(ranker->bundler);
}

static bool store_merged(void *arg, const sp_merged *merged, size_t count)
{
    storing *it = arg;
    const sp_batch *rows = sp_sort_key_encoder_join(it->keyer, merged->keys, merged->values, count);
    bool ok = rows != NULL && sp_row_writer_add(it->writer, rows, 0, count);
    sp_sort_key_encoder_clear(it->keyer);
    return ok;
}

bool sp_ranking_store(sp_env *env, const sp_ranking *ranking, sp_sorted_runs runs, sp_store *to,
                      sp_sequence *rows)
{
    storing it = {sp_sort_key_encoder_open(env, &ranking->ordering),
                  sp_row_writer_open(env, to, ranking->ordering.type)};
    bool ok = sp_ok(env) && sp_merge_runs(env, runs, ranking->most, store_merged, &it) &&
              sp_row_writer_seal(it.writer, rows);
    sp_sort_key_encoder_free(it.keyer);
    sp_row_writer_free(it.writer);
    return ok;
}
