/* script/library/collections/order.c: Orderings, and sorting and finding extremes by them. */
#include "partition/compare.h"
#include "script/library/collections/sort_with.h"
#include "shuffle/sort/sort_list.h"

/* Variants of sort. */
enum { BY_LAMBDA, BY_KEY, BY_ITSELF };

static const sp_stored_list *sort_stored(sp_comparer it, sp_list list, uint32_t row)
{
    sp_machine *m = it.site->m;
    sp_stored_list *sorted = SP_ARRAY(m, sp_stored_list, 1);
    if (it.less != NULL) {
        it.frame = sp_narrow(m, it.site->frame, &row, 1);
        *sorted = sp_sort_stored_with(&it, list);
        return sorted;
    }
    sorted->store = sp_list_store(m);
    sp_must(m, sp_sort_list(m->env, it.items->type, it.by, it.by_count, list.stored,
                            sp_max(4 * sp_list_bytes_max(m), m->env->sizes.large_bytes),
                            sorted->store, &sorted->items));
    return sorted;
}

static void sort(sp_site *site)
{
    sp_machine *m = site->m;
    const sp_batch *items = site->args[0]->items;
    const sp_node *lambda = sp_last(site->node);
    sp_comparer it = sp_variant(site) == BY_LAMBDA
                         ? (sp_comparer){site, items, .less = lambda}
                         : sp_comparer_for(site,
                                           sp_variant(site) == BY_KEY ? sp_pair_of(site)->parts[0]
                                                                      : sp_last(lambda)->type,
                                           items);
    sp_list *lists =
        memcpy(sp_result(site)->lists, site->args[0]->lists, site->rows * sizeof *lists);
    size_t longest;
    size_t total = sp_count_items(site, &longest);
    uint32_t *order = SP_ARRAY(m, uint32_t, total);
    sp_mark mark = m->top;
    sp_sort_item *all = SP_ARRAY(m, sp_sort_item, 2 * longest);
    for (uint32_t row = 0, at = 0; row < site->rows; at += lists[row++].count) {
        sp_list list = lists[row];
        it.frame = it.less != NULL ? sp_narrow(m, site->frame, &row, 1) : NULL;
        sp_sort_inline(&it, list, all);
        for (uint32_t i = 0; i < list.count; i++)
            order[at + i] = all[i].row;
        lists[row].first = at;
    }
    sp_release_to(m, mark);
    for (uint32_t row = 0; row < site->rows; row++)
        lists[row].stored = lists[row].stored != NULL ? sort_stored(it, lists[row], row) : NULL;
    site->result->items =
        sp_batch_of(m, it.items->type, total,
                    sp_gather_rows(m, it.items->type, it.items->columns, order, total));
}

/* Items that are their own keys are sorted as they are, and not as pairs. */
static sp_node *pair_with_keys(sp_compiler *c, sp_node *call)
{
    const sp_node *key = call->kids[1];
    const sp_type *item = key->kids[0]->type->storage;
    /* Booleans are paired all the same, as the sort's memory would be too many times their size. */
    if (sp_is_alias_of(sp_last(key), key->kids[0]) && item->width > 0 &&
        item->fields[0]->kind != SP_BOOL)
        return call;
    return sp_expand(c, "a.map(x => (b(x), x)).$sort.map(_._2)", call->kids[0], call->kids[1]);
}

/* Finds the least item of each row's list. A list may go on in the next chunk, so the last row's
 * best item is held back. */
typedef struct minimum_search {
    sp_consumer consumer;
    sp_comparer comparer;
    sp_consumer *next;
    sp_builder *best_so_far; /* the best item so far of the last chunk's last row, or none */
    uint32_t owner;
} minimum_search;

static void emit_best(minimum_search *it)
{
    if (it->best_so_far->batch.rows > 0)
        it->next->take(it->next, (sp_items){1, &it->owner, it->best_so_far->batch.columns, false});
    sp_builder_clear(it->best_so_far);
}

static void find_minima(sp_consumer *consumer, sp_items items)
{
    minimum_search *it = (minimum_search *)consumer;
    sp_machine *m = consumer->site->m;
    const sp_batch *best_so_far = &it->best_so_far->batch;
    sp_batch batch = {best_so_far->type, items.count, .columns = items.columns};
    uint32_t *winners = SP_ARRAY(m, uint32_t, items.count);
    uint32_t *owners = SP_ARRAY(m, uint32_t, items.count);
    size_t count = 0;
    it->comparer.items = &batch;
    sp_sort_item *all = SP_ARRAY(m, sp_sort_item, items.count);
    sp_make_sort_items(&it->comparer, 0, items.count, all);
    const sp_comparer comparer = it->comparer;
    for (size_t i = 0; i < items.count; count++) {
        sp_sort_item best = all[i];
        uint32_t owner = owners[count] = items.owners[i];
        for (i++; i < items.count && items.owners[i] == owner; i++) {
            uint64_t wins = -(uint64_t)sp_precedes(&comparer, all[i], best);
            best.prefix ^= (best.prefix ^ all[i].prefix) & wins;
            best.row ^= (best.row ^ all[i].row) & (uint32_t)wins;
        }
        winners[count] = best.row;
    }
    bool continues = best_so_far->rows > 0 && it->owner == *owners;
    size_t first = continues && sp_compare_by(&it->comparer, &batch, *winners, best_so_far, 0) >= 0;
    if (first == count)
        return;
    if (continues && first == 0)
        sp_builder_clear(it->best_so_far);
    emit_best(it);
    if (--count > first)
        it->next->take(it->next, (sp_items){count - first, owners + first,
                                            sp_gather_rows(m, batch.type, batch.columns,
                                                           winners + first, count - first),
                                            items.lasting});
    it->owner = owners[count];
    sp_must(m, sp_builder_copy(it->best_so_far, &batch, winners[count], 1));
}

static void least(sp_site *site, sp_consumer *next)
{
    minimum_search it = {{find_minima, site, NULL},
                         sp_comparer_for(site, sp_pair_of(site)->parts[0], NULL),
                         next,
                         .best_so_far = sp_lend_builder(site->m, sp_pair_of(site)->storage)};
    sp_each(site->m, site->node->kids[0], site->frame, &it.consumer);
    emit_best(&it);
}

/* Whether all rows have the same list, and there are enough of them for least_of_shared. */
static void is_shared(sp_site *site)
{
    const sp_list *lists = site->args[0]->lists;
    size_t rows = site->rows;
    memset(sp_result(site)->bools,
           lists->count > 0 && lists->count < rows &&
               memcmp(lists, lists + 1, (rows - 1) * sizeof *lists) == 0,
           rows);
}

/* Finds each row's least item in such a list, as for the centre that is nearest to a point. The
 * key, which is one number, is computed for one item and all the rows at a time. */
static void least_of_shared(sp_site *site)
{
    sp_machine *m = site->m;
    const sp_node *lambda = site->node->kids[1];
    const sp_batch *items = site->args[0]->items;
    const sp_list list = *site->args[0]->lists;
    const size_t rows = site->rows;
    const sp_comparer order = sp_comparer_for(site, sp_last(lambda)->type, NULL);
    const bool is_real = sp_last(lambda)->type->storage->fields[0]->kind == SP_DOUBLE;
    const int64_t flip = order.by->descending ? -1 : 0;
    int64_t *least = SP_ARRAY(m, int64_t, rows);
    uint32_t *winners = SP_ARRAY(m, uint32_t, rows);
    for (size_t row = 0; row < rows; row++) {
        least[row] = INT64_MAX;
        winners[row] = list.first;
    }
    sp_mark mark = m->top;
    for (uint32_t i = list.first; i < list.first + list.count; i++, sp_release_to(m, mark)) {
        sp_column *item =
            sp_gather_rows(m, items->type, sp_slice(m, items->type, items->columns, i), NULL, rows);
        const sp_column keys =
            *sp_eval(m, sp_last(lambda), sp_bind_params(m, site->frame, lambda, item));
        for (size_t row = 0; row < rows; row++) {
            int64_t key = (is_real ? sp_double_rank(keys.doubles[row]) : keys.longs[row]) ^ flip;
            winners[row] ^= (winners[row] ^ i) & -(uint32_t)(key < least[row]);
            least[row] = key < least[row] ? key : least[row];
        }
    }
    sp_give_options(site, sp_gather_rows(m, items->type, items->columns, winners, rows),
                    memset(SP_ARRAY(m, bool, rows), true, rows));
}

static const sp_method methods[] = {
    {"Iterable[A]", "sorted", "(implicit ord: Ordering[A]): Self[A]",
     .body = "this.sortBy(x => ord(x))"},
    {"Iterable[A]", "sortBy", "(f: A => K)(implicit ord: Ordering[K]): Self[A]",
     .body = "this.$sortByKey(x => ord(f(x)))"},
    {"Iterable[A]", "sortWith", "(less: (A, A) => Boolean): Self[A]", .kernel = sort},
    {"Iterable[A]", "minByOption", "(f: A => K)(implicit ord: Ordering[K]): Option[A]",
     .body = "this.$leastByKey(x => ord(f(x)))"},
    {"Iterable[A]", "maxByOption", "(f: A => K)(implicit ord: Ordering[K]): Option[A]",
     .body = "this.minByOption(x => $reversed(ord(f(x))))"},
    {"Iterable[A]", "minOption", "(implicit ord: Ordering[A]): Option[A]",
     .body = "this.minByOption(x => ord(x))"},
    {"Iterable[A]", "maxOption", "(implicit ord: Ordering[A]): Option[A]",
     .body = "this.maxByOption(x => ord(x))"},
    {"Iterable[A]", "minBy", "(f: A => K)(implicit ord: Ordering[K]): A",
     .body = "this.minByOption(f)(ord).$orFail(\"min\")"},
    {"Iterable[A]", "maxBy", "(f: A => K)(implicit ord: Ordering[K]): A",
     .body = "this.maxByOption(f)(ord).$orFail(\"max\")"},
    {"Iterable[A]", "min", "(implicit ord: Ordering[A]): A", .body = "this.minBy(x => ord(x))"},
    {"Iterable[A]", "max", "(implicit ord: Ordering[A]): A", .body = "this.maxBy(x => ord(x))"},

    {NULL, "Ordering", "[A](implicit ord: Ordering[A]): Ordering[A]", .body = "ord"},
    {NULL, "Ordering.by", "[A, K](f: A => K)(implicit ord: Ordering[K]): Ordering[A]",
     .body = "(x: A) => ord(f(x))"},
    {NULL, "Ordering.Int", ": Ordering[Int]", .body = "Ordering[Int]"},
    {NULL, "Ordering.Long", ": Ordering[Long]", .body = "Ordering[Long]"},
    {NULL, "Ordering.Double Ordering.Double.TotalOrdering", ": Ordering[Double]",
     .body = "Ordering[Double]"},
    {NULL, "Ordering.String", ": Ordering[String]", .body = "Ordering[String]"},
    {NULL, "Ordering.Char", ": Ordering[Char]", .body = "Ordering[Char]"},
    {NULL, "Ordering.Tuple2", "[A, B](first: Ordering[A], second: Ordering[B]): Ordering[(A, B)]",
     .body = "(x: (A, B)) => (first(x._1), second(x._2))"},
    {"Ordering[A]", "reverse", ": Ordering[A]", .body = "(x: A) => $reversed(this(x))"},
    {"Ordering[A]", "on", "[B](f: B => A): Ordering[B]", .body = "(x: B) => this(f(x))"},
    {"Ordering[A]", "orElseBy", "(f: A => K)(implicit ord: Ordering[K]): Ordering[A]",
     .body = "(x: A) => (this(x), ord(f(x)))"},

    {NULL, "$reversed", "(key: A): Reversed[A]", .body = "key"},
    {"Iterable[A]", "$sortBy", "(key: A => K): Iterable[A]", .kernel = sort,
     .rewrite = pair_with_keys, .variant = BY_ITSELF},
    {"Iterable[(K, A)]", "$sort", ": Iterable[(K, A)]", .kernel = sort, .variant = BY_KEY},
    {"Iterable[A]", "$isShared", ": Boolean", .kernel = is_shared},
    {"Iterable[A]", "$leastOfShared", "(key: A => K): Iterable[A]", .kernel = least_of_shared,
     .views = true},
    {"Iterable[(K, A)]", "$least", ": Iterable[(K, A)]", .producer = least, .streams = true},
};

SP_TABLE(sp_order_table, "Collections", methods);
