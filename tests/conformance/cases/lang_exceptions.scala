// Exceptions have classes, and finally runs however its block ends.
class BadRecord(val line: String) extends RuntimeException("bad: " + line)
def parse(line: String): Int = if (line.isEmpty) throw new BadRecord("empty") else 100 / line.toInt
def outcome(line: String): String =
  try parse(line).toString
  catch {
    case e: BadRecord => e.getMessage + "/" + e.line
    case e: NumberFormatException => e.getMessage
    case e: ArithmeticException => e.toString
  }
sc.parallelize(List("5", "", "x", "0")).map(outcome).collect().foreach(println)
def steps(fail: Boolean): String = {
  var log = ""
  try {
    try { log += "a"; if (fail) throw new IllegalStateException("no"); log += "b" }
    catch { case e: NumberFormatException => log += "never" }
    finally log += "c"
  } catch { case e: RuntimeException => log += e.getMessage }
  log
}
println(steps(true) + " " + steps(false))
def early(): Int = try return 1 finally println("left")
println(early())
println(try List(1)(3) catch { case e: IndexOutOfBoundsException => -1 })
println(try { require(false, "why"); "" } catch { case e: IllegalArgumentException => e.getMessage })
println(try { sc.parallelize(List("x")).map(_.toInt).count() } catch { case e: Exception => -1L })
var tries = 0
println(scala.util.Try { tries += 1; "x".toInt }.getOrElse(0) + tries)
var name: String = null
println((name == null) + " " + name)
println(try name.length catch { case e: NullPointerException => -2 })
def half(n: Int): Either[String, Int] = if (n % 2 == 0) Right(n / 2) else Left("odd " + n)
println(sc.parallelize(1 to 4).map(n => half(n).flatMap(half)).collect().mkString(" "))
println(half(8).map(_ + 1).getOrElse(0) + half(3).fold(_.length, x => x))
