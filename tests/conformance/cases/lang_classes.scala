// Classes, traits, objects and functions as values.
sealed trait Shape extends Serializable {
  def area: Double
  def describe: String = "a shape of " + area
}
case class Circle(r: Double) extends Shape { def area = 3 * r * r }
case class Box(w: Double, h: Double) extends Shape {
  def area = w * h
  override def describe = "boxed, " + super.describe
}
case object Dot extends Shape { val area = 0.0 }
val shapes = sc.parallelize(List[Shape](Circle(1), Box(2, 3), Dot, Circle(1)))
shapes.map(_.describe).collect().foreach(println)
println(shapes.map { case Circle(r) => r; case b: Box => b.w; case _ => -1.0 }.collect().mkString(" "))
println(shapes.filter(_.area > 0).map(s => (s, 1)).reduceByKey(_ + _).collect().map(_.toString).sorted.mkString(" "))
case class Point(x: Int, y: Int) {
  def +(that: Point) = Point(x + that.x, y + that.y)
  def norm: Int = x.abs + y.abs
}
println(sc.parallelize(1 to 4).map(i => Point(i, -i)).reduce(_ + _).norm)
println(sc.parallelize(1 to 4).map(i => if (i > 2) Point(i, i) else null).filter(_ != null).collect().toList)
class Stats(label: String) extends Serializable {
  var count = 0
  var sum = 0.0
  lazy val title = label.toUpperCase
  def add(x: Double): Stats = { count += 1; sum += x; this }
  def add(that: Stats): Stats = { count += that.count; sum += that.sum; this }
  override def toString = s"$title: $count, $sum"
}
println(sc.parallelize(1 to 10).aggregate(new Stats("all"))(_ add _.toDouble, _ add _))
sealed trait Tree[+A]
case object Leaf extends Tree[Nothing]
case class Node[A](left: Tree[A], value: A, right: Tree[A]) extends Tree[A]
def insert(tree: Tree[Int], x: Int): Tree[Int] = tree match {
  case Leaf => Node(Leaf, x, Leaf)
  case n @ Node(l, v, r) => if (x < v) n.copy(left = insert(l, x)) else Node(l, v, insert(r, x))
}
println(List(2, 1, 3).foldLeft(Leaf: Tree[Int])(insert))
object Units {
  val perMile = 1609
  var calls = 0
  def metres(miles: Int): Int = miles * perMile
  def metres(text: String): Int = { calls += 1; metres(text.toInt) }
}
println(sc.parallelize(1 to 2).map(n => Units.metres(n)).collect().mkString(" ") + " " + Units.metres("3") + " " + Units.calls)
abstract class Animal(val name: String) { def sound: String; override def toString = name + " says " + sound }
class Dog(name: String) extends Animal(name + " the dog") { def sound = "woof, " + name }
println(List(new Dog("Rex"), new Animal("a cat") { def sound = "miaow" }).mkString("; "))
def counter(): () => Int = { var n = 0; () => { n += 1; n } }
val counters = List(counter(), counter())
println(counters(0)() + " " + counters(0)() + " " + counters(1)())
val steps: Map[String, Int => Int] = Map("double" -> ((x: Int) => 2 * x), "negate" -> ((x: Int) => -x))
println(sc.parallelize(List("double", "negate")).map(steps(_)(21)).collect().mkString(" "))
var twice: Int => Int = _ + 1
for (i <- 1 to 3) { val inner = twice; twice = x => inner(x) * i }
println(twice(1))
def byLength(): List[String] = {
  implicit val order: Ordering[String] = Ordering.by((s: String) => -s.length)
  List("bb", "a", "ccc").sorted
}
println(byLength())
