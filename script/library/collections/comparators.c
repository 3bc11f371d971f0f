/* script/library/collections/comparators.c: Orderings that compare two values, and the sorts by
 * them.
 *
 * An Ordering is a function from a value to its key. One that has only a `compare` gives a
 * Compared, which is the comparing object beside the value, or Unit beside a Comparable. So it can
 * be reversed, or be part of a tuple, as any other. But its key has no bytes that sort, so each
 * sort has a second way, in script/library/scala/orderings.scala, which never stores such a key.
 * Most comparisons only order by some fields, and those fields are then taken as the key.
 */
#include "script/library/collections/compared_fields.h"
#include "script/library/method/method.h"

static bool is_compared(const sp_ty *key)
{
    bool found = key->kind == SP_TY_WRAPPER && sp_is(key->name, "Compared");
    for (size_t i = 0; !found && sp_ty_has(key, SP_TY_WRAPPER) && i < key->count; i++)
        found = is_compared(key->parts[i]);
    return found;
}

static const char *tuple_order(sp_compiler *c, size_t count)
{
    const char *code = "0";
    for (size_t i = count; i > 0; i--)
        code = sp_text(c, "{ val order = $order(a._%zu, b._%zu); if (order != 0) order else %s }",
                       i, i, code);
    return code;
}

static const char *order_of(sp_compiler *c, const sp_ty *key)
{
    if (key->kind == SP_TY_WRAPPER && sp_is(key->name, "Compared"))
        return sp_ty_is_unit(key->parts[0]) ? "a.$compared.compareTo(b.$compared)"
                                            : "a.$comparator.compare(a.$compared, b.$compared)";
    if (key->kind == SP_TY_WRAPPER && sp_is(key->name, "Reversed"))
        return "$order(b.$content, a.$content)";
    switch (key->kind) {
    case SP_TY_TUPLE:
        return tuple_order(c, key->count);
    case SP_TY_OPTION:
        return "if (a.isEmpty || b.isEmpty) a.size - b.size else $order(a.get, b.get)";
    case SP_TY_INT:
    case SP_TY_LONG:
        return "if (a < b) -1 else if (a > b) 1 else 0";
    case SP_TY_CHAR:
    case SP_TY_STRING:
        return "a.compare(b)";
    default:
        return "a.$compare(b)";
    }
}

static sp_node *compare_keys(sp_compiler *c, sp_node *call)
{
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    sp_node *a = sp_keep(c, block, call->kids[0], false);
    sp_node *b = sp_keep(c, block, call->kids[1], false);
    return sp_end_block(c, block, sp_expand(c, order_of(c, a->type), a, b));
}

/* An Ordering like this one whose keys have bytes that sort, or NULL. A comparison may pass over
 * a null that reading a key would not. */
static sp_node *with_plain_keys(sp_compiler *c, sp_node *ordering)
{
    const sp_ty *type = sp_last(ordering)->type;
    if (!is_compared(type))
        return ordering;
    if (sp_has_null_strings(c))
        return NULL;
    sp_node *x = sp_variable_new(c, (sp_variable){.type = type});
    sp_node *y = sp_variable_new(c, (sp_variable){.type = type});
    sp_node *key = sp_compared_fields(c, sp_expand(c, "$order(a, b)", x, y), x, y);
    if (key == NULL)
        return NULL;
    sp_node *block = sp_node_new(c, SP_NODE_BLOCK, NULL);
    sp_node_add(c, block, sp_let(c, x->variable, sp_last(ordering)));
    return sp_with_last(c, ordering, sp_end_block(c, block, key));
}

/* Expands one of two snippets, by whether the call's first argument gives compared keys. */
static sp_node *choose_sort(sp_compiler *c, sp_node *call, const char *by_bytes,
                            const char *by_comparing)
{
    sp_node *plain = with_plain_keys(c, call->kids[1]);
    call->kids[1] = plain != NULL ? plain : call->kids[1];
    return sp_expand_call(c, call, plain != NULL ? by_bytes : by_comparing);
}

static sp_node *sort_list(sp_compiler *c, sp_node *call)
{
    return choose_sort(c, call, "a.$sortBy(b)", "a.$sortCompared(b)");
}

static sp_node *least_item(sp_compiler *c, sp_node *call)
{
    const sp_type *key = sp_last(call->kids[1])->type->storage;
    bool may_be_shared = call->kids[0]->kind == SP_NODE_VARIABLE && call->flags == 0 &&
                         key->width == 1 && key->fields[0]->kind <= SP_DOUBLE;
    return choose_sort(c, call,
                       sp_text(c, "%s a.map(x => (b(x), x)).$least.map(_._2)",
                               may_be_shared ? "if (a.$isShared) a.$leastOfShared(b) else" : ""),
                       "a.reduceOption((x, y) => if ($order(b(y), b(x)) < 0) y else x)");
}

static sp_node *sort_pairs(sp_compiler *c, sp_node *call)
{
    return choose_sort(c, call, "a.$sort(p => b(p._1), true, c)",
                       "val pairs = a\n"
                       "val count = if (c == $inherited) pairs.getNumPartitions max 1 else c\n"
                       "SampleSort.byKey(pairs, count)(b)");
}

static sp_node *sort_records(sp_compiler *c, sp_node *call)
{
    return choose_sort(c, call, "a.$sort(x => b(c(x)), d, e)",
                       "a.keyBy(c).$sortPairsCompared(b, d, e).values");
}

static sp_node *sort_by_key(sp_compiler *c, sp_node *call)
{
    return choose_sort(c, call, "a.$sort(p => b(p._1), c, d)", "a.$sortPairsCompared(b, c, d)");
}

static sp_node *best_records(sp_compiler *c, sp_node *call)
{
    return choose_sort(c, call, "a.$best(b, c, d).$fetch", "a.$bestCompared(b, c, d)");
}

static int64_t bytes_of(const sp_column *lists, size_t row)
{
    sp_list list = lists->lists[row];
    return (int64_t)(list.stored != NULL ? list.stored->items.bytes
                                         : sp_rows_bytes(lists->items->type, lists->items->columns,
                                                         list.first, list.count));
}

SP_KERNEL(is_stored, bools, a.lists[i].stored != NULL)
SP_KERNEL(list_bytes, longs, bytes_of(&a, i))

#define ORDERING "Ordering[A]"
#define TWO "(x: A, y: A)"
#define PAIRS "RDD[(K, V)]"
#define SORTING "ascending: Boolean, numPartitions: Int)"

static const sp_method methods[] = {
    {NULL, "Ordering.fromLessThan", "[A](less: (A, A) => Boolean): Ordering[A]",
     .body = "new Comparator[A] {\n"
             "  def compare(x: A, y: A): Int = if (less(x, y)) -1 else if (less(y, x)) 1 else 0\n"
             "}"},
    {ORDERING, "compare", TWO ": Int", .body = "$order(this(x), this(y))"},
    {ORDERING, "lt", TWO ": Boolean", .body = "$order(this(x), this(y)) < 0"},
    {ORDERING, "lteq", TWO ": Boolean", .body = "$order(this(x), this(y)) <= 0"},
    {ORDERING, "gt", TWO ": Boolean", .body = "$order(this(x), this(y)) > 0"},
    {ORDERING, "gteq", TWO ": Boolean", .body = "$order(this(x), this(y)) >= 0"},
    {ORDERING, "equiv", TWO ": Boolean", .body = "$order(this(x), this(y)) == 0"},
    {ORDERING, "min", TWO ": A", .body = "if (this.lteq(x, y)) x else y"},
    {ORDERING, "max", TWO ": A", .body = "if (this.gteq(x, y)) x else y"},
    {ORDERING, "orElse", "(other: Ordering[A]): Ordering[A]",
     .body = "(x: A) => (this(x), other(x))"},

    {"O", "compare", "(that: O): Int", .body = "$order(this, that)"},
    /* In `(a, b) compare (c, d)`, Scala makes a tuple of the arguments. */
    {"(A, B)", "compare", "(a: A, b: B): Int", .body = "this.compare((a, b))"},
    {"(A, B, C)", "compare", "(a: A, b: B, c: C): Int", .body = "this.compare((a, b, c))"},
    {NULL, "Integer.compare Long.compare Double.compare Float.compare Boolean.compare",
     "(x: O, y: O): Int", .body = "$order(x, y)"},
    /* Whoever gives an RDD's sortBy an Ordering must give it one of these too. */
    {NULL, "implicitly", ": Unit", .body = "()"},
    {NULL, "implicitly", "[A](implicit found: A): A", .body = "found"},
    {NULL, "classTag reflect.classTag", "[A]: Unit", .body = "()"},
    {NULL, "ClassTag reflect.ClassTag", "[A](of: Class): Unit", .body = "()"},
    {NULL, "ClassTag.Int ClassTag.Long ClassTag.Double", ": Unit", .body = "()"},

    {NULL, "$comparedBy", "(comparator: C, value: A): Compared[C, A]",
     .body = "(comparator, value)"},
    {"Compared[C, A]", "$comparator", ": C", .body = "this.$as[(C, A)]._1"},
    {"Compared[C, A]", "$compared", ": A", .body = "this.$as[(C, A)]._2"},
    {NULL, "$order", "(a: K, b: K): Int", .rewrite = compare_keys},
    {"Iterable[A]", "$isStored", ": Boolean", .kernel = is_stored},
    {"Iterable[A]", "$bytes", ": Long", .kernel = list_bytes},

    {"Iterable[A]", "$sortByKey", "(key: A => K): Iterable[A]", .rewrite = sort_list},
    {"Iterable[A]", "$leastByKey", "(key: A => K): Iterable[A]", .rewrite = least_item},
    {"Iterable[A]", "$sortCompared", "(ord: Ordering[A]): Iterable[A]",
     .body =
         "val items = this\n"
         "if (items.$isStored) items.sortWith(ord.lt(_, _)) else SampleSort.sorted(items)(ord)"},

    /* What `map` on a sorted map or a ListMap gives. */
    {"List[(K, V)]", "$sortedIfPairs", "", .body = "immutable.TreeMap.from(this)"},
    {"List[(K, V)]", "$listMapIfPairs", "", .body = "immutable.ListMap.from(this)"},
    {"List[A]", "$sortedIfPairs $listMapIfPairs", ": List[A]", .body = "this"},

    {"RDD[A]", "$sortRecords", "[K, B](key: K => B, f: A => K, " SORTING ": RDD[A]",
     .rewrite = sort_records},
    {PAIRS, "$sortByKey", "(key: K => B, " SORTING ": " PAIRS, .rewrite = sort_by_key},
    {PAIRS, "$sortPairs", "(key: K => B, numPartitions: Int): " PAIRS, .rewrite = sort_pairs},
    {PAIRS, "$sortPairsCompared", "(ord: Ordering[K], " SORTING ": " PAIRS,
     .body = "if (ascending) this.$sortPairs(ord, numPartitions)\n"
             "else this.$sortPairs(ord.reverse, numPartitions)"},
    {"RDD[A]", "$bestRecords", "(key: A => K, ascending: Boolean, count: Int): Array[A]",
     .rewrite = best_records},
    /* A worker holds twice the records that are asked for, so many of them take a sort instead. */
    {"RDD[A]", "$bestCompared", "(ord: Ordering[A], ascending: Boolean, count: Int): Array[A]",
     .body = "val order = Ordering.$directed(ord, ascending)\n"
             "if (count <= 0 || count > 1000) this.sortBy(x => x)(order).take(count)\n"
             "else this.mapPartitions(SampleSort.least(_, count)(order)).collect\n"
             "  .sorted(order).take(count)"},
    {NULL, "Ordering.$directed", "(ord: Ordering[A], ascending: Boolean): Ordering[A]",
     .body = "new Comparator[A] {\n"
             "  def compare(x: A, y: A): Int = if (ascending) ord.compare(x, y) else "
             "ord.compare(y, x)\n"
             "}"},
};

SP_TABLE(sp_comparator_table, "Collections", methods);
