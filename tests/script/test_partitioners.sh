#!/usr/bin/env bash
# Partitioners, comparing sorts, accumulators and sums of decimals, past memory and when they fail.
# shellcheck disable=SC2016
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/script/scripts.sh
source "$(dirname "$0")/scripts.sh"

# everywhere CODE OUTPUT: with little memory and with much, on one thread and on several.
everywhere() {
    same "$(spill --tmp tmp --memory 32M --threads 1 -e "$1" | xargs)" "$2"
    same "$(spill --tmp tmp --memory 256M --threads 5 -e "$1" | xargs)" "$2"
}

by_remainder='class ByRemainder(val numPartitions: Int) extends Partitioner { def getPartition(key: Any) = key.asInstanceOf[Long].toInt % numPartitions }'

test_a_partition_past_memory_keeps_its_records_in_order() {
    everywhere "$by_remainder"'
        val placed = sc.range(0, 300000, 1, 7).map(n => (n * 4, "x" * 100)).partitionBy(new ByRemainder(6))
        placed.keys.mapPartitionsWithIndex { (index, keys) =>
          var count = 0; var last = -1L; var isRight = true
          for (key <- keys) { isRight &&= key % 6 == index && key > last; last = key; count += 1 }
          Iterator(s"$count/$isRight")
        }.collect.mkString(" ")' '100000/true 0/true 100000/true 0/true 100000/true 0/true'
}

test_records_are_placed_only_where_that_shows() {
    local placed='sc.range(0, 9).map((_, 1)).partitionBy(new HashPartitioner(3))'
    [[ $(spill --explain -e "$placed.count") != *'sort runs'* ]] || fail "a count sorts"
    has "$(spill --explain -e "$placed.glom.count")" 'divide into partitions'
}

test_a_partition_out_of_range_is_an_error() {
    each 1 <<END
$by_remainder; sc.range(-2, 0).map((_, 1)).partitionBy(new ByRemainder(3)).count ==> ByRemainder.getPartition gave -2 for the key -2; with 3 partitions it must be from 0 to 2
sc.range(0, 2).map((_, 1)).reduceByKey(new Partitioner { def numPartitions = 2; def getPartition(key: Any) = 2 }, _ + _).collect ==> gave 2 for the key
new HashPartitioner(-1) ==> cannot be negative
END
}

test_a_checkpoint_keeps_the_places_and_depends_on_the_partitioner() {
    local n code
    for n in 2 3 3; do
        code="$by_remainder
            val placed = sc.range(0, 6).map((_, 1)).partitionBy(new ByRemainder(3) {
              override def getPartition(key: Any) = super.getPartition(key) % $n })
            placed.checkpoint(); placed.keys.glom.map(_.mkString).collect.mkString(\"/\")"
        spill -e "$code" >>out 2>>notices
    done
    same "$(xargs <out)" '0235/14/ 03/14/25 03/14/25'
}

test_a_comparing_sort_is_stable_past_memory() {
    everywhere 'case class Key(n: Long) extends Ordered[Key] { def compare(that: Key) = ~that.n compare ~n }
        val pairs = sc.range(0, 60000, 1, 3).map(n => (if (n % 2 == 0) 7 else n * 7919 % 5003, (n, "x" * 300)))
        val compared = pairs.map(p => (Key(p._1), p._2)).sortByKey(false, 4).map(_._2._1)
        val plain = pairs.sortByKey(false).map(_._2._1)
        (compared.getNumPartitions, compared.collect.toList == plain.collect.toList,
         pairs.map(p => (p._2._1, p._1)).top(5)(Ordering.by(p => Key(p._2))).map(_._1).toList ==
           plain.take(5).toList)' '4 true true'
}

test_an_inconsistent_ordering_loses_no_record() {
    everywhere 'val numbers = sc.range(0, 20000)
        for (sign <- List(-1, 1, 0)) yield {
          implicit val odd: Ordering[Long] = new Ordering[Long] {
            def compare(a: Long, b: Long) = if (sign != 0) sign else ((a * 31 + b) % 3 - 1).toInt }
          (numbers.sortBy(n => n).distinct.count, numbers.top(3).size, (0L until 99).sorted.sum)
        }' '20000 3 4851 20000 3 4851 20000 3 4851'
}

test_an_accumulator_gets_the_records_in_order() {
    everywhere 'class Digest extends AccumulatorV2[(Long, String), Long] {
          var hash = 0L
          def isZero = hash == 0; def copy() = new Digest; def reset() = hash = 0; def value = hash
          def add(item: (Long, String)) = hash = (hash * 31 + item._1) % 1000003
          def merge(other: AccumulatorV2[(Long, String), Long]) = hash += other.value
        }
        val digest = new Digest
        sc.register(digest)
        sc.range(0, 50000, 1, 9).foreach(n => digest.add((n, "x" * 500)))
        digest.value == (0L until 50000).foldLeft(0L)((hash, n) => (hash * 31 + n) % 1000003)' true
}

test_what_adds_to_an_accumulator_is_not_reused() {
    local code='val seen = sc.collectionAccumulator[Long]
        val numbers = sc.range(0, 3).map { n => seen.add(n); n }
        numbers.checkpoint(); numbers.count; numbers.count; seen.value.toString'
    same "$(spill -e "$code")" '[0, 1, 2]'
    same "$(spill --resume progress -e "$code" 2>notices)" '[0, 1, 2]'
    has "$(cat notices)" 'a function adds to an AccumulatorV2'
    each 1 <<'END'
val a = new CollectionAccumulator[Long]; sc.range(0, 3).foreach(a.add(_)) ==> pass this accumulator to sc.register
val a = sc.collectionAccumulator[Long]; sc.range(0, 3).map(_ + a.value.size).count ==> can only add to an accumulator
END
}

test_a_large_sum_of_decimals_is_exact_and_rounded_once() {
    everywhere 'val n = sc.range(0, 600000)
        val cents = n.map(i => (i % 2, (BigDecimal(i, (i % 3).toInt), 1L)))
          .reduceByKey((a, b) => (a._1 + b._1, a._2 + b._2)).collect.sortBy(_._1).mkString(" ")
        val wide = n.map(i => BigDecimal(if (i == 0) "1e34" else "0.01")).reduce(_ + _)
        s"$cents $wide ${wide.mc.getPrecision} ${n.map(BigInt(_) * Long.MaxValue).fold(BigInt(0))(_ + _)}"' \
        '(0,(33299709000.00,300000)) (1,(33299982000.00,300000)) 1.000000000000000000000000000000600E+34 34 1660204199622248588827257900000'
}

test_the_first_of_equal_decimal_keys_stands_for_all_in_a_large_input() {
    everywhere 'sc.range(0, 600000).map(i => (BigDecimal(i % 2).setScale((2 + i / 1000 % 3).toInt % 4), 1))
        .reduceByKey(_ + _).sortByKey()' '0.00 300000 1.00 300000'
}

run_tests
