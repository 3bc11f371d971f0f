#!/usr/bin/env bash
# Sums of Doubles are the same to the bit whatever the memory and threads, and across a kill.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

# agrees ARGUMENTS...
agrees() {
    local expected
    expected=$(spill "$@" --threads 1 --memory 1G | sort)
    same "$(spill "$@" --threads 2 --memory 32M | sort)" "$expected"
    same "$(spill "$@" --threads 8 --memory 64M | sort)" "$expected"
}

test_scripts_and_verbs_agree_under_any_settings() {
    awk 'BEGIN { print "k,x"; for (i = 0; i < 400000; i++) printf "%d,%.12f\n", i % 5, rand() * 1000 }' >d.csv
    local pairs='sc.csv("d.csv").map(r => (r("k"), r("x").toDouble))'
    agrees count d.csv --by k --sum x --mean x
    agrees -e "$pairs.reduceByKey(_ + _)"
    agrees -e "val s = $pairs.values.distinct.stats; (s.sum, s.mean, s.variance)"
    agrees -e "val a = sc.doubleAccumulator; $pairs.foreach(p => a.add(p._2)); a.value"
}

test_a_resumed_accumulator_has_the_same_bits() {
    # The large terms cancel only across pieces, so a delta that was stored rounded would show.
    local job='val a = sc.doubleAccumulator
        val r = sc.range(0, 6000000, 1, 6).map { i =>
          a.add(if (i == 0) 1e20 else if (i == 5999999) -1e20 else 0.1); i % 7 }
        println(r.distinct.count); println(a.value)'
    mkfifo gate
    spill --resume progress -e "$job; sc.textFile(\"gate\").count" >first &
    # Opening the pipe returns once the job has reached it.
    exec 3>gate
    kill -KILL $!
    exits 137 wait $! 2>/dev/null
    exec 3>&-
    same "$(xargs <first)" "7 599999.8"
    same "$(spill --resume progress --threads 1 -e "$job" 2>said | xargs)" "7 599999.8"
    has "$(cat said)" reusing
}

run_tests
