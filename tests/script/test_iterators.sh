#!/usr/bin/env bash
# Partitions that stream, and the heaps of the functions that read them.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/script/scripts.sh
source "$(dirname "${BASH_SOURCE[0]}")/scripts.sh"

test_a_partition_larger_than_memory_is_not_copied() {
    same "$(spill --memory 32M --stats -e 'val text = "x" * 1000
        sc.range(0, 100000, 1, 1).map(text + _)
          .mapPartitions { it => var n = 0L; it.map { s => n += s.length; s + n } }
          .mapPartitions(it => Iterator.continually(it.nextOption()).takeWhile(_.nonEmpty).map(_.get))
          .map(_.drop(1005)).filter(_ == "100488890").count' 2>stats)" 1
    has "$(sed -n 2p stats | tr -s ' ')" " 0 B 0 B "
}

test_pure_functions_stay_on_the_vectors() {
    local code='def long(it: Iterator[Int]): Iterator[Int] = it.filter(_ > 1)
        val stateful = sc.parallelize(1 to 3).mapPartitions(it => Iterator(it.next()))'
    has "$(spill --explain -e "$code; stateful")" map_partitions
    lacks "$(spill --explain -e "$code; sc.parallelize(1 to 3).mapPartitions(long)")" map_partitions
}

test_a_failure_names_its_line() {
    printf '1\n2\nthree\n4\n' >numbers
    each 1 <<'END'
sc.textFile("numbers", 1).mapPartitions { it => var n = 0; it.map { s => n += s.toInt; n } }.count ==> numbers, line 3
sc.textFile("numbers", 1).map(_.toInt).mapPartitions { it => var n = 0; while (try it.hasNext catch { case e: Exception => false }) n += it.next(); Iterator(n) }.count ==> numbers, line 3
sc.range(0, 4, 1, 2).zipPartitions(sc.range(0, 4, 1, 3))((a, b) => Iterator(a.next())).count ==> 2 and 3
class Box(val it: Iterator[Long]); sc.range(0, 4).mapPartitions(it => Iterator(new Box(it))).map(_.it.next()).count ==> only by its own function
END
}

test_partitions_print_in_order() {
    same "$(spill --threads 4 -e 'sc.range(0, 4000, 1, 8).foreachPartition(_.foreach(println))')" "$(seq 0 3999)"
}

test_a_heap_may_take_most_of_the_budget() {
    local fill='mapPartitions { it => val m = collection.mutable.HashMap[Long, String]()
        it.foreach(i => m(i) = "x" * 1000 + i); Iterator(m.size) }.sum' status=0
    same "$(spill --memory 128M --threads 4 -e "sc.range(0, 200000, 1, 4).$fill")" 200000.0
    spill --memory 128M --threads 4 -e "sc.range(0, 400000, 1, 2).$fill" 2>stderr || status=$?
    same "$status" 1
    has "$(cat stderr)" "use reduceByKey, groupByKey or a join"
}

test_an_interrupt_stops_a_loop() {
    local code
    for code in 'while (true) {}' 'Iterator.from(0).find(_ < 0)' \
        'sc.range(0, 2).mapPartitions(_ => Iterator.continually(1)).count'; do
        # With --kill-after, a script that had to be killed gives 137 instead.
        same "$(timeout --kill-after 20 -s INT 0.5 spill -e "$code" 2>/dev/null || echo $?)" 124
    done
}

test_a_collection_that_a_function_with_state_gives_is_emitted_whole() {
    same "$(spill -e 'def emitted(count: Int, width: Int) = sc.parallelize(1 to count, 1).mapPartitions { it =>
          var list = List[(Int, String)]()
          while (it.hasNext) list = list :+ (it.next(), "x" * width)
          list.iterator
        }.collect.toList == (1 to count).map((_, "x" * width)).toList
        (emitted(0, 1), emitted(17, 1), emitted(5000, 3), emitted(40, 30000))' | xargs)" \
        'true true true true'
}

run_tests
