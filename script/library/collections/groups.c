/* script/library/collections/groups.c: (key, item) pairs gathered by key: in C if they are in
 * memory, and otherwise by steps that each go through a stored list in order. */
#include "script/library/collections/comparer.h"

/* The variants of `group`: the groups come in order of key, or in the order that a Map keeps. */
enum { OF_KEYS, OF_A_MAP };

/* Splits a sorted list into groups where its key changes, and gives the number of groups. Their
 * items are numbered from `first`. */
static size_t find_groups(const sp_comparer *it, const sp_sort_item *all, size_t count,
                          uint32_t first, sp_list *groups)
{
    size_t made = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || sp_precedes(it, all[i - 1], all[i]))
            groups[made++] = (sp_list){.first = first + i};
        groups[made - 1].count++;
    }
    return made;
}

/* Sorts groups by where their first items were in the input. `rows` has that position for each
 * item. */
static void order_by_arrival(sp_list *groups, size_t count, const uint32_t *rows)
{
    for (size_t next = 1; next < count; next++) {
        sp_list one = groups[next];
        size_t at = next;
        for (; at > 0 && rows[one.first] < rows[groups[at - 1].first]; at--)
            groups[at] = groups[at - 1];
        groups[at] = one;
    }
}

/* Groups the pairs of each inline list by key. */
static void group(sp_site *site)
{
    sp_machine *m = site->m;
    const sp_ty *key = sp_pair_of(site)->parts[0];
    const sp_type *value = sp_pair_of(site)->parts[1]->storage;
    sp_comparer it = sp_comparer_for(site, key, site->args[0]->items);
    sp_list *lists = sp_result(site)->lists;
    size_t longest, count = 0;
    size_t total = sp_count_items(site, &longest);
    uint32_t *order = SP_ARRAY(m, uint32_t, total);
    sp_list *groups = SP_ARRAY(m, sp_list, total);
    sp_mark mark = m->top;
    sp_sort_item *all = SP_ARRAY(m, sp_sort_item, 2 * longest);
    for (uint32_t row = 0, at = 0; row < site->rows; row++) {
        sp_list list = site->args[0]->lists[row];
        sp_sort_inline(&it, list, all);
        for (uint32_t i = 0; i < list.count; i++)
            order[at + i] = all[i].row;
        size_t made = find_groups(&it, all, list.count, at, groups + count);
        if (sp_variant(site) == OF_A_MAP && made <= SP_FEW_KEYS)
            order_by_arrival(groups + count, made, order);
        lists[row] = (sp_list){(uint32_t)count, (uint32_t)made, NULL};
        count += made;
        at += list.count;
    }
    sp_release_to(m, mark);
    uint32_t *heads = SP_ARRAY(m, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        heads[i] = order[groups[i].first];
    size_t width = sp_width(key);
    sp_column *columns = SP_ARRAY(m, sp_column, width + 1);
    memcpy(columns, sp_gather_rows(m, key->storage, it.items->columns, heads, count),
           width * sizeof *columns);
    sp_column *values = sp_gather_rows(m, value, it.items->columns + width, order, total);
    columns[width] = (sp_column){.lists = groups, .items = sp_batch_of(m, value, total, values)};
    site->result->items = sp_batch_of(m, site->node->made_type->parts[0]->storage, count, columns);
}

/* The first item under each key, of lists in memory. */
static void firsts(sp_site *site)
{
    sp_machine *m = site->m;
    const sp_ty *key = sp_pair_of(site)->parts[0];
    const sp_type *value = sp_pair_of(site)->parts[1]->storage;
    sp_comparer it = sp_comparer_for(site, key, site->args[0]->items);
    sp_list *lists = sp_result(site)->lists;
    size_t longest, count = 0;
    uint32_t *kept = SP_ARRAY(m, uint32_t, sp_count_items(site, &longest));
    sp_mark mark = m->top;
    sp_sort_item *all = SP_ARRAY(m, sp_sort_item, 2 * longest);
    bool *is_first = SP_ARRAY(m, bool, longest);
    for (size_t row = 0; row < site->rows; row++) {
        sp_list list = site->args[0]->lists[row];
        sp_sort_inline(&it, list, all);
        for (size_t i = 0; i < list.count; i++)
            is_first[all[i].row - list.first] = i == 0 || sp_precedes(&it, all[i - 1], all[i]);
        size_t start = count;
        for (uint32_t i = 0; i < list.count; count += is_first[i++])
            kept[count] = list.first + i;
        lists[row] = (sp_list){(uint32_t)start, (uint32_t)(count - start), NULL};
    }
    sp_release_to(m, mark);
    site->result->items = sp_batch_of(
        m, value, count, sp_gather_rows(m, value, it.items->columns + sp_width(key), kept, count));
}

#define GROUPS ": List[(K, List[A])]"

static const sp_method methods[] = {
    /* In order of key, and each key's values in the order that they came. */
    {"Iterable[(K, A)]", "$groups", ": List[(K, List[A])]",
     .body = "val all = this.$keyed; if (all.$isStored) all.$groupsStored else all.$groupsInline"},
    {"Iterable[(K, A)]", "$keyed", ": List[(K, A)]",
     .body = "this.map(p => (p._1.$canonical, p._2))"},
    {"Iterable[(K, A)]", "$numberedGroups", ": List[(K, List[(A, Int)])]",
     .body = "this.zipWithIndex.map(p => (p._1._1, (p._1._2, p._2))).$groupsStored"},
    {"Iterable[(K, A)]", "$groupsStored", ": List[(K, List[A])]",
     .body =
         "val all = this.$sort\n"
         "val starts = all.indices.filter(i => i == 0 || all(i - 1)._1.$compare(all(i)._1) != 0)\n"
         "starts.zip(starts.drop(1) :+ all.size).map { case (first, end) =>\n"
         "  (all(first)._1, all.slice(first, end).map(_._2))\n"
         "}"},
    /* The groups, in the order that a Map keeps: see SP_FEW_KEYS. */
    {"Iterable[(K, V)]", "$table", ": List[(K, List[V])]",
     .body = "val all = this.$keyed\n"
             "if (!all.$isStored) all.$tableInline else {\n"
             "  val groups = all.$numberedGroups\n"
             "  (if (groups.size > 4) groups else groups.sortBy(_._2.head._2))\n"
             "    .map(g => (g._1, g._2.map(_._1)))\n"
             "}"},
    {"Iterable[(K, A)]", "$groupsInline", GROUPS, .kernel = group, .variant = OF_KEYS},
    {"Iterable[(K, A)]", "$tableInline", GROUPS, .kernel = group, .variant = OF_A_MAP},
    {"Iterable[(K, A)]", "$firstsInline", ": List[A]", .kernel = firsts},
};

SP_TABLE(sp_group_table, "Collections", methods);
