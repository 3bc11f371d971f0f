/* script/library/collections/maps.c: Options, Sets and Maps, where they are not like any other
 * collection. */
#include "script/library/collections/lookup.h"
#include "script/library/method/method.h"

static const sp_method option_methods[] = {
    {NULL, "Some Some.apply new.Some", "(value: A): Option[A]", .body = "List(value)"},
    {NULL, "Option Option.apply", "(value: A): Option[A]",
     .body = "if ($isNull(value)) List[A]() else List(value)"},
    {NULL, "Some", "(a: A, b: B): Option[(A, B)]", .body = "List((a, b))"},
    {NULL, "None Option.empty", ": Option[A]", .body = "List[A]()"},
    {NULL, "Option.when", "(condition: Boolean)(value: => A): Option[A]",
     .body = "if (condition) Some(value) else None"},
    {"Option[A]", "isDefined", ": Boolean", .body = "this.nonEmpty"},
    {"Option[A]", "get", ": A",
     .body =
         "if (this.isEmpty) $failWith(\"NoSuchElementException\", \"get of None\"); this.$at(0)"},
    {"Option[A]", "getOrElse", "(default: => A): A",
     .body = "if (this.isEmpty) default else this.$at(0)"},
    /* The tuples keep an Int from becoming a Double, as the result is then an Any. */
    {"Option[A]", "getOrElse", "(default: => B)",
     .body = "(if (this.isEmpty) (default, ()) else (this.$at(0), ()))._1"},
    {"Option[A]", "orNull", "",
     .body = "val it = this; if (it.isEmpty) null else $mayBeNull(it.$at(0))"},
    {"Option[A]", "orElse", "(other: => Option[A]): Option[A]",
     .body = "if (this.isEmpty) other else this"},
    {"Option[A]", "fold", "(ifEmpty: => B)(f: A => B): B",
     .body = "if (this.isEmpty) ifEmpty else f(this.$at(0))"},
    {"Option[A]", "map", "(f: A => B): Option[B]", .body = "this.toList.map(f)"},
    {"Option[A]", "flatMap", "(f: A => Option[B]): Option[B]", .body = "this.toList.flatMap(f)"},
    {"Option[A]", "collect", "(pf: Partial[A, B]): Option[B]", .body = "this.flatMap(pf)"},
    {"Option[A]", "filter withFilter", "(p: A => Boolean): Option[A]",
     .body = "this.toList.filter(p)"},
    {"Option[A]", "filterNot", "(p: A => Boolean): Option[A]", .body = "this.filter(!p(_))"},
    {"Option[A]", "zip", "(that: Option[B]): Option[(A, B)]", .body = "this.toList.zip(that)"},
    {"Option[Option[A]]", "flatten", ": Option[A]", .body = "this.flatMap(x => x)"},
    {"Option[A]", "toRight", "(left: => B): Either[B, A]",
     .body = "if (this.isEmpty) Left[B, A](left) else Right[B, A](this.$at(0))"},
    {"Option[A]", "toLeft", "(right: => B): Either[A, B]", .body = "this.toRight(right).swap"},
};

SP_TABLE(sp_option_table, "Options", option_methods);

/* The VM adds in place. The vectors run the function on the two lists. */
static void merge(sp_site *site)
{
    const sp_node *slowly = site->node->kids[2];
    const sp_frame *frame = site->frame;
    for (size_t i = 0; i < 2; i++)
        frame = sp_bind(site->m, frame, slowly->kids[i]->variable, site->args[i]);
    site->result = sp_eval(site->m, sp_last(slowly), frame);
}

/* Scala sizes a hash table by this before it adds a collection, which decides the table's order. */
static sp_node *known_size(sp_compiler *c, sp_node *call)
{
    const sp_ty *type = call->kids[0]->type;
    bool is_known =
        type->kind != SP_TY_OBJECT && !sp_among(type->name, "List Seq Iterable Iterator");
    return sp_expand(c, is_known ? "a.size" : "-1", call->kids[0], NULL);
}

#define MAP "Map[K, V]"
#define SET "Set[A]"

static const sp_method map_methods[] = {
    {NULL, "Map HashMap", "(entries: (K, V)*): Map[K, V]", .body = "entries.toMap"},
    {NULL, "Map.empty HashMap.empty", ": Map[K, V]", .body = "List[(K, V)]()"},
    {"Iterable[(K, V)]", "toMap", ": Map[K, V]", .body = "this.$table.map(p => (p._1, p._2.last))"},
    {"Iterable[A]", "groupBy", "(f: A => K): Map[K, Self[A]]",
     .body = "this.toList.map(x => (f(x), x)).$table"},
    {"Iterable[A]", "groupMap", "(key: A => K)(f: A => B): Map[K, Self[B]]",
     .body = "this.map(x => (key(x), f(x))).$table"},
    {"Iterable[A]", "groupMapReduce", "(key: A => K)(f: A => B)(op: (B, B) => B): Map[K, B]",
     .body = "this.groupMap(key)(f).mapValues(_.reduce(op))"},
    {MAP, "toIterable toTraversable", ": Map[K, V]", .body = "this"},
    {MAP, "get", "(key: K): Option[V]",
     .body = "val i = this.$indexOfKey(key.$canonical); if (i < 0) None else Some(this.$at(i)._2)"},
    {MAP, "getOrElse", "(key: K, default: => V): V",
     .body = "val i = this.$indexOfKey(key.$canonical); if (i >= 0) this.$at(i)._2 else default"},
    {MAP, "getOrElse", "(key: K, default: => W)", .body = "this.get(key).getOrElse(default)"},
    {MAP, "apply", "(key: K): V",
     .body = "this.getOrElse(key, $failWith(\"NoSuchElementException\", \"the Map has no key \" + "
             "key.$shown.$preview))"},
    {MAP, "contains isDefinedAt", "(key: K): Boolean",
     .body = "this.$indexOfKey(key.$canonical) >= 0"},
    {MAP, "keys keySet", ": Set[K]", .body = "this.toList.map(_._1)"},
    {MAP, "values", ": Seq[V]", .body = "this.toList.map(_._2)"},
    {MAP, "keysIterator", ": Iterator[K]", .body = "this.keys"},
    {MAP, "valuesIterator", ": Iterator[V]", .body = "this.values"},
    {MAP, "view toMap", ": Map[K, V]", .body = "this"},
    {MAP, "mapValues", "(f: V => W): Map[K, W]", .body = "this.toList.map(p => (p._1, f(p._2)))"},
    {MAP, "transform", "(f: (K, V) => W): Map[K, W]",
     .body = "this.toList.map(p => (p._1, f(p._1, p._2)))"},
    {MAP, "filter withFilter", "(p: ((K, V)) => Boolean): Map[K, V]",
     .body = "this.toList.filter(p)"},
    {MAP, "filterKeys", "(p: K => Boolean): Map[K, V]", .body = "this.filter(e => p(e._1))"},
    {MAP, "partition", "(p: ((K, V)) => Boolean): (Map[K, V], Map[K, V])",
     .body = "this.toList.partition(p)"},
    {MAP, "++ concat", "(that: Iterable[(K, V)]): Map[K, V]",
     .body = "this.$merged(that)((a, b) => (a ++ b).toMap)"},
    {MAP, "+", "(entries: (K, V)*): Map[K, V]", .body = "this ++ entries"},
    {MAP, "updated", "(key: K, value: V): Map[K, V]", .body = "this + ((key, value))"},
    {MAP, "updatedWith", "(key: K)(f: Option[V] => Option[V]): Map[K, V]",
     .body = "f(this.get(key)).fold(this - key)(this.updated(key, _))"},
    {MAP, "foreachEntry", "(f: (K, V) => Unit): Unit", .body = "this.foreach(e => f(e._1, e._2))"},
    {MAP, "- removed", "(key: K): Map[K, V]", .body = "this.filterKeys(_ != key)"},
    {MAP, "-- removedAll", "(keys: Iterable[K]): Map[K, V]",
     .body = "val gone = keys.toSet; this.filterKeys(!gone(_))"},
    {MAP, "withDefaultValue withDefault", "", .refusal = "; use getOrElse"},

    {NULL, "Set HashSet", "(items: A*): Set[A]", .body = "items.toSet"},
    {NULL, "Set.empty HashSet.empty", ": Set[A]", .body = "List[A]()"},
    {"Iterable[A]", "toSet", ": Set[A]", .body = "this.map(x => (x, ())).$table.map(_._1)"},
    {SET, "toIterable toTraversable", ": Set[A]", .body = "this"},
    {SET, "contains apply", "(item: A): Boolean", .body = "this.$indexOfKey(item.$canonical) >= 0"},
    {SET, "filter withFilter", "(p: A => Boolean): Set[A]", .body = "this.toList.filter(p)"},
    {SET, "partition", "(p: A => Boolean): (Set[A], Set[A])", .body = "this.toList.partition(p)"},
    {SET, "++ concat", "(that: Iterable[A]): Set[A]",
     .body = "this.$merged(that)((a, b) => (a ++ b).toSet)"},
    {SET, "+ incl", "(item: A): Set[A]",
     .body = "if (this(item)) this else this.$included(List(item))((a, b) => (a ++ b).toSet)"},
    {SET, "- excl", "(item: A): Set[A]", .body = "this.filter(_ != item)"},
    {SET, "| union", "(that: Set[A]): Set[A]", .body = "this ++ that"},
    {SET, "& intersect", "(that: Set[A]): Set[A]", .body = "this.filter(that)"},
    {SET, "&~ diff", "(that: Set[A]): Set[A]", .body = "this.filter(!that(_))"},
    {SET, "-- removedAll", "(that: Iterable[A]): Set[A]", .body = "this.diff(that.toSet)"},
    {SET, "subsetOf", "(that: Set[A]): Boolean", .body = "this.forall(that)"},
    {SET, "subsets", "(size: Int): Iterator[Set[A]]",
     .body = "this.toList.combinations(size).map(_.toSet)"},
    {SET, "subsets", ": Iterator[Set[A]]", .body = "(0 to this.size).flatMap(this.subsets(_))"},
    {SET, "sorted sortBy sortWith reverse", "",
     .refusal = " on a Set, which has no order; use toList first"},
    {MAP, "sorted sortBy sortWith reverse", "",
     .refusal = " on a Map, which has no order; use toSeq first"},

    {SET, "$merged", "(that: Iterable[A])(slowly: (List[A], List[A]) => Set[A]): Set[A]",
     .kernel = merge},
    /* The same, for `+` alone. Its name tells script/library/rdd/gathering.c that the test around
     * it only saves time. */
    {SET, "$included", "(that: Iterable[A])(slowly: (List[A], List[A]) => Set[A]): Set[A]",
     .kernel = merge},
    {MAP, "$merged",
     "(that: Iterable[(K, V)])(slowly: (List[(K, V)], List[(K, V)]) => Map[K, V]): Map[K, V]",
     .kernel = merge},
    {"A", "$knownSize", ": Int", .rewrite = known_size},
    /* Of a Set or a Map. In the VM the index may be one that only $at understands. */
    {"Iterable[A]", "$indexOfKey", "(key: K): Int", .kernel = sp_index_of_key},
};

SP_TABLE(sp_map_table, "Maps and Sets", map_methods);
