#include "ops/wide/reducer.h"

#include "partition/compare.h"

typedef struct sp_reducer_buffers {
    sp_builder *sides[2];
    spill_row rows[2];
    spill_call call;
    sp_builder *out; /* the results; the call owns it if there is a function */
    void *udf_state;
    sp_packer packer;
    sp_column both[]; /* a UDF's input: the columns of both sides */
} sp_reducer_buffers;

static const sp_udf *udf_of(const sp_reducer *reducer)
{
    const sp_function *function = reducer->reduction->function;
    return function != NULL ? function->udf : NULL;
}

static bool open_buffers(sp_reducer *reducer)
{
    sp_env *env = reducer->env;
    const sp_reduction *reduction = reducer->reduction;
    const sp_type *type = reduction->layout.value;
    sp_reducer_buffers *it = reducer->buffers =
        sp_alloc(env, sizeof *it + 2 * type->width * sizeof(sp_column));
    if (it == NULL)
        return false;
    it->packer.env = env;
    for (size_t i = 0; i < 2; i++) {
        if ((it->sides[i] = sp_builder_open(env, type)) == NULL)
            return false;
        it->rows[i] = (spill_row){.batch = &it->sides[i]->batch, .env = env};
    }
    if (reduction->function == NULL)
        it->out = sp_builder_open(env, type);
    else if (sp_call_open(&it->call, env, reducer->ctx, reduction->function, type))
        it->out = it->call.out.rows;
    const sp_udf *udf = udf_of(reducer);
    return it->out != NULL &&
           (udf == NULL || (it->udf_state = udf->methods->open(udf, env)) != NULL);
}

void sp_reducer_trim(sp_reducer *reducer)
{
    sp_reducer_buffers *it = reducer->buffers;
    if (it == NULL)
        return;
    for (size_t i = 0; i < 2; i++) {
        sp_row_release(&it->rows[i]);
        sp_builder_free(it->sides[i]);
    }
    if (reducer->reduction->function == NULL)
        sp_builder_free(it->out);
    if (it->udf_state != NULL)
        udf_of(reducer)->methods->close(it->udf_state);
    sp_call_release(&it->call);
    sp_packer_free(&it->packer);
    sp_free(reducer->env, it);
    reducer->buffers = NULL;
}

static bool call_udf(sp_reducer_buffers *it, const sp_udf_methods *udf, size_t count)
{
    size_t width = it->out->batch.type->width;
    for (size_t i = 0; i < 2; i++)
        memcpy(it->both + i * width, it->sides[i]->batch.columns, width * sizeof(sp_column));
    udf->start(it->udf_state, &(sp_batch){.rows = count, .columns = it->both}, true);
    for (const sp_batch *out;
         (out = udf->next(it->udf_state)) != NULL && sp_builder_copy(it->out, out, 0, out->rows);) {
    }
    return sp_ok(it->call.env);
}

static bool call_function(sp_reducer_buffers *it, size_t count)
{
    spill_call *call = &it->call;
    if (call->function->udf != NULL)
        return call_udf(it, call->function->udf->methods, count);
    for (size_t i = 0; i < count; i++) {
        it->rows[0].index = it->rows[1].index = i;
        call->function->reduce(call, &it->rows[0], &it->rows[1]);
        if (!sp_ok(call->env) || !sp_call_emitted_one(call, i))
            return sp_call_annotate_error(call, NULL, 0);
    }
    return sp_function_verify(call->env, call->function);
}

/* Takes the minimum or maximum of each field, for values whose fields are not all numbers. */
static bool pick_fields(sp_reducer_buffers *it, const spill_combiner *combiners, size_t count)
{
    const sp_batch *a = &it->sides[0]->batch;
    const sp_batch *b = &it->sides[1]->batch;
    if (!sp_builder_reserve(it->out, count))
        return false;
    for (size_t row = 0; row < count; row++, it->out->batch.rows++) {
        for (size_t field = 0; field < a->type->width; field++) {
            bool a_is_less = sp_field_order(it->out->env, a, row, b, row, field) < 0;
            const sp_batch *best = a_is_less == (combiners[field] != SPILL_MAX) ? a : b;
            const sp_batch *greater = a_is_less ? b : a;
            if (combiners[field] == SPILL_MIN_OR_NAN && a->type->fields[field]->kind == SP_DOUBLE &&
                __builtin_isnan(greater->columns[field].doubles[row]))
                best = greater;
            if (!sp_builder_copy_cell(it->out, field, &best->columns[field], row))
                return false;
        }
    }
    return true;
}

static bool combine(void *arg, const spill_str *earlier, const spill_str *later, size_t count,
                    const spill_str **combined)
{
    sp_reducer *reducer = arg;
    if (reducer->buffers == NULL && !open_buffers(reducer))
        return false;
    sp_reducer_buffers *it = reducer->buffers;
    const sp_reduction *reduction = reducer->reduction;
    sp_builder_clear(it->out);
    return sp_unpack(it->sides[0], 0, NULL, earlier, count, NULL) &&
           sp_unpack(it->sides[1], 0, NULL, later, count, NULL) &&
           (reduction->function != NULL ? call_function(it, count)
                                        : pick_fields(it, reduction->combiners, count)) &&
           (*combined = sp_pack(&it->packer, &it->out->batch)) != NULL;
}

/* Choosing by a comparison is not associative if a NaN is among the values. */
static bool has_no_nan(void *arg, const spill_str *values, size_t count)
{
    sp_reducer *reducer = arg;
    if ((reducer->buffers == NULL && !open_buffers(reducer)) ||
        !sp_unpack(reducer->buffers->sides[0], 0, NULL, values, count, NULL))
        return false;
    const sp_batch *batch = &reducer->buffers->sides[0]->batch;
    bool found = false;
    for (size_t field = 0; field < batch->type->width; field++) {
        for (size_t i = 0; batch->type->fields[field]->kind == SP_DOUBLE && i < count; i++)
            found |= __builtin_isnan(batch->columns[field].doubles[i]) != 0;
    }
    return !found;
}

void sp_reducer_start(sp_reducer *reducer, sp_env *env, spill_ctx *ctx,
                      const sp_reduction *reduction)
{
    *reducer = (sp_reducer){reduction->combiner, env, ctx, reduction, NULL};
    reducer->combiner.reducing.combine = combine;
    reducer->combiner.reducing.arg = reducer;
    if (reduction->function != NULL && !reduction->commutes && reduction->layout.value->has_double)
        reducer->combiner.reducing.associates = has_no_nan;
}
