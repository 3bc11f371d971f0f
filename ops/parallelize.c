/* ops/parallelize.c: the caller's records, stored at once, so that they need not fit the budget. */
#include "ops/slices.h"
#include "ops/step.h"
#include "ops/values.h"
#include "partition/rows.h"

typedef struct loader {
    sp_builder *rows;
    sp_packer packer;
    sp_row_writer *writer;
    sp_digest digest;
    uint64_t bytes;
} loader;

typedef struct content {
    sp_digest digest;
    uint64_t bytes;
} content;

static bool store_rows(loader *it)
{
    const sp_batch *batch = &it->rows->batch;
    const spill_str *packed = sp_pack(&it->packer, batch);
    for (size_t i = 0; packed != NULL && i < batch->rows; i++) {
        sp_digest_add(&it->digest, packed[i].ptr, packed[i].len);
        it->bytes += packed[i].len;
    }
    bool ok = packed != NULL && sp_row_writer_add(it->writer, batch, 0, batch->rows);
    sp_builder_clear(it->rows);
    return ok;
}

static bool load(loader *it, const spill_value *fields, sp_slices slices, sp_stored *stored)
{
    const sp_batch *batch = &it->rows->batch;
    for (size_t piece = 0; piece < slices.pieces; piece++) {
        uint64_t end = sp_slice_start(slices, piece + 1);
        for (uint64_t row = sp_slice_start(slices, piece); row < end; row++) {
            if (!sp_put_records(it->rows, fields + row * batch->type->width, 1))
                return sp_error_prefix(it->rows->env, "parallelize: record %llu",
                                       (unsigned long long)row);
            if ((row + 1 == end || sp_builder_bytes(it->rows) > it->rows->env->sizes.batch_bytes) &&
                !store_rows(it))
                return false;
        }
        sp_sequence sequence;
        if (!sp_row_writer_finish(it->writer, &sequence))
            return false;
        sp_stored_put(stored, piece, piece / slices.per_partition, sequence);
    }
    return sp_writer_flush(it->writer->blocks);
}

static bool survey(spill_ds *ds, bool dry)
{
    (void)dry;
    const content *it = ds->is.args;
    sp_digest_add(&ds->facts.print.digest, &it->digest, sizeof it->digest);
    ds->facts.bytes = it->bytes;
    return true;
}

static bool plan(sp_step *step)
{
    step->stored = sp_stored_hold(step->ds->result);
    return true;
}

spill_ds *spill_parallelize(spill_ctx *ctx, const char *type_text, spill_values fields,
                            size_t partitions)
{
    static const sp_operator op = {.survey = survey, .plan = plan};
    sp_env *env = &ctx->env;
    const sp_type *type = sp_ok(env) ? sp_type_parse(env, &ctx->arena, type_text) : NULL;
    size_t count;
    if (type == NULL || !sp_count_records(env, type, fields.count, &count))
        return ctx->inert;
    partitions = partitions != 0 ? partitions : SP_PARTITIONS_DEFAULT;
    sp_slices slices = sp_slices_plan(env, count, partitions);
    sp_stored *stored = sp_stored_temporary(env, ctx->scratch, slices.pieces);
    if (stored == NULL)
        return ctx->inert;

    loader it = {.rows = sp_builder_open(env, type),
                 .packer = {.env = env},
                 .writer = sp_row_writer_open(env, stored->store, type)};
    bool ok = sp_ok(env) && load(&it, fields.ptr, slices, stored);
    sp_builder_free(it.rows);
    sp_packer_free(&it.packer);
    sp_row_writer_free(it.writer);

    content args = {it.digest, it.bytes};
    spill_ds *ds = sp_dataset_make(
        ctx, (sp_definition){&op, "parallelize", type, {NULL}, &args, .partitions = partitions},
        sizeof args);
    if (ok && ds != ctx->inert)
        ds->result = stored;
    else
        sp_stored_release(env, stored);
    return ds;
}
