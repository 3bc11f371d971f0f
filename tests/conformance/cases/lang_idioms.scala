// Idioms of books and forums.
import scala.math.{pow, sqrt}
import org.apache.spark.HashPartitioner
val lines = sc.parallelize(List("name,city,age", "Ann,Oslo,31", "Bo,Rome,45", "Cy,Oslo,28"), 2)
val header = lines.first()
val rows = lines.filter(_ != header).map(_.split(","))
println(lines.mapPartitionsWithIndex((i, it) => if (i == 0) it.drop(1) else it).count())
final case class Person(name: String, city: String, age: Int)
val people = rows.map { case Array(n, c, a) => Person(n, c, a.toInt) }
println(people.top(1)(Ordering.by(_.age)).toList)
println(people.map(p => (p.name, p.age)).min()(Ordering.by[(String, Int), Int](_._2)))
println(people.collect().toList.sorted(Ordering.by((p: Person) => -p.age)).map(_.name))
println(List(("Di", "Bern", 50)).map(Person.tupled))
val ages = people.map(p => (p.city, p.age))
ages.aggregateByKey((0.0, 0))((a, v) => (a._1 + v, a._2 + 1), (a, b) => (a._1 + b._1, a._2 + b._2))
  .mapValues { case (sum, n) => sum / n }.sortByKey().collect()
  .foreach { case (city, mean) => println(f"$city%-6s$mean%6.2f") }
println(ages.combineByKey(v => (v, 1), (a: (Int, Int), v) => (a._1 + v, a._2 + 1),
  (a: (Int, Int), b: (Int, Int)) => (a._1 + b._1, a._2 + b._2))
  .map { case (k, v) => (k, v._1 / v._2.toDouble) }.collectAsMap().toList.sorted)
println(ages.aggregateByKey(Set[Int]())(_ + _, _ ++ _).mapValues(_.size).collect().toList.sorted)

val text = sc.parallelize(List("To be, or not to be:", "that is the question."))
println(text.flatMap("""\w+""".r.findAllIn(_)).map(_.toLowerCase).countByValue().toList
  .sortBy { case (w, n) => (-n, w) }.take(3))
println(text.flatMap(_.split("\\W+").sliding(2).map { case Array(a, b) => a -> b }).count())
println(text.flatMap(l => if (l.contains("?")) None else List(l.getBytes.length)).sum())

val inside = sc.parallelize(1 to 20000).filter { _ =>
  val x = math.random() * 2 - 1
  val y = math.random() * 2 - 1
  x * x + y * y <= 1
}.count()
println((4.0 * inside / 20000).round)

def distance(a: Array[Double], b: Array[Double]) = sqrt(a.zip(b).map { case (x, y) => pow(x - y, 2) }.sum)
val points = sc.parallelize(List(Array(0.0, 0.0), Array(0.0, 2.0), Array(8.0, 8.0), Array(10.0, 8.0))).cache()
var centres = points.take(2).toList
for (_ <- 1 to 3) {
  val now = centres
  centres = points.map(p => (now.indices.minBy(i => distance(now(i), p)), (p, 1)))
    .reduceByKey((a, b) => (a._1.zip(b._1).map(t => t._1 + t._2), a._2 + b._2))
    .sortByKey().map { case (_, (sum, n)) => sum.map(_ / n) }.collect().toList
}
println(centres.map(_.mkString("(", ", ", ")")))

val links = sc.parallelize(List(("a", List("b", "c")), ("b", List("c")), ("c", List("a"))))
  .partitionBy(new HashPartitioner(3)).persist()
var ranks = links.mapValues(_ => 1.0)
for (i <- 0 until 5)
  ranks = links.join(ranks).flatMap { case (_, (to, rank)) => to.map(d => (d, rank / to.size)) }
    .reduceByKey(_ + _).mapValues(0.15 + 0.85 * _)
ranks.collect().sortBy(_._1).foreach(r => print("%s %.4f%n".format(r._1, r._2)))
println(links.getNumPartitions)

println(for { i <- List(1, 2, 3); j <- 1 to i if i != j; k = i * j } yield k)
var stack = List[Int]()
stack ::= 1; stack :+= 2; stack +:= 3
println(stack)
println((Set(1, 2, 3).groupBy(_ % 2).toList.sortBy(_._1), Set(1, 2).splitAt(1), Set((1, 2), (1, 3)).unzip))
println((Map(1 -> 2, 3 -> 2).groupBy(_._2).toList, Map(1 -> 2).span(_._1 > 0), Map(1 -> 2).zipWithIndex.toList))
println(("aab".permutations.toList, "abc".combinations(2).toList, "ab".tails.toList, Set(1, 2).subsets().toList))
val Year = """(\d{4})""".r.unanchored
println(("in 1999 or 2001" match { case Year(y) => y }, Year.findAllIn("1999 2001").toList, Year))
println(("(a)b".r.findFirstMatchIn("cab"), "a+".r.findPrefixOf("aab")))
val inc = (x: Int) => x + 1
println(List(1, 2).map(inc andThen (_ * 10)).scanLeft(0)(_ + _))
println((Integer.parseInt("-ff", 16), -5L.hashCode, (1L << 40).hashCode, 7.hashCode, String.join("-", "a", "b")))

// What comes before a function is computed once.
val few = sc.parallelize(1 to 4)
def above(least: Long)(x: Int) = x > least
def adder(n: Int) = { println("made"); (x: Int) => x + n }
println((few.filter(few.take(2).toSet).count(), few.filter(few.take(3).toList.contains).count()))
println((List(1, 5).filter(above(few.count())), List(1, 2).map(adder(1))))
List(1, 2).foreach { println("once"); x => println(x) }
println(List(1, 2, 3).map { var total = 0; x => total += x; total })
println(List(None, Some(1)).map { case _: Some[Int] => "some"; case None => "none" })
