#include "partition/batch.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

sp_batch sp_batch_slice(const sp_batch *batch, size_t first, size_t rows, sp_column *columns)
{
    for (size_t i = 0; i < batch->type->width; i++) {
        columns[i] = batch->columns[i];
        if (first > 0)
            columns[i].data =
                (char *)columns[i].data + first * sp_cell_bytes(batch->type->fields[i]);
    }
    return (sp_batch){batch->type, rows, columns, batch->parsed};
}

int sp_compare_strings(spill_str a, spill_str b)
{
    int order = memcmp(a.ptr, b.ptr, sp_min(a.len, b.len));
    return order != 0 ? ORDER(order, 0) : ORDER(a.len, b.len);
}

static int compare_lists(const sp_batch *a_items, sp_list a, const sp_batch *b_items, sp_list b)
{
    uint64_t a_count = a.stored != NULL ? a.stored->items.rows : a.count;
    uint64_t b_count = b.stored != NULL ? b.stored->items.rows : b.count;
    int order = ORDER(a_count, b_count);
    if (order == 0)
        order = ORDER(a.stored != NULL, b.stored != NULL);
    for (size_t i = 0; order == 0 && i < a.count; i++)
        order = sp_compare_rows(a_items, a.first + i, b_items, b.first + i);
    return order;
}

int sp_compare_field(const sp_batch *a, size_t a_row, const sp_batch *b, size_t b_row, size_t field)
{
    const sp_column *x = &a->columns[field];
    const sp_column *y = &b->columns[field];
    switch (a->type->fields[field]->kind) {
    case SP_LONG:
        return ORDER(x->longs[a_row], y->longs[b_row]);
    case SP_DOUBLE:
        return ORDER(sp_double_rank(x->doubles[a_row]), sp_double_rank(y->doubles[b_row]));
    case SP_BOOL:
        return ORDER(x->bools[a_row], y->bools[b_row]);
    case SP_STRING:
        return sp_compare_strings(x->strings[a_row], y->strings[b_row]);
    default:
        return compare_lists(x->items, x->lists[a_row], y->items, y->lists[b_row]);
    }
}

int sp_compare_rows(const sp_batch *a, size_t a_row, const sp_batch *b, size_t b_row)
{
    int order = 0;
    for (size_t field = 0; order == 0 && field < a->type->width; field++)
        order = sp_compare_field(a, a_row, b, b_row, field);
    return order;
}
