#include "ops/narrow/utf8_keys.h"

#include "formats/text/utf8.h"
#include "ops/narrow/view_stream.h"

static const sp_batch *next(sp_stream *stream)
{
    sp_view_stream *self = (sp_view_stream *)stream;
    const sp_batch *in = sp_stream_next(self->input);
    size_t width = *(const size_t *)self->step->ds->def.args;
    for (size_t field = 0; in != NULL && field < width; field++) {
        const spill_str *keys = in->columns[field].strings;
        size_t rows = in->type->fields[field]->kind == SP_STRING ? in->rows : 0;
        for (size_t row = 0; row < rows; row++) {
            if (SP_RARELY(!sp_is_ascii(keys[row])) &&
                !sp_utf8_check(stream->env, keys[row],
                               "a key that is matched against another file")) {
                sp_stream_locate(self->input, row);
                return NULL;
            }
        }
    }
    return in;
}

static sp_stream *open_stream(sp_step *step, sp_env *env)
{
    static const sp_stream_methods methods = {sp_view_stream_seek, next, sp_view_stream_locate,
                                              sp_view_stream_release,
                                              .drop_batch = sp_view_stream_drop_batch};
    return sp_view_stream_open(step, env, &methods, sizeof(sp_view_stream));
}

static const spill_ds *first_source(const spill_ds *ds)
{
    while (ds->def.inputs[0] != NULL)
        ds = ds->def.inputs[0];
    return ds;
}

/* Plain lines are any bytes, even when they are split into fields. */
static bool is_table(const spill_ds *source)
{
    return source->def.type == &sp_type_row && strcmp(source->def.name, "lines") != 0;
}

void sp_require_utf8_keys(spill_ds *inputs[2], const sp_type *key)
{
    static const sp_operator op = {.open = open_stream};
    bool has_text = false;
    for (size_t field = 0; field < key->width; field++)
        has_text |= key->fields[field]->kind == SP_STRING;
    const spill_ds *sources[] = {first_source(inputs[0]), first_source(inputs[1])};
    size_t width = key->width;
    for (size_t side = 0; has_text && sources[0] != sources[1] && side < 2; side++) {
        spill_ds *input = inputs[side];
        if (is_table(sources[side]))
            inputs[side] = sp_dataset_make(
                input->ctx,
                (sp_definition){&op, "utf8_keys", input->def.type, {input}, .args = &width},
                sizeof width);
    }
}
