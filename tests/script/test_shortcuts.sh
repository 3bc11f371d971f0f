#!/usr/bin/env bash
# Methods that take a quicker way for some functions or data give what the plain way does.
# shellcheck source=tests/support/support.sh disable=SC2016
source "$(dirname "$0")/../support/support.sh"

answer() {
    spill --tmp tmp -e "$1" | xargs
}

test_contains_finds_nothing_across_lines() {
    awk 'BEGIN { srand(1); while (n++ < 20000) { s = ""
        for (i = rand() ^ 3 * 200; i >= 1; i--) s = s (rand() < 0.1 ? "é" : rand() < 0.5 ? "a" : "b")
        printf "%s%s", s, n % 3 ? "\n" : "\r\n" } }' >lines
    local part
    for part in '' a ab éa éé ababab bbbbbbbbé; do
        same "$(answer "sc.textFile(\"lines\").filter(_.contains(\"$part\")).count")" \
            "$(count_matches -F -- "$part" lines)"
    done
    same "$(answer 'sc.textFile("lines").filter(_.contains("a\nb")).count')" 0
    same "$(answer 'sc.parallelize(List("aaaa"), 1).flatMap(_.split("(?<=^a)")).map(_.contains("aa"))')" \
        "false true"
}

test_a_filter_for_rare_text_misses_no_line() {
    awk 'BEGIN { srand(2); split("\n|\r\n|\r", ends, "|"); while (n++ < 300000)
        printf "%s%d%s", rand() < (n < 250000 ? 0.02 : 0.9) ? "rare" : "", n, ends[1 + n % 3]
        printf "rare" }' >lines
    local test
    for test in 's.contains("rare")' 's.contains(part) && s.length > 5' 's.contains("rare") || s == "1"' \
        'if (s.contains("rare")) false else s.isEmpty'; do
        same "$(answer "val part = \"re1\"; sc.textFile(\"lines\", 97).filter(s => $test)" | cksum)" \
            "$(answer "val part = \"re1\"; sc.textFile(\"lines\").map(_ + \"\").filter(s => $test)" | cksum)"
    done
    same "$(answer 'val all = sc.textFile("lines").cache; all.filter(_.contains("rare")).count; all.count')" 300001
    refused 1 "(lines, line 300001)" spill -e 'sc.textFile("lines").filter(_.contains("rare"))
        .map(_.drop(4).toInt).count'
}

test_a_pattern_matches_without_its_optional_text() {
    local pattern
    for pattern in 'xyz|abcd' 'abcde?' 'abcde*' 'abcde{0,2}' '(xyz)?abcd' '(?i)ABCD' 'a[]xyz(b]cd' \
        'a[\]xyzb]cd' '\x61bcd' '(?x)a b c d' 'ab(?:xyz|c)d' 'a\Qbc\Ed' 'abcd{1}' 'abcdé?' 'ab+cd'; do
        same "$pattern $(answer "sc.parallelize(List(\"abcd\", \"abc\"), 1)
            .map(_.matches(\"\"\"$pattern\"\"\"))")" "$pattern true false"
    done
}

test_a_match_knows_its_places_and_names() {
    same "$(answer '"""(?<key>\pL+)=(\d)?""".r.findAllMatchIn("é=1 ab= ç=3")
        .map(m => (m.start, m.end, m.start(2), m.end(2), m.group("key")))')" \
        "0 3 2 3 é 4 7 -1 -1 ab 8 11 10 11 ç"
    same "$(answer '"b".r.replaceAllIn("abéb", m => m.start.toString)')" a1é3
    refused 1 'has no group named "value"' \
        spill -e '"(?<key>a)".r.findFirstMatchIn("a").get.group("value")'
}

test_a_test_of_characters_runs_only_on_those_that_it_reaches() {
    same "$(answer 'val odd = Map(49 -> false, 50 -> true)
        sc.parallelize(List("112x", "2é", "1"), 1).map(_.indexWhere(c => odd(c.toInt)))')" "2 0 -1"
    same "$(answer 'sc.parallelize(List("abca", "bbcb", "éaé"), 1)
        .map(s => (s.count(_ == s.head), s.filter(_.isLower), s.takeWhile(_ != 99.toChar)))')" \
        "2 abca ab 3 bbcb bb 2 éaé éaé"
}

test_lists_of_every_length_are_sorted_and_grouped() {
    same "$(answer 'sc.parallelize(List(0, 1, 9, 32, 33, 255, 256, 3000), 1).filter { n =>
        val numbers = (0 until n).map(i => i * 7919 % 101 * 1000003 - 5000000)
        val texts = numbers.map("a shared prefix " * (n % 2) + _).zipWithIndex
        numbers.sorted != numbers.sortWith(_ < _) ||
        numbers.map(_ / 3.0).sorted(Ordering.Double.reverse) != numbers.sortWith(_ > _).map(_ / 3.0) ||
        texts.sortBy(_._1) != texts.sortWith(_._1 < _._1) ||
        numbers.distinct != numbers.take(101) ||
        !texts.groupBy(_._1).forall(g => g._2 == texts.filter(_._1 == g._1))
    }.count')" 0
}

test_folds_that_choose_or_use_bits() {
    local data='val r = sc.range(1, 1001, 1, 3)' code plain
    while IFS='|' read -r code plain; do
        same "$(answer "$data; $code")" "$(answer "$plain")"
    done <<'END'
r.fold(0L)(_ ^ _)|1000
r.fold(1L)(_ ^ _)|1000
r.fold(2048L)(_ ^ _ ^ 0)|1000
r.filter(_ % 4 == 3).fold(-1L)(_ & _)|3
r.aggregate((0L, 0L))((t, n) => if (n % 2 == 0) (t._1 + n, t._2) else (t._1, t._2 + 1), (a, b) => (a._1 + b._1, a._2 + b._2))|(250500, 500)
r.aggregate(0L)((t, n) => if (t < 10) t + 1 else t, _ + _)|30
r.aggregate(0L)((t, n) => if (n % 2 == 0) t + 1 else 0, _ + _)|2
r.aggregate(0L)((t, n) => if (n == 334) t max n else t + 1, _ + _)|1333
r.map((0, _)).combineByKey((n: Long) => (n, 1L), (t: (Long, Long), n: Long) => (t._1 + n, t._2 + 1), (a: (Long, Long), b: (Long, Long)) => (a._1 + b._1, a._2 + b._2)).values|(500500, 1000)
r.map((0, _)).combineByKey((n: Long) => 5L, (t: Long, n: Long) => t + 1, (a: Long, b: Long) => a + b).values|1012
r.map((0, _)).combineByKey((n: Long) => n + 1, (t: Long, n: Long) => t + 1, (a: Long, b: Long) => a + b).values|2002
r.map((0, _)).combineByKey((n: Long) => { require(n % 333 == 1); n }, (t: Long, n: Long) => t + n, (a: Long, b: Long) => a + b).values|500500
END
}

test_a_fold_keeps_its_failures() {
    local data='val r = sc.range(1, 11, 1, 1)' step
    for step in 'if (t > 10) require(false)' 'require(t < 10)' 'val unused = { require(t < 10); 1 }' \
        'List(n).foreach(x => require(t < 10))' 'require(n < 10)'; do
        step="(t: Long, n: Long) => { $step; t + n }"
        refused 1 requirement spill -e "$data; r.aggregate(0L)($step, _ + _)"
        refused 1 requirement spill -e "$data; r.map((0, _)).aggregateByKey(0L)($step, _ + _)"
        refused 1 requirement spill -e "$data
            r.map((0, _)).combineByKey((n: Long) => n, $step, (a: Long, b: Long) => a + b)"
    done
}

test_a_plain_fold_gathers_no_group() {
    local code plan
    for code in 'aggregateByKey(0L)((t, n) => if (n % 2 == 0) t + n * n else t, _ + _)' \
        'combineByKey((n: Long) => (n, 1L), (t: (Long, Long), n: Long) => (t._1 + n, t._2 + 1),
            (a: (Long, Long), b: (Long, Long)) => (a._1 + b._1, a._2 + b._2))'; do
        plan=$(spill --explain -e "sc.range(0, 9).map((0, _)).$code")
        [[ $plan != *group_by_key* ]] || fail "$plan"
    done
}

test_a_partition_is_whole_for_a_function_that_needs_it() {
    local data='val r = sc.range(0, 4, 1, 2)'
    same "$(answer "$data; r.mapPartitions(_.filter(_ > 0).flatMap(n => List(n, n)))")" "1 1 2 2 3 3"
    lacks "$(spill --explain -e "$data; r.mapPartitions(_.filter(_ > 0).map(-_))")" glom
    same "$(answer "$data; r.mapPartitions { it => val all = it.toList; all.map(_ + all.size) }")" "2 3 4 5"
    same "$(answer "$data; r.mapPartitions(_.zipWithIndex.map(_._2))")" "0 1 0 1"
}

test_lines_are_printed_up_to_a_failure() {
    local status=0
    spill -e 'sc.range(-3, 3).foreach(n => println(6 / n))' >out 2>err || status=$?
    same "$status $(xargs <out)" "1 -2 -3 -6"
}

test_characters_from_the_end_are_those_from_the_start() {
    LC_ALL=C awk 'BEGIN { srand(3); split("a \303\251 \346\227\245 \360\237\230\200 \200 \346 \346\227 \355\240\200", parts)
        while (n++ < 3000) { for (i = rand() * 8; i >= 1; i--) printf "%s", parts[1 + int(rand() * 8)]; print "" } }' >lines
    same "$(answer 'sc.textFile("lines").filter(s => (-1 to 9).forall { n =>
        val at = s.length - (n max 0); s.takeRight(n) == s.drop(at) && s.dropRight(n) == s.take(at) }).count')" 3000
}

test_a_constructor_fails_before_what_follows_it() {
    local class='class A(val n: Int) { require(n > 0, "first") }; class B(val n: Int)'
    refused 1 first spill -e "$class; sc.parallelize(List(0)).map(n => (new A(n), 1 / n)._2).count"
    same "$(answer "$class; val f = (n: Int) => new B(n * n)
        sc.parallelize(1 to 3).map { n => val a = f(n + 1); val b = f(n + 2); b.n - a.n }")" "5 7 9"
}

test_a_def_may_be_its_own_argument() {
    same "$(answer 'class Link(val n: Int, val next: Link); def link(n: Int, next: Link) = new Link(n + 1, next)
        sc.parallelize(1 to 3).map { n => val first = link(n * 10, link(n * 100, null)); first.n + first.next.n }')" \
        "112 222 332"
    same "$(answer 'def times(sign: Int, order: Int) = sign * order
        case class P(n: Int) extends Ordered[P] { def compare(that: P) = times(-1, times(1, n compare that.n)) }
        List(P(1), P(3), P(2)).sorted.map(_.n)')" "3 2 1"
}

test_a_sort_passes_over_a_null_that_would_only_break_a_tie() {
    same "$(answer 'class Box(val n: Int)
        val order = Ordering.fromLessThan[(Int, Box)]((a, b) => a._1 < b._1 || (a._1 == b._1 && a._2.n < b._2.n))
        List((2, new Box(1)), (1, null: Box)).sorted(order).map(_._1)')" "1 2"
}

test_the_least_of_a_shared_list_is_that_of_any_list() {
    local key
    for key in '(x - c._1).abs' '-(x - c._1).abs' '(x % 3 - c._1) / 0.0' 'Long.MaxValue'; do
        same "$(answer "val all = List((9L, \"a\"), (1L, \"b\"), (5L, \"c\"), (1L, \"d\"))
            sc.range(0, 3000).filter { x => val own = all.map(c => (c._1 + 0 * x, c._2))
                all.minBy(c => $key) == own.minBy(c => $key) && all.maxBy(c => $key) == own.maxBy(c => $key)
            }.count")" 3000
    done
}

test_a_partition_is_summed_from_where_its_iterator_stands() {
    same "$(answer 'sc.range(0, 5000, 1, 1).mapPartitions { it => it.next(); it.next(); Iterator(it.sum, it.size) }')" \
        "12497499 0"
}

run_tests
