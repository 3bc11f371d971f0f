// Products, scales and sums on both sides of 18 digits, where Longs stop being enough.
import scala.math.BigDecimal.RoundingMode
val texts = List("0", "-0.00", "5.", ".5", "-.5", "+7", "2.5", "-2.5", "3.5", "-0.05", "0.15", "1.2345", "999999999", "-1000000000",
  "999999999999999999", "-999999999999999999", "1000000000000000000", "0.999999999999999999", "-0.000000000000000001",
  "12345678.9012345678", "-99999999999999999.5", "1e3", "123456789012345678901234567890")
val numbers = sc.parallelize(texts, 2).map(BigDecimal(_))
println(numbers.collect().mkString(" "))
println(numbers.cartesian(numbers).map(p => (p._1 * p._2).toString).collect().sorted.mkString.hashCode)
println(numbers.map(n => n.apply(new java.math.MathContext(5)) * BigDecimal("1.2345")).collect().mkString(" "))
for (mode <- List(RoundingMode.UP, RoundingMode.DOWN, RoundingMode.CEILING, RoundingMode.FLOOR, RoundingMode.HALF_UP, RoundingMode.HALF_DOWN, RoundingMode.HALF_EVEN))
  println(numbers.flatMap(n => List(-1, 0, 1, 3, 17, 18, 19).map(n.setScale(_, mode).toString)).collect().mkString(" ").hashCode)
println(numbers.filter(n => scala.util.Try(n.setScale(1)).isSuccess).count())
println(List("", "-", ".", "1.2.3", "1 ", "--1").map(text => scala.util.Try(BigDecimal(text)).isSuccess))

val wholes = sc.range(-3000, 5000, 1, 3).map(n => BigInt(n) * 999999999999999L)
println(wholes.reduce(_ + _))
println(wholes.reduce(_ max _))
println(wholes.map(_.pow(2)).fold(BigInt(0))(_ + _))
println(List(BigInt(2).pow(100), -BigInt(36).pow(24), BigInt(10).pow(19)).flatMap(n => List(2, 10, 36).map(n.toString(_))).mkString(" "))
// Large enough to be summed in any order.
println(sc.range(0, 1000000, 1, 3).map(n => BigDecimal(n - 400000) * BigDecimal(if (n % 1000 == 0) "1e15" else "0.0125")).reduce(_ + _))
