#include "shuffle/hash/hit_rate.h"

enum { WINDOW_ROWS = 16 << 10, PAYING_PERCENT = 40, BYPASS_GROWTH = 16 };

static bool pays(uint64_t hits, uint64_t rows)
{
    return 100 * hits >= PAYING_PERCENT * rows;
}

static sp_hit_count sum(sp_hit_count a, sp_hit_count b)
{
    return (sp_hit_count){a.rows + b.rows, a.absorbed + b.absorbed};
}

bool sp_hit_rate_bypasses(sp_hit_rate *rate, size_t rows)
{
    bool bypasses = rate->bypass_rows > 0;
    rate->bypass_rows -= sp_min(rate->bypass_rows, rows);
    return bypasses;
}

bool sp_hit_rate_note(sp_hit_rate *rate, sp_hit_count batch)
{
    sp_hit_count window = rate->window = sum(rate->window, batch);
    if (window.rows < sp_min(WINDOW_ROWS, rate->lifetime.rows))
        return true;
    if (!pays(window.absorbed, window.rows))
        return false;
    rate->lifetime = sum(rate->lifetime, window);
    rate->window = (sp_hit_count){0};
    return true;
}

void sp_hit_rate_restart(sp_hit_rate *rate, size_t keys)
{
    sp_hit_count all = sum(rate->lifetime, rate->window);
    uint64_t rows = pays(all.absorbed - sp_min(all.absorbed, keys), all.rows)
                        ? 0
                        : sp_max(BYPASS_GROWTH * all.rows, 2 * rate->last_bypass_rows);
    *rate = (sp_hit_rate){.bypass_rows = rows, .last_bypass_rows = rows};
}
