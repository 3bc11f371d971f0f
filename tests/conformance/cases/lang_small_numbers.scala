// Float rounds after each step and prints its own digits. Short and Byte widen to Int.
println(List(0.1f, 1f / 3, 1e7f, 1e-4F, -0.0f, 100f, 9999999f, 0.001f, 1.1e-30f, 3.3e30f))
println((Float.MaxValue, Float.MinValue, Float.MinPositiveValue, Float.NaN, 1f / 0))
println((0.1f + 0.2f, 0.1f + 0.2, 0.1f * 3, 3 * 0.1f, 7L / 0.3f, 5.5f % 2, -(0.1f), 0.1f.toDouble))
println((0.1f == 0.1, 0.5f == 0.5, 16777217 == 16777216f, 0.1f < 0.1, 0.1f max 0.2f, 0.1f min 1))
println((16777217.toFloat.toLong, 0.1.toFloat, 2.7f.toInt, 2.5f.round, 2.7f.floor, (-0.3f).abs))
println((math.abs(-0.1f), math.max(0.1f, 0), math.sqrt(0.1f), math.round(0.6f), 16777217.round))
println(List("1.1", " 2e3 ", "1.00000017881393421514957253748434595763683319091796875001").map(_.toFloat))
println(("1.000000178813934326171874999".toFloat, "x".toFloatOption, "0.3".toFloatOption))
println((List.fill(10)(0.1f).sum, List(0.1f, 0.7f).product, List(0.3f, 0.1f).sorted, List(1, 0.1f)))
println(f"${0.1f}%.10f ${0.1f}%s " + 0.7f + s" ${Some(1.1f)} ${Map(0.1f -> 0.2f)}")
def celsius(tenths: String): Float = tenths.toFloat * 0.1f * (9.0f / 5.0f) + 32.0f
var total: Float = 0
for (t <- List("-75", "13", "148")) total += celsius(t)
println(total)
val cells = new Array[Float](2)
cells(1) = 16777217
cells(0) += 0.1f
println(cells.mkString(" "))
case class Price(item: String, amount: Float)
val prices = sc.parallelize(List("a,0.1", "b,19.99", "a,0.2", "a,0.7"), 1).map(_.split(","))
  .map(f => Price(f(0), f(1).toFloat))
prices.sortBy(-_.amount).collect().foreach(println)
val pairs = prices.map(p => (p.item, p.amount))
println(pairs.reduceByKey(_ + _).sortByKey().collect().toList)
println(pairs.reduceByKey((a, b) => math.min(a, b)).sortByKey().collect().toList)
println(pairs.aggregateByKey((0f, 0))((s, x) => (s._1 + x, s._2 + 1), (s, t) => (s._1 + t._1, s._2 + t._2))
  .mapValues(s => s._1 / s._2).sortByKey().collect().toList)
println((pairs.values.sum(), pairs.values.max(), pairs.values.reduce(_ + _)))
pairs.saveAsTextFile("tmp/prices")
sc.textFile("tmp/prices").collect().foreach(println)

val small: Byte = 100
println((small + small, (small + small).toByte, 70000.toShort, 200.7.toByte, 'a'.toByte, -small))
println(("-128".toByte.abs, "300".toShort, scala.util.Try("300".toByte).isFailure, small.compare(3.toByte)))
println((Byte.MinValue, Short.MaxValue, small == 100, small * 0.1f, "%x %d".format((-1).toByte, small)))
println(sc.parallelize(List(1, 257, 2)).map(n => (n.toByte, 1)).reduceByKey(_ + _).sortByKey().collect().toList)
