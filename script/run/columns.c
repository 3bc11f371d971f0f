#include "script/run/columns.h"

sp_column *sp_columns_new(sp_machine *m, const sp_type *type, size_t rows)
{
    sp_column *columns = SP_ARRAY(m, sp_column, type->width + 1);
    for (size_t i = 0; i < type->width; i++)
        columns[i] = (sp_column){.data = sp_temporary(m, rows * sp_cell_bytes(type->fields[i]))};
    return columns;
}

const sp_batch *sp_batch_of(sp_machine *m, const sp_type *type, size_t rows, sp_column *columns)
{
    sp_batch *batch = SP_ARRAY(m, sp_batch, 1);
    *batch = (sp_batch){type, rows, .columns = columns};
    return batch;
}

sp_column *sp_columns_blank(sp_machine *m, const sp_type *type, size_t rows)
{
    sp_column *columns = sp_columns_new(m, type, rows);
    for (size_t i = 0; i < type->width; i++) {
        const sp_type *field = type->fields[i];
        memset(columns[i].data, 0, rows * sp_cell_bytes(field));
        for (size_t row = 0; field->kind == SP_STRING && row < rows; row++)
            columns[i].strings[row].ptr = sp_empty;
        if (sp_type_has_items(field))
            columns[i].items =
                sp_batch_of(m, field->parts[0], 0, sp_columns_blank(m, field->parts[0], 0));
    }
    return columns;
}

sp_column *sp_slice(sp_machine *m, const sp_type *type, sp_column *from, size_t first)
{
    if (first == 0)
        return from;
    return sp_batch_slice(&(sp_batch){type, 0, .columns = from}, first, 0,
                          SP_ARRAY(m, sp_column, type->width + 1))
        .columns;
}

SP_INLINE void gather(char *restrict to, const char *restrict from, const uint32_t *index,
                      size_t rows, size_t cell_bytes)
{
    if (index == NULL) {
#pragma GCC unroll 8
        for (size_t i = 0; i < rows; i++)
            memcpy(to + i * cell_bytes, from, cell_bytes);
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++)
        memcpy(to + i * cell_bytes, from + index[i] * cell_bytes, cell_bytes);
}

sp_column *sp_gather_rows(sp_machine *m, const sp_type *type, const sp_column *from,
                          const uint32_t *index, size_t rows)
{
    sp_column *to = sp_columns_new(m, type, rows);
    for (size_t i = 0; i < type->width; i++) {
        size_t cell_bytes = sp_cell_bytes(type->fields[i]);
        if (cell_bytes == 16)
            gather(to[i].data, from[i].data, index, rows, 16);
        else if (cell_bytes == 8)
            gather(to[i].data, from[i].data, index, rows, 8);
        else
            gather(to[i].data, from[i].data, index, rows, 1);
        to[i].items = from[i].items;
    }
    return to;
}

enum { REPEATS_MAX = 6 };

typedef struct repeats {
    size_t count;
    size_t cell_bytes[REPEATS_MAX];
    sp_column columns[REPEATS_MAX];
} repeats;

static void free_repeats(sp_machine *m, void *object)
{
    const repeats *all = object;
    for (size_t i = 0; i < all->count; i++)
        sp_free(m->env, all->columns[i].data);
}

sp_column *sp_repeat(sp_machine *m, const sp_type *type, const sp_column *cell, size_t rows)
{
    /* Where memory is short, batches are small. */
    if (rows > SP_BATCH_ROWS || m->env->sizes.batch_bytes < 4 * sizeof(spill_str) * SP_BATCH_ROWS)
        return sp_gather_rows(m, type, cell, NULL, rows);
    size_t cell_bytes = sp_cell_bytes(type);
    repeats *all = sp_thread_cache(m, sizeof *all, free_repeats);
    for (size_t i = 0; i < all->count; i++) {
        if (all->cell_bytes[i] == cell_bytes &&
            memcmp(all->columns[i].data, cell->data, cell_bytes) == 0)
            return memcpy(SP_ARRAY(m, sp_column, 1), &all->columns[i], sizeof(sp_column));
    }
    if (all->count < REPEATS_MAX) {
        char *cells = sp_alloc(m->env, SP_BATCH_ROWS * cell_bytes);
        sp_must(m, cells != NULL);
        gather(cells, cell->data, NULL, SP_BATCH_ROWS, cell_bytes);
        all->cell_bytes[all->count] = cell_bytes;
        all->columns[all->count++].data = cells;
    }
    return sp_gather_rows(m, type, cell, NULL, rows);
}

size_t sp_select(const bool *flags, size_t rows, uint32_t *selected)
{
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        selected[count] = (uint32_t)i;
        count += flags[i];
    }
    return count;
}

static size_t count_items(const sp_list *lists, size_t rows)
{
    size_t count = 0;
    for (size_t i = 0; i < rows; i++)
        count += lists[i].count;
    return count;
}

/* Points the lists, which are the caller's, at a copy of their items. */
static sp_batch gather_items(sp_machine *m, const sp_batch *items, sp_list *lists, size_t rows)
{
    size_t count = count_items(lists, rows);
    uint32_t *index = SP_ARRAY(m, uint32_t, count);
    for (uint32_t row = 0, at = 0; row < rows; row++) {
        for (uint32_t i = 0; i < lists[row].count; i++)
            index[at + i] = lists[row].first + i;
        lists[row].first = at;
        at += lists[row].count;
    }
    return (sp_batch){items->type, count,
                      .columns = sp_gather_rows(m, items->type, items->columns, index, count)};
}

sp_column sp_compact(sp_machine *m, sp_column lists, size_t rows)
{
    sp_list *copy = memcpy(SP_ARRAY(m, sp_list, rows), lists.lists, rows * sizeof *copy);
    sp_batch items = gather_items(m, lists.items, copy, rows);
    return (sp_column){.lists = copy,
                       .items = sp_batch_of(m, items.type, items.rows, items.columns)};
}

/* Gives the items for one list field of concatenated batches. `lists` has that field's cells,
 * already concatenated, and is changed to point into the result. */
static const sp_batch *concatenate_items(sp_machine *m, const sp_type *item, const sp_batch *parts,
                                         size_t count, size_t field, sp_list *lists)
{
    const sp_batch *only = NULL;
    bool shared = true;
    for (size_t i = 0; i < count; i++) {
        const sp_column *column = &parts[i].columns[field];
        if (count_items(column->lists, parts[i].rows) > 0) {
            shared &= only == NULL || only == column->items;
            only = column->items;
        }
    }
    if (shared)
        return only != NULL ? only : parts[0].columns[field].items;

    sp_batch *items = SP_ARRAY(m, sp_batch, count);
    size_t total = 0;
    for (size_t i = 0; i < count; lists += parts[i++].rows) {
        items[i] = *parts[i].columns[field].items;
        if (count_items(lists, parts[i].rows) < items[i].rows)
            items[i] = gather_items(m, &items[i], lists, parts[i].rows);
        for (size_t row = 0; row < parts[i].rows; row++)
            lists[row].first += (uint32_t)total;
        total += items[i].rows;
    }
    return sp_batch_of(m, item, total, sp_concatenate(m, item, items, count));
}

sp_column *sp_concatenate(sp_machine *m, const sp_type *type, const sp_batch *parts, size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += parts[i].rows;
    if (rows == 0)
        return sp_columns_blank(m, type, 0);
    sp_column *whole = sp_columns_new(m, type, rows);
    for (size_t field = 0; field < type->width; field++) {
        const sp_type *kind = type->fields[field];
        char *at = whole[field].data;
        for (size_t i = 0; i < count; i++) {
            if (parts[i].rows > 0)
                at = mempcpy(at, parts[i].columns[field].data, parts[i].rows * sp_cell_bytes(kind));
        }
        if (sp_type_has_items(kind))
            whole[field].items =
                concatenate_items(m, kind->parts[0], parts, count, field, whole[field].lists);
    }
    return whole;
}

static sp_column *with_items(sp_machine *m, sp_column lists, const sp_type *item, sp_column *items)
{
    sp_column *column = SP_ARRAY(m, sp_column, 1);
    *column =
        (sp_column){.lists = lists.lists, .items = sp_batch_of(m, item, lists.items->rows, items)};
    return column;
}

sp_column *sp_convert(sp_machine *m, const sp_ty *from, const sp_ty *to, sp_column *value,
                      size_t rows)
{
    if (!sp_ty_needs_conversion(from, to))
        return value;
    if (from->kind == SP_TY_NOTHING || rows == 0)
        return sp_columns_blank(m, to->storage, rows);
    if (sp_ty_has_items(to)) {
        for (size_t i = 0; sp_ty_has(to, SP_TY_DOUBLE) && i < rows; i++)
            sp_must(m, value->lists[i].stored == NULL ||
                           sp_fail(m->env, SPILL_ERR_DATA, "a large %s must be made a %s with map",
                                   from->text, to->text));
        const sp_batch *items = value->items;
        return with_items(m, *value, to->parts[0]->storage,
                          sp_convert(m, from->parts[0], to->parts[0], items->columns, items->rows));
    }
    sp_column *result = sp_columns_new(m, to->storage, to->kind == SP_TY_DOUBLE ? rows : 0);
    for (size_t i = 0; to->kind == SP_TY_DOUBLE && i < rows; i++)
        result->doubles[i] = (double)value->longs[i];
    sp_column *at = result;
    for (size_t i = 0; i < to->count; value += sp_width(from->parts[i++])) {
        at = mempcpy(at, sp_convert(m, from->parts[i], to->parts[i], value, rows),
                     sp_width(to->parts[i]) * sizeof *at);
    }
    return result;
}

static sp_column *sort_few_keys(sp_machine *m, sp_column lists, size_t rows)
{
    const sp_batch *items = lists.items;
    uint32_t *order = SP_ARRAY(m, uint32_t, items->rows);
    for (size_t row = 0; row < rows; row++) {
        sp_list list = lists.lists[row];
        for (uint32_t next = list.first; next < list.first + list.count; next++) {
            uint32_t at = next;
            for (; list.count <= SP_FEW_KEYS && at > list.first &&
                   sp_compare_rows(items, order[at - 1], items, next) > 0;
                 at--)
                order[at] = order[at - 1];
            order[at] = next;
        }
    }
    return sp_gather_rows(m, items->type, items->columns, order, items->rows);
}

sp_column *sp_canonical(sp_machine *m, const sp_ty *type, sp_column *value, size_t rows)
{
    if (rows == 0 || type->kind == SP_TY_HANDLE ||
        (!sp_ty_has(type, SP_TY_SET) && !sp_ty_has(type, SP_TY_MAP)))
        return value;
    if (sp_ty_has_items(type)) {
        const sp_ty *item = type->parts[0];
        sp_column lists = sp_compact(m, *value, rows);
        value = with_items(m, lists, item->storage,
                           sp_canonical(m, item, lists.items->columns, lists.items->rows));
        return type->kind >= SP_TY_SET
                   ? with_items(m, lists, item->storage, sort_few_keys(m, *value, rows))
                   : value;
    }
    sp_column *result = SP_ARRAY(m, sp_column, sp_width(type));
    sp_column *at = result;
    for (size_t i = 0; i < type->count; value += sp_width(type->parts[i++]))
        at = mempcpy(at, sp_canonical(m, type->parts[i], value, rows),
                     sp_width(type->parts[i]) * sizeof *at);
    return result;
}

/* Lists that lie one after another are measured together. */
static size_t items_bytes(const sp_type *item, const sp_batch *items, const sp_list *lists,
                          size_t count)
{
    size_t bytes = 0;
    for (size_t row = 0; row < count;) {
        size_t first = lists[row].first;
        size_t end = first;
        for (; row < count && lists[row].first == end; row++)
            end += lists[row].count;
        bytes += sp_rows_bytes(item, items->columns, first, end - first);
    }
    return bytes;
}

size_t sp_rows_bytes(const sp_type *type, const sp_column *columns, size_t first, size_t count)
{
    size_t bytes = 0;
    for (size_t field = 0; count > 0 && field < type->width; field++) {
        const sp_type *kind = type->fields[field];
        const sp_column *column = &columns[field];
        bytes += count * sp_cell_bytes(kind);
        for (size_t row = first; kind->kind == SP_STRING && row < first + count; row++)
            bytes += column->strings[row].len;
        if (sp_type_has_items(kind))
            bytes += items_bytes(kind->parts[0], column->items, column->lists + first, count);
    }
    return bytes;
}
