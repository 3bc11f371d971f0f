/* script/library/collections/maps.c: Options, Sets and Maps, where they are not like any other
 * collection. */
#include "script/library/collections/lookup.h"
#include "script/library/method/method.h"

static const sp_method option_methods[] = {
    {NULL, "Some Option", "(value: A): Option[A]", .body = "List(value)"},
    {NULL, "Some", "(a: A, b: B): Option[(A, B)]", .body = "List((a, b))"},
    {NULL, "None Option.empty", ": Option[A]", .body = "List[A]()"},
    {NULL, "Option.when", "(condition: Boolean)(value: => A): Option[A]",
     .body = "if (condition) Some(value) else None"},
    {"Option[A]", "isDefined", ": Boolean", .body = "this.nonEmpty"},
    {"Option[A]", "get", ": A", .body = "if (this.isEmpty) $fail(\"get of None\"); this.$at(0)"},
    {"Option[A]", "getOrElse", "(default: => A): A",
     .body = "if (this.isEmpty) default else this.$at(0)"},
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
    {"Option[A]", "orNull toLeft toRight", "", .refusal = "; use getOrElse"},
};

SP_TABLE(sp_option_table, "Options", option_methods);

#define MAP "Map[K, V]"
#define SET "Set[A]"

static const sp_method map_methods[] = {
    {NULL, "Map", "(entries: (K, V)*): Map[K, V]", .body = "entries.toMap"},
    {NULL, "Map.empty", ": Map[K, V]", .body = "List[(K, V)]()"},
    {"Iterable[(K, V)]", "toMap", ": Map[K, V]", .body = "this.$table.map(p => (p._1, p._2.last))"},
    {"Iterable[A]", "groupBy", "(f: A => K): Map[K, Self[A]]",
     .body = "this.toList.map(x => (f(x), x)).$table"},
    {"Iterable[A]", "groupMap", "(key: A => K)(f: A => B): Map[K, Self[B]]",
     .body = "this.map(x => (key(x), f(x))).$table"},
    {"Iterable[A]", "groupMapReduce", "(key: A => K)(f: A => B)(op: (B, B) => B): Map[K, B]",
     .body = "this.groupMap(key)(f).mapValues(_.reduce(op))"},
    {MAP, "get", "(key: K): Option[V]",
     .body = "this.toList.lift(this.$indexOfKey(key.$canonical)).map(_._2)"},
    {MAP, "getOrElse", "(key: K, default: => V): V",
     .body = "val i = this.$indexOfKey(key.$canonical); if (i < 0) default else this.$at(i)._2"},
    {MAP, "apply", "(key: K): V",
     .body = "this.getOrElse(key, $fail(\"the Map has no key \" + key.$shown.$preview))"},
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
    {MAP, "+", "(entries: (K, V)*): Map[K, V]", .body = "this ++ entries"},
    {MAP, "updated", "(key: K, value: V): Map[K, V]", .body = "this + ((key, value))"},
    {MAP, "updatedWith", "(key: K)(f: Option[V] => Option[V]): Map[K, V]",
     .body = "f(this.get(key)).fold(this - key)(this.updated(key, _))"},
    {MAP, "foreachEntry", "(f: (K, V) => Unit): Unit", .body = "this.foreach(e => f(e._1, e._2))"},
    {MAP, "- removed", "(key: K): Map[K, V]", .body = "this.filterKeys(_ != key)"},
    {MAP, "-- removedAll", "(keys: Iterable[K]): Map[K, V]",
     .body = "val gone = keys.toSet; this.filterKeys(!gone(_))"},
    {MAP, "withDefaultValue withDefault", "", .refusal = "; use getOrElse"},

    {NULL, "Set", "(items: A*): Set[A]", .body = "items.toSet"},
    {NULL, "Set.empty", ": Set[A]", .body = "List[A]()"},
    {"Iterable[A]", "toSet", ": Set[A]", .body = "this.map(x => (x, ())).$table.map(_._1)"},
    {SET, "contains apply", "(item: A): Boolean", .body = "this.$indexOfKey(item.$canonical) >= 0"},
    {SET, "filter withFilter", "(p: A => Boolean): Set[A]", .body = "this.toList.filter(p)"},
    {SET, "partition", "(p: A => Boolean): (Set[A], Set[A])", .body = "this.toList.partition(p)"},
    {SET, "+ incl", "(item: A): Set[A]", .body = "if (this(item)) this else this ++ List(item)"},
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

    /* Of a Set or a Map. */
    {"Iterable[A]", "$indexOfKey", "(key: K): Int", .kernel = sp_index_of_key},
};

SP_TABLE(sp_map_table, "Maps and Sets", map_methods);
