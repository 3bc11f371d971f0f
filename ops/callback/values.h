/* ops/callback/values.h: copies the spill_values that a program gives into the columns of a
 * builder, and checks them against the builder's type. */
#ifndef SPILL_OPS_CALLBACK_VALUES_H
#define SPILL_OPS_CALLBACK_VALUES_H

#include "partition/builder.h"

/* The slow path of sp_put_value: options, lists, fields of other rows, and values of a wrong type.
 */
SP_MUST_USE bool sp_put_other_value(sp_builder *builder, size_t field, const spill_value *value);

/* Sets one field of the row being added, for which the caller has reserved room. */
SP_MUST_USE SP_INLINE bool sp_put_value(sp_builder *builder, size_t field, const spill_value *value)
{
    const sp_column *column = &builder->batch.columns[field];
    size_t row = builder->batch.rows;
    sp_kind kind = builder->batch.type->fields[field]->kind;
    if (kind == SP_STRING && value->kind == SPILL_VALUE_BYTES)
        return sp_builder_string(builder, &column->strings[row], value->as.bytes);
    if (kind == SP_LONG && value->kind == SPILL_VALUE_I64)
        column->longs[row] = value->as.i64;
    else if (kind == SP_DOUBLE && value->kind == SPILL_VALUE_F64)
        column->doubles[row] = value->as.f64;
    else if (kind == SP_BOOL && value->kind == SPILL_VALUE_BOOL)
        column->bools[row] = value->as.flag;
    else
        return sp_put_other_value(builder, field, value);
    return true;
}

/* Sets *records to the number of records that count values make. Fails if some are left over. */
SP_MUST_USE bool sp_count_records(sp_env *env, const sp_type *type, size_t count, size_t *records);

/* Adds records from their fields, one record after another. */
SP_MUST_USE bool sp_put_records(sp_builder *builder, const spill_value *fields, size_t records);

/* The type of a number, a boolean or a string; otherwise NULL. */
const sp_type *sp_scalar_type(const spill_value *value);

#endif
