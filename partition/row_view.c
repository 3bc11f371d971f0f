#include "partition/row_view.h"

typedef struct nested_cursor {
    spill_cursor cursor;
    sp_row_reader *reader;
} nested_cursor;

static const sp_batch no_batch = {.type = &sp_type_unit};
const spill_row sp_no_row = {.batch = &no_batch};
const spill_cursor sp_no_cursor = {.row = {.batch = &no_batch}};

/* A column getter returns these when it is asked for a wrong field or type. */
static const int64_t zeroes[SP_BATCH_ROWS];
__extension__ static const spill_str empties[SP_BATCH_ROWS] = {
    [0 ... SP_BATCH_ROWS - 1] = {sp_empty, 0}};

static __attribute__((noinline, cold)) void mismatch(const spill_row *row, size_t field,
                                                     const char *wanted)
{
    const sp_type *type = row->batch->type;
    if (row->env == NULL)
        return;
    if (field >= type->width)
        sp_fail(row->env, SPILL_ERR_USAGE, "%s has no field %zu", type->text, field);
    else
        sp_fail(row->env, SPILL_ERR_USAGE, "field %zu of %s is %s, not %s", field, type->text,
                type->fields[field]->text, wanted);
}

SP_INLINE bool is_kind(const spill_row *row, size_t field, sp_kind kind, const char *name)
{
    const sp_type *type = row->batch->type;
    if (!SP_RARELY(field >= type->width || type->fields[field]->kind != kind))
        return true;
    mismatch(row, field, name);
    return false;
}

const int64_t *spill_column_i64(const spill_batch *batch, size_t field)
{
    return is_kind(&batch->row, field, SP_LONG, "Long") ? batch->row.batch->columns[field].longs
                                                        : zeroes;
}

const double *spill_column_f64(const spill_batch *batch, size_t field)
{
    return is_kind(&batch->row, field, SP_DOUBLE, "Double") ? batch->row.batch->columns[field].data
                                                            : (const void *)zeroes;
}

const bool *spill_column_bool(const spill_batch *batch, size_t field)
{
    return is_kind(&batch->row, field, SP_BOOL, "Boolean") ? batch->row.batch->columns[field].data
                                                           : (const void *)zeroes;
}

const spill_str *spill_column_bytes(const spill_batch *batch, size_t field)
{
    return is_kind(&batch->row, field, SP_STRING, "String")
               ? batch->row.batch->columns[field].strings
               : empties;
}

int64_t spill_get_i64(const spill_row *row, size_t field)
{
    return is_kind(row, field, SP_LONG, "Long") ? row->batch->columns[field].longs[row->index] : 0;
}

double spill_get_f64(const spill_row *row, size_t field)
{
    return is_kind(row, field, SP_DOUBLE, "Double") ? row->batch->columns[field].doubles[row->index]
                                                    : 0;
}

bool spill_get_bool(const spill_row *row, size_t field)
{
    return is_kind(row, field, SP_BOOL, "Boolean") && row->batch->columns[field].bools[row->index];
}

spill_str spill_get_bytes(const spill_row *row, size_t field)
{
    return is_kind(row, field, SP_STRING, "String") ? row->batch->columns[field].strings[row->index]
                                                    : empties[0];
}

size_t spill_batch_rows(const spill_batch *batch)
{
    return batch->row.batch->rows;
}

const spill_row *spill_batch_row(const spill_batch *batch, size_t index)
{
    spill_row *row = (spill_row *)&batch->row;
    if (index >= row->batch->rows) {
        sp_fail(row->env, SPILL_ERR_USAGE, "a batch of %zu rows has no row %zu", row->batch->rows,
                index);
        return &sp_no_row;
    }
    row->index = index;
    return row;
}

static const sp_batch *read_items(spill_cursor *cursor)
{
    return sp_row_reader_next(((nested_cursor *)cursor)->reader);
}

static spill_cursor *open_items(spill_row *row, size_t field)
{
    sp_env *env = row->env;
    if (row->nested == NULL) {
        row->nested = sp_alloc(env, row->batch->type->width * sizeof(spill_cursor *));
        row->width = row->nested != NULL ? row->batch->type->width : 0;
    }
    if (row->nested == NULL ||
        (row->nested[field] == NULL &&
         (row->nested[field] = sp_alloc(env, sizeof(nested_cursor))) == NULL))
        return (spill_cursor *)&sp_no_cursor;

    nested_cursor *it = (nested_cursor *)row->nested[field];
    const sp_column *column = &row->batch->columns[field];
    sp_list list = column->lists[row->index];
    it->cursor.row.env = env;
    it->cursor.row.batch = column->items;
    it->cursor.next = list.first;
    it->cursor.end = (size_t)list.first + list.count;
    it->cursor.refill = NULL;
    if (list.stored != NULL && (it->reader != NULL || (it->reader = sp_row_reader_open(
                                                           env, column->items->type)) != NULL)) {
        sp_row_reader_start(it->reader, list.stored->store, list.stored->items);
        it->cursor.refill = read_items;
    }
    return &it->cursor;
}

spill_cursor *spill_get_list(const spill_row *row, size_t field)
{
    return is_kind(row, field, SP_LIST, "a List") ? open_items((spill_row *)row, field)
                                                  : (spill_cursor *)&sp_no_cursor;
}

const spill_row *spill_get_option(const spill_row *row, size_t field)
{
    return is_kind(row, field, SP_OPTION, "an Option")
               ? spill_next(open_items((spill_row *)row, field))
               : NULL;
}

void sp_row_release(spill_row *row)
{
    for (size_t i = 0; i < row->width; i++) {
        nested_cursor *it = (nested_cursor *)row->nested[i];
        if (it == NULL)
            continue;
        sp_row_release(&it->cursor.row);
        sp_row_reader_free(it->reader);
        sp_free(row->env, it);
    }
    sp_free(row->env, row->nested);
    row->nested = NULL;
    row->width = 0;
}

const spill_row *spill_next(spill_cursor *cursor)
{
    if (cursor->next == cursor->end) {
        const sp_batch *batch =
            cursor->refill != NULL && sp_ok(cursor->row.env) ? cursor->refill(cursor) : NULL;
        if (batch == NULL) {
            spill_cursor_stop(cursor);
            return NULL;
        }
        cursor->row.batch = batch;
        cursor->next = 0;
        cursor->end = batch->rows;
    }
    if (!sp_ok(cursor->row.env))
        return NULL;
    cursor->row.index = cursor->next++;
    return &cursor->row;
}

size_t sp_cursor_take_rows(spill_cursor *cursor, size_t most)
{
    size_t count = sp_min(most, cursor->end - cursor->row.index);
    cursor->next = cursor->row.index + count;
    return count;
}

void spill_cursor_stop(spill_cursor *cursor)
{
    if (cursor == &sp_no_cursor)
        return;
    if (cursor->stop != NULL) {
        cursor->stop(cursor);
        cursor->row.batch = &no_batch;
    }
    cursor->next = cursor->end;
    cursor->refill = NULL;
    cursor->stop = NULL;
}
