/* shuffle/hash/preaggregator.c: a row tries the direct-mapped cache, then the aggregation table,
 * and is written to its run if neither takes it.
 *
 * Once the table is full it takes only the keys that it already has. The cache and the table are
 * each flushed when their hit rate falls too low.
 */
#include "shuffle/hash/preaggregator.h"

#include "shuffle/hash/direct_cache.h"
#include "shuffle/hash/hit_rate.h"
#include "shuffle/hash/scatter.h"

enum {
    CACHE_BYTES_MAX = 32 << 20,
    CACHE_DIVISOR = 5,
    TABLE_BYTES_MAX = 4 << 20,  /* a larger one misses the cache more than it saves */
    RUN_BYTES_WANTED = 1 << 20, /* so that its table stays in the cache */
    FEW_RUNS = 16, /* enough to keep the workers busy if the guess at the size is far too low */
    COLD_ROWS = 64 << 10, /* fewer rows do not repay touching the cache's memory */
};

/* Enough for a cache or a table that only ever holds the empty key. */
enum { ONE_KEY_BYTES = 16 << 10 };

struct sp_preaggregator {
    sp_env *env;
    sp_key_encoder *encoder;
    sp_scatter *scatter;

    sp_direct_cache *cache;
    sp_hit_rate cache_hits;

    sp_aggregation_table *table;
    bool full;
    sp_hit_rate table_hits;
    sp_records_fn *take; /* in place of the scatter, if values must be folded in order */
    void *take_arg;
    bool closed; /* in that case: the table takes no value until the next finish */
};

static size_t least_cache_bytes(size_t grant_bytes)
{
    return sp_min(grant_bytes / CACHE_DIVISOR, CACHE_BYTES_MAX / 4);
}

static size_t table_bytes(size_t grant_bytes)
{
    return sp_min(grant_bytes / 6, TABLE_BYTES_MAX);
}

/* The cache also gets whatever the table and the scatter have no use for. */
static size_t cache_bytes(size_t grant_bytes, const sp_runs *runs)
{
    size_t taken_bytes = table_bytes(grant_bytes) + sp_scatter_request_for(runs).most_bytes;
    return sp_clamp(grant_bytes - sp_min(grant_bytes, taken_bytes), least_cache_bytes(grant_bytes),
                    CACHE_BYTES_MAX);
}

sp_grant_request sp_preaggregator_request(const sp_runs *runs, bool combines)
{
    sp_grant_request it = runs != NULL ? sp_scatter_request_for(runs) : sp_scatter_request(0);
    if (!combines)
        return it;
    /* The cache and the table leave the scatter all that it wants, or over half of the grant. */
    return (sp_grant_request){2 * it.least_bytes,
                              it.most_bytes + CACHE_BYTES_MAX + TABLE_BYTES_MAX};
}

size_t sp_preaggregator_fan_out(uint64_t bytes, size_t grant_bytes, size_t workers)
{
    /* Runs that will be read from the disk are as few as will still fit in a table, since their
     * blocks are then as large as can be. */
    size_t run_bytes = sp_max(sp_outgrows_cache(bytes) ? grant_bytes / 5 : 0, RUN_BYTES_WANTED);
    return sp_clamp(bytes / run_bytes, sp_min(2 * workers, FEW_RUNS),
                    sp_scatter_fan_out(grant_bytes - least_cache_bytes(grant_bytes) -
                                       table_bytes(grant_bytes)));
}

sp_preaggregator *sp_preaggregator_open(sp_env *env, sp_runs *runs, sp_key_layout layout,
                                        const sp_combiner *combiner)
{
    sp_preaggregator *preaggregator = sp_alloc(env, sizeof *preaggregator);
    if (preaggregator == NULL)
        return NULL;
    size_t grant = sp_grant(env, sp_preaggregator_request(runs, combiner != NULL));
    size_t forced_bytes = env->shared->tuning.table_bytes;
    size_t for_cache =
        combiner != NULL && sp_direct_cache_suits(layout, combiner) ? cache_bytes(grant, runs) : 0;
    size_t for_table = combiner != NULL ? table_bytes(grant) : 0;
    if (combiner != NULL && layout.key->width == 0 && !sp_combiner_is_indirect(combiner)) {
        for_cache = sp_min(for_cache, ONE_KEY_BYTES);
        for_table = sp_min(for_table, ONE_KEY_BYTES);
    }
    *preaggregator = (sp_preaggregator){
        env, sp_key_encoder_open(env, layout),
        sp_scatter_open(env, runs, env->index, 0, sp_run_count(runs->partitioning),
                        grant - for_cache - for_table),
        .cache_hits.bypass_rows = forced_bytes != 0 ? 0 : COLD_ROWS};
    if (for_cache > 0)
        preaggregator->cache = sp_direct_cache_open(env, layout, combiner,
                                                    forced_bytes != 0 ? forced_bytes : for_cache);
    if (for_table > 0)
        preaggregator->table = sp_aggregation_table_open(env, combiner, for_table, 0);
    if (!sp_ok(env)) {
        sp_preaggregator_free(preaggregator);
        return NULL;
    }
    if (combiner != NULL && combiner->kind == SP_COMBINE_SKETCH)
        sp_key_encoder_sketch(preaggregator->encoder);
    return preaggregator;
}

sp_preaggregator *sp_preaggregator_open_in_order(sp_env *env, sp_key_layout layout,
                                                 const sp_combiner *combiner, size_t memory_bytes,
                                                 sp_records_fn *take, void *arg)
{
    sp_preaggregator *preaggregator = sp_alloc(env, sizeof *preaggregator);
    if (preaggregator == NULL)
        return NULL;
    *preaggregator =
        (sp_preaggregator){env, sp_key_encoder_open(env, layout),
                           .table = sp_aggregation_table_open(env, combiner, memory_bytes, 0),
                           .take = take, .take_arg = arg};
    if (sp_ok(env))
        return preaggregator;
    sp_preaggregator_free(preaggregator);
    return NULL;
}

static bool pass_on(sp_preaggregator *preaggregator, sp_records records)
{
    if (preaggregator->take != NULL)
        return records.count == 0 || preaggregator->take(preaggregator->take_arg, &records);
    if (preaggregator->table != NULL)
        sp_aggregation_table_shorten(preaggregator->table, &records);
    return sp_scatter_add(preaggregator->scatter, &records);
}

static bool flush_table(sp_preaggregator *preaggregator)
{
    size_t offset = 0;
    for (sp_records records;
         sp_aggregation_table_next(preaggregator->table, &offset, false, &records);) {
        if (!pass_on(preaggregator, records))
            return false;
    }
    preaggregator->full = false;
    return sp_aggregation_table_clear(preaggregator->table,
                                      sp_aggregation_table_table(preaggregator->table)->count);
}

static bool add_records(sp_preaggregator *preaggregator, const sp_records *records)
{
    if (preaggregator->table == NULL ||
        sp_hit_rate_bypasses(&preaggregator->table_hits, records->count) || preaggregator->closed) {
        preaggregator->closed = preaggregator->take != NULL;
        return pass_on(preaggregator, *records);
    }

    const sp_table *table = sp_aggregation_table_table(preaggregator->table);
    preaggregator->full =
        preaggregator->full || !sp_aggregation_table_accepts(preaggregator->table, records);
    sp_records missed = preaggregator->full ? *records : (sp_records){0};
    if (preaggregator->full ? !sp_aggregation_table_absorb(preaggregator->table, &missed) ||
                                  !pass_on(preaggregator, missed)
                            : !sp_aggregation_table_add(preaggregator->table, records))
        return false;
    /* The memory for large records is this worker's only until its piece ends. */
    if (sp_hit_rate_note(&preaggregator->table_hits,
                         (sp_hit_count){records->count, records->count - missed.count}) &&
        !table->oversized && !sp_aggregation_table_overgrown(preaggregator->table))
        return true;
    sp_hit_rate_restart(&preaggregator->table_hits, table->count);
    preaggregator->closed = preaggregator->take != NULL;
    return flush_table(preaggregator);
}

static bool flush_cache(sp_preaggregator *preaggregator)
{
    size_t offset = 0;
    for (sp_records records; sp_direct_cache_next(preaggregator->cache, &offset, &records);) {
        if (!pass_on(preaggregator, records))
            return false;
    }
    sp_direct_cache_clear(preaggregator->cache);
    return true;
}

/* Returns the rows that the cache did not take, or NULL on error. */
static const sp_batch *absorb_in_cache(sp_preaggregator *preaggregator, const sp_batch *batch)
{
    if (preaggregator->cache == NULL ||
        sp_hit_rate_bypasses(&preaggregator->cache_hits, batch->rows))
        return batch;
    const sp_batch *left = sp_direct_cache_absorb(preaggregator->cache, batch);
    if (left == NULL)
        return NULL;
    bool pays = sp_hit_rate_note(&preaggregator->cache_hits,
                                 (sp_hit_count){batch->rows, batch->rows - left->rows});
    if (!pays)
        sp_hit_rate_restart(&preaggregator->cache_hits, sp_direct_cache_keys(preaggregator->cache));
    return (pays && !sp_direct_cache_is_outgrown(preaggregator->cache)) ||
                   flush_cache(preaggregator)
               ? left
               : NULL;
}

bool sp_preaggregator_add(sp_preaggregator *preaggregator, const sp_batch *batch)
{
    sp_records records;
    batch = absorb_in_cache(preaggregator, batch);
    return batch != NULL &&
           (batch->rows == 0 || (sp_key_encode(preaggregator->encoder, batch, &records) &&
                                 add_records(preaggregator, &records)));
}

void sp_preaggregator_trim(sp_preaggregator *preaggregator)
{
    sp_key_encoder_trim(preaggregator->encoder);
}

bool sp_preaggregator_finish(sp_preaggregator *preaggregator)
{
    if (preaggregator->take != NULL) {
        size_t keys = sp_aggregation_table_table(preaggregator->table)->count;
        if (keys > 0)
            sp_hit_rate_restart(&preaggregator->table_hits, keys);
        preaggregator->closed = false;
        return flush_table(preaggregator);
    }
    return (preaggregator->cache == NULL || flush_cache(preaggregator)) &&
           (preaggregator->table == NULL || flush_table(preaggregator)) &&
           sp_scatter_finish(preaggregator->scatter);
}

void sp_preaggregator_free(sp_preaggregator *preaggregator)
{
    if (preaggregator == NULL)
        return;
    sp_scatter_free(preaggregator->scatter);
    sp_aggregation_table_free(preaggregator->table);
    sp_direct_cache_free(preaggregator->cache);
    sp_key_encoder_free(preaggregator->encoder);
    sp_free(preaggregator->env, preaggregator);
}
