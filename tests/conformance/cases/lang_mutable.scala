// Mutable collections.
import scala.collection.mutable
import scala.collection.mutable.ArrayBuffer
val lines = sc.parallelize(List("the cat sat", "on the mat", "the end"), 2)
val counts = lines.mapPartitions { part =>
  val seen = mutable.HashMap[String, Int]()
  for (line <- part; word <- line.split(" ")) seen(word) = seen.getOrElse(word, 0) + 1
  seen.iterator
}
println(counts.collect().mkString(" "))
val gaps = sc.parallelize(List(1 -> 5, 2 -> 1, 1 -> 9, 1 -> 2)).groupByKey().mapValues { times =>
  val all = ArrayBuffer[Int]()
  var last = 0
  for (t <- times.toList.sorted) { all += t - last; last = t }
  all
}
gaps.sortByKey().collect().foreach(println)
val gathered = sc.parallelize(1 to 6).map(n => (n % 2, n)).aggregateByKey(ArrayBuffer[Int]())(_ += _, _ ++= _)
println(gathered.mapValues(_.sum).sortByKey().collect().toList)
val buffer = ArrayBuffer("b", "d")
buffer.insert(1, "c")
buffer.prepend("a")
buffer(2) = buffer.remove(0) + "!"
println(buffer.toString + " " + buffer.map(_.length).sum + " " + (buffer == buffer.clone))
val squares = mutable.Map[Int, Int]()
for (i <- 1 to 40) squares(i * 37) = i * i
squares -= 74
println(squares.keys.toList.take(12).mkString(" ") + " " + squares.size + " " + squares.get(111) + " " + squares.get(74))
val byPair = mutable.HashMap[(String, Int), Int]().withDefaultValue(0)
for (w <- List("x", "yy", "x", "zzz", "w")) byPair((w, w.length)) += 1
println(byPair.mkString(" "))
val groups = mutable.HashMap.empty[Int, ArrayBuffer[String]]
for (w <- List("a", "bb", "c")) groups.getOrElseUpdate(w.length, ArrayBuffer()) += w
println(groups)
println(sc.parallelize(List(1, 2)).map(n => groups(n).size).collect().mkString(" "))
