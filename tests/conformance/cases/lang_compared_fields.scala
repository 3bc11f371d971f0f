// A `compare` that only orders by fields gives the order that calling it would, and so do those
// that only look like one.
val random = new scala.util.Random(7)
val rows = List.fill(200)((random.nextInt(4), random.nextInt(5) - 2L, "abé".take(random.nextInt(4)), random.nextInt(3) / 2.0))
type Row4 = (Int, Long, String, Double)

case class Chain(a: Int, b: Long, c: String) extends Ordered[Chain] {
  def compare(that: Chain): Int =
    if (a != that.a) that.a - a else if (b < that.b) -1 else if (b > that.b) 1 else c.compareTo(that.c)
}
case class Matched(d: Double, c: String) extends Ordered[Matched] {
  def compare(that: Matched): Int = d.compare(that.d) match {
    case 0 => -c.compare(that.c)
    case order => order * 2
  }
}
class Tupled(val a: Int, val b: Long) extends Comparable[Tupled] with Serializable {
  def compareTo(that: Tupled): Int = Ordering[(Long, Int)].compare((b, that.a), (that.b, a))
  override def toString: String = s"$a/$b"
}
// The second field's direction depends on the first's value.
case class Zigzag(a: Int, b: Long) extends Ordered[Zigzag] {
  def compare(that: Zigzag): Int =
    if (a != that.a) a - that.a else if (a % 2 == 0) b.compare(that.b) else that.b.compare(b)
}
// The field that is compared first does not come first.
case class Eager(a: Int, b: Long) extends Ordered[Eager] {
  def compare(that: Eager): Int = {
    val byA = a.compare(that.a)
    val byB = b.compare(that.b)
    if (byB != 0) byB else byA
  }
}
case class Summed(a: Int, b: Long) extends Ordered[Summed] {
  def compare(that: Summed): Int = (a + b).compare(that.a + that.b)
}

val data = sc.parallelize(rows.zipWithIndex, 3)
def show(name: String, items: Iterable[Int]): Unit = println(name + " " + items.take(12).mkString(" ") + " " + items.mkString.hashCode)
show("chain", data.map { case (r, i) => (Chain(r._1, r._2, r._3), i) }.sortByKey().values.collect())
show("descending", data.map { case (r, i) => (Chain(r._1, r._2, r._3), i) }.sortByKey(false).values.collect())
show("matched", data.sortBy(p => Matched(p._1._4, p._1._3)).values.collect())
show("tupled", data.sortBy(p => new Tupled(p._1._1, p._1._2)).values.collect())
show("zigzag", data.sortBy(p => Zigzag(p._1._1, p._1._2)).values.collect())
show("eager", data.sortBy(p => Eager(p._1._1, p._1._2)).values.collect())
show("summed", data.sortBy(p => Summed(p._1._1, p._1._2)).values.collect())
show("list", rows.zipWithIndex.sortBy(p => (p._1._4, Chain(p._1._1, p._1._2, p._1._3))).map(_._2))
show("less", rows.zipWithIndex.sorted(Ordering.fromLessThan[(Row4, Int)](_._1._2 > _._1._2)).map(_._2))
println(data.map(p => Chain(p._1._1, p._1._2, p._1._3)).top(3).mkString(" "))
println(rows.map(r => Matched(r._4, r._3)).min)
println(List(1.0, Double.NaN, -0.0, 0.0, -1.0).map(Matched(_, "")).sorted.map(_.d))
