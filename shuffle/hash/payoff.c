#include "shuffle/hash/payoff.h"

enum { WINDOW_ROWS = 16 << 10, PAYING_PERCENT = 40, BYPASS_GROWTH = 16 };

static bool pays(uint64_t hits, uint64_t rows)
{
    return 100 * hits >= PAYING_PERCENT * rows;
}

static sp_intake sum(sp_intake a, sp_intake b)
{
    return (sp_intake){a.rows + b.rows, a.absorbed + b.absorbed};
}

bool sp_payoff_bypasses(sp_payoff *payoff, size_t rows)
{
    bool bypasses = payoff->bypass_rows > 0;
    payoff->bypass_rows -= sp_min(payoff->bypass_rows, rows);
    return bypasses;
}

bool sp_payoff_note(sp_payoff *payoff, sp_intake batch)
{
    sp_intake window = payoff->window = sum(payoff->window, batch);
    if (window.rows < sp_min(WINDOW_ROWS, payoff->lifetime.rows))
        return true;
    if (!pays(window.absorbed, window.rows))
        return false;
    payoff->lifetime = sum(payoff->lifetime, window);
    payoff->window = (sp_intake){0};
    return true;
}

void sp_payoff_restart(sp_payoff *payoff, size_t keys)
{
    sp_intake all = sum(payoff->lifetime, payoff->window);
    uint64_t rows = pays(all.absorbed - sp_min(all.absorbed, keys), all.rows)
                        ? 0
                        : sp_max(BYPASS_GROWTH * all.rows, 2 * payoff->last_bypass_rows);
    *payoff = (sp_payoff){.bypass_rows = rows, .last_bypass_rows = rows};
}
