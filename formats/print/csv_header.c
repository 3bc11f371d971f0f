#include "formats/print/csv_header.h"

static bool has_names(const sp_type *type)
{
    for (size_t i = 0; type->kind == SP_TUPLE && i < type->part_count; i++) {
        if (type->names != NULL || has_names(type->parts[i]))
            return true;
    }
    return false;
}

/* The names are identifiers, so none needs quotes. */
static bool add_names(sp_env *env, const sp_type *type, char separator, sp_buffer *path,
                      sp_buffer *header)
{
    if (type->kind != SP_TUPLE || type == &sp_type_row)
        return sp_buffer_printf(env, header, "%.*s%s", header->bytes > 0, &separator,
                                (char *)path->data + 1);
    size_t outer_bytes = path->bytes;
    for (size_t i = 0; i < type->part_count; i++) {
        path->bytes = outer_bytes;
        if (!(type->names != NULL ? sp_buffer_printf(env, path, ".%s", type->names[i])
                                  : sp_buffer_printf(env, path, "._%zu", i + 1)) ||
            !add_names(env, type->parts[i], separator, path, header))
            return false;
    }
    return true;
}

bool sp_csv_header(sp_env *env, const sp_type *type, char separator, sp_buffer *header)
{
    sp_buffer path = {0};
    bool ok = !has_names(type) || add_names(env, type, separator, &path, header);
    sp_buffer_free(env, &path);
    return ok;
}
