/* shuffle/hash/payoff.h: whether a table that absorbs repeated keys is worth its while.
 *
 * Skewed keys are mostly in such a table by the time it is full, and stay. Clustered keys hit while
 * it fills and not after, so it starts over at once. Keys that hardly repeat bypass it, for longer
 * each time. */
#ifndef SPILL_SHUFFLE_HASH_PAYOFF_H
#define SPILL_SHUFFLE_HASH_PAYOFF_H

#include "base/env.h"

typedef struct sp_intake {
    uint64_t rows;
    uint64_t absorbed; /* as a hit or as a new key */
} sp_intake;

/* Starts as all zeroes. */
typedef struct sp_payoff {
    sp_intake lifetime; /* since the table was last empty */
    sp_intake window;
    uint64_t bypass_rows; /* still to pass it by */
    uint64_t last_bypass_rows;
} sp_payoff;

/* Whether these rows should pass the table by. */
bool sp_payoff_bypasses(sp_payoff *payoff, size_t rows);

/* False once the table should be emptied. */
bool sp_payoff_note(sp_payoff *payoff, sp_intake batch);

/* For a table that is being emptied of so many keys. */
void sp_payoff_restart(sp_payoff *payoff, size_t keys);

#endif
