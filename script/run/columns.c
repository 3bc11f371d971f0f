#include "script/run/columns.h"

#include "engine/graph/context.h"
#include "formats/text/masks.h"
#include "partition/compare.h"
#include "partition/list_builder.h"
#include "partition/list_reader.h"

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

SP_INLINE size_t list_flags(sp_simd width, const bool *flags, size_t rows, uint32_t *selected)
{
    size_t count = 0, i = 0;
    for (; i + SP_SCAN_STEP <= rows; i += SP_SCAN_STEP)
        count += sp_list_mask(width, sp_mask_of(width, (const char *)flags + i, true, true), i,
                              selected + count, false);
    for (; i < rows; i++) {
        selected[count] = (uint32_t)i;
        count += flags[i];
    }
    return count;
}

SP_SCANNER(size_t, sp_select, list_flags, (const bool *flags, size_t rows, uint32_t *selected),
           flags, rows, selected)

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

sp_store *sp_list_store(sp_machine *m)
{
    sp_must(m,
            m->lists != NULL || (m->lists = sp_store_temporary(m->env, m->ctx->scratch)) != NULL);
    return m->lists;
}

/* A stored list that is being copied with its items changed. */
typedef struct list_copy {
    sp_list_reader from;
    sp_list_builder to;
} list_copy;

/* Gives the changed form of some items. */
typedef sp_column *item_change(sp_machine *m, const sp_ty *from, const sp_ty *to, sp_column *items,
                               size_t count);

static void end_copy(sp_machine *m, void *object)
{
    (void)m;
    list_copy *copy = object;
    sp_list_reader_close(&copy->from);
    sp_list_builder_release(&copy->to);
}

static sp_list change_stored(sp_machine *m, const sp_ty *from, const sp_ty *to, sp_list list,
                             item_change *change)
{
    sp_stored_list *stored = SP_ARRAY(m, sp_stored_list, 1);
    sp_mark start = m->top;
    const sp_type *item = to->parts[0]->storage;
    sp_builder *rows = sp_lend_builder(m, item);
    list_copy *copy = sp_with_cleanup(m, sizeof *copy, end_copy);
    *copy =
        (list_copy){sp_list_reader_open(m->env, &(sp_batch){.type = from->parts[0]->storage}, list),
                    sp_list_builder_start(rows, 0)};
    sp_must(m, sp_list_builder_spill(&copy->to, sp_list_store(m)));
    for (sp_mark mark = m->top; sp_list_reader_has_items(m->env, &copy->from);
         sp_release_to(m, mark)) {
        size_t count = copy->from.first = copy->from.end;
        sp_batch changed = {
            item, count,
            .columns = change(m, from->parts[0], to->parts[0], copy->from.batch->columns, count)};
        sp_must(m, sp_list_builder_store(&copy->to, &changed, 0, count));
    }
    sp_must(m, sp_ok(m->env) && sp_list_builder_seal(&copy->to, stored));
    sp_release_to(m, start);
    return (sp_list){.stored = stored};
}

/* Changes the items of lists, which are of the type `from` and become of the type `to`. */
static sp_column *change_items(sp_machine *m, const sp_ty *from, const sp_ty *to, sp_column lists,
                               size_t rows, item_change *change)
{
    sp_list *original = lists.lists;
    for (size_t i = 0; i < rows; i++) {
        if (original[i].stored == NULL)
            continue;
        if (lists.lists == original)
            lists.lists = memcpy(SP_ARRAY(m, sp_list, rows), original, rows * sizeof *original);
        bool is_as_before = i > 0 && original[i].stored == original[i - 1].stored;
        lists.lists[i] =
            is_as_before ? lists.lists[i - 1] : change_stored(m, from, to, original[i], change);
    }
    return with_items(
        m, lists, to->parts[0]->storage,
        change(m, from->parts[0], to->parts[0], lists.items->columns, lists.items->rows));
}

sp_column *sp_convert(sp_machine *m, const sp_ty *from, const sp_ty *to, sp_column *value,
                      size_t rows)
{
    if (!sp_ty_needs_conversion(from, to))
        return value;
    if (from->kind == SP_TY_NOTHING || rows == 0)
        return sp_columns_blank(m, to->storage, rows);
    if (sp_ty_has_items(to))
        return change_items(m, from, to, *value, rows, sp_convert);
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
                   sp_row_order(m->env, items, order[at - 1], items, next) > 0;
                 at--)
                order[at] = order[at - 1];
            order[at] = next;
        }
    }
    sp_must(m, sp_ok(m->env));
    return sp_gather_rows(m, items->type, items->columns, order, items->rows);
}

/* Whether equal values of a type may be held in different ways. */
static bool has_other_forms(const sp_ty *type)
{
    return sp_ty_has(type, SP_TY_OBJECT) || sp_ty_has(type, SP_TY_SET) ||
           sp_ty_has(type, SP_TY_MAP);
}

static sp_column *canonical_items(sp_machine *m, const sp_ty *from, const sp_ty *to,
                                  sp_column *items, size_t count)
{
    (void)to;
    return sp_canonical(m, from, items, count);
}

static bool is_stored_with_few_keys(sp_list list)
{
    return list.stored != NULL && sp_list_size(list) <= SP_FEW_KEYS;
}

/* A Set or Map with few keys is sorted in memory, so this reads any such that is stored. */
static sp_column load_few_keys(sp_machine *m, const sp_ty *type, sp_column lists, size_t rows)
{
    size_t first = 0;
    while (first < rows && !is_stored_with_few_keys(lists.lists[first]))
        first++;
    if (first == rows)
        return lists;
    sp_builder *loaded = sp_lend_builder(m, type->storage);
    m->strings_made++;
    sp_must(m, sp_builder_reserve(loaded, rows));
    for (size_t row = 0; row < rows; row++, loaded->batch.rows++) {
        sp_list list = lists.lists[row];
        if (!is_stored_with_few_keys(list)) {
            sp_must(m, sp_builder_copy_cell(loaded, 0, &lists, row));
            continue;
        }
        sp_must(m, sp_builder_list(loaded, 0, row, sp_list_size(list)));
        sp_list_reader it = sp_list_reader_open(m->env, lists.items, list);
        while (sp_list_reader_has_items(m->env, &it) &&
               sp_builder_copy(loaded->items[0], it.batch, 0, it.end))
            it.first = it.end;
        sp_list_reader_close(&it);
        sp_must(m, sp_ok(m->env));
        if (rows > 1 && m->top.used_bytes + sp_builder_bytes(loaded) > m->ceiling_bytes)
            sp_retry_smaller(m);
    }
    return *loaded->batch.columns;
}

sp_column *sp_canonical(sp_machine *m, const sp_ty *type, sp_column *value, size_t rows)
{
    if (rows == 0 || type->kind == SP_TY_HANDLE || !has_other_forms(type))
        return value;
    if (type->kind == SP_TY_OBJECT)
        return m->vm_methods->freeze(m, value, rows);
    if (sp_ty_has_items(type)) {
        const sp_ty *item = type->parts[0];
        bool has_keys = type->kind >= SP_TY_SET;
        sp_column lists =
            sp_compact(m, has_keys ? load_few_keys(m, type, *value, rows) : *value, rows);
        value = has_other_forms(item) ? change_items(m, type, type, lists, rows, canonical_items)
                                      : with_items(m, lists, item->storage, lists.items->columns);
        return has_keys ? with_items(m, *value, item->storage, sort_few_keys(m, *value, rows))
                        : value;
    }
    sp_column *result = SP_ARRAY(m, sp_column, sp_width(type));
    sp_column *at = result;
    for (size_t i = 0; i < type->count; value += sp_width(type->parts[i++]))
        at = mempcpy(at, sp_canonical(m, type->parts[i], value, rows),
                     sp_width(type->parts[i]) * sizeof *at);
    return result;
}

SP_INLINE size_t content_bytes(const sp_type *type, const sp_column *column, size_t first,
                               size_t count);

/* Lists that lie one after another are measured together. */
static size_t items_bytes(const sp_type *item, const sp_batch *items, const sp_list *lists,
                          size_t count)
{
    size_t bytes = 0, total = count_items(lists, count);
    for (size_t field = 0; total > 0 && field < item->width; field++) {
        const sp_type *type = item->fields[field];
        bytes += total * sp_cell_bytes(type);
        for (size_t row = 0; type->kind >= SP_STRING && row < count;) {
            size_t first = lists[row].first;
            size_t end = first;
            for (; row < count && lists[row].first == end; row++)
                end += lists[row].count;
            bytes += content_bytes(type, &items->columns[field], first, end - first);
        }
    }
    return bytes;
}

/* The bytes that some cells point to. */
SP_INLINE size_t content_bytes(const sp_type *type, const sp_column *column, size_t first,
                               size_t count)
{
    if (sp_type_has_items(type))
        return items_bytes(type->parts[0], column->items, column->lists + first, count);
    size_t bytes = 0, end = type->kind == SP_STRING ? first + count : first;
#pragma GCC unroll 8
    for (size_t row = first; row < end; row++)
        bytes += column->strings[row].len;
    return bytes;
}

size_t sp_rows_bytes(const sp_type *type, const sp_column *columns, size_t first, size_t count)
{
    size_t bytes = 0;
    for (size_t field = 0; count > 0 && field < type->width; field++)
        bytes += count * sp_cell_bytes(type->fields[field]) +
                 content_bytes(type->fields[field], &columns[field], first, count);
    return bytes;
}
