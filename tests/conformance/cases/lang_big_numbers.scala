// BigDecimal and BigInt on seeded random numbers, of up to 45 digits.
import java.math.{MathContext, BigDecimal => JavaDecimal}
import scala.math.BigDecimal.RoundingMode
import scala.util.Try
val count = 20
def pick(i: Int, salt: Int, n: Int): Int = ((1 to 4).foldLeft(i * 7919L + salt * 104729L + 1)((x, _) => (x * x + 12345) % 2147483647) % n).toInt
def show(text: => String): String = Try(text).getOrElse("!")
def digits(i: Int, salt: Int): String = (if (pick(i, salt, 3) == 0) "-" else "") +
  (0 to pick(i, salt + 1, List(2, 6, 20, 45)(pick(i, salt + 2, 4)))).map(d => "00012345567899"(pick(i, salt * 50 + d, 14))).mkString
def text(i: Int, salt: Int): String = digits(i, salt) + "e" + List(0, -1, -2, -2, -5, -18, -19, -30, 3)(pick(i, salt + 3, 9))
val modes = List(RoundingMode.UP, RoundingMode.DOWN, RoundingMode.CEILING, RoundingMode.FLOOR, RoundingMode.HALF_UP, RoundingMode.HALF_DOWN, RoundingMode.HALF_EVEN, RoundingMode.UNNECESSARY)
for (i <- 0 until count) {
  val (a, b, n) = (BigDecimal(text(i, 10)), BigDecimal(text(i, 20)), pick(i, 30, 12) - 3)
  println((a, b, a + b, a - b, a * b, show((a / b).toString), show((a % b).toString), show((a quot b).toString), -a, a.abs, a max b))
  println((a < b, a == b, a compare b, a.signum, a.scale, a.precision, a.toLong, a.toInt, a.toBigInt, a.isWhole, a * 2, 1 - a, a > 0.5, show(a.pow(n).toString), show(a.setScale(n, modes(i % 8)).toString), a.round(new MathContext(3)), f"$a%,.2f", BigDecimal(a.toDouble).round(new MathContext(12)) + 0.0 > b))
  val (x, y) = (new JavaDecimal(text(i, 10)), b.bigDecimal)
  println((x.add(y), x.multiply(y), show(x.divide(y).toString), show(x.divide(y, 4, java.math.RoundingMode.HALF_UP).toString), show(x.divide(y, MathContext.DECIMAL32).toString), show(x.remainder(y).toString), x.stripTrailingZeros, x.toPlainString, x.movePointLeft(n)))
  val (p, q) = (BigInt(digits(i, 10)), BigInt(digits(i, 20)))
  println((p + q, p * q, show((p / q).toString), show((p % q).toString), show(p.mod(q).toString), p.gcd(q), p.pow(3), p >> n, p.bitLength, p.toString(16), BigInt(q.toString(36), 36), show(p.modPow(q.abs, q).toString), f"$p%,d"))
}
println((new JavaDecimal(0.1), BigDecimal(0.1), BigDecimal(1e-7), BigDecimal(12345, 2), List("", "1.", ".5", "1 ", "+1e+2", "1e", "--1").map(t => show(BigDecimal(t).toString))))
println((1 to 30).map(BigInt(_)).product)
case class Sale(item: String, price: BigDecimal)
val sales = sc.parallelize(List("1.0", "2.50", "1.00", "-0.75", "2.5", "1e30", "-1e-30"), 1).map(t => Sale("x", BigDecimal(t)))
val prices = sales.map(_.price)
println((prices.reduce(_ + _), prices.distinct().count(), sales.distinct().count(), prices.collect().toList.distinct, prices.collect().sum, prices.max()))
println(prices.sortBy(p => p).collect().toList)
println(prices.map((_, 1)).reduceByKey(_ + _).sortByKey().collect().toList)
println(prices.groupBy(p => p).mapValues(_.size).join(sc.parallelize(List((BigDecimal(1), "one")))).values.collect().toList)
println((Sale("x", BigDecimal("1.0")) == Sale("x", BigDecimal(1)), Option(BigDecimal("2.0")).contains(BigDecimal(2)), new JavaDecimal("1.0").equals(JavaDecimal.ONE)))
