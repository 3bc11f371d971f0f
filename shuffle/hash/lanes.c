#include "shuffle/hash/lanes.h"

#include <math.h>

#include "partition/batch.h"

int64_t sp_lane_identity(sp_fold fold)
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

static bool replaces(sp_fold fold, double value, double held)
{
    if (fold == SP_MIN_OR_NAN_DOUBLE && (isnan(value) || isnan(held)))
        return isnan(value);
    return (sp_double_rank(value) < sp_double_rank(held)) == (fold != SP_MAX_DOUBLE);
}

SP_INLINE void fold_each(sp_fold fold, sp_lane lane, void *const *states, const char *values,
                         size_t count)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        int64_t *state = states[i];
        int64_t held = state[lane.index];
        int64_t value = (int64_t)sp_load64(values + i * SP_LANE_BYTES);
        if (fold == SP_SUM_LONG) {
            if (SP_RARELY(__builtin_add_overflow(held, value, &state[lane.index])))
                state[lane.carry] += value < 0 ? -1 : 1;
        } else if (fold == SP_SUM_DOUBLE) {
            state[lane.index] = (int64_t)sp_load64(&(double){as_double(held) + as_double(value)});
        } else if (fold < SP_SUM_DOUBLE) {
            state[lane.index] = (value < held) == (fold == SP_MIN_LONG) ? value : held;
        } else {
            bool loses = fold == SP_MAX_DOUBLE ? as_double(value) < as_double(held)
                                               : as_double(value) > as_double(held);
            if (SP_RARELY(!loses) && replaces(fold, as_double(value), as_double(held)))
                state[lane.index] = value;
        }
    }
}

void sp_lane_fold(sp_lane lane, void *const *states, const void *values, size_t count)
{
    /* Each call is compiled into a loop for its own fold. */
    switch (lane.fold) {
    case SP_SUM_LONG:
        fold_each(SP_SUM_LONG, lane, states, values, count);
        break;
    case SP_MIN_LONG:
        fold_each(SP_MIN_LONG, lane, states, values, count);
        break;
    case SP_MAX_LONG:
        fold_each(SP_MAX_LONG, lane, states, values, count);
        break;
    case SP_SUM_DOUBLE:
        fold_each(SP_SUM_DOUBLE, lane, states, values, count);
        break;
    case SP_MIN_DOUBLE:
        fold_each(SP_MIN_DOUBLE, lane, states, values, count);
        break;
    case SP_MAX_DOUBLE:
        fold_each(SP_MAX_DOUBLE, lane, states, values, count);
        break;
    case SP_MIN_OR_NAN_DOUBLE:
        fold_each(SP_MIN_OR_NAN_DOUBLE, lane, states, values, count);
        break;
    }
}
