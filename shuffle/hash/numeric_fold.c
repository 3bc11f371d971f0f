#include "shuffle/hash/numeric_fold.h"

#include <math.h>

#include "partition/batch.h"

int64_t sp_fold_identity(sp_fold fold)
{
    if (fold < SP_SUM_DOUBLE)
        return fold == SP_SUM_LONG ? 0 : fold == SP_MIN_LONG ? INT64_MAX : INT64_MIN;
    double number = fold == SP_SUM_DOUBLE   ? -0.0
                    : fold == SP_MIN_DOUBLE ? NAN
                    : fold == SP_MAX_DOUBLE ? -INFINITY
                                            : INFINITY;
    return (int64_t)sp_load64(&number);
}

static double as_double(int64_t bits)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static bool replaces(sp_fold fold, double value, double current)
{
    if (fold == SP_MIN_OR_NAN_DOUBLE && (isnan(value) || isnan(current)))
        return isnan(value);
    return (sp_double_rank(value) < sp_double_rank(current)) == (fold != SP_MAX_DOUBLE);
}

SP_INLINE void fold_each(sp_fold fold, sp_fold_target target, void *const *states,
                         const char *values, size_t count)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        int64_t *state = states[i];
        int64_t current = state[target.index];
        int64_t value = (int64_t)sp_load64(values + i * SP_STATE_WORD_BYTES);
        if (fold == SP_SUM_LONG) {
            if (SP_RARELY(__builtin_add_overflow(current, value, &state[target.index])))
                state[target.carry] += value < 0 ? -1 : 1;
        } else if (fold == SP_SUM_DOUBLE) {
            state[target.index] =
                (int64_t)sp_load64(&(double){as_double(current) + as_double(value)});
        } else if (fold < SP_SUM_DOUBLE) {
            state[target.index] = (value < current) == (fold == SP_MIN_LONG) ? value : current;
        } else {
            bool loses = fold == SP_MAX_DOUBLE ? as_double(value) < as_double(current)
                                               : as_double(value) > as_double(current);
            if (SP_RARELY(!loses) && replaces(fold, as_double(value), as_double(current)))
                state[target.index] = value;
        }
    }
}

void sp_fold_column(sp_fold_target target, void *const *states, const void *values, size_t count)
{
    /* Each call is compiled into a loop for its own fold. */
    switch (target.fold) {
    case SP_SUM_LONG:
        fold_each(SP_SUM_LONG, target, states, values, count);
        break;
    case SP_MIN_LONG:
        fold_each(SP_MIN_LONG, target, states, values, count);
        break;
    case SP_MAX_LONG:
        fold_each(SP_MAX_LONG, target, states, values, count);
        break;
    case SP_SUM_DOUBLE:
        fold_each(SP_SUM_DOUBLE, target, states, values, count);
        break;
    case SP_MIN_DOUBLE:
        fold_each(SP_MIN_DOUBLE, target, states, values, count);
        break;
    case SP_MAX_DOUBLE:
        fold_each(SP_MAX_DOUBLE, target, states, values, count);
        break;
    case SP_MIN_OR_NAN_DOUBLE:
        fold_each(SP_MIN_OR_NAN_DOUBLE, target, states, values, count);
        break;
    }
}
