/* ops/wide/fold.c: aggregate and aggregate_by_key for C callbacks, whose folds need not be
 * associative.
 *
 * The values are first gathered into lists, in order, and each list is then folded once. So a
 * half-made total is never spilled. As in Spark, a total starts anew in each partition. The fold is
 * presented to the engine as a UDF.
 *
 * Totals that may be merged in any order come from a list for each key and partition, so that even
 * one key uses every core. The others would need two more sorts that way. So a key then has one
 * list, in which each value is followed by the number of its partition.
 */
#include "ops/callback/call.h"
#include "ops/callback/values.h"
#include "ops/wide/aggregate.h"
#include "ops/wide/move_field.h"

typedef struct fold_udf {
    sp_udf udf;
    spill_ctx *ctx;
    const sp_type *total;
    const sp_type *output; /* the input's fields before its list, and then the total */
    spill_str zero;        /* packed */
    spill_row_fn *start;   /* makes a total of the first value, in place of the zero */
    const sp_function *add;
    const sp_type *value;
    spill_reduce_fn *merge; /* set if the values have their partitions' numbers */
} fold_udf;

typedef struct fold_state {
    const fold_udf *fold_udf;
    spill_call call;
    sp_builder *total;
    sp_builder *earlier; /* the merged totals of the partitions before the present one, or no row */
    spill_row total_row;
    spill_row earlier_row;
    sp_batch values; /* without their partitions' numbers */
    spill_row value_row;
    spill_row in;
    sp_batch batch;
    size_t next;
    size_t first;
    sp_builder *out;
} fold_state;

static void close_fold(void *state)
{
    fold_state *self = state;
    sp_row_release(&self->in);
    sp_row_release(&self->total_row);
    sp_row_release(&self->earlier_row);
    sp_row_release(&self->value_row);
    sp_builder_free(self->total);
    sp_builder_free(self->earlier);
    sp_builder_free(self->out);
    sp_call_release(&self->call);
    sp_free(self->call.env, self);
}

static void *open_fold(const sp_udf *udf, sp_env *env)
{
    const fold_udf *it = (const fold_udf *)udf;
    fold_state *self = sp_alloc(env, sizeof *self);
    if (self == NULL)
        return NULL;
    *self = (fold_state){it, .total_row = {.env = env}, .earlier_row = {.env = env},
                         .value_row = {.batch = &self->values, .env = env},
                         .in = {.batch = &self->batch, .env = env}};
    if (sp_call_open(&self->call, env, it->ctx, it->add, it->total) &&
        (self->total = sp_builder_open(env, it->total)) != NULL &&
        (self->earlier = sp_builder_open(env, it->total)) != NULL &&
        (self->out = sp_builder_open(env, it->output)) != NULL)
        return self;
    close_fold(self);
    return NULL;
}

static void start(void *state, const sp_batch *in, bool lists_escape)
{
    (void)lists_escape;
    fold_state *self = state;
    self->batch = *in;
    self->next = 0;
    sp_builder_clear(self->call.out.rows);
    sp_builder_clear(self->earlier);
}

static void swap(sp_builder **a, sp_builder **b)
{
    sp_builder *first = *a;
    *a = *b;
    *b = first;
}

/* Makes what a callback has just emitted the total. */
static bool take_total(fold_state *self)
{
    spill_call *call = &self->call;
    if (!sp_keep_going(call->env) || !sp_call_emitted_one(call, 0))
        return sp_call_annotate_error(call, NULL, 0);
    swap(&call->out.rows, &self->total);
    sp_builder_clear(call->out.rows);
    return true;
}

static bool merge_earlier(fold_state *self)
{
    if (self->earlier->batch.rows == 0)
        return true;
    self->earlier_row.batch = &self->earlier->batch;
    self->total_row.batch = &self->total->batch;
    self->fold_udf->merge(&self->call, &self->earlier_row, &self->total_row);
    sp_builder_clear(self->earlier);
    return take_total(self);
}

static bool start_from_zero(fold_state *self)
{
    const fold_udf *it = self->fold_udf;
    return it->start != NULL || sp_unpack(self->total, 0, NULL, &it->zero, 1, NULL);
}

static bool fold_list(fold_state *self, spill_cursor *items)
{
    const fold_udf *it = self->fold_udf;
    if (!start_from_zero(self))
        return false;
    int64_t partition = -1;
    for (const spill_row *item; (item = spill_next(items)) != NULL;) {
        const sp_column *columns = item->batch->columns;
        int64_t own = it->merge != NULL ? columns[it->value->width].longs[item->index] : 0;
        if (own != partition && partition >= 0) {
            if (!merge_earlier(self))
                return false;
            swap(&self->earlier, &self->total);
            if (!start_from_zero(self))
                return false;
        }
        self->values = *item->batch;
        self->values.type = it->value;
        self->value_row.index = item->index;
        self->total_row.batch = &self->total->batch;
        if (own != partition && it->start != NULL)
            it->start(&self->call, &self->value_row);
        else
            it->add->reduce(&self->call, &self->total_row, &self->value_row);
        if (!take_total(self))
            return false;
        partition = own;
    }
    return sp_ok(self->call.env) && merge_earlier(self);
}

static const sp_batch *next(void *state)
{
    fold_state *self = state;
    sp_builder *out = self->out;
    size_t keys = self->batch.type->width - 1;
    sp_builder_clear(out);
    for (self->first = self->next;
         self->next < self->batch.rows && sp_builder_bytes(out) < out->env->sizes.batch_bytes;
         out->batch.rows++) {
        self->in.index = self->next++;
        bool ok = fold_list(self, spill_get_list(&self->in, keys)) && sp_builder_reserve(out, 1);
        for (size_t i = 0; ok && i < out->batch.type->width; i++)
            ok = i < keys ? sp_builder_copy_cell(out, i, &self->batch.columns[i], self->in.index)
                          : sp_builder_copy_cell(out, i, &self->total->batch.columns[i - keys], 0);
        if (!ok)
            return NULL;
    }
    return out->batch.rows > 0 ? &out->batch : NULL;
}

static size_t source(void *state, size_t row)
{
    return ((fold_state *)state)->first + row;
}

static spill_str pack_zero(spill_ctx *ctx, const sp_type *type, spill_values zero)
{
    sp_env *env = &ctx->env;
    sp_builder *row = sp_builder_open(env, type);
    sp_packer packer = {.env = env};
    if (zero.count != type->width)
        sp_fail(env, SPILL_ERR_USAGE, "the zero has %zu fields, but %s has %zu", zero.count,
                type->text, type->width);
    const spill_str *packed =
        sp_ok(env) && sp_put_records(row, zero.ptr, 1) ? sp_pack(&packer, &row->batch) : NULL;
    spill_str copy = {sp_empty, 0};
    if (packed != NULL)
        copy = (spill_str){sp_arena_copy(env, &ctx->arena, packed->ptr, packed->len), packed->len};
    sp_packer_free(&packer);
    sp_builder_free(row);
    return copy;
}

/* Replaces the list that ends each record by its total. key is NULL if there is only the list.
 * `merge` is NULL unless the values have their partitions' numbers. */
static spill_ds *fold_lists(spill_ds *lists, const sp_type *key, const spill_fold *how,
                            spill_reduce_fn *add, spill_reduce_fn *merge,
                            const spill_fn_options *options)
{
    static const sp_udf_methods methods = {open_fold, close_fold, start, next, .source = source};
    spill_ctx *ctx = lists->ctx;
    sp_env *env = &ctx->env;
    if (!sp_dataset_usable(lists) || add == NULL)
        return sp_dataset_refuse(ctx, "aggregate: a callback is missing");
    fold_udf it = {{&methods, .name = "aggregate"},
                   ctx,
                   sp_type_parse(env, &ctx->arena, how->type),
                   .start = how->start,
                   .merge = merge};
    const sp_type *item = lists->def.type->fields[lists->def.type->width - 1]->parts[0];
    it.value = merge != NULL ? item->parts[0] : item;
    it.add =
        sp_function_make(ctx, (sp_function){SPILL_FN_REDUCE, "aggregate", .reduce = add}, options);
    it.output = key != NULL ? sp_pair_type(ctx, key, it.total) : it.total;
    if (sp_ok(env) && it.start == NULL)
        it.zero = pack_zero(ctx, it.total, how->zero);
    if (!sp_ok(env))
        return ctx->inert;
    it.udf.fingerprint = it.add->fingerprint;
    sp_digest_add(&it.udf.fingerprint.digest, it.zero.ptr, it.zero.len);
    if (it.start != NULL &&
        !sp_function_add_code(ctx, &it.udf.fingerprint, (void (*)(void))it.start, options->version))
        return ctx->inert;
    if (merge != NULL &&
        !sp_function_add_code(ctx, &it.udf.fingerprint, (void (*)(void))merge, options->version))
        return ctx->inert;
    if (it.add->files->count > 0)
        sp_fingerprint_set_unknown(&it.udf.fingerprint, "a fold reads files");
    const fold_udf *kept = sp_arena_copy(env, &ctx->arena, &it, sizeof it);
    return kept != NULL ? sp_transform(lists, &kept->udf, it.output->text) : ctx->inert;
}

spill_ds *spill_aggregate_by_key_sized(spill_ds *pairs, spill_fold fold,
                                       const spill_fn_options *options, size_t options_bytes)
{
    spill_ctx *ctx = pairs->ctx;
    spill_fn_options copy;
    if (!sp_dataset_has_pairs(pairs, "aggregate_by_key") ||
        !sp_copy_options(&ctx->env, &copy, sizeof copy, options, options_bytes))
        return ctx->inert;
    if (fold.merge == NULL)
        return sp_dataset_refuse(ctx, "aggregate: a callback is missing");
    const sp_type *key = pairs->def.type->parts[0], *value = pairs->def.type->parts[1];
    size_t width = pairs->def.type->width;
    spill_ds *numbered = spill_zip_with_partition(pairs);
    if (!copy.commutative) {
        const sp_type *item = sp_pair_type(ctx, value, &sp_type_long);
        numbered = sp_move_field(numbered, sp_pair_type(ctx, key, item), width, width);
        return fold_lists(spill_group_by_key(numbered), key, &fold, fold.add, fold.merge, &copy);
    }
    const sp_type *local_key = sp_pair_type(ctx, key, &sp_type_long);
    numbered = sp_move_field(numbered, sp_pair_type(ctx, local_key, value), width, key->width);
    spill_ds *totals =
        fold_lists(spill_group_by_key(numbered), local_key, &fold, fold.add, NULL, &copy);
    if (!sp_dataset_usable(totals))
        return ctx->inert;
    totals = sp_move_field(totals, sp_pair_type(ctx, key, totals->def.type->parts[1]), key->width,
                           SIZE_MAX);
    return spill_reduce_by_key_with(totals, fold.merge, &copy);
}

const spill_row *spill_aggregate_sized(spill_ds *ds, spill_fold fold,
                                       const spill_fn_options *options, size_t options_bytes)
{
    spill_ctx *ctx = ds->ctx;
    spill_fn_options copy;
    if (!sp_copy_options(&ctx->env, &copy, sizeof copy, options, options_bytes) ||
        fold.start != NULL)
        return spill_first(
            sp_dataset_refuse(ctx, "aggregate needs a zero, as a partition may be empty"));
    spill_ds *totals = fold_lists(spill_glom(ds), NULL, &fold, fold.add, NULL, &copy);
    /* So that there is a list of totals even if ds has no partitions. */
    totals = spill_union(totals, spill_parallelize(ctx, fold.type, (spill_values){0}, 1));
    return spill_first(
        fold_lists(spill_glom(spill_coalesce(totals, 1)), NULL, &fold, fold.merge, NULL, &copy));
}
