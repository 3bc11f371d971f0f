#include "partition/compare.h"

#include "partition/list_reader.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_strings(spill_str a, spill_str b)
{
    int order = memcmp(a.ptr, b.ptr, sp_min(a.len, b.len));
    return order != 0 ? ORDER(order, 0) : ORDER(a.len, b.len);
}

static __attribute__((noinline)) int compare_lists(sp_env *env, const sp_batch *a_items, sp_list a,
                                                   const sp_batch *b_items, sp_list b)
{
    int order = ORDER(sp_list_size(a), sp_list_size(b));
    if (order != 0 || (a.stored != NULL && a.stored == b.stored))
        return order;
    sp_list_reader x = sp_list_reader_open(env, a_items, a);
    sp_list_reader y = sp_list_reader_open(env, b_items, b);
    while (order == 0 && sp_list_reader_has_items(env, &x) && sp_list_reader_has_items(env, &y))
        order = sp_row_order(env, x.batch, x.first++, y.batch, y.first++);
    sp_list_reader_close(&x);
    sp_list_reader_close(&y);
    return order;
}

int sp_field_order(sp_env *env, const sp_batch *a, size_t a_row, const sp_batch *b, size_t b_row,
                   size_t field)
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
        return compare_strings(x->strings[a_row], y->strings[b_row]);
    default:
        return compare_lists(env, x->items, x->lists[a_row], y->items, y->lists[b_row]);
    }
}

int sp_row_order(sp_env *env, const sp_batch *a, size_t a_row, const sp_batch *b, size_t b_row)
{
    int order = 0;
    for (size_t field = 0; order == 0 && field < a->type->width; field++)
        order = sp_field_order(env, a, a_row, b, b_row, field);
    return order;
}
