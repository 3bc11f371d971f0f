/* shuffle/hash/feed.c: rows meet the hot keys, then the table, and then go to their runs.
 *
 * The table fills, and then only absorbs. Each of the two is emptied once it stops paying. */
#include "shuffle/hash/feed.h"

#include "shuffle/hash/hot.h"
#include "shuffle/hash/payoff.h"
#include "shuffle/hash/scatter.h"

enum {
    HOT_BYTES_MAX = 8 << 20,
    TABLE_BYTES_MAX = 4 << 20,  /* a larger one misses the cache more than it saves */
    RUN_BYTES_WANTED = 1 << 20, /* so that its table stays in the cache */
    FEW_RUNS = 16, /* enough to keep the workers busy if the guess at the size is far too low */
    COLD_ROWS = 64 << 10, /* fewer do not repay touching the hot keys' memory */
};

struct sp_feed {
    sp_env *env;
    sp_key_encoder *keyer;
    sp_scatter *scatter;

    sp_hot *hot;
    sp_payoff hot_payoff;

    sp_totals *totals;
    bool full;
    sp_payoff table_payoff;
};

static size_t hot_bytes(size_t share_bytes)
{
    return sp_min(share_bytes / 5, HOT_BYTES_MAX);
}

static size_t table_bytes(size_t share_bytes)
{
    return sp_min(share_bytes / 6, TABLE_BYTES_MAX);
}

size_t sp_feed_fan_out(uint64_t bytes, size_t share_bytes, size_t workers)
{
    return sp_clamp(
        bytes / RUN_BYTES_WANTED, sp_min(2 * workers, FEW_RUNS),
        sp_scatter_fan_out(share_bytes - hot_bytes(share_bytes) - table_bytes(share_bytes)));
}

sp_feed *sp_feed_open(sp_env *env, sp_runs *runs, sp_key_layout keying, const sp_combiner *combiner)
{
    sp_feed *feed = sp_alloc(env, sizeof *feed);
    if (feed == NULL)
        return NULL;
    size_t share = env->sizes.share_bytes;
    size_t forced_bytes = env->shared->tuning.table_bytes;
    size_t for_hot = combiner != NULL && sp_hot_suits(keying, combiner) ? hot_bytes(share) : 0;
    size_t for_table = combiner != NULL ? table_bytes(share) : 0;
    *feed = (sp_feed){env, sp_key_encoder_open(env, keying),
                      sp_scatter_open(env, runs, env->index, 0, sp_cut_runs(runs->cut),
                                      share - for_hot - for_table),
                      .hot_payoff.bypass_rows = forced_bytes != 0 ? 0 : COLD_ROWS};
    if (for_hot > 0)
        feed->hot = sp_hot_open(env, keying, combiner, forced_bytes != 0 ? forced_bytes : for_hot);
    if (for_table > 0)
        feed->totals = sp_totals_open(env, combiner, for_table);
    if (!sp_ok(env)) {
        sp_feed_free(feed);
        return NULL;
    }
    if (combiner != NULL && combiner->kind == SP_COMBINE_SKETCH)
        sp_key_encoder_sketch(feed->keyer);
    return feed;
}

static bool pass_on(sp_feed *feed, sp_records records)
{
    if (feed->totals != NULL)
        sp_totals_shorten(feed->totals, &records);
    return sp_scatter_add(feed->scatter, &records);
}

static bool empty_table(sp_feed *feed)
{
    size_t place = 0;
    for (sp_records records; sp_totals_next(feed->totals, &place, false, &records);) {
        if (!pass_on(feed, records))
            return false;
    }
    feed->full = false;
    return sp_totals_clear(feed->totals, sp_totals_table(feed->totals)->count);
}

static bool add_records(sp_feed *feed, const sp_records *records)
{
    if (feed->totals == NULL || sp_payoff_bypasses(&feed->table_payoff, records->count))
        return pass_on(feed, *records);

    const sp_table *table = sp_totals_table(feed->totals);
    feed->full = feed->full || !sp_totals_accepts(feed->totals, records);
    sp_records missed = feed->full ? *records : (sp_records){0};
    if (feed->full ? !sp_totals_absorb(feed->totals, &missed) || !pass_on(feed, missed)
                   : !sp_totals_add(feed->totals, records))
        return false;
    /* The memory for large records is this worker's only until its piece ends. */
    if (sp_payoff_note(&feed->table_payoff,
                       (sp_intake){records->count, records->count - missed.count}) &&
        !table->oversized && !sp_totals_overgrown(feed->totals))
        return true;
    sp_payoff_restart(&feed->table_payoff, table->count);
    return empty_table(feed);
}

static bool empty_hot(sp_feed *feed)
{
    size_t place = 0;
    for (sp_records records; sp_hot_next(feed->hot, &place, &records);) {
        if (!pass_on(feed, records))
            return false;
    }
    sp_hot_clear(feed->hot);
    return true;
}

/* Gives the rows that are left. */
static const sp_batch *skim(sp_feed *feed, const sp_batch *batch)
{
    if (feed->hot == NULL || sp_payoff_bypasses(&feed->hot_payoff, batch->rows))
        return batch;
    const sp_batch *left = sp_hot_absorb(feed->hot, batch);
    if (left == NULL)
        return NULL;
    bool pays =
        sp_payoff_note(&feed->hot_payoff, (sp_intake){batch->rows, batch->rows - left->rows});
    if (!pays)
        sp_payoff_restart(&feed->hot_payoff, sp_hot_keys(feed->hot));
    return (pays && !sp_hot_is_outgrown(feed->hot)) || empty_hot(feed) ? left : NULL;
}

bool sp_feed_add(sp_feed *feed, const sp_batch *batch)
{
    sp_records records;
    batch = skim(feed, batch);
    return batch != NULL &&
           (batch->rows == 0 ||
            (sp_key_encoder_split(feed->keyer, batch, &records) && add_records(feed, &records)));
}

void sp_feed_trim(sp_feed *feed)
{
    sp_key_encoder_trim(feed->keyer);
}

bool sp_feed_finish(sp_feed *feed)
{
    return (feed->hot == NULL || empty_hot(feed)) && (feed->totals == NULL || empty_table(feed)) &&
           sp_scatter_finish(feed->scatter);
}

void sp_feed_free(sp_feed *feed)
{
    if (feed == NULL)
        return;
    sp_scatter_free(feed->scatter);
    sp_totals_free(feed->totals);
    sp_hot_free(feed->hot);
    sp_key_encoder_free(feed->keyer);
    sp_free(feed->env, feed);
}
