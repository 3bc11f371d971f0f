#!/usr/bin/env bash
# A list behaves the same whether it is in memory or stored.
# shellcheck source=tests/support/support.sh disable=SC2016
source "$(dirname "$0")/../support/support.sh"

# everywhere CODE EXPECTED: the script gives that with little and much memory, and few and many threads.
everywhere() {
    local setting
    for setting in 32M:1 128M:8 1G:2; do
        same "$(spill --tmp tmp --memory "${setting%:*}" --threads "${setting#*:}" -e "$1" | xargs)" "$2"
    done
}

# on_group BODY: a script in which v is a list of 100,000 Longs on a worker.
on_group() {
    echo "sc.range(0, 100000).map(i => (0, i)).groupByKey.values.map { g => val v = g.toList; $1 }"
}

test_lists_of_one_length_differ_in_sets_and_maps() {
    everywhere "$(on_group 'val w = v.init :+ 0L
        (Set(v, w, v.map(_ + 0)).size, Set(v).contains(w), Map(v -> 1).get(w).isEmpty, Map(v -> 1, w -> 2)(w),
         List(v, w).groupBy(x => x).size, List(v, w).intersect(List(w)).head.last, List(v, w, v).distinct.size)')" \
        "2 false true 2 2 0 2"
}

test_nested_lists_are_keys() {
    everywhere 'val r = sc.range(0, 8).map(n => (Some(List(List(1L), (0L until 60000L).toList :+ n % 3)), n))
        println(r.keys.distinct.count); println(r.join(r).count)
        r.reduceByKey(_ + _).map(p => (p._1.get.last.last, p._2)).collect().sorted.foreach(println)' \
        "3 22 (0,9) (1,12) (2,7)"
}

test_sets_in_a_stored_list_are_equal_in_any_order() {
    everywhere "$(on_group 'val a = v.take(30000).map(n => Set(n, -n)); val b = v.take(30000).map(n => Set(-n, n))
        (a == b, Set(a, b).size)')" "true 1"
}

test_a_stored_set_of_few_members_is_searched_and_compared() {
    everywhere 'sc.range(0, 1).map { n => val (a, b, c) = ("a" * 60000, "b" * 60000, "c" * (60000 + n.toInt))
        (Set(c, a, b)(a), Set(c, b, a)(c), Set(c, a, b) == Set(a, b, c)) }' "true true true"
}

test_sort_with_is_stable_on_a_stored_list() {
    everywhere "$(on_group 'val p = v.map(n => (n * 7919 % 1000, "item " + n))
        p.sortWith(_._1 > _._1) == p.sortBy(-_._1)')" true
}

test_many_temporary_lists_fit() {
    everywhere "$(on_group "List($(printf 'v.map(_ %% 100000%d).toSet.size, ' 0 1 2 3 4 5 6 7 8 9)0).sum")" 1000000
}

test_long_documents_are_keys_with_any_number_of_threads() {
    local i
    for i in $(seq 20) 1; do seq -f 'w%g' "$i" $((i + 29999)) | paste -sd' '; done >docs
    everywhere 'sc.textFile("docs").map(_.split(" ").toList).distinct.count' 20
}

run_tests
