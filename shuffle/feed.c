/* shuffle/feed.c: the table fills, then only absorbs, and is emptied once few records hit it.
 *
 * Skewed keys are mostly in it by the time it is full, and stay. Clustered keys hit while it fills
 * and not after, so it starts over at once. Keys that hardly repeat bypass it, for longer each
 * time.
 */
#include "shuffle/feed.h"

#include "shuffle/scatter.h"

enum {
    TABLE_BYTES_MAX = 4 << 20,    /* a larger one misses the cache more than it saves */
    RUN_BYTES_WANTED = 512 << 10, /* so that its table stays in the cache */
    FEW_RUNS = 16, /* enough to keep the workers busy if the guess at the size is far too low */
    WINDOW_ROWS = 16 << 10,
    PAYING_ONE_IN = 4,
    BYPASS_GROWTH = 16,
};

typedef struct tally {
    uint64_t rows;
    uint64_t hits;
} tally;

struct sp_feed {
    sp_env *env;
    sp_scatter *scatter;
    sp_totals *totals;
    bool full;
    tally lifetime; /* since the table was last empty */
    tally window;
    uint64_t bypass_rows; /* still to pass it by */
    uint64_t last_bypass_rows;
};

static size_t table_bytes(size_t share_bytes)
{
    return sp_min(share_bytes / 4, TABLE_BYTES_MAX);
}

size_t sp_feed_fan_out(uint64_t bytes, size_t share_bytes, size_t workers)
{
    return sp_clamp(bytes / RUN_BYTES_WANTED, sp_min(2 * workers, FEW_RUNS),
                    sp_scatter_fan_out(share_bytes - table_bytes(share_bytes)));
}

sp_feed *sp_feed_open(sp_env *env, sp_runs *runs, const sp_combiner *combiner)
{
    sp_feed *feed = sp_alloc(env, sizeof *feed);
    if (feed == NULL)
        return NULL;
    size_t share = env->sizes.share_bytes;
    size_t for_table = combiner != NULL ? table_bytes(share) : 0;
    feed->env = env;
    feed->scatter =
        sp_scatter_open(env, runs, env->index, 0, sp_cut_runs(runs->cut), share - for_table);
    if (feed->scatter == NULL ||
        (combiner != NULL && (feed->totals = sp_totals_open(env, combiner, for_table)) == NULL)) {
        sp_feed_free(feed);
        return NULL;
    }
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
    feed->lifetime = feed->window = (tally){0};
    return sp_totals_clear(feed->totals, sp_totals_table(feed->totals)->count);
}

static bool pays(tally counted)
{
    return counted.hits * PAYING_ONE_IN >= counted.rows;
}

static bool give_up_table(sp_feed *feed)
{
    feed->last_bypass_rows = pays(feed->lifetime) ? 0
                                                  : sp_max(BYPASS_GROWTH * feed->lifetime.rows,
                                                           2 * feed->last_bypass_rows);
    feed->bypass_rows = feed->last_bypass_rows;
    return empty_table(feed);
}

static bool absorb(sp_feed *feed, const sp_records *records)
{
    sp_records missed = *records;
    if (!sp_totals_absorb(feed->totals, &missed) || !pass_on(feed, missed))
        return false;
    feed->window.rows += records->count;
    feed->window.hits += records->count - missed.count;
    if (feed->window.rows < sp_min(WINDOW_ROWS, feed->lifetime.rows))
        return true;
    if (!pays(feed->window))
        return give_up_table(feed);
    feed->lifetime.rows += feed->window.rows;
    feed->lifetime.hits += feed->window.hits;
    feed->window = (tally){0};
    return true;
}

bool sp_feed_add(sp_feed *feed, const sp_records *records)
{
    if (feed->totals == NULL || feed->bypass_rows > 0) {
        feed->bypass_rows -= sp_min(feed->bypass_rows, records->count);
        return pass_on(feed, *records);
    }
    const sp_table *table = sp_totals_table(feed->totals);
    feed->full = feed->full || !sp_totals_accepts(feed->totals, records);
    if (feed->full) {
        if (!absorb(feed, records))
            return false;
    } else {
        size_t before = table->count;
        if (!sp_totals_add(feed->totals, records))
            return false;
        feed->lifetime.rows += records->count;
        feed->lifetime.hits += records->count - (table->count - before);
    }
    /* The memory for large records is this worker's only until its piece ends. */
    return !(table->oversized || sp_totals_overgrown(feed->totals)) || give_up_table(feed);
}

bool sp_feed_finish(sp_feed *feed)
{
    return (feed->totals == NULL || empty_table(feed)) && sp_scatter_finish(feed->scatter);
}

void sp_feed_free(sp_feed *feed)
{
    if (feed == NULL)
        return;
    sp_scatter_free(feed->scatter);
    sp_totals_free(feed->totals);
    sp_free(feed->env, feed);
}
