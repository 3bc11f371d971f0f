/* ops/arrow/decoder.c: decodes one row at a time, since dictionaries, lists and nulls make each row
 * take its own path through the arrays.
 *
 * Arrow does not give the sizes of buffers, so those are taken on trust. Every index from one array
 * into another is checked.
 */
#include "ops/arrow/decoder.h"

#include <math.h>

#include "partition/list_builder.h"

enum { VALIDITY, VALUES, DATA };

/* A string view starts with an i32 length. A string of up to 12 bytes follows inline. A longer one
 * has its first 4 bytes there, then an i32 buffer index and an i32 offset. */
enum { VIEW_BYTES = 16, VIEW_INLINE_BYTES = 12 };

enum { CELL_BYTES = 8 };

__extension__ typedef __int128 int128;

/* One value of a column. */
typedef struct arrow_cell {
    const sp_arrow_column *column;
    const struct ArrowArray *array;
    size_t at; /* the index in the buffers, which includes the array's offset */
} arrow_cell;

static bool malformed(sp_env *env, const sp_arrow_column *column)
{
    return sp_arrow_fail(env, SPILL_ERR_DATA, column, "has an array that is not valid Arrow");
}

static bool has_buffers(const struct ArrowArray *array, sp_arrow_kind kind)
{
    int64_t least = 2;
    if (kind == SP_ARROW_NULL)
        least = 0;
    else if (kind == SP_ARROW_STRUCT || kind == SP_ARROW_LIST_FIXED)
        least = 1;
    else if (kind == SP_ARROW_BYTES || kind == SP_ARROW_BYTES_VIEW || kind == SP_ARROW_LIST_VIEW)
        least = 3;
    return array->n_buffers >= least && array->length >= 0 && array->offset >= 0;
}

bool sp_arrow_check(sp_env *env, const sp_arrow_column *column, const struct ArrowArray *array)
{
    if (column->index.kind != SP_ARROW_NULL)
        array = has_buffers(array, column->index.kind) ? array->dictionary : NULL;
    if (array == NULL || !has_buffers(array, column->values.kind) ||
        (size_t)array->n_children != column->child_count)
        return malformed(env, column);
    for (size_t i = 0; i < column->child_count; i++) {
        if (!sp_arrow_check(env, &column->children[i], array->children[i]))
            return false;
    }
    return true;
}

static bool bit_at(const void *bits, size_t at)
{
    return ((const uint8_t *)bits)[at / 8] >> at % 8 & 1;
}

static int128 integer_at(const void *buffer, size_t at, sp_arrow_layout layout)
{
    const uint8_t *bytes = (const uint8_t *)buffer + at * layout.size;
    if (layout.size == 16)
        return (int128)(int64_t)sp_load64(bytes + 8) * ((int128)1 << 64) + sp_load64(bytes);
    uint64_t bits = layout.size == 8   ? sp_load64(bytes)
                    : layout.size == 4 ? sp_load32(bytes)
                    : layout.size == 2 ? bytes[0] + 256U * bytes[1]
                                       : bytes[0];
    bool negative = layout.kind != SP_ARROW_UNSIGNED && bytes[layout.size - 1] >= 0x80;
    return negative ? bits - ((int128)1 << 8 * layout.size) : bits;
}

/* A negative offset becomes one that is past every limit. */
static size_t offset_at(arrow_cell it, size_t buffer, size_t ahead)
{
    return (size_t)integer_at(it.array->buffers[buffer], it.at + ahead, it.column->values);
}

static double half_to_double(unsigned bits)
{
    int exponent = (int)(bits >> 10 & 31);
    unsigned fraction = bits & 1023;
    double size = exponent == 31  ? (fraction != 0 ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(fraction + 1024, exponent - 25);
    return bits & 0x8000 ? -size : size;
}

static double double_of(arrow_cell it)
{
    sp_arrow_layout layout = it.column->values;
    const char *values = it.array->buffers[VALUES];
    if (layout.kind != SP_ARROW_FLOAT)
        return (double)integer_at(values, it.at, layout) / pow(10, layout.scale);
    union {
        uint16_t half;
        float single;
        double full;
    } number;
    memcpy(&number, values + it.at * layout.size, layout.size);
    return layout.size == 8   ? number.full
           : layout.size == 4 ? number.single
                              : half_to_double(number.half);
}

static bool put_long(sp_env *env, arrow_cell it, int64_t *out)
{
    int128 number = integer_at(it.array->buffers[VALUES], it.at, it.column->values);
    *out = (int64_t)number;
    return *out == number ||
           sp_arrow_fail(env, SPILL_ERR_DATA, it.column,
                         "has %.0f, which does not fit a Long; make it a Double", (double)number);
}

static bool put_string(sp_arrow_decoder *self, arrow_cell it, sp_builder *out, spill_str *string)
{
    const char *bytes = it.array->buffers[VALUES];
    size_t len = it.column->values.size;
    size_t start = it.at * len;
    if (it.column->values.kind == SP_ARROW_BYTES) {
        bytes = it.array->buffers[DATA];
        start = offset_at(it, VALUES, 0);
        len = offset_at(it, VALUES, 1) - start;
    } else if (it.column->values.kind == SP_ARROW_BYTES_VIEW) {
        const char *view = bytes + it.at * VIEW_BYTES;
        len = sp_load32(view);
        start = it.at * VIEW_BYTES + 4;
        if (len > VIEW_INLINE_BYTES) {
            /* The last buffer has the sizes of those from DATA on. */
            int64_t buffer = DATA + (int64_t)sp_load32(view + 8);
            if (buffer >= it.array->n_buffers - 1)
                return malformed(self->env, it.column);
            bytes = it.array->buffers[buffer];
            start = sp_load32(view + 12);
        }
    }
    if (len > INT64_MAX || start > INT64_MAX)
        return malformed(self->env, it.column);
    if (len > self->env->shared->record_bytes_max)
        return sp_arrow_fail(self->env, SPILL_ERR_DATA, it.column,
                             "has a string of %s, over the limit of %s; allow more memory",
                             sp_format_size(len).text,
                             sp_format_size(self->env->shared->record_bytes_max).text);
    self->bytes += len;
    return sp_builder_string(out, string, (spill_str){len > 0 ? bytes + start : "", len});
}

static bool add_item(sp_arrow_decoder *self, arrow_cell list, size_t row, sp_builder *items)
{
    return sp_arrow_decode(self, list.column->children, list.array->children[0], row, items);
}

/* The driver imports, while no worker needs the memory for a large record. */
static size_t list_limit(const sp_arrow_decoder *self)
{
    return sp_list_limit_within(self->env, self->env->shared->record_bytes_max / 2);
}

static bool store_list(sp_arrow_decoder *self, arrow_cell it, size_t first, size_t count,
                       sp_builder *out, size_t field)
{
    sp_builder *items = sp_builder_open(self->env, out->items[field]->batch.type);
    sp_list_builder list = sp_list_builder_start(items, list_limit(self));
    bool ok = items != NULL && sp_list_builder_spill(&list, self->lists);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_item(self, it, first + i, items) &&
             (!sp_list_builder_is_full(&list) || sp_list_builder_spill(&list, self->lists));
    ok = ok && sp_list_builder_finish(&list, out, field, out->batch.rows);
    sp_list_builder_release(&list);
    sp_builder_free(items);
    return ok;
}

static bool put_list(sp_arrow_decoder *self, arrow_cell it, sp_builder *out, size_t field)
{
    sp_arrow_layout layout = it.column->values;
    size_t first = it.at * layout.size;
    size_t count = layout.size;
    if (layout.kind != SP_ARROW_LIST_FIXED) {
        first = offset_at(it, VALUES, 0);
        count = layout.kind == SP_ARROW_LIST ? offset_at(it, VALUES, 1) - first
                                             : offset_at(it, DATA, 0);
    }
    sp_builder *items = out->items[field];
    size_t bytes_max = list_limit(self);
    if (count > bytes_max / items->row_bytes)
        return store_list(self, it, first, count, out, field);

    uint64_t bytes_before = self->bytes;
    if (!sp_builder_list(out, field, out->batch.rows, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (self->bytes - bytes_before > bytes_max) {
            /* The items so far stay behind in the builder, where no list refers to them. */
            self->bytes = bytes_before;
            return store_list(self, it, first, count, out, field);
        }
        if (!add_item(self, it, first + i, items))
            return false;
    }
    return true;
}

static bool put(sp_arrow_decoder *self, const sp_arrow_column *column,
                const struct ArrowArray *array, size_t row, sp_builder *out);

static bool put_values(sp_arrow_decoder *self, arrow_cell it, sp_builder *out, size_t field)
{
    if (it.column->values.kind == SP_ARROW_STRUCT) {
        for (size_t i = 0; i < it.column->child_count; i++) {
            if (!put(self, &it.column->children[i], it.array->children[i], it.at, out))
                return false;
        }
        return true;
    }
    const sp_column *to = &out->batch.columns[field];
    size_t row = out->batch.rows;
    switch (out->batch.type->fields[field]->kind) {
    case SP_LONG:
        return put_long(self->env, it, &to->longs[row]);
    case SP_DOUBLE:
        to->doubles[row] = double_of(it);
        return true;
    case SP_BOOL:
        to->bools[row] = bit_at(it.array->buffers[VALUES], it.at);
        return true;
    case SP_STRING:
        return put_string(self, it, out, &to->strings[row]);
    default:
        return put_list(self, it, out, field);
    }
}

static bool move_to(arrow_cell *it, const struct ArrowArray *array, size_t row)
{
    it->array = array;
    it->at = (size_t)array->offset + row;
    return row < (size_t)array->length;
}

static bool is_present(arrow_cell it)
{
    return it.column->values.kind != SP_ARROW_NULL &&
           (it.array->null_count == 0 || it.array->buffers[VALIDITY] == NULL ||
            bit_at(it.array->buffers[VALIDITY], it.at));
}

/* Sets the column's fields of the row being added. */
static bool put(sp_arrow_decoder *self, const sp_arrow_column *column,
                const struct ArrowArray *array, size_t row, sp_builder *out)
{
    arrow_cell it = {.column = column};
    if (!move_to(&it, array, row) ||
        (column->index.kind != SP_ARROW_NULL && is_present(it) &&
         !move_to(&it, array->dictionary,
                  (size_t)integer_at(array->buffers[VALUES], it.at, column->index))))
        return malformed(self->env, column);
    bool present = is_present(it);
    self->bytes += CELL_BYTES;
    if (!column->optional)
        return present ? put_values(self, it, out, column->field)
                       : sp_arrow_fail(self->env, SPILL_ERR_DATA, column,
                                       "has a null; make its type an Option");

    sp_builder *content = out->items[column->field];
    if (!sp_builder_list(out, column->field, out->batch.rows, present) ||
        (present && !put_values(self, it, content, 0)))
        return false;
    content->batch.rows += present;
    return true;
}

bool sp_arrow_decode(sp_arrow_decoder *decoder, const sp_arrow_column *column,
                     const struct ArrowArray *array, size_t row, sp_builder *out)
{
    if (!sp_builder_reserve(out, 1) || !put(decoder, column, array, row, out))
        return false;
    out->batch.rows++;
    return true;
}
