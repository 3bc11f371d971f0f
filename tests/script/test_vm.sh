#!/usr/bin/env bash
# Vars, objects and exceptions: aliasing, the order of effects, the collector and the limits.
# shellcheck source=tests/support/support.sh disable=SC2016
source "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/script/scripts.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts.sh"

mutable='import scala.collection.mutable; import scala.collection.mutable.ArrayBuffer'

test_aliases_and_closures() {
    each 0 <<END
val a = Array(1, 2); val b = a; b(0) = 9; a(0) ==> 9
val a = Array(1, 2); val l = a.toList; a(0) = 9; l.head ==> 1
val row = Array(0); val m = Array(row, row); m(0)(0) = 5; m(1)(0) ==> 5
val m = Array.fill(2)(Array(0)); m(0)(0) = 5; m(1)(0) ==> 0
class C(var n: Int); val l = List.fill(3)(new C(0)); l.head.n = 4; l.map(_.n).sum ==> 4
class C(var n: Int); val c = new C(1); val m = Map(1 -> c); m(1).n += 1; c.n ==> 2
var x = 1; def bump() = { x += 1; x }; (x, bump(), x + bump() + x) ==> 1 2 8
var t = (1, 2); t = (t._2, t._1); t ==> 2 1
var l = List(1, 2); var n = 0; for (x <- l) { l = l :+ x; n += 1 }; n ==> 2
$mutable; val fs = ArrayBuffer[() => Int](); for (i <- 1 to 3) fs += (() => i); fs.map(_()).mkString ==> 123
$mutable; val fs = ArrayBuffer[() => Int](); var i = 0; while (i < 3) { var j = i; fs += (() => { j += 10; j + i }); i += 1 }; fs(0)(); fs.map(_()).mkString(",") ==> 23,14,15
def counter() = { var n = 0; () => { n += 1; n } }; val a = counter(); val b = counter(); a(); (a(), b()) ==> 2 1
def f(): Int = { var n = 0; try { n = 1; return n } finally { n = 2 } }; f() ==> 1
END
}

test_a_task_never_sees_both_its_copy_and_the_original() {
    each 0 <<'END'
def f() = { var c = 0; sc.parallelize(1 to 4, 2).map(_ + c).map { x => c += x; c }.collect.mkString(",") }; f() ==> 1,3,3,7
END
    each 2 <<END
def f() = { var c = 0; def now = c; sc.parallelize(1 to 4).map { x => c += x; now } }; f() ==> by that name alone
def f() = { var c = 0; val now = () => c; sc.parallelize(1 to 4).map { x => c += x; now() } }; f() ==> by that name alone
def f() = { var c = 0; def g(n: Int): Int = if (n == 0) c else g(n - 1); sc.parallelize(1 to 4).map { x => c += x; g(2) } }; f() ==> by that name alone
$mutable; def f() = { val b = ArrayBuffer(1); val same = b; sc.parallelize(1 to 4).map { x => b += x; same.size } }; f() ==> by that name alone
END
}

test_a_task_never_reaches_the_original_through_a_collection() {
    local start="$mutable; def f() = { val b = ArrayBuffer(1); val r = sc.parallelize(1 to 4)"
    each 1 <<END
$start; val all = List(b); r.map { x => b += x; all.head.size }.sum }; f() ==> reach it through
$start; val all = Map(1 -> (2, Some(b))); r.map { x => b.append(x); all.size }.sum }; f() ==> reach it through
$start; val all = ArrayBuffer(b); r.map { x => b += x; all(0).size }.sum }; f() ==> reach it through
END
}

test_partitions_that_ask_for_their_number_are_not_renumbered() {
    local start='val r = sc.parallelize(1 to 4, 2); val ids = r.map(_ => TaskContext.getPartitionId())'
    each 1 <<END
$start; r.union(ids.filter(_ >= 0)).sum ==> renumbers partitions
$start; sc.union(r, ids).sum ==> renumbers partitions
$start; ids.coalesce(1).sum ==> renumbers partitions
$start; ids.cartesian(r).count ==> renumbers partitions
END
    each 0 <<END
$start; sc.union(ids, r).collect.mkString ==> 00111234
$start; ids.coalesce(2).collect.mkString ==> 0011
$start; ids.coalesce(1, true).collect.sorted.mkString ==> 0011
$start; r.union(ids.distinct).coalesce(1).collect.sorted.mkString ==> 011234
END
}

test_objects_are_keys_only_if_equal_ones_are_stored_alike() {
    each 0 <<'END'
sealed trait T; case class A(n: Int, t: T) extends T { val twice = 2 * n }; case object B extends T; sc.parallelize(1 to 4).map(i => A(i % 2, B): T).distinct.count ==> 2
object E extends Enumeration { val X, Y = Value }; case class K(var e: E.Value); sc.parallelize(1 to 4).map(i => K(E(i % 2))).distinct.count ==> 2
sc.parallelize(List[Any](1, 1L, 1.0, 1)).map((_, 0)).groupByKey.count ==> 3
case class K(n: Int) { lazy val z = n }; sc.parallelize(List(1 -> K(1))).groupByKey.count ==> 1
END
    each 2 <<'END'
case class K(n: Int) { var seen = 0 }; sc.parallelize(List(K(1))).distinct ==> a var or a lazy val
trait T; def f(r: RDD[T]) = r.distinct; case class A(n: Int) extends T { lazy val z = n }; f(sc.parallelize(List(A(1): T))) ==> a var or a lazy val
trait T; class A extends T { override def equals(o: Any) = true }; sc.parallelize(List(new A: T)).distinct ==> an `equals` of its own
case class In(var d: BigDecimal); case class K(var in: In); sc.parallelize(List(K(In(BigDecimal(1))))).distinct ==> a BigDecimal or a Row
class In; case class K(var in: In); sc.parallelize(List(K(new In))).distinct ==> In is not supported as a key
sc.csv("a.csv").map(r => r: Any).distinct ==> a BigDecimal or a Row
sc.csv("a.csv").map(r => Right(r): Either[Int, Row]).distinct ==> a BigDecimal or a Row
import org.apache.spark.sql.Row; println(Row(1, "a")) ==> making a Row of org.apache.spark.sql
END
}

test_a_null_string_hashes_to_zero() {
    each 0 <<END
val s: String = null; (s.##, (s, 1).hashCode == (0, 1).hashCode, List(s).hashCode == List(0).hashCode) ==> 0 true true
$mutable; val s: String = null; mutable.Map((s, 1) -> 2)((s, 1)) ==> 2
sc.parallelize(List("a" -> 1, (null, 2))).partitionBy(new HashPartitioner(2)).values.glom.map(_.sum) ==> 2|1
END
}

test_a_try_does_not_catch_what_its_iterator_does_later() {
    each 0 <<'END'
val it = scala.util.Try(List("1", "x").iterator.map(_.toInt)); (it.isSuccess, it.get.next) ==> true 1
sc.parallelize(List("1", "x"), 1).mapPartitions(it => try it.map(_.toInt).take(1) catch { case _: Exception => Iterator(-1) }) ==> 1
sc.parallelize(List("1", "x"), 1).mapPartitions(it => try it.map(_.toInt).toList.iterator catch { case _: Exception => Iterator(-1) }) ==> -1
END
    each 1 <<'END'
sc.parallelize(List("x"), 1).mapPartitions(it => scala.util.Try(it.map(_.toInt)).getOrElse(Iterator(-1))) ==> not a whole number
END
}

test_runs_of_instructions_are_fused_without_a_change() {
    each 0 <<'END'
var s = ""; for (x <- -70 to 200) { if (x == 3 || x == 66 || x == 5) s += "a" + x else if (x == 7 || x == 71) s += "b" + x }; s ==> a3a5b7a66b71
var s = ""; for (c <- "a-e!é") s += (c match { case 'a' | 'e' | 'i' => 1; case '-' | '!' => 2; case _ => 0 }); s ==> 12120
def f(s: String) = { var i = 0; var n = s.length; while (i < s.length) { n += i; i += 2 }; while (i <= n) i += 3; i }; f("héllo") ==> 12
END
    each 1 <<'END'
def f(n: Long) = { var i = n - 1; while (i <= n) i += 1; i }; f(Long.MaxValue) ==> overflow
END
}

# alike_in_a_loop TYPE VALUES EXPRESSION...: each expression of x and y gives the same on the vectors
# as in a loop, which is machine code, for all pairs of the values. A failure is an outcome too.
alike_in_a_loop() {
    local expression script="val all = Array[$1]($2); val n = all.length"
    for expression in "${@:3}"; do
        script+="
        ;{ val pure = all.toList.flatMap(x => all.toList.map(y =>
             scala.util.Try(($expression).toString).getOrElse(\"failed\")))
           val looped = new Array[String](n * n); val values = new Array[$1](n)
           for (i <- 0 until n) values(i) = all(i)
           for (i <- 0 until n * n) try {
             val x = values(i / n); val y = values(i % n); var it = $expression
             looped(i) = it.toString
           } catch { case _: ArithmeticException => looped(i) = \"failed\" }
           println(looped.toList == pure) }"
    done
    same "$(spill -e "$script" | grep -c '^true$')" $(($# - 2))
}

test_machine_code_computes_what_the_vectors_do() {
    local op choices=() integers=() reals=()
    for op in '<' '<=' '==' '!=' '>' '>='; do
        choices+=("if (x $op y) 1 else 2" "if (!(x $op 2)) 1 else 2")
    done
    for op in + - '*' / %; do
        reals+=("x $op y" "x $op 8")
    done
    for op in '&' '|' ^ '<<' '>>' '>>>'; do
        integers+=("x $op y" "x $op 3")
    done
    alike_in_a_loop Long 'Long.MinValue, -5000000000L, -9, -1, 0, 1, 2, 7, 64, 67, 1L << 32, Long.MaxValue' \
        "${choices[@]}" "${reals[@]}" "${integers[@]}" 'x / 1' 'x % 7' 'x / -1' 'x max y' 'x min 2' \
        'x.toDouble' 'if (x == 2 || x == 7 || x == 64) 1 else 2'
    alike_in_a_loop Double 'Double.NaN, Double.NegativeInfinity, -2.5, -0.0, 0.0, 2.0, 1e308' \
        "${choices[@]}" "${reals[@]}" 'math.sqrt(x)'
    each 0 <<'END'
def f(a: Int, b: Int, by: Int) = { var n = 0; for (i <- a to b by by) n = 10 * n + i; for (i <- a until b by by) n = 10 * n + i; n }; (f(1, 5, 2), f(5, 1, -2), f(1, 4, 2), f(4, 1, -2), f(2, 1, 1), f(1, 2, -1), f(3, 3, 1)) ==> 13513 53153 1313 4242 0 0 3
def f(s: String) = { var n = 0; for (c <- s) n += c; var i = 0; while (i < s.length) { if (s(i).isLetter) n += 1; i += 1 }; n }; (f("ab-"), f("aé-"), f("")) ==> 242 377 0
END
    each 1 <<'END'
val a = new Array[Int](3); var n = 0; for (i <- 0 to 3) { n += 1; a(i) = n } ==> out of bounds
val a = new Array[Int](3); var n = 0; for (i <- 2 to -1 by -1) { n += 1; n += a(i) } ==> out of bounds
END
}

test_a_failed_assertion_is_not_an_exception() {
    each 1 <<'END'
try { assert(1 > 2); 1 } catch { case e: Exception => 2 } ==> assertion failed
sc.parallelize(1 to 3).map(x => try { assert(x < 3, "big"); x } catch { case _: Exception => 0 }).sum ==> big
END
    each 0 <<'END'
try { assert(1 > 2); 1 } catch { case e: Throwable => 2 } ==> 2
try { assert(1 < 2); "x".toInt } catch { case e: Exception => 2 } ==> 2
END
}

test_an_object_is_never_seen_to_start_early() {
    each 2 <<'END'
object A { println("a"); val x = 1 }; if (args.length > 0) println(A.x) ==> the body of `A`
var n = 0; object A { val x = n }; for (i <- 1 to 2) { n += 1; println(A.x) } ==> the body of `A`
var n = 0; trait T { n += 1; val x = 1 }; object A extends T; println(n + A.x) ==> the body of `A`
END
    each 0 <<'END'
object A { println("a"); val x = 1 }; println("b"); println(A.x) ==> b|a|1
object A { var n = 0; def next() = { n += 1; n } }; (1 to 3).map(_ => A.next()).sum ==> 6
trait C; case object R extends C; val r: C = R; object All { val l = List[C](R) }; 1 + All.l.size ==> 2
END
}

test_the_collector_keeps_what_is_live() {
    same "$(spill --memory 32M -e "$mutable"'
        class Node(val name: String, val items: List[String], var next: Node)
        val kept = mutable.HashMap[Int, Node]()
        for (i <- 0 until 40000) {
          val words = ("é" + i + " " + "x" * (i % 300) + "y").split(" ").toList
          kept(i % 997) = new Node(words.head.substring(1), words.map(_ + i), null)
          kept(i % 997).next = new Node(i.toString, Nil, kept(i % 997))
        }
        (39003 until 40000).count { i => val n = kept(i % 997)
          n.name == i.toString && n.next.next.items(1) == "x" * (i % 300) + "y" + n.next.name }')" 997
    same "$(spill --memory 32M -e 'class Box(val s: String)
        def junk(n: Int) = { var s = ""; for (i <- 1 to 20) s = "z" * 500 + n; s.length }
        (1 to 2000).map(i => new Box("b" + i)).filter(b => junk(1) > 0).sortBy(b => junk(2) - b.s.length)
          .map(b => { junk(3); b.s.drop(1).toInt }).sum')" 2001000
}

test_runaway_scripts_fail() {
    each 1 <<'END'
def f(n: Int): Int = 1 + f(n + 1); try f(0) catch { case e: Throwable => 0 } ==> recursion
def f(n: Int): Int = List(n).map(x => f(x + 1)).sum; f(0) ==> recursion
class N(var next: N); sc.parallelize(1 to 2).map { i => val n = new N(null); n.next = n; n }.repartition(2).count ==> deep
val a = Array(0); sc.parallelize(1 to 3).foreach(x => a(0) += x); a(0) ==> cannot change
END
    local status=0
    spill --memory 32M -e "$mutable"'; val b = ArrayBuffer[String]()
        try { while (true) b += "x" * 1000 } catch { case e: Throwable => println("caught") }' \
        >out 2>stderr || status=$?
    same "$status $(cat out)" "1 "
    has "$(cat stderr)" memory
}

test_state_lasts_for_a_whole_partition() {
    seq 200000 >numbers
    local threads
    for threads in 1 8; do
        same "$(spill --memory 64M --threads "$threads" -e "$mutable"'
            val lines = sc.textFile("numbers").coalesce(1)
            println(lines.mapPartitions { it => var n = 0L; it.map { s => n += 1; s.toLong - n } }
              .filter(_ != 0).count)
            lines.mapPartitions { it => val seen = mutable.HashMap[String, Int]()
              while (it.hasNext) { val k = it.next().takeRight(1); seen(k) = seen.getOrElse(k, 0) + 1 }
              Iterator(seen("7")) }' | xargs)" "0 20000"
    done
}

test_a_task_has_its_stack_whatever_the_limit_of_the_shell() {
    local job='def deep(n: Int): Int = if (n == 0) 0 else List(n, n).take(1).map(i => deep(i - 1)).sum + 1
        sc.parallelize(List(900), 1).map(deep)'
    same "$(ulimit -S -s 256 && spill -e "$job")" 900
    same "$(ulimit -s 256 && spill -e "$job")" 900
}

# Each way of storing a method's result keeps it, while far more results are dropped.
test_stored_strings_and_lists_outlast_minor_collections() {
    same "$(spill -e 'import scala.collection.mutable
        class Box(var text: String, var words: List[String])
        val boxes = Array.fill(50)(new Box("", Nil))
        val buffer = mutable.ArrayBuffer[List[List[String]]]()
        val map = mutable.HashMap[String, String]()
        var (list, set, closures) = (List[String](), Set[String](), List[() => String]())
        def line(i: Int) = s"a$i ${"b" * (i % 3000)}$i"
        for (i <- 0 until 50000) {
          val words = line(i).toUpperCase.split(" ").toList
          if (i % 1000 == 999) {
            boxes(i / 1000).text = words(1)
            boxes(i / 1000).words = words
            buffer += words.map(_.split("B").toList)
            map(words(0) + "k") = words(1) + "v"
            list = list :+ words(0).reverse
            set += words(1).toLowerCase
            closures = closures :+ (() => words.mkString)
          }
        }
        (0 until 50).count { n =>
          val words = line(1000 * n + 999).toUpperCase.split(" ").toList
          boxes(n).text == words(1) && boxes(n).words == words &&
            buffer(n) == words.map(_.split("B").toList) && map(words(0) + "k") == words(1) + "v" &&
            list(n) == words(0).reverse && set(words(1).toLowerCase) && closures(n)() == words.mkString
        }')" 50
}

run_tests
