#include "ops/narrow/view_stream.h"

sp_stream *sp_view_stream_open(sp_step *step, sp_env *env, const sp_stream_methods *methods,
                               size_t stream_bytes)
{
    const sp_type *type = step->ds->def.type;
    sp_view_stream *self =
        sp_stream_alloc(env, methods, stream_bytes + type->width * sizeof(sp_column));
    if (self == NULL)
        return NULL;
    self->step = step;
    self->out = (sp_batch){type, 0, .columns = (sp_column *)((char *)self + stream_bytes)};
    self->input = sp_step_open(step->inputs[0], env);
    return sp_stream_ready(&self->stream);
}

bool sp_view_stream_seek(sp_stream *stream, size_t piece)
{
    return sp_stream_seek(((sp_view_stream *)stream)->input, piece);
}

void sp_view_stream_locate(sp_stream *stream, size_t row)
{
    sp_stream_locate(((sp_view_stream *)stream)->input, row);
}

void sp_view_stream_drop_batch(sp_stream *stream)
{
    sp_stream_drop_batch(((sp_view_stream *)stream)->input);
}

void sp_view_stream_release(sp_stream *stream)
{
    sp_stream_free(((sp_view_stream *)stream)->input);
}

static size_t content_bytes(const sp_batch *batch, size_t field, size_t row)
{
    const sp_column *column = &batch->columns[field];
    if (batch->type->fields[field]->kind == SP_STRING)
        return column->strings[row].len;
    if (!sp_type_has_items(batch->type->fields[field]))
        return 0;
    size_t bytes = 0;
    sp_list list = column->lists[row];
    for (size_t item = list.first; item < list.first + list.count; item++) {
        for (size_t i = 0; i < column->items->type->width; i++)
            bytes += sizeof(int64_t) + content_bytes(column->items, i, item);
    }
    return bytes;
}

size_t sp_widest_row_bytes(const sp_batch *batch)
{
    size_t bytes = 0;
    for (size_t field = 0; field < batch->type->width; field++) {
        size_t widest = 0;
        for (size_t row = 0; batch->type->fields[field]->kind >= SP_STRING && row < batch->rows;
             row++)
            widest = sp_max(widest, content_bytes(batch, field, row));
        bytes += sizeof(int64_t) + widest;
    }
    return bytes;
}

size_t sp_repeated_rows_max(const sp_env *env, size_t widest_bytes)
{
    return sp_clamp(env->sizes.batch_bytes / sp_max(widest_bytes, 1), 1, env->sizes.batch_rows);
}
