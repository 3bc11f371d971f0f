/* script/library/collections/sequences.c: the methods of collections that are written in Scala. */
#include "script/library/method/method.h"

#define ALL "Iterable[A]"
#define PAIRS "Iterable[(A, B)]"

static const sp_method methods[] = {
    {NULL, "List", "(items: A*): List[A]", .body = "items"},
    {NULL, "Seq", "(items: A*): Seq[A]", .body = "items"},
    {NULL, "Array", "(items: A*): Array[A]", .body = "items"},
    {NULL, "Vector IndexedSeq", "(items: A*): Vector[A]", .body = "items"},
    {NULL, "Iterable", "(items: A*): Seq[A]", .body = "items"},
    {NULL, "Iterator", "(items: A*): Iterator[A]", .body = "items"},
    {NULL, "Iterator.single", "(item: A): Iterator[A]", .body = "List(item)"},
    {NULL, "Nil List.empty Seq.empty", ": List[A]", .body = "List[A]()"},
    {NULL, "Array.empty", ": Array[A]", .body = "List[A]()"},
    {NULL, "Vector.empty", ": Vector[A]", .body = "List[A]()"},
    {NULL, "Iterator.empty", ": Iterator[A]", .body = "List[A]()"},
    {NULL, "Iterator.range", "(start: Int, end: Int, step: Int = 1): Iterator[Int]",
     .body = "start.until(end, step)"},
    {NULL, "Iterator.from", "(start: Int, step: Int = 1): MutableIterator[Int]",
     .body = "MutableIterator.iterate(start)(_ + step)"},
    {NULL, "Iterator.iterate", "(start: A)(f: A => A): MutableIterator[A]",
     .body = "MutableIterator.iterate(start)(f)"},
    {NULL, "Iterator.continually", "(item: => A): MutableIterator[A]",
     .body = "MutableIterator.continually(item)"},
    {NULL, "Iterator.fill", "(n: Int)(item: => A): MutableIterator[A]",
     .body = "Iterator.continually(item).take(n)"},
    {NULL, "Iterator.tabulate", "(n: Int)(f: Int => A): MutableIterator[A]",
     .body = "Iterator.from(0).take(n).map(f)"},
    {NULL, "Iterator.unfold", "(start: S)(f: S => Option[(A, S)]): MutableIterator[A]",
     .body = "MutableIterator.unfold(start)(f)"},
    {NULL, "List.fill Seq.fill", "(n: Int)(item: => A): List[A]",
     .body = "(0 until n).map(i => item)"},
    {NULL, "Array.fill", "(n: Int)(item: => A): Array[A]", .body = "List.fill(n)(item)"},
    {NULL, "Array.fill", "(rows: Int, columns: Int)(item: => A): Array[Array[A]]",
     .body = "Array.fill(rows)(Array.fill(columns)(item))"},
    {NULL, "List.iterate Seq.iterate", "(start: A, length: Int)(f: A => A): List[A]",
     .body = "(1 until length).scanLeft(start)((last, i) => f(last)).take(length)"},
    {NULL, "List.concat Seq.concat", "(lists: Iterable[A]*): List[A]", .body = "lists.flatten"},
    {NULL, "Array.concat", "(arrays: Array[A]*): Array[A]", .body = "arrays.flatten"},
    {NULL, "Range.inclusive", "(start: Int, end: Int, step: Int = 1): Range",
     .body = "start.to(end, step)"},
    {NULL, "Vector.fill", "(n: Int)(item: => A): Vector[A]", .body = "List.fill(n)(item)"},
    {NULL, "List.tabulate Seq.tabulate", "(n: Int)(f: Int => A): List[A]",
     .body = "(0 until n).map(f)"},
    {NULL, "Array.tabulate", "(n: Int)(f: Int => A): Array[A]", .body = "(0 until n).map(f)"},
    {NULL, "Vector.tabulate", "(n: Int)(f: Int => A): Vector[A]", .body = "(0 until n).map(f)"},
    {NULL, "Range", "(start: Int, end: Int, step: Int = 1): Range",
     .body = "start.until(end, step)"},
    {NULL, "List.range Seq.range", "(start: I, end: I, step: I = 1): List[I]",
     .body = "start.until(end, step)"},
    {NULL, "Array.range", "(start: I, end: I, step: I = 1): Array[I]",
     .body = "start.until(end, step)"},

    {ALL, "toList", ": List[A]", .body = "this"},
    {ALL, "toSeq", ": Seq[A]", .body = "this"},
    {ALL, "toArray", ": Array[A]", .body = "this"},
    {ALL, "toVector toIndexedSeq", ": Vector[A]", .body = "this"},
    {ALL, "toIterable toTraversable view", ": Seq[A]", .body = "this"},
    {ALL, "iterator toIterator", ": Iterator[A]", .body = "this"},
    {ALL, "mkString", "(separator: String = \"\"): String",
     .body = "this.map(_.toString).$join(separator)"},
    {ALL, "mkString", "(start: String, separator: String, end: String): String",
     .body = "start + this.mkString(separator) + end"},
    {ALL, "toBuffer", ": mutable.ArrayBuffer[A]", .body = "mutable.ArrayBuffer.from(this)"},
    {ALL, "update par", "", .refusal = "; only an Array or a mutable collection can be changed"},

    {ALL, "lazyZip", "(that: Iterable[B]): Self[(A, B)]", .body = "this.zip(that)"},
    {"(A, B)", "zipped", "", .body = "val both = this; both._1.zip(both._2)"},
    {PAIRS, "zipped.map", "(f: (A, B) => C): Self[C]", .body = "this.map(p => f(p._1, p._2))"},
    {PAIRS, "zipped.flatMap", "(f: (A, B) => Iterable[C]): Self[C]",
     .body = "this.flatMap(p => f(p._1, p._2))"},
    {PAIRS, "zipped.foreach", "(f: (A, B) => Unit): Unit",
     .body = "this.foreach(p => f(p._1, p._2))"},
    {PAIRS, "zipped.forall", "(f: (A, B) => Boolean): Boolean",
     .body = "this.forall(p => f(p._1, p._2))"},
    {PAIRS, "zipped.exists", "(f: (A, B) => Boolean): Boolean",
     .body = "this.exists(p => f(p._1, p._2))"},
    {"Seq[A]", "clone", ": Self[A]", .body = "this"},
    {ALL, "reverseIterator", ": Iterator[A]", .body = "this.reverse"},
    {ALL, "sizeIs lengthIs", ": Int", .body = "this.size"},
    {ALL, "lengthCompare sizeCompare", "(length: Int): Int", .body = "this.size.compare(length)"},
    {ALL, "isEmpty", ": Boolean", .body = "this.size == 0"},
    {ALL, "nonEmpty", ": Boolean", .body = "this.size != 0"},
    {"Iterator[A]", "hasNext", ": Boolean", .body = "this.nonEmpty"},
    {ALL, "indices", ": Range", .body = "0 until this.size"},
    {ALL, "isDefinedAt", "(index: Int): Boolean", .body = "index >= 0 && index < this.size"},
    {ALL, "lift", "(index: Int): Option[A]",
     .body = "if (index >= 0 && index < this.size) Some(this(index)) else None"},
    {ALL, "head", ": A", .body = "this.$orFail(\"head\")"},
    {ALL, "last", ": A", .body = "this.$nonEmpty(\"last\")(this.size - 1)"},
    {ALL, "headOption", ": Option[A]", .body = "this.take(1)"},
    {ALL, "lastOption", ": Option[A]", .body = "this.takeRight(1)"},
    {ALL, "tail", ": Self[A]", .body = "this.$nonEmpty(\"tail\").drop(1)"},
    {ALL, "init", ": Self[A]", .body = "this.$nonEmpty(\"init\").dropRight(1)"},
    {ALL, "slice", "(from: Int, until: Int): Self[A]",
     .body = "val first = from max 0 min this.size\n"
             "val end = until min this.size max first\n"
             "if (this.$isStored) (first until end).map(this.$at(_)) else this.$sliceInline(first, "
             "end)"},
    {ALL, "take", "(n: Int): Self[A]", .body = "this.slice(0, n)"},
    {ALL, "drop", "(n: Int): Self[A]", .body = "this.slice(n, Long.MaxValue)"},
    {ALL, "takeRight", "(n: Int): Self[A]", .body = "this.drop(this.size - (n max 0))"},
    {ALL, "dropRight", "(n: Int): Self[A]", .body = "this.take(this.size - (n max 0))"},
    {ALL, "takeWhile", "(p: A => Boolean): Self[A]", .body = "this.take(this.segmentLength(p))"},
    {ALL, "dropWhile", "(p: A => Boolean): Self[A]", .body = "this.drop(this.segmentLength(p))"},
    {ALL, "splitAt", "(n: Int): (Self[A], Self[A])", .body = "(this.take(n), this.drop(n))"},
    {ALL, "span", "(p: A => Boolean): (Self[A], Self[A])",
     .body = "this.splitAt(this.segmentLength(p))"},
    {ALL, "sliding", "(size: Int, step: Int = 1): Iterator[Self[A]]",
     .body = "$windows(this.size, size, step).map(i => this.slice(i, i + size))"},
    {ALL, "grouped", "(size: Int): Iterator[Self[A]]", .body = "this.sliding(size, size)"},

    {ALL, "tails", ": Iterator[Self[A]]", .body = "(0 to this.size).map(this.drop(_))"},
    {ALL, "inits", ": Iterator[Self[A]]", .body = "(0 to this.size).map(this.dropRight(_))"},
    {ALL, "patch", "(from: Int, that: Iterable[A], replaced: Int): Self[A]",
     .body = "this.take(from) ++ that ++ this.drop((from max 0) + (replaced max 0))"},
    {ALL, "segmentLength", "(p: A => Boolean): Int",
     .body = "val i = this.indexWhere(!p(_)); if (i < 0) this.size else i"},
    {ALL, "exists", "(p: A => Boolean): Boolean", .body = "this.indexWhere(p) >= 0"},
    {ALL, "forall", "(p: A => Boolean): Boolean", .body = "this.indexWhere(!p(_)) < 0"},
    {ALL, "contains", "(item: A): Boolean", .body = "this.exists(_ == item)"},
    {ALL, "indexOf", "(item: A): Int", .body = "this.indexWhere(_ == item)"},
    {ALL, "indexOf", "(item: A, from: Int): Int",
     .body = "val i = this.drop(from).indexOf(item); if (i < 0) i else i + (from max 0)"},
    {ALL, "indexOfSlice", "(that: Iterable[A]): Int",
     .body = "(0 to this.size - that.size).indexWhere(i => this.slice(i, i + "
             "that.size).sameElements(that))"},
    {ALL, "containsSlice", "(that: Iterable[A]): Boolean", .body = "this.indexOfSlice(that) >= 0"},
    {ALL, "corresponds", "(that: Iterable[B])(p: (A, B) => Boolean): Boolean",
     .body = "this.zip(that).forall(e => p(e._1, e._2)) && this.size == that.size"},
    {ALL, "lastIndexWhere", "(p: A => Boolean): Int",
     .body = "val i = this.reverse.indexWhere(p); if (i < 0) -1 else this.size - 1 - i"},
    {ALL, "lastIndexOf", "(item: A): Int", .body = "this.lastIndexWhere(_ == item)"},
    {ALL, "find", "(p: A => Boolean): Option[A]", .body = "this.lift(this.indexWhere(p))"},
    {ALL, "findLast", "(p: A => Boolean): Option[A]", .body = "this.reverse.find(p)"},
    {ALL, "count", "(p: A => Boolean): Int", .body = "this.filter(p).size"},
    {ALL, "sameElements", "(that: Iterable[A]): Boolean", .body = "this.toList == that.toList"},
    {ALL, "startsWith", "(that: Iterable[A]): Boolean",
     .body = "this.take(that.size).sameElements(that)"},
    {ALL, "endsWith", "(that: Iterable[A]): Boolean",
     .body = "this.takeRight(that.size).sameElements(that)"},

    {ALL, "filterNot", "(p: A => Boolean): Self[A]", .body = "this.filter(!p(_))"},
    {ALL, "partition", "(p: A => Boolean): (Self[A], Self[A])",
     .body = "val tested = this.map(x => (p(x), x))\n"
             "(tested.filter(_._1).map(_._2), tested.filterNot(_._1).map(_._2))"},
    {ALL, "collect", "(pf: Partial[A, B]): Self[B]", .body = "this.flatMap(pf)"},
    {ALL, "collectFirst", "(pf: Partial[A, B]): Option[B]",
     .body = "this.find(pf(_).nonEmpty).flatMap(pf)"},
    {"Iterable[Iterable[A]]", "flatten", ": Self[A]", .body = "this.flatMap(x => x)"},
    {"Iterable[String]", "flatten", ": Self[Char]", .body = "this.flatMap(x => x)"},
    {"Iterable[Iterable[A]]", "transpose", ": Self[Self[A]]",
     .body = "val width = if (this.isEmpty) 0 else this.head.size\n"
             "require(this.forall(_.size == width), \"transpose needs collections of one size\")\n"
             "(0 until width).map(i => this.map(_(i)))"},
    {ALL, "++ concat appendedAll union", "(that: Iterable[A]): Self[A]",
     .body = "List(this, that).flatMap(x => x)"},
    {ALL, "::: ++: prependedAll", "(that: Iterable[A]): Self[A]", .body = "that ++ this"},
    {ALL, ":+ appended", "(item: A): Self[A]", .body = "this ++ List(item)"},
    {ALL, ":: +: prepended", "(item: A): Self[A]", .body = "List(item) ++ this"},
    {ALL, "padTo", "(length: Int, item: A): Self[A]",
     .body = "this ++ List.fill(length - this.size)(item)"},
    {ALL, "updated", "(index: Int, item: A): Self[A]",
     .body = "this(index); this.zipWithIndex.map(p => if (p._2 == index) item else p._1)"},
    {ALL, "reverse", ": Self[A]",
     .body = "if (this.$isStored) this.zipWithIndex.sortBy(-_._2).map(_._1)\n"
             "else (this.size - 1 to 0 by -1).map(this.$at(_))"},
    {ALL, "zip", "(that: Iterable[B]): Self[(A, B)]",
     .body = "(0 until (this.size min that.size)).map(i => (this(i), that(i)))"},
    {ALL, "zipAll", "(that: Iterable[B], left: A, right: B): Self[(A, B)]",
     .body = "this.padTo(that.size, left).zip(that.padTo(this.size, right))"},
    {"Iterable[(A, B)]", "unzip", ": (Self[A], Self[B])",
     .body = "(this.map(_._1), this.map(_._2))"},
    {"Iterable[(A, B, C)]", "unzip3", ": (Self[A], Self[B], Self[C])",
     .body = "(this.map(_._1), this.map(_._2), this.map(_._3))"},

    {ALL, "fold", "(zero: A)(op: (A, A) => A): A", .body = "this.foldLeft(zero)(op)"},
    {ALL, "/:", "(zero: B)(op: (B, A) => B): B", .body = "this.foldLeft(zero)(op)"},
    {ALL, "foldRight :\\", "(zero: B)(op: (A, B) => B): B",
     .body = "this.reverse.foldLeft(zero)((b, a) => op(a, b))"},
    {ALL, "aggregate", "(zero: B)(seqOp: (B, A) => B, combOp: (B, B) => B): B",
     .body = "this.foldLeft(zero)(seqOp)"},
    {ALL, "reduce reduceLeft", "(op: (A, A) => A): A",
     .body = "this.drop(1).foldLeft(this.$orFail(\"reduce\"))(op)"},
    {ALL, "reduceRight", "(op: (A, A) => A): A", .body = "this.reverse.reduce((b, a) => op(a, b))"},
    {ALL, "reduceOption reduceLeftOption", "(op: (A, A) => A): Option[A]",
     .body = "if (this.isEmpty) None else Some(this.reduce(op))"},
    {ALL, "scanRight", "(zero: B)(op: (A, B) => B): Self[B]",
     .body = "this.reverse.scanLeft(zero)((b, a) => op(a, b)).reverse"},
    {"Iterable[N]", "product", ": N", .body = "this.foldLeft[N](1)(_ * _)"},

    {ALL, "distinct", ": Self[A]", .body = "this.distinctBy(x => x)"},
    {ALL, "distinctBy", "(f: A => K): Self[A]",
     .body = "val all = this.map(x => (f(x).$valueKey.$canonical, x))\n"
             "if (!all.$isStored) all.$firstsInline\n"
             "else all.$numberedGroups.map(_._2.head).sortBy(_._2).map(_._1)"},
    {ALL, "diff", "(that: Iterable[A]): Self[A]",
     .body = "this.$matchedIn(that).filterNot(_._2).map(_._1)"},
    {ALL, "intersect", "(that: Iterable[A]): Self[A]",
     .body = "this.$matchedIn(that).filter(_._2).map(_._1)"},
    /* Each item is first moved beside its equals, as Scala does. */
    {ALL, "combinations", "(n: Int): Iterator[Self[A]]",
     .body = "val items = this.zipWithIndex.$groups.sortBy(_._2.head).flatMap(g => g._2.map(i => "
             "g._1))\n"
             "if (n < 0) Nil else (1 to n).foldLeft(List(List[Int]())) { (picks, round) =>\n"
             "  picks.flatMap { pick =>\n"
             "    val from = pick.lastOption.fold(0)(_ + 1)\n"
             "    (from until items.size).filter(i => i == from || items(i) != items(i - "
             "1)).map(pick :+ _)\n"
             "  }\n"
             "}.map(_.map(items(_)))"},
    {ALL, "permutations", ": Iterator[Self[A]]",
     .body = "val items = this.combinations(this.size).head\n"
             "items.foldLeft(List((List[A](), items))) { (picks, round) =>\n"
             "  picks.flatMap { case (taken, left) =>\n"
             "    left.distinct.map(x => (taken :+ x, left.diff(List(x))))\n"
             "  }\n"
             "}.map(_._1)"},

    {ALL, "$nonEmpty", "(method: String): Iterable[A]",
     .body = "if (this.isEmpty) $failWith(\n"
             "  if (method == \"head\" || method == \"last\") \"NoSuchElementException\" else "
             "\"UnsupportedOperationException\",\n"
             "  method + \" of an empty collection\")\n"
             "this"},
    {ALL, "$orFail", "(method: String): A", .body = "this.$nonEmpty(method).$at(0)"},
    /* Pairs each item with whether an equal item of `that` matches it. Each item of `that`
     * matches at most one. */
    {ALL, "$matchedIn", "(that: Iterable[A]): List[(A, Boolean)]",
     .body = "val counts = that.groupBy(x => x).mapValues(_.size)\n"
             "this.zipWithIndex.$groups.flatMap { case (x, places) =>\n"
             "  places.zipWithIndex.map(p => (p._1, (x, p._2 < counts.getOrElse(x, 0))))\n"
             "}.$sort.map(_._2)"},
    {NULL, "$windows", "(length: Int, size: Int, step: Int): Range",
     .body = "require(size > 0 && step > 0, \"a window's size and step must be positive\")\n"
             "0.until(length min (length - size + step max 1), step)"},
};

SP_TABLE(sp_seq_table, "Collections", methods);
