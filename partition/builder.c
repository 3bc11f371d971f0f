#include "partition/builder.h"

static sp_builder *open_under(sp_env *env, const sp_type *type, sp_builder *root)
{
    size_t width = type->width;
    sp_builder *builder =
        sp_alloc(env, sizeof *builder + width * (sizeof(sp_column) + sizeof(sp_builder *)));
    if (builder == NULL)
        return NULL;
    sp_column *columns = (sp_column *)(builder + 1);
    *builder = (sp_builder){.batch = {type, .columns = columns},
                            .env = env,
                            .items = (sp_builder **)(columns + width),
                            .root = root != NULL ? root : builder};

    for (size_t i = 0; i < width; i++) {
        const sp_type *field = type->fields[i];
        builder->row_bytes += sp_cell_bytes(field);
        if (!sp_type_has_items(field))
            continue;
        builder->items[i] = open_under(env, field->parts[0], builder->root);
        if (builder->items[i] == NULL) {
            sp_builder_free(builder);
            return NULL;
        }
        columns[i].items = &builder->items[i]->batch;
    }
    /* Rows without fields count as one byte, so that a batch of them still becomes full. */
    builder->row_bytes = sp_max(builder->row_bytes, 1);
    return builder;
}

sp_builder *sp_builder_open(sp_env *env, const sp_type *type)
{
    return open_under(env, type, NULL);
}

static void free_columns(sp_builder *builder)
{
    for (size_t i = 0; i < builder->batch.type->width; i++) {
        sp_free(builder->env, builder->batch.columns[i].data);
        builder->batch.columns[i].data = NULL;
    }
    builder->capacity_rows = 0;
}

void sp_builder_free(sp_builder *builder)
{
    if (builder == NULL)
        return;
    free_columns(builder);
    for (size_t i = 0; i < builder->batch.type->width; i++)
        sp_builder_free(builder->items[i]);
    sp_arena_free(builder->env, &builder->arena);
    sp_free(builder->env, builder);
}

/* Removes all rows. The columns and the arena are each freed if they exceed kept_bytes. */
static void clear(sp_builder *builder, size_t kept_bytes)
{
    builder->batch.rows = 0;
    builder->batch.parsed = NULL;
    builder->extra_bytes = 0;
    if (builder->capacity_rows * builder->row_bytes > kept_bytes)
        free_columns(builder);
    if (builder->arena.total_bytes > kept_bytes)
        sp_arena_free(builder->env, &builder->arena);
    sp_arena_reset(builder->env, &builder->arena);
    for (size_t i = 0; i < builder->batch.type->width; i++) {
        if (builder->items[i] != NULL) {
            clear(builder->items[i], kept_bytes);
            builder->batch.columns[i].items = &builder->items[i]->batch;
        }
    }
}

void sp_builder_clear(sp_builder *builder)
{
    clear(builder, builder->env->sizes.large_bytes);
}

void sp_builder_trim(sp_builder *builder)
{
    clear(builder, 0);
}

bool sp_builder_grow(sp_builder *builder, size_t rows)
{
    if (rows > UINT32_MAX)
        return sp_fail(builder->env, SPILL_ERR_DATA, "a list in memory is limited to 2^32 items");
    rows = sp_clamp(builder->capacity_rows + builder->capacity_rows / 2, rows, UINT32_MAX);
    if (!sp_admit_large(builder->env, rows * builder->row_bytes))
        return false;
    for (size_t i = 0; i < builder->batch.type->width; i++) {
        sp_column *column = &builder->batch.columns[i];
        void *grown = sp_grow(builder->env, column->data,
                              rows * sp_cell_bytes(builder->batch.type->fields[i]));
        if (grown == NULL)
            return false;
        column->data = grown;
    }
    builder->capacity_rows = rows;
    return true;
}

bool sp_builder_list(sp_builder *builder, size_t field, size_t row, size_t count)
{
    sp_builder *items = builder->items[field];
    builder->batch.columns[field].lists[row] =
        (sp_list){.first = (uint32_t)items->batch.rows, .count = (uint32_t)count};
    builder->root->extra_bytes += count * items->row_bytes;
    return sp_builder_reserve(items, count);
}

bool sp_builder_stored_list(sp_builder *builder, size_t field, size_t row,
                            const sp_stored_list *list)
{
    const sp_stored_list *copy =
        sp_arena_copy(builder->env, &builder->root->arena, list, sizeof *list);
    builder->batch.columns[field].lists[row] = (sp_list){.stored = copy};
    builder->root->extra_bytes += sizeof *list;
    return copy != NULL;
}

static bool copy_strings(sp_builder *builder, spill_str *strings, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += strings[i].len;
    sp_builder *root = builder->root;
    char *at = sp_arena_bytes(root->env, &root->arena, total);
    if (at == NULL)
        return false;
    root->extra_bytes += total;
    for (size_t i = 0; i < count; at += strings[i++].len) {
        sp_copy_padded(at, strings[i].ptr, strings[i].len);
        strings[i].ptr = at;
    }
    return true;
}

static bool copy_list(sp_builder *builder, size_t field, size_t row, const sp_batch *items,
                      sp_list list)
{
    if (list.stored != NULL)
        return sp_builder_stored_list(builder, field, row, list.stored);
    return sp_builder_list(builder, field, row, list.count) &&
           sp_builder_copy(builder->items[field], items, list.first, list.count);
}

SP_INLINE void join_cells(char *to, const char *from, const sp_list *lists, size_t count,
                          size_t cell_bytes)
{
    for (const sp_list *list = lists; list < lists + count; list++) {
        for (size_t i = list->first; i < list->first + list->count; i++, to += cell_bytes)
            memcpy(to, from + i * cell_bytes, cell_bytes);
    }
}

/* Lists are mostly short, so their items are copied a field at a time, and not list by list. */
static bool copy_flat_lists(sp_builder *builder, size_t field, size_t row, const sp_batch *from,
                            const sp_list *lists, size_t count)
{
    sp_builder *items = builder->items[field];
    size_t first = items->batch.rows, total = 0;
    for (size_t i = 0; i < count; total += lists[i++].count)
        builder->batch.columns[field].lists[row + i] =
            (sp_list){(uint32_t)(first + total), lists[i].count, NULL};
    builder->root->extra_bytes += total * items->row_bytes;
    if (!sp_builder_reserve(items, total))
        return false;
    for (size_t i = 0; total > 0 && i < items->batch.type->width; i++) {
        const sp_type *type = items->batch.type->fields[i];
        sp_column *to = &items->batch.columns[i];
        if (type->kind == SP_BOOL)
            join_cells((char *)(to->bools + first), from->columns[i].data, lists, count, 1);
        else if (type->kind != SP_STRING)
            join_cells((char *)(to->longs + first), from->columns[i].data, lists, count, 8);
        else
            join_cells((char *)(to->strings + first), from->columns[i].data, lists, count, 16);
        if (type->kind == SP_STRING && !copy_strings(items, to->strings + first, total))
            return false;
    }
    items->batch.rows += total;
    return true;
}

static bool copy_lists(sp_builder *builder, size_t field, size_t row, const sp_batch *from,
                       const sp_list *lists, size_t count)
{
    const sp_type *item = builder->items[field]->batch.type;
    bool flat = count > 1;
    for (size_t i = 0; i < item->width; i++)
        flat &= !sp_type_has_items(item->fields[i]);
    for (size_t i = 0; i < count; i++)
        flat &= lists[i].stored == NULL;
    if (flat)
        return copy_flat_lists(builder, field, row, from, lists, count);
    for (size_t i = 0; i < count; i++) {
        if (!copy_list(builder, field, row + i, from, lists[i]))
            return false;
    }
    return true;
}

/* Sets one field of the count rows after the builder's last. */
static bool copy_column(sp_builder *builder, size_t field, const sp_column *from, size_t first,
                        size_t count, bool borrow)
{
    const sp_type *type = builder->batch.type->fields[field];
    sp_column *to = &builder->batch.columns[field];
    size_t at = builder->batch.rows;
    size_t cell_bytes = sp_cell_bytes(type);
    if (sp_type_has_items(type))
        return copy_lists(builder, field, at, from->items, from->lists + first, count);
    memcpy((char *)to->data + at * cell_bytes, (char *)from->data + first * cell_bytes,
           count * cell_bytes);
    return type->kind != SP_STRING || borrow || copy_strings(builder, to->strings + at, count);
}

bool sp_builder_copy_cell(sp_builder *builder, size_t field, const sp_column *from, size_t row)
{
    return copy_column(builder, field, from, row, 1, false);
}

static bool add_rows(sp_builder *builder, const sp_batch *from, size_t first, size_t count,
                     bool borrow)
{
    if (!sp_builder_reserve(builder, count))
        return false;
    for (size_t field = 0; count > 0 && field < from->type->width; field++) {
        if (!copy_column(builder, field, &from->columns[field], first, count, borrow))
            return false;
    }
    builder->batch.rows += count;
    return true;
}

bool sp_builder_copy(sp_builder *builder, const sp_batch *from, size_t first, size_t count)
{
    return add_rows(builder, from, first, count, false);
}

bool sp_builder_borrow(sp_builder *builder, const sp_batch *from, size_t first, size_t count)
{
    return add_rows(builder, from, first, count, true);
}

SP_INLINE void gather(char *to, const char *from, const uint16_t *rows, size_t count,
                      size_t cell_bytes)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * cell_bytes, from + rows[i] * cell_bytes, cell_bytes);
}

bool sp_builder_select(sp_builder *builder, const sp_batch *from, const uint16_t *rows,
                       size_t count)
{
    sp_builder_clear(builder);
    if (!sp_builder_reserve(builder, count))
        return false;
    builder->batch.parsed = from->parsed;
    for (size_t i = 0; i < from->type->width; i++) {
        sp_column *to = &builder->batch.columns[i];
        size_t cell_bytes = sp_cell_bytes(from->type->fields[i]);
        if (cell_bytes == 16)
            gather(to->data, from->columns[i].data, rows, count, 16);
        else if (cell_bytes == 8)
            gather(to->data, from->columns[i].data, rows, count, 8);
        else
            gather(to->data, from->columns[i].data, rows, count, 1);
        to->items = from->columns[i].items;
    }
    builder->batch.rows = count;
    return true;
}
