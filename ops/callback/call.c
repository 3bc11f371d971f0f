#include "ops/callback/call.h"

#include <stdio.h>

#include "engine/graph/accumulator.h"
#include "engine/graph/rejects.h"
#include "ops/callback/values.h"

bool sp_call_open(spill_call *call, sp_env *env, spill_ctx *ctx, const sp_function *function,
                  const sp_type *output)
{
    bool emits_many = function->kind == SPILL_FN_FLAT_MAP || function->kind == SPILL_FN_MAP_BATCHES;
    *call = (spill_call){
        .env = env,
        .ctx = ctx,
        .function = function,
        .out.limit_bytes =
            emits_many ? sp_min(2 * sp_list_limit(env), 16 * env->sizes.batch_bytes) : SIZE_MAX,
        .params = {.batch = &function->params, .env = env},
    };
    return output == NULL || (call->out.rows = sp_builder_open(env, output)) != NULL;
}

static void release_buffer(sp_list_builder *buffer)
{
    sp_list_builder_release(buffer);
    sp_builder_free(buffer->rows);
    *buffer = (sp_list_builder){0};
}

void sp_call_drop_overflow(spill_call *call)
{
    sp_list_builder_release(&call->out);
    sp_store_release(call->env, call->overflow_store);
    call->overflow_store = NULL;
}

void sp_call_reset(spill_call *call)
{
    call->scratch.bytes = 0;
    call->has_bad_row = false;
    sp_call_drop_overflow(call);
    if (call->out.rows == NULL)
        return;
    sp_builder_clear(call->out.rows);
    for (size_t i = 0; call->appended != NULL && i < call->out.rows->batch.type->width; i++)
        release_buffer(&call->appended[i]);
    sp_store_release(call->env, call->lists);
    call->lists = NULL;
}

void sp_call_release(spill_call *call)
{
    sp_call_reset(call);
    release_buffer(&call->out);
    sp_free(call->env, call->appended);
    sp_buffer_free(call->env, &call->scratch);
}

bool sp_call_seal(spill_call *call, sp_sequence *sequence)
{
    sp_stored_list all = {0};
    bool ok = sp_list_builder_seal(&call->out, &all);
    *sequence = all.items;
    return ok;
}

bool sp_call_annotate_error(spill_call *call, sp_stream *input, size_t row)
{
    spill_status status = call->env->error.status;
    if (status == SPILL_ERR_CANCELLED)
        return false;
    sp_error_prefix(call->env, "%s", call->function->name);
    if (input != NULL)
        sp_stream_locate(input, row);
    return false;
}

bool sp_call_fail_row(spill_call *call, sp_stream *input, size_t row)
{
    call->has_bad_row = call->env->error.status == SPILL_ERR_CALLBACK;
    return sp_call_annotate_error(call, call->has_bad_row ? NULL : input, row);
}

bool sp_call_may_go_on(spill_call *call, sp_stream *stream, sp_stream *input, size_t row)
{
    if (stream->deferred == NULL)
        return true;
    if (!call->has_bad_row || !sp_step_blame_deferred(call->step, stream, input, row))
        return false;
    /* The row may have left half-built lists behind. */
    size_t scratch_bytes = call->scratch.bytes;
    sp_call_reset(call);
    call->scratch.bytes = scratch_bytes;
    return true;
}

static __attribute__((noinline, cold)) bool wrong_width(sp_env *env, const sp_type *type,
                                                        size_t count)
{
    return sp_fail(env, SPILL_ERR_USAGE, "%s has %zu fields, but was given %zu", type->text,
                   type->width, count);
}

static bool overflow_output(spill_call *call)
{
    return (call->overflow_store != NULL ||
            (call->overflow_store = sp_store_temporary(call->env, call->ctx->scratch)) != NULL) &&
           sp_list_builder_spill(&call->out, call->overflow_store);
}

/* Checks that the callback may emit records of width fields, and reserves room for rows of them. */
SP_INLINE bool make_room(spill_call *call, size_t width, size_t rows)
{
    sp_builder *out = call->out.rows;
    if (SP_RARELY(out == NULL || !sp_ok(call->env)))
        return sp_fail(call->env, SPILL_ERR_USAGE, "this kind of callback cannot emit");
    if (SP_RARELY(width != out->batch.type->width))
        return wrong_width(call->env, out->batch.type, width);
    return (!SP_RARELY(sp_builder_bytes(out) > call->out.limit_bytes) || overflow_output(call)) &&
           sp_builder_reserve(out, rows);
}

static sp_list_builder *appended_buffer(spill_call *call, size_t field)
{
    const sp_type *type = call->out.rows != NULL ? call->out.rows->batch.type : &sp_type_unit;
    if (field >= type->width || type->fields[field]->kind != SP_LIST) {
        sp_fail(call->env, SPILL_ERR_USAGE, "field %zu of %s is not a List to append to", field,
                type->text);
        return NULL;
    }
    if (call->appended == NULL &&
        (call->appended = sp_alloc(call->env, type->width * sizeof(sp_list_builder))) == NULL)
        return NULL;
    sp_list_builder *buffer = &call->appended[field];
    if (buffer->rows == NULL)
        *buffer = sp_list_builder_start(sp_builder_open(call->env, type->fields[field]->parts[0]),
                                        sp_list_limit(call->env));
    return buffer->rows != NULL ? buffer : NULL;
}

static bool overflow_list(spill_call *call, sp_list_builder *buffer)
{
    if (call->lists == NULL)
        call->lists = call->step != NULL ? sp_step_list_store(call->step, call->env)
                                         : sp_store_retain(call->ctx->lists);
    return sp_list_builder_spill(buffer, call->lists);
}

bool spill_append(spill_call *call, size_t field, spill_values item)
{
    sp_list_builder *buffer = sp_ok(call->env) ? appended_buffer(call, field) : NULL;
    if (buffer == NULL)
        return false;
    if (item.count != buffer->rows->batch.type->width)
        return wrong_width(call->env, buffer->rows->batch.type, item.count);
    return (!sp_list_builder_is_full(buffer) || overflow_list(call, buffer)) &&
           sp_put_records(buffer->rows, item.ptr, 1);
}

/* Makes the items appended so far the list in this field of the record being emitted. */
static bool put_appended(spill_call *call, size_t field)
{
    sp_builder *out = call->out.rows;
    sp_list_builder *buffer = appended_buffer(call, field);
    return buffer != NULL && sp_list_builder_finish(buffer, out, field, out->batch.rows);
}

bool spill_emit(spill_call *call, spill_values fields)
{
    if (!make_room(call, fields.count, 1))
        return false;
    sp_builder *out = call->out.rows;
    for (size_t i = 0; i < fields.count; i++) {
        if (!(SP_RARELY(fields.ptr[i].kind == SPILL_VALUE_APPENDED)
                  ? put_appended(call, i)
                  : sp_put_value(out, i, &fields.ptr[i])))
            return false;
    }
    out->batch.rows++;
    return true;
}

static bool put_column(sp_builder *out, size_t field, const void *column, size_t first, size_t rows)
{
    const sp_type *type = out->batch.type->fields[field];
    size_t cell_bytes = sp_cell_bytes(type);
    char *to = (char *)out->batch.columns[field].data + out->batch.rows * cell_bytes;
    if (sp_type_has_items(type))
        return sp_fail(out->env, SPILL_ERR_USAGE, "%s cannot be emitted as a column", type->text);
    if (type->kind != SP_STRING)
        memcpy(to, (const char *)column + first * cell_bytes, rows * cell_bytes);
    for (size_t i = 0; type->kind == SP_STRING && i < rows; i++) {
        if (!sp_builder_string(out, (spill_str *)to + i, ((const spill_str *)column)[first + i]))
            return false;
    }
    return true;
}

bool spill_emit_columns(spill_call *call, size_t rows, const void *const *columns, size_t width)
{
    for (size_t first = 0; first < rows; first += SP_BATCH_ROWS) {
        size_t count = sp_min(rows - first, SP_BATCH_ROWS);
        if (!make_room(call, width, count))
            return false;
        for (size_t field = 0; field < width; field++) {
            if (!put_column(call->out.rows, field, columns[field], first, count))
                return false;
        }
        call->out.rows->batch.rows += count;
    }
    return sp_ok(call->env);
}

void spill_fail(spill_call *call, const char *format, ...)
{
    /* The text may fill half of a message, which leaves room for the file and line. */
    char text[sizeof call->env->error.message / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    sp_fail(call->env, SPILL_ERR_CALLBACK, "%s", text);
}

const spill_row *spill_params(spill_call *call)
{
    return &call->params;
}

void *spill_opaque(spill_call *call)
{
    return call->function->opaque;
}

void *spill_scratch(spill_call *call, size_t bytes)
{
    sp_buffer *scratch = &call->scratch;
    if (!sp_ok(call->env) || !sp_buffer_reserve(call->env, scratch, bytes))
        return NULL;
    if (bytes > scratch->bytes) {
        memset((char *)scratch->data + scratch->bytes, 0, bytes - scratch->bytes);
        scratch->bytes = bytes;
    }
    return scratch->data;
}

void spill_accumulate(spill_call *call, spill_accumulator *accumulator, spill_value amount)
{
    if (call != NULL)
        sp_accumulate(call->env, accumulator, amount);
    else
        sp_accumulate_on_driver(accumulator, amount);
}
