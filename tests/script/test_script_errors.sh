#!/usr/bin/env bash
# Scripts that are refused before they run, and scripts that fail while running.
# shellcheck source=tests/support/support.sh disable=SC2016
source "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/script/scripts.sh
source "$(dirname "$0")/scripts.sh"

test_a_set_held_as_an_iterable_never_keeps_duplicates() {
    each 2 <<'END'
val a: Iterable[Int] = Set(1, 2); a ++ List(2, 3) ==> may be a Set, whose `++` drops duplicates
def f(x: Iterable[Int]) = x.filter(_ > 0).map(_ / 10).sum; f(Set(11, 12)) ==> may be a Set
def f[T](x: Iterable[T]) = for (_ <- x) yield 1; f(scala.collection.mutable.Set("a", "b")) ==> may be a Set
case class R(t: Iterable[String]); R(Map("a" -> 1, "b" -> 1).keys).t.map(_.length) ==> may be a Set
def g(): Iterable[(Int, Int)] = Map(1 -> 2, 3 -> 2); g().map(_.swap) ==> may be a Map
List(Set(11, 12), List(1)).map(_.map(_ / 10)) ==> may be a Set
val x = if (1 > 0) Set(11, 12) else List(1); x.map(_ / 10) ==> may be a Set
END
    same "$(spill -e '
        def pairs: Iterable[(Int, Int)] = Map(1 -> 2, 3 -> 2)
        def tens(x: Iterable[Int]) = x.toSeq.map(_ / 10).sum
        val groups = sc.parallelize(List((1, 2), (1, 2))).groupByKey().values
        println(List(Set(11, 12).toIterable.map(_ / 10).size, pairs.map(_._2).sum, tens(Set(11, 12)),
                     groups.map(_.map(_ + 1).sum).first).mkString(" "))')" "1 4 2 6"
}

test_what_fails_on_spark_fails() {
    mkdir -p there
    echo a | tee text _hidden >/dev/null
    each 1 <<'END'
sc.emptyRDD[Int].reduce(_ + _) ==> reduce of an empty collection
sc.emptyRDD[Int].treeReduce(_ + _) ==> reduce of an empty collection
sc.emptyRDD[Int].first() ==> first of an empty collection
sc.emptyRDD[Int].max() ==> max of an empty collection
sc.emptyRDD[Int].min() ==> min of an empty collection
sc.emptyRDD[Double].histogram(2) ==> all finite
sc.parallelize(List(1.0, Double.NaN)).histogram(2) ==> all finite
sc.parallelize(List(1.0, 1.0 / 0)).histogram(2) ==> all finite
sc.parallelize(List(1.0)).histogram(0) ==> at least one bucket
sc.parallelize(List(1.0)).histogram(Array(1.0)) ==> at least two edges
sc.parallelize(1 to 6, 2).zip(sc.parallelize(1 to 6, 3)).count ==> partitions
sc.parallelize(1 to 6, 2).zip(sc.parallelize(1 to 7, 2)).count ==> zip
sc.parallelize(1 to 3).saveAsTextFile("there") ==> exists
sc.parallelize(1 to 3).saveAsObjectFile("there") ==> exists
sc.parallelize(0 to 3).map(1 / _).saveAsTextFile("failed") ==> division by zero
sc.textFile("absent").count ==> absent
sc.wholeTextFiles("absent").count ==> absent
sc.textFile("text,absent").count ==> absent
sc.textFile("*.absent").count ==> *.absent
sc.textFile("_hidden").count ==> is hidden
sc.objectFile[Int]("text").count ==> text
sc.parallelize(1 to 3).cache.persist(StorageLevel.DISK_ONLY) ==> storage level
sc.parallelize(1 to 3, 0).count ==> at least 1, not 0
sc.parallelize(1 to 3).coalesce(0) ==> at least 1, not 0
sc.parallelize(1 to 3).repartition(0) ==> at least 1, not 0
sc.parallelize(List((1, 1))).reduceByKey(_ + _, 0) ==> at least 1, not 0
sc.range(1, 5, 0) ==> step
1 to 5 by 0 ==> step cannot be 0
sc.parallelize(1 to 3).treeReduce(_ + _, 0) ==> depth
sc.parallelize(1 to 3).countApproxDistinct(0.0) ==> -e:1:
sc.parallelize(1 to 3).sample(false, -0.1) ==> fraction
sc.parallelize(1 to 3).sample(false, 1.5) ==> fraction
sc.parallelize(1 to 3).takeSample(false, -1) ==> at least 0, not -1
sc.parallelize(1 to 3).randomSplit(Array(0.0, 0.0)).size ==> weight
sc.parallelize(1 to 3).top(-1) ==> at least 0, not -1
sc.parallelize(1 to 3).pipe("false").count ==> status 1
sc.parallelize(1 to 3).pipe("no-such-program").count ==> no-such-program
"x".toInt ==> "x" is not a whole number
" 1".toInt ==> use trim first
"".toDouble ==> "" is not a number
2 match { case 1 => 1 } ==> no case matches 2
1 / 0 ==> division by zero
1 % 0 ==> division by zero
Long.MaxValue + 1 ==> overflow
Long.MinValue + -1 ==> overflow
Long.MinValue - 1 ==> overflow
0 - Long.MinValue ==> overflow
List(1)(3) ==> index 3 is out of bounds for length 1
Array(1)(3) ==> index 3 is out of bounds for length 1
"abc".substring(2, 9) ==> index 9 is out of bounds
List[Int]().head ==> head of an empty collection
None.get ==> get of None
Map(1 -> 2)(3) ==> no key 3
List[Int]().max ==> max of an empty collection
"a".split(args.mkString + "(") ==> regular expression
"a".replaceAll("a", "$2") ==> names a group
END
    [ ! -e failed/_SUCCESS ] || fail "a save that failed looks complete"
    each 2 <<'END'
sc.parallelize(List((Array(1), 1))).reduceByKey(_ + _) ==> an Array cannot be a key
sc.parallelize(List(Array(1))).distinct ==> an Array cannot be a key
val r = sc.parallelize(1 to 3); r.map(x => r.count) ==> cannot use an RDD
"a".split("(") ==> not a regular expression
END
}

test_what_only_looks_like_a_failure_is_none() {
    mkdir empty
    each 0 <<'END'
sc.parallelize(1 to 3).take(-1).size ==> 0
val e = sc.emptyRDD[Double]; (e.sum, e.mean, e.variance, e.stdev) ==> 0.0 0.0 NaN NaN
sc.textFile("empty").count ==> 0
sc.parallelize(List("1", "x"), 1).map(_.toInt).first() ==> 1
"3000000000".toInt ==> 3000000000
val r = sc.parallelize(1 to 3); r.checkpoint(); (r.count, r.isCheckpointed) ==> 3 true
END
}

test_a_wrong_script_is_shown_before_anything_runs() {
    printf '%s\n' 'println(sc.textFile("absent").count)' '// é' 'val é = "a".lenght' >job.scala
    local status=0
    spill job.scala >out 2>err || status=$?
    same "$status $(cat out)" "2 "
    same "$(cat err)" 'spill: job.scala:3:13: no method `lenght` on String; did you mean `length`?
    val é = "a".lenght
                ^'
    refused 2 "cannot read absent.scala" spill absent.scala
    each 2 <<'END'
val total = 1; totl ==> -e:1:16: `totl` is not defined; did you mean `total`?
val x: Strng = "" ==> did you mean `String`?
math.sqr(2) ==> did you mean `sqrt`?
val x: Int = "1" ==> convert it with .toInt
List(1, 2 ==> expected `,` or `)`, but found the end
"abc ==> -e:1:1: this string is not closed
val x = 1; x = 2 ==> declare it with var
var k = 0L; sc.range(0, 3).foreach(k += _) ==> cannot change the driver's var `k`
def f(n: Int) = if (n == 0) 0 else f(n - 1) ==> its result needs a type
trait T { def f: Int }; class A extends T; println((new A: T).f) ==> does not define `f`
sc.range(0, 3).reduceByKey(_ + _) ==> it is for pairs
List((1, 2)).map((a, b) => a) ==> { case (a, b) => ... }
END
}

test_a_try_catches_no_limit() {
    each 1 <<'END'
Try(Try(("a" * 40 + "b").matches("(a|aa)+\\1"))) ==> backtracks too much
sc.range(0, 9).map(n => Try("ab" * (n << 30)).isSuccess) ==> limited to 2 GiB
Try("a".matches(args.mkString + "(?c)a")) ==> not supported
END
    each 0 <<'END'
Try(List(1, 1 << 30).exists(n => ("ab" * n).nonEmpty)) ==> Success(true)
sc.parallelize(List(0, 1 << 30), 1).map(n => Try("ab" * n + 1 / n)).first ==> Failure
END
}

test_a_line_that_is_cut_shows_no_secret() {
    local width url='"https://me:sesamesesame@host/a?key=sesamesesame"' said
    for width in $(seq 0 4 64); do
        said=$(exits 2 spill -e "nothing;$(repeated ' ' "$width")$url" 2>&1
            exits 2 spill -e "$url;$(repeated ' ' "$width")nothing" 2>&1)
        has "$said" "is not defined"
        [[ $said != *ses* && $said != *ame* ]] || fail "$said"
    done
}

test_imperative_code_stops_at_a_limit() {
    each 1 <<'END'
def f(n: Int): Int = 1 + f(n + 1); try f(0) catch { case e: Throwable => 0 } ==> a recursion is limited
def f(n: Int): Int = List(n).map(x => f(x + 1)).sum; f(0) ==> a recursion through map
val a = new Array[Int](1); sc.range(0, 3).foreach(n => a(0) += 1) ==> cannot change a var or an object
class A { var a: A = this }; sc.range(0, 3).map(n => new A).repartition(2).count ==> refers to itself
sc.range(0, 3).map(n => if (n > 1) null else "a").map(_.length).sum ==> this value is null
END
    refused 1 "do not move to disk" spill --memory 32M -e \
        'val b = scala.collection.mutable.ArrayBuffer[String](); while (true) b += "a" * 99'
}

test_other_scala_is_not_supported() {
    sed 's/$/ ==> not supported/' <<'END' | each 2
case class List(a: Int)
val n = 1; class A(n: Int) { class B { def m = n }; def b = new B }; new A(2).b.m
class A { object B { var n = 1 }; def m = B.n }; new A().m
sc.range(0, 3).map(n => (n, List(n))).saveAsSequenceFile("out")
TaskContext.getPartitionId
class A; sc.range(0, 3).map(n => new A).distinct
def f(xs: List[Int]): Int = xs.map(x => if (x > 1) return x else 0).sum
Array(1) == Array(1)
"a=1" match { case s"$k=$v" => k }
import java.awt.List; List(1)
new java.io.RandomAccessFile("a", "r")
Stream.from(1)
Set(1, 2).sorted
sc.range(0, 3).toDF.select("value")
"%g".format(1.0)
END
}

test_no_script_is_too_much_for_the_checker() {
    local form open middle close
    for form in '(@1@)' '{val a = 1; @1@}' 'if (false) 0 else @1@' 'List(1).map(x => @1@).sum' \
        '1 match { case _ => @1@}' 's"${@1@}"' '@1@.abs' '0 + @1@' 'def f = {@1@}; f'; do
        IFS=@ read -r open middle close <<<"$form"
        { repeated "$open" 256 && echo -n "$middle" && repeated "$close" 256; } >deep.scala
        same "$(spill deep.scala)" 1
        { repeated "$open" 5000 && echo -n "$middle" && repeated "$close" 5000; } >deep.scala
        has "$(exits 2 spill deep.scala 2>&1)" "limited to 1000 levels of nesting"
    done
    { echo 'for (' && repeated 'a -> ' 5000 && echo 'b <- Nil) ()'; } >deep.scala
    has "$(exits 2 spill deep.scala 2>&1)" "levels of nesting"
    { echo 'val a = 1' && repeated 'val a = (a, a); ' 60; } >wide.scala
    has "$(exits 2 spill wide.scala 2>&1)" "a type is limited"
    seq 60 | awk 'BEGIN { print "def f0[A](x: A) = x" } END { print "f60(1)" }
        { printf "def f%d[A](x: A) = f%d(f%d(x))\n", $1, $1 - 1, $1 - 1 }' >doubling.scala
    has "$(exits 2 spill --memory 64M doubling.scala 2>&1)" "cannot check doubling.scala"
    { echo 'val r = sc.range(0, 2)' && repeated 'val r = r.map(_ + 1); ' 10000 && echo r; } >long.scala
    same "$(spill long.scala | xargs)" "10000 10001"
    repeated 'a' 5000000 >huge.scala
    refused 2 "limited to 4 MiB" spill huge.scala
}

test_a_failure_on_data_names_the_script_the_value_and_the_input() {
    { seq 70000 && echo "7x" && echo "8y"; } >numbers
    printf '%s\n' 'def parse(s: String) =' '  s.toInt' \
        'sc.textFile("numbers").filter(_ != "5").map(parse).sum' >job.scala
    refused 1 'job.scala:2:5: toInt: "7x" is not a whole number' spill job.scala
    has "$(cat "$root/stderr")" "numbers"
    has "$(cat "$root/stderr")" "70001"
}

run_tests
