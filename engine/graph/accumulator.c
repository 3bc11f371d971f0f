#include "engine/graph/accumulator.h"

#include "checkpoint/commit_group.h"
#include "engine/graph/context.h"

struct spill_accumulator {
    spill_ctx *ctx; /* NULL in the one that a failed call gives, which is never written to */
    size_t number;
    spill_value zero;
    _Atomic int64_t bits; /* of the Long or the Double */
};

spill_accumulator *spill_accumulator_new(spill_ctx *ctx, spill_value zero)
{
    static const spill_accumulator inert = {.zero = {.kind = SPILL_VALUE_I64}};
    sp_env *env = &ctx->env;
    if (zero.kind != SPILL_VALUE_I64 && zero.kind != SPILL_VALUE_F64)
        sp_fail(env, SPILL_ERR_USAGE, "an accumulator must start as a Long or a Double");
    spill_accumulator *it = sp_ok(env) ? sp_arena_alloc(env, &ctx->lasting, sizeof *it) : NULL;
    if (it == NULL || !sp_buffer_append(env, &ctx->accumulators, &it, sizeof(spill_accumulator *)))
        return (spill_accumulator *)&inert;
    it->number = ctx->accumulators.bytes / sizeof(spill_accumulator *) - 1;
    it->ctx = ctx;
    it->zero = zero;
    spill_accumulator_reset(it);
    return it;
}

bool sp_accumulate(sp_env *env, spill_accumulator *accumulator, spill_value amount)
{
    if (accumulator->ctx == NULL)
        return sp_fail(env, SPILL_ERR_USAGE, "this accumulator was made by a call that failed");
    bool is_long = accumulator->zero.kind == SPILL_VALUE_I64;
    if (amount.kind != accumulator->zero.kind)
        return sp_fail(env, SPILL_ERR_USAGE, "this accumulator takes only %s",
                       is_long ? "Longs" : "Doubles");

    int64_t bits = accumulator->bits;
    spill_value sum;
    do {
        sum.as.i64 = bits;
        if (!is_long)
            sum.as.f64 += amount.as.f64;
        else if (__builtin_add_overflow(bits, amount.as.i64, &sum.as.i64))
            return sp_fail(env, SPILL_ERR_DATA, "an accumulator's total overflows a Long");
    } while (!atomic_compare_exchange_weak(&accumulator->bits, &bits, sum.as.i64));
    return env->accumulator_deltas == NULL ||
           sp_accumulator_deltas_add(env, env->accumulator_deltas, accumulator->number, amount);
}

bool sp_accumulate_all(spill_ctx *ctx, const sp_buffer *accumulator_deltas)
{
    spill_accumulator **all = ctx->accumulators.data;
    const spill_value *amounts = accumulator_deltas->data;
    for (size_t i = 0; i < sp_min(accumulator_deltas->bytes / sizeof *amounts,
                                  ctx->accumulators.bytes / sizeof(spill_accumulator *));
         i++) {
        if (amounts[i].kind == all[i]->zero.kind && !sp_accumulate(&ctx->env, all[i], amounts[i]))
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
    return (spill_value){accumulator->zero.kind, {.i64 = accumulator->bits}};
}

void spill_accumulator_reset(spill_accumulator *accumulator)
{
    if (accumulator->ctx != NULL)
        accumulator->bits = accumulator->zero.as.i64;
}
