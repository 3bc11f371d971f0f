#include "ops/callback/values.h"

#include "partition/row_view.h"

const sp_type *sp_scalar_type(const spill_value *value)
{
    switch (value->kind) {
    case SPILL_VALUE_I64:
        return &sp_type_long;
    case SPILL_VALUE_F64:
        return &sp_type_double;
    case SPILL_VALUE_BOOL:
        return &sp_type_bool;
    case SPILL_VALUE_BYTES:
        return &sp_type_string;
    default:
        return NULL;
    }
}

static bool mismatch(sp_builder *builder, size_t field, const spill_value *value,
                     const sp_type *given)
{
    const sp_type *type = builder->batch.type;
    const char *name = given != NULL                         ? given->text
                       : value->kind == SPILL_VALUE_OPTION   ? "an Option"
                       : value->kind == SPILL_VALUE_LIST     ? "a List"
                       : value->kind == SPILL_VALUE_APPENDED ? "an appended List"
                                                             : "no value";
    return sp_fail(builder->env, SPILL_ERR_USAGE, "field %zu of %s is %s, but was given %s", field,
                   type->text, type->fields[field]->text, name);
}

bool sp_count_records(sp_env *env, const sp_type *type, size_t count, size_t *records)
{
    /* A Unit has no fields, so any one value stands for it. */
    size_t width = sp_max(type->width, 1);
    *records = count / width;
    return count % width == 0 ||
           sp_fail(env, SPILL_ERR_USAGE, "%s has %zu fields, so %zu values are not whole records",
                   type->text, width, count);
}

static bool put_items(sp_builder *builder, size_t field, const spill_value *value)
{
    sp_builder *items = builder->items[field];
    size_t count;
    if (!sp_count_records(builder->env, items->batch.type, value->as.items.count, &count))
        return false;
    if (value->kind == SPILL_VALUE_OPTION && count > 1)
        return sp_fail(builder->env, SPILL_ERR_USAGE, "an Option holds one %s, not %zu",
                       items->batch.type->text, count);
    return sp_builder_list(builder, field, builder->batch.rows, count) &&
           sp_put_records(items, value->as.items.ptr, count);
}

static bool put_field(sp_builder *builder, size_t field, const spill_value *value)
{
    const spill_row *row = value->as.field.row;
    size_t index = value->as.field.index;
    const sp_type *from = row->batch->type;
    if (index >= from->width)
        return sp_fail(builder->env, SPILL_ERR_USAGE, "%s has no field %zu", from->text, index);
    if (!sp_type_equal(from->fields[index], builder->batch.type->fields[field]))
        return mismatch(builder, field, value, from->fields[index]);
    return sp_builder_copy_cell(builder, field, &row->batch->columns[index], row->index);
}

bool sp_put_other_value(sp_builder *builder, size_t field, const spill_value *value)
{
    sp_kind kind = builder->batch.type->fields[field]->kind;
    if (value->kind == SPILL_VALUE_FIELD)
        return put_field(builder, field, value);
    if ((value->kind == SPILL_VALUE_OPTION && kind == SP_OPTION) ||
        (value->kind == SPILL_VALUE_LIST && kind == SP_LIST))
        return put_items(builder, field, value);
    return mismatch(builder, field, value, sp_scalar_type(value));
}

bool sp_put_records(sp_builder *builder, const spill_value *fields, size_t records)
{
    if (!sp_builder_reserve(builder, records))
        return false;
    for (size_t i = 0; i < records; i++) {
        for (size_t field = 0; field < builder->batch.type->width; field++) {
            if (!sp_put_value(builder, field, fields++))
                return false;
        }
        builder->batch.rows++;
    }
    return true;
}
