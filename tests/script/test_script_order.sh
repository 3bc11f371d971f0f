#!/usr/bin/env bash
# A script's answer does not depend on the memory or the threads, and its reducers see their values
# in order.
# shellcheck source=tests/support/support.sh disable=SC2016
source "$(dirname "$0")/../support/support.sh"

answer() {
    spill --tmp tmp -e "$@" | xargs
}

# Prints the script's answer, and every other that it has at some setting.
answers() {
    {
        answer "$1" --threads 1 --memory 1G
        answer "$1" --threads 2 --memory 32M
        answer "$1" --threads 8 --memory 64M
    } | sort -u
}

test_a_reducer_runs_once_for_each_duplicate() {
    same "$(answers 'val dups = sc.longAccumulator()
        sc.range(0, 1000000).map(i => (i * 7919 % 400009, i))
          .reduceByKey { (x, y) => dups.add(1); x + y }.count
        dups.value')" 599991
}

test_the_first_or_the_last_value_is_kept() {
    same "$(answers 'val pairs = sc.range(0, 1000000, 1, 1).map(i => (i * 7919 % 400009, i))
        (pairs.reduceByKey((a, b) => b).filter(_._2 >= 1000000 - 400009).count,
         pairs.reduceByKey((a, b) => a).filter(_._2 < 400009).count,
         pairs.reduceByKey((a, b) => b, 7).getNumPartitions)')" "400009 400009 7"
}

test_small_partitions_fold_as_on_spark() {
    same "$(answer 'sc.parallelize(1 to 4, 1).reduce(_ - _)')" -8
    same "$(answer 'sc.parallelize(1 to 9, 3).treeReduce(_ - _)')" 13
    local pairs='sc.parallelize(1 to 12, 6).map(i => (0, i))'
    same "$(answer "$pairs.foldByKey(0)(_ - _).values")" 72
    same "$(answer "$pairs.aggregateByKey(\"\")(_ + _, _ + \"|\" + _).values")" "12|34|56|78|910|1112"
    same "$(answer "$pairs.combineByKey(v => v, (c: Int, v: Int) => c * v, (a: Int, b: Int) => a - b).values")" -318
    same "$(answer 'sc.parallelize(List(0.1, 0.2, 0.3), 1).reduce(_ + _)')" 0.6000000000000001
}

test_associative_reducers_give_what_a_left_fold_does() {
    local reducer
    for reducer in 'if (a._1 >= b._1) a else b' 'if (b._2 < a._2) b else a' 'if (a._2 > b._2) a else b' \
        'if (a._3.length < b._3.length) b else a' '(a._1 max b._1, b._2, a._3 + "," + b._3)' \
        '(a._1 ^ b._1, a._2, a._3 + b._3)'; do
        same "$(answers "val pairs = sc.range(0, 9000, 1, 3).map(i =>
              (i % 3, (i * 7919 % 50, if (i % 1001 == 7) Double.NaN else i * 31.0 % 997, i.toString)))
            val seen = sc.longAccumulator()
            val fast = pairs.reduceByKey((a, b) => $reducer)
            val plain = pairs.reduceByKey { (a, b) => seen.add(1); $reducer }
            fast.collect.mkString == plain.collect.mkString")" true
    done
    same "$(answers 'sc.range(0, 3000, 1, 3).map(i => List(i)).reduce(_ ++ _) == (0L until 3000L).toList')" true
}

test_a_seeded_sample_of_a_shuffle_is_always_the_same() {
    same "$(answers 'val s = sc.range(0, 1000000, 1, 4).map(i => i * 7919 % 400009).distinct
        (s.sample(false, 0.1, 42).reduce(_ + _), s.randomSplit(Array(0.8, 0.2), 42)(1).reduce(_ + _),
         s.takeSample(false, 3, 42).sum, s.take(3).sum, s.sortBy(_ % 10).first)' | wc -l)" 1
}

test_a_small_result_is_always_printed_in_one_order() {
    same "$(answers 'sc.range(0, 50000).map(i => (i % 999, i)).reduceByKey(_ + _)' | wc -l)" 1
}

test_a_loop_may_double_its_partitions() {
    same "$(answer 'val edges = sc.parallelize(Seq((1L, 2L), (2L, 1L)))
        var labels = edges.keys.distinct().map(v => (v, v))
        for (i <- 1 to 28) {
          labels = edges.join(labels).values.union(labels).reduceByKey(math.min).cache()
          labels.count()
        }
        (labels.values.sum(), labels.getNumPartitions)' --memory 64M)" "2.0 $((2 << 28))"
}

run_tests
