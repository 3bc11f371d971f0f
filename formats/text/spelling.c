#include "formats/text/spelling.h"

#include <ctype.h>
#include <stdio.h>

enum { NAME_BYTES_MAX = 63 };

/* The edit distance. Swapping two neighbours counts as one edit, and letter case is ignored. */
static size_t distance(spill_str a, spill_str b)
{
    uint8_t cost[NAME_BYTES_MAX + 1][NAME_BYTES_MAX + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            size_t best = sp_max(i, j);
            if (i > 0 && j > 0) {
                bool same =
                    tolower((unsigned char)a.ptr[i - 1]) == tolower((unsigned char)b.ptr[j - 1]);
                best = sp_min(cost[i - 1][j - 1] + (size_t)!same,
                              sp_min(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1])
                best = sp_min(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a.len][b.len];
}

void sp_nearest_offer(sp_nearest *nearest, spill_str name)
{
    spill_str typed = nearest->typed;
    if (typed.len > NAME_BYTES_MAX || name.len > NAME_BYTES_MAX)
        return;
    size_t found = distance(typed, name);
    if (found <= (typed.len + 1) / 4 && (nearest->best.ptr == NULL || found < nearest->distance))
        *nearest = (sp_nearest){typed, name, found};
}

sp_nearest_text sp_did_you_mean(const sp_nearest *nearest)
{
    sp_nearest_text it = {""};
    if (nearest->best.ptr != NULL)
        snprintf(it.text, sizeof it.text, "; did you mean `%.*s`?", (int)nearest->best.len,
                 nearest->best.ptr);
    return it;
}
