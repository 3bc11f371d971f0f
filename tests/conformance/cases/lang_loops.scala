// Vars, loops, return and recursion, on the driver and on the data.
val words = sc.parallelize(List("kitten", "sitting", "", "naïve", "Saturday"))
def vowels(s: String): Int = {
  var count = 0
  var i = 0
  while (i < s.length) {
    if ("aeiou".indexOf(s(i)) >= 0) count += 1
    i += 1
  }
  count
}
println(words.map(vowels).collect().mkString(" "))
def digits(n: Int): Int = { var left = n; var count = 0; do { left /= 10; count += 1 } while (left > 0); count }
println(sc.parallelize(List(0, 7, 1234)).map(digits).collect().mkString(" "))
def firstUpper(s: String): Int = {
  for (i <- 0 until s.length) if (s(i).isUpper) return i
  -1
}
println(words.map(firstUpper).collect().mkString(" "))
def isEven(n: Int): Boolean = if (n == 0) true else isOdd(n - 1)
def isOdd(n: Int): Boolean = if (n == 0) false else isEven(n - 1)
println(sc.parallelize(1 to 6).filter(isEven).collect().mkString(" "))
@annotation.tailrec
final def total(n: Long, sum: Long): Long = if (n == 0) sum else total(n - 1, sum + n)
println(total(1000000, 0))
def sorted(xs: List[Int]): List[Int] = xs match {
  case Nil => Nil
  case pivot :: rest => sorted(rest.filter(_ < pivot)) ::: pivot :: sorted(rest.filter(_ >= pivot))
}
println(sorted(List(3, 1, 4, 1, 5, 9, 2, 6)))
def repeat[A](n: Int, x: A)(f: A => A): A = if (n == 0) x else repeat(n - 1, f(x))(f)
println(repeat(3, "a")(_ + "b") + " " + repeat(4, 1)(_ * 3))
def distance(a: String, b: String): Int = {
  val d = Array.ofDim[Int](a.length + 1, b.length + 1)
  for (i <- 0 to a.length) d(i)(0) = i
  for (j <- 0 to b.length) d(0)(j) = j
  for (i <- 1 to a.length; j <- 1 to b.length)
    d(i)(j) = (d(i - 1)(j) + 1) min (d(i)(j - 1) + 1) min (d(i - 1)(j - 1) + (if (a(i - 1) == b(j - 1)) 0 else 1))
  d(a.length)(b.length)
}
println(words.map(distance(_, "sitting")).collect().mkString(" "))
val counts = Array.fill(3)(0)
val same = counts
val before = counts.toList
for (n <- 1 to 10) counts(n % 3) += n
println(same.mkString(",") + " " + before + " " + counts.sum)
var offset = 1
val shifted = sc.parallelize(1 to 3).map(_ + offset)
offset = 10
println(shifted.collect().mkString(" "))
offset = 20
println(shifted.collect().mkString(" "))
val running = sc.parallelize(1 to 6, 2).mapPartitions { items =>
  var sum = 0
  items.map { x => sum += x; sum }
}
println(running.collect().mkString(" "))
val pairs = sc.parallelize(List("a", "b", "c", "d"), 1).mapPartitions { items =>
  var made = List[String]()
  while (items.hasNext) made = (items.next() + items.next()) :: made
  made.iterator
}
println(pairs.collect().mkString(" "))
