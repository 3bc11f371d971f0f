// Examples of the kinds that tutorials show, in their usual idioms.

import scala.math.random
val NUM_SAMPLES = 100000
val inside = sc.parallelize(1 to NUM_SAMPLES).filter { _ =>
  val x = math.random
  val y = random()
  x*x + y*y < 1
}.count()
println(f"Pi is roughly ${4.0 * inside / NUM_SAMPLES}%.0f")

val lines = sc.parallelize(Seq("196\t242\t3\t881250949", "186\t302\t3\t891717742", "22\t377\t1\t878887116"))
val ratings = lines.map(x => x.toString().split("\t")(2))
val results = ratings.countByValue()
val sortedResults = results.toSeq.sortBy(_._1)
sortedResults.foreach(println)

val docs = sc.parallelize(Seq(("a.txt", "the cat sat"), ("b.txt", "The dog sat, the end!")))
val stop = Set("the", "a")
docs.flatMap { case (path, text) => text.toLowerCase.replaceAll("""[\p{Punct}]""", "").split("""\s+""").filterNot(stop.contains).map(word => ((word, path), 1)) }
  .reduceByKey(_ + _).map { case ((w, p), n) => (w, (p, n)) }.groupByKey.sortByKey(ascending = true)
  .mapValues(iter => iter.toVector.sortBy { case (p, n) => (-n, p) }.mkString(", ")).collect foreach println
println(docs.flatMap(_._2.split(" ").sliding(2).map(_.mkString(" "))).filter(w => !stop(w)).count)

val emp = sc.parallelize(Seq((1, "jordan", 10), (2, "ricky", 20), (3, "matt", 30), (4, "mince", 35)))
val dept = sc.parallelize(Seq(("hadoop", 10), ("spark", 20), ("hive", 30), ("sqoop", 40)))
val e = emp.keyBy(t => t._3); val d = dept.keyBy(_._2)
e.leftOuterJoin(d).map { case (_, (x, Some(y))) => (x._2, y._1); case (_, (x, None)) => (x._2, "none") }.sortBy(_._1).collect.foreach(println)
e.fullOuterJoin(d).sortByKey().collect().foreach(println)
println(e.cogroup(d).filter(_._2._1.isEmpty).keys.collect.toList)

var tc = sc.parallelize(Seq((1, 2), (2, 3), (3, 4)), 2).cache()
val edges = tc.map(x => (x._2, x._1))
var oldCount = 0L
var nextCount = tc.count()
do {
  oldCount = nextCount
  tc = tc.union(tc.join(edges).map(x => (x._2._2, x._2._1))).distinct().cache()
  nextCount = tc.count()
} while (nextCount != oldCount)
println(s"TC has ${tc.count()} edges.")

val sales = sc.parallelize(Seq(("a", 3.5), ("b", 1.0), ("a", 9.25), ("a", 4.0), ("b", 2.0)))
sales.groupByKey().mapValues(_.toList.sortWith(_ > _).take(2)).sortByKey().collect().foreach(println)
sales.takeOrdered(2)(Ordering[Double].reverse.on(x => x._2)).foreach(println)

val friends = sc.parallelize(Seq("A:B,C,D", "B:A,C", "C:A,B,D", "D:A,C"))
val mutual = friends.flatMap { line =>
  val Array(user, list) = line.split(":")
  val fs = list.split(",").toSet
  for (f <- fs.toSeq) yield (if (user < f) (user, f) else (f, user), fs)
}.reduceByKey(_ intersect _).filter(x => x._2.nonEmpty)
mutual.sortByKey().collect().foreach { case ((a, b), s) => println(s"$a,$b -> ${s.toList.sorted.mkString(" ")}") }
println(friends.flatMap(_.split(":")(1).split(",").sorted.combinations(2).map(p => (p(0), p(1)))).distinct.count)
