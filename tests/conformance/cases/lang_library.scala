// Mutable collections keep Scala's order and print as its do, and a seed gives Java's numbers.
import scala.collection.mutable
import scala.collection.mutable.ListBuffer
import scala.util.Random

val list = ListBuffer(3, 1)
list += 4
list ++= List(1, 5)
list.prepend(9)
list -= 1
list(1) = 7
list.insert(2, 8)
println((list.remove(0), list, list.toList, list.sum, list.length, list == ListBuffer(7, 8, 4, 1, 5)))
println(sc.parallelize(1 to 3).flatMap { n =>
  val found = new ListBuffer[(Int, Int)]
  for (i <- 1 to n) found += ((n, i))
  found
}.collect().toList)

val queue = mutable.Queue(1, 2)
for (i <- 3 to 40) { queue.enqueue(i); if (i % 8 != 0) queue.dequeue() }
queue += 0
println((queue.dequeue(), queue.front, queue, queue.size, queue(1), queue.sum, queue.last))
val stack = mutable.Stack(1, 2)
stack.push(3).push(4)
println((stack.pop(), stack.top, stack, stack.toList, stack(1)))
println(scala.util.Try(new mutable.Stack[Int]().pop()).isFailure)

val seen = mutable.Set[String]()
for (word <- "the quick brown fox jumps over the lazy dog and runs far away from all of them".split(" ")) seen += word
println((seen.add("fox"), seen.remove("dog"), seen("dog"), seen.contains("the"), seen.size))
println(seen)
println((seen.toList, seen.map(_.length).toList.sorted, seen.mkString("|")))
val numbers = new mutable.HashSet[Int]()
numbers ++= List(100, 17, 33, 1, -5, 17)
println((numbers, numbers == mutable.HashSet(1, 17, 33, 100, -5), (numbers & Set(1, 2)).size))
println(mutable.Set(20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 40, 33))
println((mutable.Set(9, 2, 17), mutable.Map(9 -> 1, 2 -> 1), mutable.Set(9, 2, 17, 4, 5), mutable.Set(9, 2, 17, 4, 5, 6)))
println((mutable.ArrayBuffer(1) == ListBuffer(1), mutable.LinkedHashMap(1 -> 2) == mutable.Map(1 -> 2)))

val linked = mutable.LinkedHashMap("z" -> 1, "a" -> 2)
linked("m") = 3
linked("z") += 10
linked -= "a"
linked.getOrElseUpdate("a", 4)
println((linked, linked.keys.toList, linked.get("q"), linked.toList))

val text = new StringBuilder
text.append("a").append(1).append('c').append(0.5)
text += '!'
text ++= "xyz"
text.setLength(text.length - 1)
text.insert(1, "--")
println((text, text.length, text(3), text.reverse.toString, new StringBuilder("x").append(true).result()))

val random = new Random(42)
println((random.nextInt(), random.nextInt(10), random.nextInt(64), random.nextInt(2000000000), random.nextLong()))
println((random.nextDouble(), random.nextFloat(), random.nextBoolean(), random.nextPrintableChar()))
println(f"${random.nextGaussian()}%.12f ${random.nextGaussian()}%.12f ${random.between(5, 50)}")
println(random.shuffle(List(1, 2, 3, 4, 5, 6)))
val bytes = new Array[Byte](6)
val generator = new java.util.Random(-7L)
generator.nextBytes(bytes)
generator.setSeed(1)
println((bytes.toList, generator.nextInt(100)))
println(sc.parallelize(1 to 3).map(n => new Random(n).nextInt(1000)).collect().toList)
val unseeded = new Random
println(sc.parallelize(1 to 50).map(n => unseeded.nextInt(3)).filter(n => n >= 0 && n < 3).count())
