/* partition/pack.c: packs and unpacks a column at a time, keeping a cursor for each row.
 *
 * The items of a list are handled as rows too. They all use the cursor of the row that holds the
 * list, which the functions here express as a stride of 0 through the array of cursors.
 */
#include "partition/pack.h"

#include <math.h>

#include "partition/dictionary.h"

enum { LONG_LENGTH = 255 };
#define STORED_LENGTH UINT32_MAX
#define DIGEST_LENGTH (UINT32_MAX - 1)

static size_t length_bytes(size_t length)
{
    return length < LONG_LENGTH ? 1 : 1 + sizeof(uint32_t);
}

static char *put(char *at, const void *data, size_t bytes)
{
    memcpy(at, data, bytes);
    return at + bytes;
}

SP_INLINE double canonical(double number)
{
    return SP_RARELY(isnan(number)) ? NAN : number;
}

static char *put_length(char *at, size_t length)
{
    *at = (char)sp_min(length, LONG_LENGTH);
    return length < LONG_LENGTH ? at + 1
                                : put(at + 1, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
}

static size_t get_length(const char **at)
{
    size_t length = (unsigned char)*(*at)++;
    if (length < LONG_LENGTH)
        return length;
    *at += sizeof(uint32_t);
    return sp_load32(*at - sizeof(uint32_t));
}

/* Adds each row's packed size to its view's len. */
static void measure(const sp_batch *batch, size_t first, size_t count, spill_str *views,
                    size_t stride)
{
    for (size_t field = 0; field < batch->type->width; field++) {
        const sp_type *type = batch->type->fields[field];
        const sp_column *column = &batch->columns[field];
        if (type->kind == SP_STRING) {
            const spill_str *strings = column->strings + first;
            for (size_t i = 0; i < count; i++)
                views[i * stride].len += length_bytes(strings[i].len) + strings[i].len;
        } else if (sp_type_has_items(type)) {
            for (size_t i = 0; i < count; i++) {
                sp_list list = column->lists[first + i];
                views[i * stride].len += list.stored == NULL
                                             ? length_bytes(list.count)
                                             : length_bytes(STORED_LENGTH) + sizeof *list.stored;
                if (list.count > 0)
                    measure(column->items, list.first, list.count, &views[i * stride], 0);
            }
        } else {
            size_t cell_bytes = sp_cell_bytes(type);
            for (size_t i = 0; i < count; i++)
                views[i * stride].len += cell_bytes;
        }
    }
}

static bool write_rows(sp_packer *packer, const sp_batch *batch, size_t first, size_t count,
                       char **cursors, size_t stride);

static bool write_list(sp_packer *packer, const sp_batch *items, sp_list list, char **cursor)
{
    if (list.stored == NULL) {
        *cursor = put_length(*cursor, list.count);
        return list.count == 0 || write_rows(packer, items, list.first, list.count, cursor, 0);
    }
    sp_stored_list stored = *list.stored;
    if (packer->holds_digests) {
        *cursor = put(put_length(*cursor, DIGEST_LENGTH), &stored, sizeof stored);
        return true;
    }
    if (packer->on_stored_list != NULL && !packer->on_stored_list(packer, items->type, &stored))
        return false;
    packer->env->packed_pointer |= stored.store != NULL;
    *cursor = put(put_length(*cursor, STORED_LENGTH), &stored, sizeof stored);
    return true;
}

static bool write_rows(sp_packer *packer, const sp_batch *batch, size_t first, size_t count,
                       char **cursors, size_t stride)
{
    for (size_t field = 0; field < batch->type->width; field++) {
        const sp_column *column = &batch->columns[field];
        char **at = cursors;
        size_t end = first + count;
        switch (batch->type->fields[field]->kind) {
        case SP_LONG:
            for (size_t row = first; row < end; row++, at += stride)
                *at = put(*at, &column->longs[row], sizeof(int64_t));
            break;
        case SP_DOUBLE:
            for (size_t row = first; row < end; row++, at += stride) {
                double number = canonical(column->doubles[row]);
                *at = put(*at, &number, sizeof number);
            }
            break;
        case SP_BOOL:
            for (size_t row = first; row < end; row++, at += stride)
                *at = put(*at, &column->bools[row], 1);
            break;
        case SP_STRING:
            for (size_t row = first; row < end; row++, at += stride) {
                spill_str string = column->strings[row];
                *at = put(put_length(*at, string.len), string.ptr, string.len);
            }
            break;
        default:
            for (size_t row = first; row < end; row++, at += stride) {
                if (!write_list(packer, column->items, column->lists[row], at))
                    return false;
            }
        }
    }
    return true;
}

static bool is_number(const sp_type *field)
{
    return field->kind == SP_LONG || field->kind == SP_DOUBLE;
}

bool sp_is_all_numbers(const sp_type *type)
{
    size_t field = 0;
    while (field < type->width && is_number(type->fields[field]))
        field++;
    return field == type->width;
}

void sp_pack_numbers(const sp_batch *batch, size_t first, size_t count, char *to,
                     size_t stride_bytes)
{
    for (size_t field = 0; field < batch->type->width; field++, to += sizeof(int64_t)) {
        sp_column column = batch->columns[field];
        if (batch->type->fields[field]->kind == SP_LONG) {
            for (size_t i = 0; i < count; i++)
                put(to + i * stride_bytes, &column.longs[first + i], sizeof(int64_t));
        } else {
            for (size_t i = 0; i < count; i++)
                put(to + i * stride_bytes, &(double){canonical(column.doubles[first + i])},
                    sizeof(double));
        }
    }
}

bool sp_unpack_numbers(sp_builder *builder, const char *from, size_t count, size_t stride_bytes)
{
    sp_builder_clear(builder);
    if (!sp_builder_reserve(builder, count))
        return false;
    for (size_t field = 0; field < builder->batch.type->width; field++, from += sizeof(int64_t)) {
        char *cells = builder->batch.columns[field].data;
        for (size_t i = 0; i < count; i++)
            put(cells + i * sizeof(int64_t), from + i * stride_bytes, sizeof(int64_t));
    }
    builder->batch.rows = count;
    return true;
}

/* Rows of only numbers all have the same size, so they need neither measuring nor cursors. */
static bool pack_numbers(sp_packer *packer, const sp_batch *batch, spill_str *views)
{
    size_t rows = batch->rows;
    size_t width = batch->type->width;
    size_t row_bytes = width * sizeof(int64_t);
    const char *packed = width == 1 ? batch->columns[0].data : NULL;
    if (width != 1 || batch->type->fields[0]->kind != SP_LONG) {
        if (!sp_buffer_reserve(packer->env, &packer->bytes, rows * row_bytes))
            return false;
        packed = packer->bytes.data;
        sp_pack_numbers(batch, 0, rows, packer->bytes.data, row_bytes);
    }
    for (size_t i = 0; i < rows; i++)
        views[i] = (spill_str){packed + i * row_bytes, row_bytes};
    return true;
}

const spill_str *sp_pack(sp_packer *packer, const sp_batch *batch)
{
    size_t rows = batch->rows;
    if (batch->type->width == 1 && batch->type->fields[0]->kind == SP_STRING && rows > 0)
        return batch->columns[0].strings;

    if (!sp_buffer_reserve(packer->env, &packer->views,
                           rows * (sizeof(spill_str) + sizeof(char *))))
        return NULL;
    spill_str *views = packer->views.data;
    if (rows == 0)
        return views;
    if (sp_is_all_numbers(batch->type))
        return pack_numbers(packer, batch, views) ? views : NULL;

    memset(views, 0, rows * sizeof *views);
    measure(batch, 0, rows, views, 1);
    size_t total = 0;
    for (size_t i = 0; i < rows; i++)
        total += views[i].len;
    if (!sp_buffer_reserve(packer->env, &packer->bytes, total))
        return NULL;

    char **cursors = (char **)(views + rows);
    char *at = packer->bytes.data;
    for (size_t i = 0; i < rows; at += views[i++].len)
        views[i].ptr = cursors[i] = at;
    return write_rows(packer, batch, 0, rows, cursors, 1) ? views : NULL;
}

void sp_packer_free(sp_packer *packer)
{
    sp_buffer_free(packer->env, &packer->views);
    sp_buffer_free(packer->env, &packer->bytes);
}

static bool read_field(sp_builder *builder, size_t field, size_t count, const char **cursors,
                       size_t stride, sp_store *home);

/* Replaces what sp_digest_as_list gave by the list itself. */
static __attribute__((noinline)) bool look_up(sp_env *env, sp_stored_list *list)
{
    sp_dictionary_value value;
    if (!sp_dictionary_get(env, (sp_digest){list->items.rows, list->items.bytes}, &value))
        return false;
    if (value.bytes != sizeof *list)
        return sp_fail(env, SPILL_ERR_DATA, "a stored row refers to a list that is missing");
    memcpy(list, value.data, sizeof *list);
    return true;
}

static bool read_list(sp_builder *builder, size_t field, size_t row, const char **cursor,
                      sp_store *home)
{
    size_t count = get_length(cursor);
    if (count >= DIGEST_LENGTH) {
        sp_stored_list list;
        memcpy(&list, *cursor, sizeof list);
        *cursor += sizeof list;
        if (count == DIGEST_LENGTH && !look_up(builder->env, &list))
            return false;
        if (list.store == NULL) {
            list.store = home;
            home->has_referenced_lists = true;
        }
        return sp_builder_stored_list(builder, field, row, &list);
    }
    if (!sp_builder_list(builder, field, row, count))
        return false;
    sp_builder *items = builder->items[field];
    for (size_t i = 0; count > 0 && i < items->batch.type->width; i++) {
        if (!read_field(items, i, count, cursor, 0, home))
            return false;
    }
    items->batch.rows += count;
    return true;
}

/* Sets one field of the count rows after the builder's last. */
static bool read_field(sp_builder *builder, size_t field, size_t count, const char **cursors,
                       size_t stride, sp_store *home)
{
    sp_column *column = &builder->batch.columns[field];
    const char **at = cursors;
    size_t first = builder->batch.rows;
    switch (builder->batch.type->fields[field]->kind) {
    case SP_LONG:
    case SP_DOUBLE:
        for (size_t i = 0; i < count; i++, *at += sizeof(int64_t), at += stride)
            memcpy(&column->longs[first + i], *at, sizeof(int64_t));
        return true;
    case SP_BOOL:
        for (size_t i = 0; i < count; i++, at += stride)
            column->bools[first + i] = *(*at)++ != 0;
        return true;
    case SP_STRING:
        for (size_t i = 0; i < count; i++, at += stride) {
            size_t len = get_length(at);
            column->strings[first + i] = (spill_str){*at, len};
            *at += len;
        }
        return true;
    default:
        for (size_t i = 0; i < count; i++, at += stride) {
            if (!read_list(builder, field, first + i, at, home))
                return false;
        }
        return true;
    }
}

bool sp_unpack_fields(sp_builder *builder, size_t first_field, size_t end_field,
                      const spill_str *packed, size_t count, sp_store *home)
{
    if (first_field == end_field || count == 0)
        return true;
    if (end_field - first_field == 1 &&
        builder->batch.type->fields[first_field]->kind == SP_STRING) {
        memcpy(builder->batch.columns[first_field].strings, packed, count * sizeof *packed);
        return true;
    }
    /* Leading numbers are at fixed offsets. */
    size_t field = first_field;
    size_t offset = 0;
    for (; field < end_field && is_number(builder->batch.type->fields[field]); field++) {
        int64_t *cells = builder->batch.columns[field].longs;
        for (size_t i = 0; i < count; i++)
            memcpy(&cells[i], packed[i].ptr + offset, sizeof *cells);
        offset += sizeof *cells;
    }
    const char *cursors[SP_BATCH_ROWS];
    for (size_t i = 0; field < end_field && i < count; i++)
        cursors[i] = packed[i].ptr + offset;
    for (; field < end_field; field++) {
        if (!read_field(builder, field, count, cursors, 1, home))
            return false;
    }
    return true;
}

bool sp_unpack(sp_builder *builder, size_t key_width, const spill_str *keys,
               const spill_str *values, size_t count, sp_store *home)
{
    sp_builder_clear(builder);
    if (!sp_builder_reserve(builder, count) ||
        !sp_unpack_fields(builder, 0, key_width, keys, count, home) ||
        !sp_unpack_fields(builder, key_width, builder->batch.type->width, values, count, home))
        return false;
    builder->batch.rows = count;
    return true;
}
