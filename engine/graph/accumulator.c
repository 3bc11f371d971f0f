#include "engine/graph/accumulator.h"

#include <pthread.h>

#include "checkpoint/commit_group.h"
#include "engine/graph/context.h"

/* A total of Doubles is kept in several parts, so that threads seldom wait for one another. */
enum { DOUBLE_PARTS = 16 };

typedef struct locked_sum {
    pthread_mutex_t lock;
    sp_sum sum;
    char gap[64]; /* keeps two parts out of one cache line */
} locked_sum;

struct spill_accumulator {
    spill_ctx *ctx; /* NULL in the one that a failed call gives, which is never written to */
    size_t number;
    spill_value zero;
    sp_delta saved;
    _Atomic int64_t longs;
    locked_sum *doubles; /* NULL in an accumulator of Longs */
};

/* Adds the parts of a total of Doubles to *total. */
static void merge_parts(const spill_accumulator *accumulator, sp_sum *total)
{
    for (size_t i = 0; accumulator->doubles != NULL && i < DOUBLE_PARTS; i++) {
        locked_sum *it = &accumulator->doubles[i];
        pthread_mutex_lock(&it->lock);
        sp_sum_merge(total, &it->sum);
        pthread_mutex_unlock(&it->lock);
    }
}

static void save(spill_accumulator *accumulator)
{
    accumulator->saved = (sp_delta){accumulator->longs, SP_SUM_EMPTY};
    merge_parts(accumulator, &accumulator->saved.doubles);
}

spill_accumulator *spill_accumulator_new(spill_ctx *ctx, spill_value zero)
{
    static const spill_accumulator inert = {.zero = {.kind = SPILL_VALUE_I64}};
    sp_env *env = &ctx->env;
    if (zero.kind != SPILL_VALUE_I64 && zero.kind != SPILL_VALUE_F64)
        sp_fail(env, SPILL_ERR_USAGE, "an accumulator must start as a Long or a Double");
    spill_accumulator *it = sp_ok(env) ? sp_arena_alloc(env, &ctx->lasting, sizeof *it) : NULL;
    if (it != NULL && zero.kind == SPILL_VALUE_F64)
        it->doubles = sp_arena_alloc(env, &ctx->lasting, DOUBLE_PARTS * sizeof *it->doubles);
    if (it == NULL || !sp_ok(env) ||
        !sp_buffer_append(env, &ctx->accumulators, &it, sizeof(spill_accumulator *)))
        return (spill_accumulator *)&inert;
    for (size_t i = 0; it->doubles != NULL && i < DOUBLE_PARTS; i++)
        pthread_mutex_init(&it->doubles[i].lock, NULL);
    it->number = ctx->accumulators.bytes / sizeof(spill_accumulator *) - 1;
    it->ctx = ctx;
    it->zero = zero;
    spill_accumulator_reset(it);
    save(it);
    return it;
}

static bool add_delta(sp_env *env, spill_accumulator *accumulator, const sp_delta *amount)
{
    if (accumulator->doubles != NULL) {
        locked_sum *part = &accumulator->doubles[env->index % DOUBLE_PARTS];
        pthread_mutex_lock(&part->lock);
        sp_sum_merge(&part->sum, &amount->doubles);
        pthread_mutex_unlock(&part->lock);
    } else {
        int64_t before = accumulator->longs;
        int64_t after;
        do {
            if (__builtin_add_overflow(before, amount->longs, &after))
                return sp_fail(env, SPILL_ERR_DATA, "an accumulator's total overflows a Long");
        } while (!atomic_compare_exchange_weak(&accumulator->longs, &before, after));
    }
    return env->accumulator_deltas == NULL ||
           sp_accumulator_deltas_add(env, env->accumulator_deltas, accumulator->number, amount);
}

bool sp_accumulate(sp_env *env, spill_accumulator *accumulator, spill_value amount)
{
    if (accumulator->ctx == NULL)
        return sp_fail(env, SPILL_ERR_USAGE, "this accumulator was made by a call that failed");
    bool is_long = accumulator->zero.kind == SPILL_VALUE_I64;
    if (amount.kind != accumulator->zero.kind)
        return sp_fail(env, SPILL_ERR_USAGE, "this accumulator takes only %s",
                       is_long ? "Longs" : "Doubles");
    sp_delta delta = {is_long ? amount.as.i64 : 0, {.first = is_long ? -0.0 : amount.as.f64}};
    return add_delta(env, accumulator, &delta);
}

bool sp_accumulate_all(spill_ctx *ctx, const sp_buffer *accumulator_deltas)
{
    spill_accumulator **all = ctx->accumulators.data;
    const sp_delta *amounts = accumulator_deltas->data;
    for (size_t i = 0; i < sp_min(accumulator_deltas->bytes / sizeof *amounts,
                                  ctx->accumulators.bytes / sizeof(spill_accumulator *));
         i++) {
        if (!add_delta(&ctx->env, all[i], &amounts[i]))
            return false;
    }
    return true;
}

size_t sp_accumulator_number(const spill_accumulator *accumulator)
{
    return accumulator->number;
}

void sp_accumulate_on_driver(spill_accumulator *accumulator, spill_value amount)
{
    if (accumulator->ctx != NULL && sp_ok(&accumulator->ctx->env))
        sp_accumulate(&accumulator->ctx->env, accumulator, amount);
}

spill_value spill_accumulated(const spill_accumulator *accumulator)
{
    if (accumulator->doubles == NULL)
        return spill_i64(accumulator->longs);
    sp_sum total = {.first = accumulator->zero.as.f64};
    merge_parts(accumulator, &total);
    return spill_f64(sp_sum_round(&total));
}

void spill_accumulator_reset(spill_accumulator *accumulator)
{
    if (accumulator->ctx != NULL)
        accumulator->longs = accumulator->zero.as.i64;
    for (size_t i = 0; accumulator->doubles != NULL && i < DOUBLE_PARTS; i++) {
        pthread_mutex_lock(&accumulator->doubles[i].lock);
        accumulator->doubles[i].sum = SP_SUM_EMPTY;
        pthread_mutex_unlock(&accumulator->doubles[i].lock);
    }
}

void sp_accumulators_save(spill_ctx *ctx)
{
    spill_accumulator **all = ctx->accumulators.data;
    for (size_t i = 0; i < ctx->accumulators.bytes / sizeof(spill_accumulator *); i++)
        save(all[i]);
}

void sp_accumulators_roll_back(spill_ctx *ctx)
{
    spill_accumulator **all = ctx->accumulators.data;
    for (size_t i = 0; i < ctx->accumulators.bytes / sizeof(spill_accumulator *); i++) {
        spill_accumulator_reset(all[i]);
        all[i]->longs = all[i]->saved.longs;
        if (all[i]->doubles != NULL)
            all[i]->doubles->sum = all[i]->saved.doubles;
    }
}
