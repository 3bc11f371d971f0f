#include "ops/wide/aggregate.h"

#include <math.h>

#include "ops/position/zip_with_number.h"
#include "ops/wide/exchange.h"
#include "ops/wide/move_field.h"
#include "ops/wide/ordered_reduce.h"
#include "shuffle/hash/run_stack.h"
#include "shuffle/hash/sketch.h"

static bool analyse(spill_ds *ds, bool dry)
{
    const sp_reduction *reduction = ds->def.args;
    const sp_type *value = reduction->layout.value;
    sp_fingerprint *fingerprint = &ds->facts.fingerprint;
    if (reduction->combiners != NULL)
        sp_digest_add(&fingerprint->digest, reduction->combiners,
                      value->width * sizeof(spill_combiner));
    sp_digest_number(&fingerprint->digest, reduction->combiner.precision);
    sp_digest_number(&fingerprint->digest, reduction->commutes);
    if (reduction->layout.key->width == 0)
        ds->facts.bytes = 0;
    return reduction->function == NULL || sp_function_identify(ds, reduction->function, dry);
}

/* A reduction that has built-in combiners as well as a function needs the function only while it
 * is small. */
static const sp_operator *choose(const spill_ds *ds, unsigned needs)
{
    (void)needs;
    const sp_reduction *reduction = ds->def.args;
    bool in_order = reduction->function != NULL && !reduction->commutes &&
                    (reduction->combiners == NULL || sp_dataset_is_small(ds->def.inputs[0]));
    return in_order ? &sp_ordered_reduce_operator : ds->def.op;
}

static bool plan(sp_step *step)
{
    sp_exchange *exchange = (sp_exchange *)step->state;
    if (!sp_exchange_recall(step, 0, step->ds->def.args, true, (sp_partitioning){0}))
        return false;
    exchange->runs = sp_runs_retain(step->ds->kept.runs[0]);
    if (exchange->runs != NULL) {
        step->note = "its shuffle is kept from an earlier action";
        return true;
    }
    step->input_needs[0] = SP_READ | SP_CONTRIBUTES;
    step->stages[0] = "combine and shuffle";
    return true;
}

static bool prepare(sp_step *step)
{
    sp_exchange *exchange = (sp_exchange *)step->state;
    spill_ds *ds = step->ds;
    if (exchange->runs == NULL) {
        if (!sp_exchange_write(step, 0, ds->def.args, true, (sp_partitioning){0}, ds->facts.bytes,
                               &exchange->runs))
            return false;
        ds->kept.runs[0] = sp_runs_retain(exchange->runs);
    }
    sp_demand_add(&step->demand, sp_run_stack_request);
    return sp_exchange_lay_out(step, exchange, &step->pieces);
}

static size_t partition_of(const sp_step *step, size_t piece)
{
    return sp_exchange_partition(step, (const sp_exchange *)step->state, piece);
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    return sp_exchange_open(step, env, (const sp_exchange *)step->state, step->ds->def.args);
}

static void release(sp_step *step)
{
    sp_exchange_release(sp_step_env(step), (sp_exchange *)step->state);
}

static spill_ds *aggregate(spill_ds *input, const char *name, const sp_type *type,
                           sp_reduction reduction)
{
    static const sp_operator op = {.shuffles = true,
                                   .takes_partitions = true,
                                   .state_bytes = sizeof(sp_exchange),
                                   .analyse = analyse,
                                   .choose = choose,
                                   .plan = plan,
                                   .prepare = prepare,
                                   .partition_of = partition_of,
                                   .open = open_stream,
                                   .release = release};
    return sp_dataset_make(input->ctx,
                           (sp_definition){&op, name, type, {input}, .args = &reduction},
                           sizeof reduction);
}

spill_ds *spill_distinct(spill_ds *ds)
{
    if (!sp_dataset_usable(ds))
        return ds->ctx->inert;
    return aggregate(ds, "distinct", ds->def.type,
                     (sp_reduction){.layout = {ds->def.type, &sp_type_unit}});
}

static spill_ds *count_keys(spill_ds *ds, const char *name, const sp_type *key)
{
    return aggregate(ds, name, sp_pair_type(ds->ctx, key, &sp_type_long),
                     (sp_reduction){{key, &sp_type_unit}, .combiner = {.kind = SP_COMBINE_COUNT}});
}

spill_ds *spill_count_by_value(spill_ds *ds)
{
    return sp_dataset_usable(ds) ? count_keys(ds, "count_by_value", ds->def.type) : ds->ctx->inert;
}

spill_ds *spill_count_by_key(spill_ds *pairs)
{
    const char *name = "count_by_key";
    return sp_dataset_has_pairs(pairs, name) ? count_keys(pairs, name, pairs->def.type->parts[0])
                                             : pairs->ctx->inert;
}

static sp_key_layout by_key(const spill_ds *pairs)
{
    return (sp_key_layout){pairs->def.type->parts[0], pairs->def.type->parts[1]};
}

/* Gives every row the same, empty key, so that the whole dataset is reduced to one value. */
static sp_key_layout all_together(const spill_ds *ds)
{
    return (sp_key_layout){&sp_type_unit, ds->def.type};
}

static spill_ds *reduce_with(spill_ds *input, const sp_function *function, sp_algebra algebra)
{
    bool by_keys = function->kind == SPILL_FN_REDUCE_BY_KEY;
    if (by_keys && !sp_dataset_has_pairs(input, function->name))
        return input->ctx->inert;
    sp_combiner combiner = {SP_COMBINE_FUNCTION, .reducing.shape = algebra == SP_ANY_FUNCTION
                                                                       ? SP_LEFT_FOLD
                                                                       : SP_PAIRWISE};
    return aggregate(input, function->name, input->def.type,
                     (sp_reduction){by_keys ? by_key(input) : all_together(input), combiner,
                                    function, .commutes = algebra == SP_COMMUTATIVE});
}

spill_ds *sp_reduce_with(spill_ds *input, const sp_function *function)
{
    return reduce_with(input, function, function->commutative ? SP_COMMUTATIVE : SP_ANY_FUNCTION);
}

spill_ds *spill_earliest_by_key(spill_ds *pairs)
{
    const char *name = "earliest_by_key";
    if (!sp_dataset_has_pairs(pairs, name))
        return pairs->ctx->inert;
    const sp_type *value = by_key(pairs).value;
    if (value->width == 0 || value->fields[0]->kind != SP_LONG)
        return sp_dataset_refuse(pairs->ctx, "%s: %s does not start with a Long", name,
                                 value->text);
    return aggregate(pairs, name, pairs->def.type,
                     (sp_reduction){by_key(pairs), .combiner = {SP_COMBINE_FUNCTION,
                                                                .reducing.shape = SP_KEEP_LEAST}});
}

spill_ds *sp_keep_one_by_key(spill_ds *pairs, bool last, size_t partitions)
{
    spill_ctx *ctx = pairs->ctx;
    if (!sp_dataset_has_pairs(pairs, "reduce_by_key"))
        return ctx->inert;
    sp_key_layout layout = by_key(pairs);
    const sp_type *ranked =
        sp_pair_type(ctx, layout.key, sp_pair_type(ctx, &sp_type_long, layout.value));
    spill_ds *kept = spill_earliest_by_key(sp_move_field(
        sp_zip_with_rank(pairs, last), ranked, pairs->def.type->width, layout.key->width));
    return sp_move_field(partitions != 0 ? spill_with_partitions(kept, partitions) : kept,
                         pairs->def.type, layout.key->width, SIZE_MAX);
}

/* Reduces each field of the value with a built-in combiner. Field i takes given[i * stride], so a
 * stride of 0 gives them all the same one. */
static spill_ds *reduce_fields(spill_ds *ds, const char *name, sp_key_layout layout,
                               const spill_combiner *given, size_t stride)
{
    spill_ctx *ctx = ds->ctx;
    size_t width = layout.value->width;
    spill_combiner *combiners = sp_arena_alloc(&ctx->env, &ctx->arena, width * sizeof *combiners);
    sp_fold *folds = sp_arena_alloc(&ctx->env, &ctx->arena, width * sizeof *folds);
    if (!sp_ok(&ctx->env))
        return ctx->inert;

    bool all_numbers = true;
    bool sums = false;
    for (size_t i = 0; i < width; i++) {
        sp_kind kind = layout.value->fields[i]->kind;
        combiners[i] = given[i * stride];
        if (combiners[i] < SPILL_SUM || combiners[i] > SPILL_MIN_OR_NAN)
            return sp_dataset_refuse(ctx, "%s: there is no combiner %d", name, (int)combiners[i]);
        if (combiners[i] == SPILL_MIN_OR_NAN && kind != SP_DOUBLE)
            combiners[i] = SPILL_MIN;
        folds[i] = (sp_fold)((kind == SP_DOUBLE ? SP_SUM_DOUBLE : SP_SUM_LONG) +
                             (combiners[i] - SPILL_SUM));
        all_numbers &= kind == SP_LONG || kind == SP_DOUBLE;
        sums |= combiners[i] == SPILL_SUM;
    }
    if (sums && !all_numbers)
        return sp_dataset_refuse(ctx, "%s: a sum needs a value of numbers only, not %s", name,
                                 layout.value->text);
    sp_combiner combiner = {all_numbers ? SP_COMBINE_FIELDS : SP_COMBINE_FUNCTION, width,
                            .folds = folds};
    return aggregate(ds, name, ds->def.type,
                     (sp_reduction){layout, combiner, .combiners = combiners});
}

spill_ds *spill_reduce_by_key(spill_ds *pairs, spill_combiner combiner)
{
    const char *name = "reduce_by_key";
    return sp_dataset_has_pairs(pairs, name)
               ? reduce_fields(pairs, name, by_key(pairs), &combiner, 0)
               : pairs->ctx->inert;
}

spill_ds *spill_reduce_by_key_fields(spill_ds *pairs, const spill_combiner *combiners, size_t count)
{
    const char *name = "reduce_by_key";
    if (!sp_dataset_has_pairs(pairs, name))
        return pairs->ctx->inert;
    const sp_type *value = by_key(pairs).value;
    if (count != value->width)
        return sp_dataset_refuse(pairs->ctx, "%s: %s has %zu fields, but was given %zu combiners",
                                 name, value->text, value->width, count);
    return reduce_fields(pairs, name, by_key(pairs), combiners, 1);
}

const spill_row *spill_reduce(spill_ds *ds, spill_combiner combiner)
{
    return spill_first(
        sp_dataset_usable(ds) ? reduce_fields(ds, "reduce", all_together(ds), &combiner, 0) : ds);
}

static spill_ds *count_distinct(spill_ds *ds, const char *name, sp_key_layout layout,
                                double relative_error)
{
    if (!(relative_error > 0))
        return sp_dataset_refuse(ds->ctx, "%s: the relative error must be above 0, not %g", name,
                                 relative_error);
    /* The error of HyperLogLog is 1.04 / sqrt(registers). Past the largest sketch, count exactly.
     */
    double precision = fmax(ceil(2 * log2(1.04 / relative_error)), SP_SKETCH_PRECISION_MIN);
    if (precision > SP_SKETCH_PRECISION_MAX)
        return count_keys(spill_distinct(ds), name, layout.key);
    sp_combiner combiner = {.kind = SP_COMBINE_SKETCH, .precision = (unsigned)precision};
    return aggregate(ds, name, sp_pair_type(ds->ctx, layout.key, &sp_type_long),
                     (sp_reduction){layout, .combiner = combiner});
}

spill_ds *spill_count_approx_distinct_by_key(spill_ds *pairs, double relative_error)
{
    const char *name = "count_approx_distinct_by_key";
    return sp_dataset_has_pairs(pairs, name)
               ? count_distinct(pairs, name, by_key(pairs), relative_error)
               : pairs->ctx->inert;
}

spill_status spill_count_approx_distinct(spill_ds *ds, double relative_error, uint64_t *count)
{
    *count = 0;
    if (!sp_dataset_usable(ds))
        return spill_check(ds->ctx, NULL);
    spill_ds *counted =
        count_distinct(ds, "count_approx_distinct", all_together(ds), relative_error);
    spill_cursor *cursor = spill_scan(counted);
    const spill_row *row = spill_next(cursor);
    *count = row != NULL ? (uint64_t)spill_get_i64(row, 0) : 0;
    spill_cursor_stop(cursor);
    spill_unpersist(counted);
    return spill_check(ds->ctx, NULL);
}

static const sp_function *function_of(spill_ctx *ctx, const sp_udf *udf)
{
    sp_function function = {.kind = SPILL_FN_REDUCE_BY_KEY,
                            .name = udf->name,
                            .udf = udf,
                            .files = sp_inputs_make(&ctx->env, &ctx->arena, NULL, 0)};
    return sp_arena_copy(&ctx->env, &ctx->arena, &function, sizeof function);
}

spill_ds *sp_reduce_by_udf(spill_ds *pairs, const sp_udf *udf, sp_algebra algebra)
{
    spill_ctx *ctx = pairs->ctx;
    const sp_function *function = function_of(ctx, udf);
    spill_ds *reduced = sp_ok(&ctx->env) ? reduce_with(pairs, function, algebra) : ctx->inert;
    if (reduced != ctx->inert)
        reduced->def.udf = udf;
    return reduced;
}

spill_ds *sp_fold_if_small(spill_ds *sums, const sp_udf *udf)
{
    if (!sp_dataset_usable(sums))
        return sums->ctx->inert;
    sp_reduction reduction = *(const sp_reduction *)sums->def.args;
    reduction.function = function_of(sums->ctx, udf);
    sp_definition definition = sums->def;
    definition.args = &reduction;
    definition.udf = udf;
    return sp_dataset_make(sums->ctx, definition, sizeof reduction);
}
