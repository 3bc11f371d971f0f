#include "script/vm/values.h"

#include <stdlib.h>

#include "formats/text/compare.h"
#include "partition/compare.h"
#include "script/vm/hash_table.h"

enum { SHORT_TEXT_BYTES = 16 };

static bool is_frozen(spill_str cell)
{
    return cell.len > 0 && (*cell.ptr & 1) != 0;
}

char *sp_make_text(sp_vm *vm, size_t len, sp_word *to)
{
    /* With one byte more, an empty view of its end still points into it. */
    char *text = sp_heap_alloc(&vm->heap, len + 1, false);
    to[0].text = text;
    to[1].bits = len;
    return text;
}

sp_word *sp_make_object(sp_vm *vm, const sp_class *class, size_t length)
{
    size_t words = class->field_words;
    bool has_pointers = true;
    for (size_t i = 0; i < class->captures.count; i++)
        words += class->captures.each[i]->is_var ? 1 : class->captures.each[i]->type->words;
    if (class->is_array) {
        const sp_ty *item = class->type->parts[0];
        words = 2 + length * item->words;
        has_pointers = item->kind > SP_TY_BOOLEAN;
    }
    sp_word *object = sp_heap_alloc(&vm->heap, words * sizeof(sp_word), has_pointers);
    object->bits = class->index | vm->header;
    if (class->is_array)
        object[1].bits = length;
    return object;
}

static const sp_batch *copy_items(sp_vm *vm, const sp_ty *item, const sp_column *from, size_t first,
                                  size_t count);

static const sp_stored_list *copy_stored(sp_vm *vm, const sp_stored_list *list)
{
    return memcpy(sp_heap_alloc(&vm->heap, sizeof *list, false), list, sizeof *list);
}

/* Points the cells of a column in the heap at copies of what they point to. */
static void copy_contents(sp_vm *vm, const sp_ty *leaf, sp_column *column, size_t count)
{
    if (leaf->kind == SP_TY_OBJECT) {
        sp_word *objects = sp_heap_alloc(&vm->heap, count * sizeof *objects, true);
        for (size_t i = 0; i < count; i++) {
            objects[i].object = sp_object_in(vm, column->strings[i]);
            column->strings[i] = (spill_str){(char *)&objects[i], objects[i].bits != 0 ? 8 : 0};
        }
    } else if (leaf->kind == SP_TY_STRING) {
        size_t bytes = 1;
        for (size_t i = 0; i < count; i++)
            bytes += column->strings[i].len;
        char *at = sp_heap_alloc(&vm->heap, bytes, false);
        const char *end = at + bytes;
        for (spill_str *it = column->strings; it < column->strings + count; at += it++->len) {
            /* One move of a fixed size is quicker than a call. */
            if (it->len <= SHORT_TEXT_BYTES && end - at >= SHORT_TEXT_BYTES)
                it->ptr = memmove(at, it->ptr, SHORT_TEXT_BYTES);
            else
                it->ptr = memcpy(at, it->ptr, it->len);
        }
    } else if (sp_ty_has_items(leaf)) {
        sp_column compact = sp_compact(vm->m, *column, count);
        for (size_t i = 0; i < count; i++) {
            column->lists[i] = compact.lists[i];
            if (compact.lists[i].stored != NULL)
                column->lists[i].stored = copy_stored(vm, compact.lists[i].stored);
        }
        column->items =
            copy_items(vm, leaf->parts[0], compact.items->columns, 0, compact.items->rows);
    }
}

static sp_batch *blank_items(sp_vm *vm, const sp_ty *item, size_t count)
{
    const sp_type *type = item->storage;
    size_t bytes = sizeof(sp_batch) + type->width * sizeof(sp_column) + sizeof(sp_word);
    bool has_pointers = false;
    for (size_t i = 0; i < type->width; i++) {
        bytes += sp_round_up(count * sp_cell_bytes(type->fields[i]), sizeof(sp_word));
        has_pointers |= type->fields[i]->kind > SP_BOOL;
    }
    sp_batch *batch = sp_heap_alloc(&vm->heap, bytes, has_pointers);
    *batch = (sp_batch){type, count, .columns = (sp_column *)(batch + 1)};
    char *at = (char *)(batch->columns + type->width);
    for (size_t i = 0; i < type->width; i++) {
        batch->columns[i].data = at;
        at += sp_round_up(count * sp_cell_bytes(type->fields[i]), sizeof(sp_word));
    }
    return batch;
}

static const sp_batch *copy_items(sp_vm *vm, const sp_ty *item, const sp_column *from, size_t first,
                                  size_t count)
{
    sp_batch *batch = blank_items(vm, item, count);
    for (size_t i = 0; i < batch->type->width; i++) {
        size_t cell_bytes = sp_cell_bytes(batch->type->fields[i]);
        sp_column *column = &batch->columns[i];
        column->items = from[i].items;
        if (count > 0)
            memcpy(column->data, (char *)from[i].data + first * cell_bytes, count * cell_bytes);
        copy_contents(vm, sp_ty_leaf(item, i), column, count);
    }
    return batch;
}

static void copy_list(sp_vm *vm, const sp_ty *item, sp_word *list)
{
    const sp_batch *items = list->pointer;
    if (list[1].bits == SP_STORED) {
        list->pointer = copy_stored(vm, list->pointer);
        return;
    }
    size_t count = list[1].bits >> 32;
    sp_mark mark = vm->m->top;
    list->pointer =
        count > 0 ? copy_items(vm, item, items->columns, (uint32_t)list[1].bits, count) : NULL;
    list[1].bits = count << 32;
    sp_release_to(vm->m, mark);
}

/* A short view of a far longer text is not, as it would keep all of that alive. */
static bool is_owned(const sp_vm *vm, const sp_ty *leaf, const sp_word *value)
{
    enum { SHORT_BYTES = 1024 };
    if (leaf->kind != SP_TY_STRING)
        return sp_is_growable(value) || sp_heap_holds(&vm->heap, value->pointer);
    size_t len = value[1].bits, cell_bytes = sp_heap_cell_bytes(&vm->heap, value->pointer);
    return cell_bytes > 0 && (len > SHORT_BYTES || cell_bytes <= 4 * len + 2 * SP_HEAP_STEP_BYTES);
}

void sp_own(sp_vm *vm, const sp_ty *type, sp_word *value)
{
    for (size_t i = 0; i < sp_width(type); value += sp_ty_leaf(type, i++)->words) {
        const sp_ty *leaf = sp_ty_leaf(type, i);
        if (leaf->words == 1 || value->pointer == NULL)
            continue;
        if (is_owned(vm, leaf, value)) {
            if (!vm->heap.makes_young)
                sp_heap_remember(&vm->heap, *value);
            continue;
        }
        spill_str text = sp_text_in(value);
        if (leaf->kind != SP_TY_STRING)
            copy_list(vm, leaf->parts[0], value);
        else if (text.len == 0)
            value->text = sp_empty;
        else
            memcpy(sp_make_text(vm, text.len, value), text.ptr, text.len);
    }
}

static bool has_frozen(const sp_ty *type, const sp_column *columns, size_t first, size_t count)
{
    for (size_t i = 0; i < sp_width(type); i++) {
        const sp_ty *leaf = sp_ty_leaf(type, i);
        for (size_t row = first; sp_ty_has(leaf, SP_TY_OBJECT) && row < first + count; row++) {
            if (leaf->kind == SP_TY_OBJECT
                    ? is_frozen(columns[i].strings[row])
                    : has_frozen(leaf->parts[0], columns[i].items->columns,
                                 columns[i].lists[row].first, columns[i].lists[row].count))
                return true;
        }
    }
    return false;
}

static void import_list(sp_vm *vm, const sp_ty *item, const sp_batch *items, sp_list list,
                        sp_word *to)
{
    to[0].pointer = list.stored != NULL ? (const void *)list.stored : items;
    to[1].bits = list.stored != NULL ? SP_STORED : (uint64_t)list.count << 32 | list.first;
    /* Its objects are thawed now, so that each is one object however often it is read. */
    if (sp_ty_has(item, SP_TY_OBJECT) && list.count > 0 && !sp_heap_holds(&vm->heap, items) &&
        has_frozen(item, items->columns, list.first, list.count))
        copy_list(vm, item, to);
}

void sp_import(sp_vm *vm, const sp_ty *type, const sp_column *columns, size_t row, sp_word *to)
{
    for (size_t i = 0, width = sp_width(type); i < width; i++) {
        const sp_ty *leaf = sp_ty_leaf(type, i);
        if (leaf->kind == SP_TY_STRING && SP_RARELY(sp_is_null_text(columns[i].strings[row])) &&
            sp_has_null_strings(vm->m->compiler))
            memset(to, 0, sizeof(spill_str));
        else if (leaf->kind == SP_TY_STRING)
            memcpy(to, &columns[i].strings[row], sizeof(spill_str));
        else if (leaf->kind == SP_TY_BOOLEAN)
            to->integer = columns[i].bools[row];
        else if (leaf->kind == SP_TY_OBJECT)
            to->object = sp_object_in(vm, columns[i].strings[row]);
        else if (leaf->words == 1)
            memcpy(to, &columns[i].longs[row], sizeof *to);
        else
            import_list(vm, leaf->parts[0], columns[i].items, columns[i].lists[row], to);
        to += leaf->words;
    }
}

sp_word *sp_items_of_log(sp_vm *vm, const sp_word *list)
{
    const sp_growable *log = sp_growable_in(list);
    size_t words = log->table->item_words;
    sp_word *items = SP_ARRAY(vm->m, sp_word, sp_size_in(list) * words);
    for (size_t i = 0; i < sp_position_in(list); i++)
        memcpy(items + log->table->entries[i].rank * words, log->items + i * words,
               words * sizeof *items);
    return items;
}

/* Gives the rows of a batch in order, by merging. */
static const uint32_t *order_of(sp_machine *m, const sp_batch *keys)
{
    size_t count = keys->rows;
    uint32_t *from = SP_ARRAY(m, uint32_t, count), *to = SP_ARRAY(m, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        from[i] = i;
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t at = 0; at < count;) {
            size_t a = at, middle = sp_min(at + width, count), b = middle;
            for (size_t end = sp_min(middle + width, count); at < end; at++) {
                bool takes_a = b == end || (a < middle &&
                                            sp_row_order(m->env, keys, from[a], keys, from[b]) < 0);
                to[at] = from[takes_a ? a++ : b++];
            }
        }
        uint32_t *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

/* A growable list's items, as columns in temporary memory. */
static sp_column *export_items(sp_vm *vm, const sp_ty *item, const sp_word *list)
{
    const sp_growable *it = sp_growable_in(list);
    size_t count = sp_size_in(list);
    if (it->table == NULL)
        return sp_export(vm, item, it->items + sp_position_in(list) * item->words, count);
    sp_column *columns = sp_export(vm, item, sp_items_of_log(vm, list), count);
    if (count <= SP_FEW_KEYS)
        return columns;
    sp_batch keys = {it->table->key->storage, count, .columns = columns};
    return sp_gather_rows(vm->m, item->storage, columns, order_of(vm->m, &keys), count);
}

void sp_settle(sp_vm *vm, const sp_ty *item, sp_word *list)
{
    if (!sp_is_growable(list))
        return;
    sp_growable *it = (void *)list->object;
    size_t count = sp_size_in(list);
    const sp_batch *items = it->settled;
    if (it->settled_list != list[1].bits) {
        sp_mark mark = vm->m->top;
        items = count > 0 ? copy_items(vm, item, export_items(vm, item, list), 0, count) : NULL;
        sp_release_to(vm->m, mark);
    }
    /* The workers share the driver's lists. */
    if (it->settled_list != list[1].bits && sp_heap_holds(&vm->heap, it)) {
        it->settled_list = list[1].bits;
        it->settled = items;
    }
    list[0].pointer = items;
    list[1].bits = count << 32;
}

SP_INLINE const sp_word *value_at(const sp_values *values, size_t index)
{
    return (values->each != NULL ? values->each[index].object
                                 : values->first + index * values->stride) +
           values->offset;
}

static sp_column export_lists(sp_vm *vm, const sp_ty *type, sp_values values)
{
    size_t rows = values.count;
    enum { SETTLED_FROM_ITEMS = 32 };
    sp_machine *m = vm->m;
    const sp_ty *item = type->parts[0];
    sp_batch *parts = SP_ARRAY(m, sp_batch, rows);
    sp_column *columns = SP_ARRAY(m, sp_column, rows);
    sp_list *lists = SP_ARRAY(m, sp_list, rows);
    const sp_batch *none = NULL;
    for (size_t i = 0; i < rows; i++) {
        sp_word list[2] = {value_at(&values, i)[0], value_at(&values, i)[1]};
        size_t count = sp_size_in(list);
        if (count >= SETTLED_FROM_ITEMS)
            sp_settle(vm, item, list);
        const sp_batch *items = list->pointer;
        lists[i] = (sp_list){(uint32_t)list[1].bits, (uint32_t)count, NULL};
        if (list[1].bits == SP_STORED || count == 0) {
            lists[i] = (sp_list){.stored = list[1].bits == SP_STORED ? list->pointer : NULL};
            items = none = none != NULL ? none : sp_columns_blank(m, type->storage, 0)->items;
        } else if (sp_is_growable(list)) {
            lists[i].first = 0;
            items = sp_batch_of(m, item->storage, count, export_items(vm, item, list));
        }
        columns[i] = (sp_column){.lists = &lists[i], .items = items};
        parts[i] = (sp_batch){type->storage, 1, .columns = &columns[i]};
    }
    return rows == 1 ? *columns : *sp_concatenate(m, type->storage, parts, rows);
}

/* Fills a column of anything but lists. */
SP_INLINE void export_cells(sp_vm *vm, const sp_ty *leaf, sp_values values, sp_column column)
{
    sp_word *objects = leaf->kind == SP_TY_OBJECT ? SP_ARRAY(vm->m, sp_word, values.count) : NULL;
    for (size_t i = 0; i < values.count; i++) {
        const sp_word *value = value_at(&values, i);
        if (objects != NULL) {
            objects[i] = *value;
            column.strings[i] = (spill_str){(char *)&objects[i], value->bits != 0 ? 8 : 0};
        } else if (leaf->kind == SP_TY_BOOLEAN) {
            column.bools[i] = value->integer != 0;
        } else if (leaf->kind != SP_TY_STRING) {
            memcpy(&column.longs[i], value, sizeof *value);
        } else if (value->text != NULL) {
            column.strings[i] = sp_text_in(value);
        } else if (sp_has_null_strings(vm->m->compiler)) {
            static const char null_text[sizeof SP_NULL_TEXT + SP_PAD] = SP_NULL_TEXT;
            column.strings[i] = (spill_str){null_text, strlen(SP_NULL_TEXT)};
        } else {
            sp_vm_refuse(vm, "this String is null, and cannot be used here; test it with == null");
        }
    }
}

sp_column *sp_export(sp_vm *vm, const sp_ty *type, const sp_word *values, size_t rows)
{
    sp_column *columns = SP_ARRAY(vm->m, sp_column, sp_width(type) + 1);
    for (size_t i = 0; i < sp_width(type); values += sp_ty_leaf(type, i++)->words) {
        const sp_ty *leaf = sp_ty_leaf(type, i);
        if (sp_ty_has_items(leaf)) {
            columns[i] = export_lists(vm, leaf, sp_adjacent(type, values, rows));
            continue;
        }
        columns[i] = (sp_column){.data = sp_temporary(vm->m, rows * sizeof(spill_str))};
        export_cells(vm, leaf, sp_adjacent(type, values, rows), columns[i]);
    }
    return columns;
}

void sp_make_list(sp_vm *vm, const sp_ty *item, sp_values items, sp_word *to)
{
    sp_mark mark = vm->m->top;
    sp_batch *batch = items.count > 0 ? blank_items(vm, item, items.count) : NULL;
    for (size_t i = 0; batch != NULL && i < sp_width(item); i++) {
        const sp_ty *leaf = sp_ty_leaf(item, i);
        sp_column *column = &batch->columns[i];
        if (sp_ty_has_items(leaf)) {
            sp_column lists = export_lists(vm, leaf, items);
            memcpy(column->lists, lists.lists, items.count * sizeof(sp_list));
            column->items = lists.items;
        } else {
            export_cells(vm, leaf, items, *column);
        }
        copy_contents(vm, leaf, column, items.count);
        items.offset += leaf->words;
    }
    to[0].pointer = batch;
    to[1].bits = items.count << 32;
    sp_release_to(vm->m, mark);
}

void sp_item_of(sp_vm *vm, const sp_ty *item, const sp_word *list, uint64_t index, sp_word *to)
{
    if (sp_is_log(list)) {
        sp_word sorted[2] = {list[0], list[1]};
        sp_settle(vm, item, sorted);
        sp_item_of(vm, item, sorted, index, to);
        return;
    }
    if (sp_is_growable(list)) {
        memmove(to, sp_growable_in(list)->items + (sp_position_in(list) + index) * item->words,
                item->words * sizeof *to);
        return;
    }
    if (list[1].bits != SP_STORED) {
        const sp_batch *items = list->pointer;
        sp_import(vm, item, items->columns, (uint32_t)list[1].bits + index, to);
        return;
    }
    size_t row;
    const sp_batch *batch = sp_seek(vm->m, item->storage, list->pointer, index, &row);
    /* A change to a thawed copy would be lost, and only where the list is too large for memory. */
    vm->header |= SP_FROM_DISK;
    sp_import(vm, item, batch->columns, row, to);
    vm->header &= ~SP_FROM_DISK;
    sp_own(vm, item, to);
}

/* ---- Frozen objects ----
 *
 * An object is its class's serial number, or 0 for null, and then its fields and captures. An
 * array has its length and items instead. A String or a list is its length and then its content.
 */

enum { DEPTH_MAX = 2000 };

static void freeze_number(sp_vm *vm, uint64_t number)
{
    sp_buffer *text = &vm->m->text;
    sp_must(vm->m, text->bytes + sizeof number <= text->capacity_bytes ||
                       sp_buffer_reserve(vm->m->env, text, text->bytes + sizeof number));
    memcpy((char *)text->data + text->bytes, &number, sizeof number);
    text->bytes += sizeof number;
}

typedef struct freezing {
    unsigned depth;
    /* Inside an $EqualityKey, whatever `==` ignores is left out. */
    bool is_key;
    bool keeps_kind;
} freezing;

static void freeze_value(sp_vm *vm, const sp_ty *type, const sp_word *value, freezing how);
static void freeze_list(sp_vm *vm, const sp_ty *type, const sp_word *list, bool is_set,
                        freezing how);

/* Freezes what the `equals` of these classes in any.scala compares. Gives false for any other. */
static bool freeze_any_as_key(sp_vm *vm, const sp_class *class, const sp_word *object, freezing how)
{
    bool is_number = sp_is(class->type->name, "AnyNumber");
    if (sp_box_of(class->type) == SP_NO_BOX || !(is_number || sp_is(class->type->name, "AnyItems")))
        return false;
    sp_field *const *fields = class->fields.each;
    spill_str kind = sp_text_in(object + fields[0]->offset);
    if ((is_number && !how.keeps_kind) || sp_same_text(kind, sp_str("List")) ||
        sp_same_text(kind, sp_str("Vector")) || sp_same_text(kind, sp_str("Range")))
        kind = sp_str("Seq");
    freeze_number(vm, kind.len);
    sp_text_add(vm->m, kind);
    const sp_word *content = object + fields[1]->offset;
    if (is_number) {
        sp_word real = object[fields[2]->offset];
        /* Adding zero turns -0.0 into 0.0. */
        if (!how.keeps_kind)
            real.real += 0.0;
        freeze_number(vm, content->bits);
        freeze_number(vm, real.bits);
    } else {
        freeze_list(vm, fields[1]->type, content,
                    sp_same_text(kind, sp_str("Set")) || sp_same_text(kind, sp_str("Map")),
                    (freezing){how.depth + 1, .is_key = true});
    }
    return true;
}

static bool is_hash_table(const sp_class *class)
{
    return sp_is(class->type->name, "$HashTable");
}

/* Only its entries are stored, and in order, so that equal tables are stored alike. */
static void freeze_table(sp_vm *vm, const sp_ty *type, const sp_hash_table *table, freezing how)
{
    sp_mark mark = vm->m->top;
    sp_word *order = SP_ARRAY(vm->m, sp_word, table->size);
    sp_order_entries(vm, table, order);
    freeze_number(vm, table->buckets);
    freeze_number(vm, table->size);
    for (size_t i = 0; i < table->size; i++) {
        const sp_word *entry = order[i].object;
        freeze_number(vm, entry->bits);
        freeze_value(vm, type->parts[0], entry + 1, how);
        freeze_value(vm, type->parts[1], entry + 1 + type->parts[0]->words, how);
    }
    sp_release_to(vm->m, mark);
}

static void freeze_object(sp_vm *vm, const sp_word *object, freezing how)
{
    const sp_class *class = object != NULL ? sp_class_of(vm, object) : NULL;
    if (class != NULL && how.depth == 0 && sp_is(class->type->name, "$EqualityKey")) {
        sp_field *const *fields = class->fields.each;
        freeze_value(vm, fields[0]->type, object + fields[0]->offset,
                     (freezing){1, true, object[fields[1]->offset].integer != 0});
        return;
    }
    freeze_number(vm, class != NULL ? class->serial : 0);
    if (class == NULL)
        return;
    if (how.depth == DEPTH_MAX)
        sp_vm_refuse(vm, "a %s that refers to itself, or is over %d objects deep, cannot be stored",
                     class->type->text, DEPTH_MAX);
    if (how.is_key && freeze_any_as_key(vm, class, object, how))
        return;
    how = (freezing){how.depth + 1, .is_key = how.is_key};
    if (class->is_array) {
        const sp_ty *item = class->type->parts[0];
        freeze_number(vm, object[1].bits);
        for (size_t i = 0; i < object[1].bits; i++)
            freeze_value(vm, item, object + 2 + i * item->words, how);
        return;
    }
    if (is_hash_table(class)) {
        freeze_table(vm, class->type, (const void *)object, how);
        return;
    }
    for (size_t i = 0; i < class->fields.count; i++) {
        const sp_field *field = class->fields.each[i];
        freeze_value(vm, field->type, object + field->offset, how);
    }
    object += class->field_words;
    for (size_t i = 0; i < class->captures.count; i++) {
        const sp_variable *captured = class->captures.each[i];
        freeze_value(vm, captured->type, captured->is_var ? object->object : object, how);
        object += captured->is_var ? 1 : captured->type->words;
    }
}

static int compare_frozen(const void *a, const void *b)
{
    return sp_compare_strings(*(const spill_str *)a, *(const spill_str *)b);
}

/* Sorts the items with which m->text ends, given where each starts and the last ends. */
static void sort_frozen(sp_machine *m, const size_t *starts, size_t count)
{
    size_t bytes = starts[count] - starts[0];
    char *at = (char *)m->text.data + starts[0];
    const char *copy = memcpy(sp_temporary(m, bytes + SP_PAD), at, bytes);
    spill_str *items = SP_ARRAY(m, spill_str, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (spill_str){copy + (starts[i] - starts[0]), starts[i + 1] - starts[i]};
    qsort(items, count, sizeof *items, compare_frozen);
    for (size_t i = 0; i < count; i++)
        at = mempcpy(at, items[i].ptr, items[i].len);
}

static void freeze_list(sp_vm *vm, const sp_ty *type, const sp_word *list, bool is_set,
                        freezing how)
{
    sp_machine *m = vm->m;
    const sp_ty *item = type->parts[0];
    sp_mark mark = m->top;
    sp_word *one = SP_ARRAY(m, sp_word, item->words + 2), *sorted = SP_ARRAY(m, sp_word, 2);
    /* Equal Sets and Maps must be stored alike. */
    if (type->kind >= SP_TY_SET && !sp_ty_has(type, SP_TY_OBJECT)) {
        sp_import(vm, type, sp_canonical(m, type, sp_export(vm, type, list, 1), 1), 0, sorted);
        list = sorted;
    }
    size_t count = sp_size_in(list);
    freeze_number(vm, count);
    bool sorts = how.is_key && is_set && sp_ty_has(type, SP_TY_OBJECT);
    size_t *starts = sorts ? SP_ARRAY(m, size_t, count + 1) : NULL;
    for (uint64_t i = 0; i < count; i++) {
        sp_item_of(vm, item, list, i, one);
        if (sorts)
            starts[i] = m->text.bytes;
        freeze_value(vm, item, one, how);
    }
    if (sorts) {
        starts[count] = m->text.bytes;
        sort_frozen(m, starts, count);
    }
    sp_release_to(m, mark);
}

static void freeze_value(sp_vm *vm, const sp_ty *type, const sp_word *value, freezing how)
{
    for (size_t i = 0; i < sp_width(type); value += sp_ty_leaf(type, i++)->words) {
        const sp_ty *leaf = sp_ty_leaf(type, i);
        if (leaf->kind == SP_TY_OBJECT) {
            freeze_object(vm, value->object, how);
        } else if (leaf->kind == SP_TY_STRING) {
            freeze_number(vm, value->text != NULL ? value[1].bits : UINT64_MAX);
            sp_text_add(vm->m, sp_text_in(value));
        } else if (leaf->kind == SP_TY_HANDLE) {
            sp_vm_refuse(vm, "an object that holds %.200s cannot be stored", leaf->text);
        } else if (leaf->words == 1) {
            freeze_number(vm, value->bits);
        } else {
            freeze_list(vm, leaf, value, leaf->kind >= SP_TY_SET, how);
        }
    }
}

void sp_freeze(sp_vm *vm, const sp_ty *type, const sp_word *value)
{
    freeze_value(vm, type, value, (freezing){0});
}

/* A frozen object may come from a file that another script wrote, so all of it is checked. */
static void expect(sp_vm *vm, bool is_sound)
{
    if (!is_sound)
        sp_vm_refuse(vm, "a stored object is not of any class in this script");
}

static uint64_t thaw_number(sp_vm *vm, spill_str *rest)
{
    expect(vm, rest->len >= sizeof(uint64_t));
    *rest = (spill_str){rest->ptr + sizeof(uint64_t), rest->len - sizeof(uint64_t)};
    return sp_load64(rest->ptr - sizeof(uint64_t));
}

static size_t thaw_length(sp_vm *vm, spill_str *rest, const sp_ty *item)
{
    uint64_t length = thaw_number(vm, rest);
    expect(vm, length <= (item->words > 0 ? rest->len : INT32_MAX));
    return length;
}

static void thaw_value(sp_vm *vm, const sp_ty *type, spill_str *rest, sp_word *to);

static void thaw_table(sp_vm *vm, const sp_ty *type, spill_str *rest, sp_hash_table *table)
{
    table->buckets = thaw_number(vm, rest);
    expect(vm, table->buckets <= UINT32_MAX && (table->buckets & (table->buckets - 1)) == 0);
    size_t count = thaw_length(vm, rest, &sp_ty_long), words = sp_entry_words(type);
    sp_mark mark = vm->m->top;
    sp_word *entry = SP_ARRAY(vm->m, sp_word, words);
    if (count > 0)
        sp_reserve_entries(vm, table, count);
    for (size_t i = 0; i < count; i++) {
        memset(entry, 0, words * sizeof *entry);
        entry->bits = thaw_number(vm, rest);
        thaw_value(vm, type->parts[0], rest, entry + 1);
        thaw_value(vm, type->parts[1], rest, entry + 1 + type->parts[0]->words);
        sp_add_entry(vm, table, entry);
    }
    sp_release_to(vm->m, mark);
}

static sp_word *thaw_object(sp_vm *vm, spill_str *rest)
{
    uint64_t serial = thaw_number(vm, rest);
    if (serial == 0)
        return NULL;
    size_t index = 0;
    for (; vm->program->classes.each[index]->serial != serial; index++)
        expect(vm, index + 1 < vm->program->classes.count);
    const sp_class *class = vm->program->classes.each[index];
    const sp_ty *item = class->is_array ? class->type->parts[0] : NULL;
    size_t length = item != NULL ? thaw_length(vm, rest, item) : 0;
    sp_word *object = sp_make_object(vm, class, length);
    if (is_hash_table(class)) {
        thaw_table(vm, class->type, rest, sp_hash_table_in(object));
        return object;
    }
    for (size_t i = 0; i < length; i++)
        thaw_value(vm, item, rest, object + 2 + i * item->words);
    for (size_t i = 0; i < class->fields.count; i++)
        thaw_value(vm, class->fields.each[i]->type, rest, object + class->fields.each[i]->offset);
    sp_word *at = object + class->field_words;
    for (size_t i = 0; i < class->captures.count; i++) {
        const sp_ty *type = class->captures.each[i]->type;
        bool is_var = class->captures.each[i]->is_var;
        if (is_var)
            at->object = sp_heap_alloc(&vm->heap, type->words * sizeof(sp_word), true);
        thaw_value(vm, type, rest, is_var ? at->object : at);
        at += is_var ? 1 : type->words;
    }
    return object;
}

static void thaw_list(sp_vm *vm, const sp_ty *item, spill_str *rest, sp_word *to)
{
    size_t count = thaw_length(vm, rest, item);
    sp_mark mark = vm->m->top;
    sp_word *items = SP_ZEROES(vm->m, sp_word, count * item->words);
    for (size_t i = 0; i < count; i++)
        thaw_value(vm, item, rest, items + i * item->words);
    sp_make_list(vm, item, sp_adjacent(item, items, count), to);
    sp_release_to(vm->m, mark);
}

/* `to` starts as zeroes. */
static void thaw_value(sp_vm *vm, const sp_ty *type, spill_str *rest, sp_word *to)
{
    for (size_t i = 0; i < sp_width(type); to += sp_ty_leaf(type, i++)->words) {
        const sp_ty *leaf = sp_ty_leaf(type, i);
        if (leaf->kind == SP_TY_OBJECT) {
            to->object = thaw_object(vm, rest);
        } else if (sp_ty_has_items(leaf)) {
            thaw_list(vm, leaf->parts[0], rest, to);
        } else if (leaf->kind != SP_TY_STRING) {
            to->bits = thaw_number(vm, rest);
        } else {
            uint64_t len = thaw_number(vm, rest);
            if (len == UINT64_MAX)
                continue;
            expect(vm, len <= rest->len);
            memcpy(sp_make_text(vm, len, to), rest->ptr, len);
            *rest = (spill_str){rest->ptr + len, rest->len - len};
        }
    }
}

sp_word *sp_object_in(sp_vm *vm, spill_str cell)
{
    if (is_frozen(cell))
        return thaw_object(vm, &cell);
    return (sp_word){.bits = cell.len > 0 ? sp_load64(cell.ptr) : 0}.object;
}
