// Try and try catch the failures of each record by itself.
import scala.util.{Failure, Success, Try}
import scala.util.control.NonFatal

case class Person(name: String, age: Int, tags: List[String])
val lines = sc.parallelize(List("Ann,31,a b", "Bo,x,c", "Cy", "Di,45,d", ""), 2)
val parsed = lines.map(_.split(",")).map(p => Try(Person(p(0), p(1).toInt, p(2).split(" ").toList)))
parsed.flatMap(_.toOption).collect().foreach(println)
println(parsed.filter(_.isFailure).count())
println(parsed.map { case Success(p) => p.name; case Failure(_) => "?" }.collect().mkString)
println(parsed.map(_.map(100 / _.tags.tail.size).filter(_ > 0).getOrElse(-1)).collect().toList)
println(for (a <- Try("4".toInt); b <- Try("x".toInt).orElse(Success(2))) yield a / b)

val many = sc.range(0, 5000, 1, 2)
println(many.map(n => try 1000 / (n % 7) catch { case e: Exception => -n }).reduce(_ + _))
println(many.filter(n => Try(Try(1 / (n % 2)).getOrElse(1 / (n % 3))).isSuccess).count())
println(many.map(n => try { require(n > 4990); 1 } catch { case NonFatal(e) => 0 }).reduce(_ + _))

// The item at fault is never reached.
println(sc.parallelize(List("1 x", "x 1", "0 1")).map(s => Try(s.split(" ").exists(_.toInt > 0)).toOption).collect().toList)
println(List("1", "a", "3").map(s => Try(s.toInt).getOrElse(0)))
