/* script/library/order.c: sorting and searching, for collections of (key, item) pairs. */

#include "script/library/library.h"
#include "shuffle/sort_list.h"

enum { INSERTION_MAX = 8, COUNTING_MAX = 32, RADIX_MIN = 256 };

/* Variants of sort. */
enum { BY_LAMBDA, BY_KEY, BY_ITSELF };

/* Orders of groups. */
enum { OF_KEYS, OF_A_MAP };

typedef struct ranking {
    sp_site *site;
    const sp_batch *items;
    const spill_order *by;
    size_t by_count;
    bool prefix_decides;
    const sp_node *less; /* decides instead */
    const sp_frame *frame;
} ranking;

/* The prefix orders most pairs without a look at the items. */
typedef struct ranked {
    uint64_t prefix;
    uint32_t row;
} ranked;

static ranking ranking_of(sp_site *site, const sp_ty *key)
{
    spill_order *by = SP_ARRAY(site->m, spill_order, sp_width(key));
    size_t count = (size_t)(sp_ty_order(key, 0, false, by) - by);
    sp_kind kind = count == 1 ? key->storage->fields[0]->kind : SP_STRING;
    return (ranking){site, .by = by, .by_count = count,
                     .prefix_decides = kind == SP_LONG || kind == SP_DOUBLE};
}

static const sp_ty *pair_of(const sp_site *site)
{
    return sp_arg_type(site, 0)->parts[0];
}

static int compare(const ranking *it, const sp_batch *a, size_t a_row, const sp_batch *b,
                   size_t b_row)
{
    for (const spill_order *by = it->by; by < it->by + it->by_count; by++) {
        int order = sp_compare_field(a, a_row, b, b_row, by->field);
        if (order != 0)
            return by->descending ? -order : order;
    }
    return 0;
}

SP_INLINE uint64_t prefix_of(const sp_column *column, sp_kind kind, size_t row)
{
    if (kind == SP_STRING)
        return __builtin_bswap64(
            sp_load_short(column->strings[row].ptr, sp_min(column->strings[row].len, 8)));
    if (kind != SP_LONG && kind != SP_DOUBLE)
        return 0;
    return (uint64_t)(kind == SP_LONG ? column->longs[row] : sp_double_rank(column->doubles[row])) ^
           UINT64_C(1) << 63;
}

static void rank(const ranking *it, uint32_t first, size_t count, ranked *all)
{
    sp_kind kind = it->by_count > 0 ? it->items->type->fields[0]->kind : SP_BOOL;
    uint64_t flip = it->by_count > 0 && it->by->descending ? UINT64_MAX : 0;
    for (uint32_t i = 0; i < count; i++)
        all[i] = (ranked){prefix_of(it->items->columns, kind, first + i) ^ flip, first + i};
}

static bool ask_lambda(const ranking *it, size_t a, size_t b)
{
    sp_machine *m = it->site->m;
    sp_mark mark = m->top;
    const sp_frame *frame = it->frame;
    for (size_t i = 0; i < 2; i++)
        frame = sp_bind(m, frame, it->less->kids[i]->variable,
                        sp_slice(m, it->items->type, it->items->columns, i == 0 ? a : b));
    bool less = *sp_eval(m, sp_last(it->less), frame)->bools;
    sp_release_to(m, mark);
    return less;
}

SP_INLINE bool precedes(const ranking *it, ranked a, ranked b)
{
    if (it->prefix_decides || a.prefix != b.prefix)
        return a.prefix < b.prefix;
    return it->less != NULL ? ask_lambda(it, a.row, b.row)
                            : compare(it, it->items, a.row, it->items, b.row) < 0;
}

/* Stable. Not qsort, out of which a lambda that fails could not jump. */
static void merge_sort(const ranking *it, ranked *all, size_t count, ranked *spare)
{
    for (size_t next = 1; count <= INSERTION_MAX && next < count; next++) {
        ranked one = all[next];
        size_t at = next;
        for (; at > 0 && precedes(it, one, all[at - 1]); at--)
            all[at] = all[at - 1];
        all[at] = one;
    }
    if (count <= INSERTION_MAX)
        return;
    size_t half = count / 2;
    merge_sort(it, all, half, spare);
    merge_sort(it, all + half, count - half, spare);
    if (!precedes(it, all[half], all[half - 1]))
        return;
    sp_must(it->site->m, sp_keep_going(it->site->m->env));
    memcpy(spare, all, half * sizeof *all);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        bool takes_right = right < count && precedes(it, all[right], spare[left]);
        all[to] = takes_right ? all[right] : spare[left];
        right += takes_right;
        left += !takes_right;
    }
}

/* Each item's place is the number of those before it, which takes no branch to mispredict. */
static void counting_sort(ranked *all, size_t count, ranked *spare)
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

static void radix_sort(ranked *all, size_t count, ranked *spare)
{
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= all[i].prefix ^ all->prefix;
    ranked *from = all, *to = spare;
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
        ranked *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != all)
        memcpy(all, from, count * sizeof *all);
}

/* all has room for twice the list. */
static void sort_list(const ranking *it, sp_list list, ranked *all)
{
    size_t count = list.count;
    rank(it, list.first, count, all);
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

/* How many items the lists have in memory. Sets the most that one has. */
static size_t measure(const sp_site *site, size_t *longest)
{
    const sp_list *lists = site->args[0]->lists;
    size_t total = *longest = 0;
    for (size_t row = 0; row < site->rows; row++) {
        total += lists[row].count;
        *longest = sp_max(*longest, lists[row].count);
    }
    return total;
}

static const sp_stored_list *sort_stored(const ranking *it, const sp_stored_list *list)
{
    sp_machine *m = it->site->m;
    if (it->less != NULL)
        sp_raise(it->site,
                 "sortWith needs its collection in memory; use sortBy, or allow more memory");
    sp_stored_list *sorted = SP_ARRAY(m, sp_stored_list, 1);
    sorted->store = sp_list_store(m);
    sp_must(m, sp_sort_list(m->env, it->items->type, it->by, it->by_count, list,
                            4 * sp_list_bytes_max(m), sorted->store, &sorted->items));
    return sorted;
}

static void sort(sp_site *site)
{
    sp_machine *m = site->m;
    ranking it = sp_variant(site) == BY_LAMBDA ? (ranking){site, .less = site->node->kids[1]}
                 : sp_variant(site) == BY_KEY
                     ? ranking_of(site, pair_of(site)->parts[0])
                     : ranking_of(site, sp_last(site->node->kids[1])->type);
    it.items = site->args[0]->items;
    sp_list *lists =
        memcpy(sp_result(site)->lists, site->args[0]->lists, site->rows * sizeof *lists);
    size_t longest;
    size_t total = measure(site, &longest);
    uint32_t *order = SP_ARRAY(m, uint32_t, total);
    sp_mark mark = m->top;
    ranked *all = SP_ARRAY(m, ranked, 2 * longest);
    for (uint32_t row = 0, at = 0; row < site->rows; at += lists[row++].count) {
        sp_list list = lists[row];
        it.frame = it.less != NULL ? sp_narrow(m, site->frame, &row, 1) : NULL;
        sort_list(&it, list, all);
        for (uint32_t i = 0; i < list.count; i++)
            order[at + i] = all[i].row;
        lists[row].first = at;
    }
    sp_release_to(m, mark);
    for (size_t row = 0; row < site->rows; row++)
        lists[row].stored = lists[row].stored != NULL ? sort_stored(&it, lists[row].stored) : NULL;
    site->result->items =
        sp_batch_of(m, it.items->type, total,
                    sp_gather_rows(m, it.items->type, it.items->columns, order, total));
}

/* Items that are their own keys are sorted as they are, and not as pairs. */
static sp_node *pair_with_keys(sp_compiler *c, sp_node *call)
{
    const sp_node *key = call->kids[1];
    const sp_type *item = key->kids[0]->type->storage;
    /* Sorting takes too many times the size of a Boolean. */
    if (sp_is_just(sp_last(key), key->kids[0]) && item->width > 0 &&
        item->fields[0]->kind != SP_BOOL)
        return call;
    return sp_expand(c, "a.map(x => (b(x), x)).$sort.map(_._2)", call->kids[0], call->kids[1]);
}

/* Cuts a sorted list where its key changes, and gives the number of groups. Their items are
 * numbered from `first`. */
static size_t cut_groups(const ranking *it, const ranked *all, size_t count, uint32_t first,
                         sp_list *groups)
{
    size_t made = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || precedes(it, all[i - 1], all[i]))
            groups[made++] = (sp_list){.first = first + i};
        groups[made - 1].count++;
    }
    return made;
}

/* rows has the row of each item. */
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

/* Of lists in memory. */
static void group(sp_site *site)
{
    sp_machine *m = site->m;
    const sp_ty *key = pair_of(site)->parts[0];
    const sp_type *value = pair_of(site)->parts[1]->storage;
    ranking it = ranking_of(site, key);
    it.items = site->args[0]->items;
    sp_list *lists = sp_result(site)->lists;
    size_t longest, count = 0;
    size_t total = measure(site, &longest);
    uint32_t *order = SP_ARRAY(m, uint32_t, total);
    sp_list *groups = SP_ARRAY(m, sp_list, total);
    sp_mark mark = m->top;
    ranked *all = SP_ARRAY(m, ranked, 2 * longest);
    for (uint32_t row = 0, at = 0; row < site->rows; row++) {
        sp_list list = site->args[0]->lists[row];
        sort_list(&it, list, all);
        for (uint32_t i = 0; i < list.count; i++)
            order[at + i] = all[i].row;
        size_t made = cut_groups(&it, all, list.count, at, groups + count);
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
    const sp_ty *key = pair_of(site)->parts[0];
    const sp_type *value = pair_of(site)->parts[1]->storage;
    ranking it = ranking_of(site, key);
    it.items = site->args[0]->items;
    sp_list *lists = sp_result(site)->lists;
    size_t longest, count = 0;
    uint32_t *kept = SP_ARRAY(m, uint32_t, measure(site, &longest));
    sp_mark mark = m->top;
    ranked *all = SP_ARRAY(m, ranked, 2 * longest);
    bool *is_first = SP_ARRAY(m, bool, longest);
    for (size_t row = 0; row < site->rows; row++) {
        sp_list list = site->args[0]->lists[row];
        sort_list(&it, list, all);
        for (size_t i = 0; i < list.count; i++)
            is_first[all[i].row - list.first] = i == 0 || precedes(&it, all[i - 1], all[i]);
        size_t start = count;
        for (uint32_t i = 0; i < list.count; count += is_first[i++])
            kept[count] = list.first + i;
        lists[row] = (sp_list){(uint32_t)start, (uint32_t)(count - start), NULL};
    }
    sp_release_to(m, mark);
    site->result->items = sp_batch_of(
        m, value, count, sp_gather_rows(m, value, it.items->columns + sp_width(key), kept, count));
}

typedef struct contest {
    sp_consumer consumer;
    ranking ranking;
    sp_consumer *next;
    sp_builder *leader; /* the best item so far of the last chunk's last row, or none */
    uint32_t owner;
} contest;

static void declare_leader(contest *it)
{
    if (it->leader->batch.rows > 0)
        it->next->take(it->next, (sp_items){1, &it->owner, it->leader->batch.columns, false});
    sp_builder_clear(it->leader);
}

static void compete(sp_consumer *consumer, sp_items items)
{
    contest *it = (contest *)consumer;
    sp_machine *m = consumer->site->m;
    const sp_batch *leader = &it->leader->batch;
    sp_batch batch = {leader->type, items.count, items.columns};
    uint32_t *winners = SP_ARRAY(m, uint32_t, items.count);
    uint32_t *owners = SP_ARRAY(m, uint32_t, items.count);
    size_t count = 0;
    it->ranking.items = &batch;
    ranked *all = SP_ARRAY(m, ranked, items.count);
    rank(&it->ranking, 0, items.count, all);
    for (size_t i = 0; i < items.count; count++) {
        ranked best = all[i];
        owners[count] = items.owners[i];
        for (i++; i < items.count && items.owners[i] == owners[count]; i++) {
            uint64_t wins = -(uint64_t)precedes(&it->ranking, all[i], best);
            best.prefix ^= (best.prefix ^ all[i].prefix) & wins;
            best.row ^= (best.row ^ all[i].row) & (uint32_t)wins;
        }
        winners[count] = best.row;
    }
    bool continues = leader->rows > 0 && it->owner == *owners;
    size_t first = continues && compare(&it->ranking, &batch, *winners, leader, 0) >= 0;
    if (first == count)
        return;
    if (continues && first == 0)
        sp_builder_clear(it->leader);
    declare_leader(it);
    if (--count > first)
        it->next->take(it->next, (sp_items){count - first, owners + first,
                                            sp_gather_rows(m, batch.type, batch.columns,
                                                           winners + first, count - first),
                                            items.lasting});
    it->owner = owners[count];
    sp_must(m, sp_builder_copy(it->leader, &batch, winners[count], 1));
}

static void least(sp_site *site, sp_consumer *next)
{
    contest it = {{compete, site, NULL},
                  ranking_of(site, pair_of(site)->parts[0]),
                  next,
                  .leader = sp_lend_builder(site->m, pair_of(site)->storage)};
    sp_each(site->m, site->node->kids[0], site->frame, &it.consumer);
    declare_leader(&it);
}

#define GROUPS ": List[(K, List[A])]"

static const sp_method methods[] = {
    {"Iterable[A]", "sorted", "(implicit ord: Ordering[A]): Self[A]",
     .body = "this.sortBy(x => ord(x))"},
    {"Iterable[A]", "sortBy", "(f: A => K)(implicit ord: Ordering[K]): Self[A]",
     .body = "this.$sortBy(x => ord(f(x)))"},
    {"Iterable[A]", "sortWith", "(less: (A, A) => Boolean): Self[A]", .kernel = sort},
    {"Iterable[A]", "minByOption", "(f: A => K)(implicit ord: Ordering[K]): Option[A]",
     .body = "this.map(x => (ord(f(x)), x)).$least.map(_._2)"},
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

    {NULL, "Ordering", "[O]: Ordering[O]", .body = "(x: O) => x"},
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
    {NULL, "Ordering.fromLessThan", "", .refusal = "; use Ordering.by, or sortWith"},
    {"Ordering[A]", "reverse", ": Ordering[A]", .body = "(x: A) => $reversed(this(x))"},
    {"Ordering[A]", "on", "[B](f: B => A): Ordering[B]", .body = "(x: B) => this(f(x))"},
    {"Ordering[A]", "orElseBy", "(f: A => O): Ordering[A]", .body = "(x: A) => (this(x), f(x))"},

    {NULL, "$reversed", "(key: A): Reversed[A]", .body = "key"},
    {"Iterable[A]", "$sortBy", "(key: A => K): Iterable[A]", .kernel = sort,
     .rewrite = pair_with_keys, .variant = BY_ITSELF},
    {"Iterable[(K, A)]", "$sort", ": Iterable[(K, A)]", .kernel = sort, .variant = BY_KEY},
    {"Iterable[(K, A)]", "$groupsInline", GROUPS, .kernel = group, .variant = OF_KEYS},
    {"Iterable[(K, A)]", "$tableInline", GROUPS, .kernel = group, .variant = OF_A_MAP},
    {"Iterable[(K, A)]", "$firstsInline", ": List[A]", .kernel = firsts},
    {"Iterable[(K, A)]", "$least", ": Iterable[(K, A)]", .producer = least, .streams = true},
    /* Of a Set or a Map. */
    {"Iterable[A]", "$indexOfKey", "(key: K): Int", .kernel = sp_index_of_key},
};

SP_TABLE(sp_order_table, "Collections", methods);
