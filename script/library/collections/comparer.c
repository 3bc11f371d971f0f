#include "script/library/collections/comparer.h"

#include "partition/compare.h"
#include "shuffle/sort/radix.h"

enum { INSERTION_MAX = 8, COUNTING_MAX = 32, RADIX_MIN = 256 };

sp_comparer sp_comparer_for(sp_site *site, const sp_ty *key, const sp_batch *items)
{
    spill_order *by = SP_ARRAY(site->m, spill_order, sp_width(key));
    size_t count = (size_t)(sp_ty_order(key, 0, false, by) - by);
    sp_kind kind = count == 1 ? key->storage->fields[0]->kind : SP_STRING;
    return (sp_comparer){site, items, .by = by, .by_count = count,
                         .prefix_decides = kind == SP_LONG || kind == SP_DOUBLE};
}

int sp_compare_by(const sp_comparer *it, const sp_batch *a, size_t a_row, const sp_batch *b,
                  size_t b_row)
{
    for (const spill_order *by = it->by; by < it->by + it->by_count; by++) {
        int order = sp_field_order(it->site->m->env, a, a_row, b, b_row, by->field);
        if (order != 0)
            return by->descending ? -order : order;
    }
    sp_must(it->site->m, sp_ok(it->site->m->env));
    return 0;
}

SP_INLINE uint64_t prefix_of(const sp_column *column, sp_kind kind, size_t row)
{
    if (kind == SP_STRING)
        return sp_sort_word(column->strings[row].ptr, column->strings[row].len);
    if (kind != SP_LONG && kind != SP_DOUBLE)
        return 0;
    return (uint64_t)(kind == SP_LONG ? column->longs[row] : sp_double_rank(column->doubles[row])) ^
           UINT64_C(1) << 63;
}

void sp_make_sort_items(const sp_comparer *it, uint32_t first, size_t count, sp_sort_item *all)
{
    sp_kind kind = it->by_count > 0 ? it->items->type->fields[0]->kind : SP_BOOL;
    uint64_t flip = it->by_count > 0 && it->by->descending ? UINT64_MAX : 0;
    const sp_column keys = it->by_count > 0 ? *it->items->columns : (sp_column){0};
    for (uint32_t i = 0; i < count; i++)
        all[i] = (sp_sort_item){prefix_of(&keys, kind, first + i) ^ flip, first + i};
}

bool sp_ask_less(const sp_comparer *it, const sp_batch *a, size_t a_row, const sp_batch *b,
                 size_t b_row)
{
    sp_machine *m = it->site->m;
    sp_mark mark = m->top;
    const sp_frame *frame = it->frame;
    for (size_t i = 0; i < 2; i++)
        frame = sp_bind(m, frame, it->less->kids[i]->variable,
                        sp_slice(m, a->type, (i == 0 ? a : b)->columns, i == 0 ? a_row : b_row));
    bool less = *sp_eval(m, sp_last(it->less), frame)->bools;
    sp_release_to(m, mark);
    return less;
}

bool sp_precedes_in_full(const sp_comparer *it, size_t a_row, size_t b_row)
{
    return it->less != NULL ? sp_ask_less(it, it->items, a_row, it->items, b_row)
                            : sp_compare_by(it, it->items, a_row, it->items, b_row) < 0;
}

/* A stable sort. qsort will not do, since a lambda that fails must be able to jump out. */
static void merge_sort(const sp_comparer *it, sp_sort_item *all, size_t count, sp_sort_item *spare)
{
    for (size_t next = 1; count <= INSERTION_MAX && next < count; next++) {
        sp_sort_item one = all[next];
        size_t at = next;
        for (; at > 0 && sp_precedes(it, one, all[at - 1]); at--)
            all[at] = all[at - 1];
        all[at] = one;
    }
    if (count <= INSERTION_MAX)
        return;
    size_t half = count / 2;
    merge_sort(it, all, half, spare);
    merge_sort(it, all + half, count - half, spare);
    if (!sp_precedes(it, all[half], all[half - 1]))
        return;
    sp_must(it->site->m, sp_keep_going(it->site->m->env));
    memcpy(spare, all, half * sizeof *all);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        bool takes_right = right < count && sp_precedes(it, all[right], spare[left]);
        all[to] = takes_right ? all[right] : spare[left];
        right += takes_right;
        left += !takes_right;
    }
}

/* Each item's place is the number of those before it, which takes no branch to mispredict. */
static void counting_sort(sp_sort_item *all, size_t count, sp_sort_item *spare)
{
    uint8_t equals[COUNTING_MAX] = {0};
    memcpy(spare, all, count * sizeof *all);
    for (size_t i = 0; i < count; i++) {
        size_t before = 0;
        for (size_t j = 0; j < count; j++)
            before += spare[j].prefix < spare[i].prefix;
        all[before + equals[before]++] = spare[i];
    }
}

/* Sorts by the prefix, least significant byte first, skipping the bytes that never vary. On small
 * integers, which are common keys, this is faster than sp_radix_sort. */
static void radix_sort(sp_sort_item *all, size_t count, sp_sort_item *spare)
{
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= all[i].prefix ^ all->prefix;
    sp_sort_item *from = all, *to = spare;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if ((uint8_t)(varying >> shift) == 0)
            continue;
        uint32_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(from[i].prefix >> shift) + 1]++;
        for (size_t digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(uint8_t)(from[i].prefix >> shift)]++] = from[i];
        sp_sort_item *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != all)
        memcpy(all, from, count * sizeof *all);
}

void sp_sort_inline(const sp_comparer *it, sp_list list, sp_sort_item *all)
{
    size_t count = list.count;
    sp_make_sort_items(it, list.first, count, all);
    if (count > COUNTING_MAX && count < RADIX_MIN) {
        merge_sort(it, all, count, all + count);
        return;
    }
    (count <= COUNTING_MAX ? counting_sort : radix_sort)(all, count, all + count);
    for (size_t first = 0, end = 1; !it->prefix_decides && end < count; first = end++) {
        while (end < count && all[end].prefix == all[first].prefix)
            end++;
        if (end > first + 1)
            merge_sort(it, all + first, end - first, all + count);
    }
}

size_t sp_count_items(const sp_site *site, size_t *longest)
{
    const sp_list *lists = site->args[0]->lists;
    size_t total = *longest = 0;
    for (size_t row = 0; row < site->rows; row++) {
        total += lists[row].count;
        *longest = sp_max(*longest, lists[row].count);
    }
    return total;
}
