#!/usr/bin/env bash
# Scripts through the command: what they print, what they write and what they reuse.
# shellcheck source=tests/support/support.sh disable=SC2016
source "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/script/scripts.sh
source "$(dirname "$0")/scripts.sh"

test_an_application_runs() {
    local application=$project/tests/spark/application.scala
    same "$(spill "$application" -- short 'a longer one' 2>errors | xargs)" \
        'List(false, true) 4 (com.example.Lengths$,3,15,3) (1,Seq(1, 3))'
    same "$(cat errors)" 'not on standard output'
    each 0 <<'END'
val n = 2; object A extends App { println(n + args.size); n } ==> 2
var i = 9; do { i += 1 } while (i < 3); i ==> 10
List("1", "x").map(s => (s, util.Try(s.toInt))) ==> 1 Success(1)|x Failure
END
}

test_a_try_or_a_match_shows_as_it_prints() {
    each 0 <<'END'
sc.parallelize(List("1", "x")).map(s => Try(s.toInt)).saveAsTextFile("o"); sc.textFile("o") ==> Success(1)|Failure
sc.parallelize(List("a1")).map(s => (s, "\\d".r.findFirstMatchIn(s))).pipe("cat") ==> (a1,Some(1))
import scala.util._; for (a <- Try(1) if a > 0; b <- Try(2)) yield a + b ==> Success(3)
for (a <- Try(1) if a > 1) yield a ==> Failure
Try(sys.error("x")) match { case Success(_) => 1; case Failure(_) => 2 } ==> 2
END
    each 1 <<'END'
Try(1 / 0) match { case Success(x) => x } ==> no case matches Failure
val (1, Failure(_)) = (1, Try(2)) ==> no case matches (1,Success(2))
Map(Try(1) -> 2)(Try(3)) ==> no key Success(3)
END
}

test_patterns_and_letter_case_are_as_in_java() {
    each 0 <<'END'
("Fix 16😀".replaceAll("[\\x{1F600}-\\x{1F64F}]", ""), "A".matches("\\x{41}")) ==> Fix 16 true
("x{2}".matches("\\Qx{2}\\E"), "\\xx".matches("\\\\x{2}"), "U".matches("[(?U)]")) ==> true true true
val w = "(?U)\\w+".r; (w.findFirstIn("héllo"), w.findPrefixOf("é!"), w.unanchored.matches("é!")) ==> Some(héllo) Some(é) true
("É".matches("(?iu)é"), "É1".matches("(?iU)é\\d"), "é".matches("\\w")) ==> true true false
("(.)" * 10).r.replaceAllIn("abcdefghij", m => "$10$11\\$") ==> ja1$
"(?<n>b)(x)?".r.replaceAllIn("abc", m => "${n}$2$0") ==> abbc
("ΟΔΟΣ".equalsIgnoreCase("οδοσ"), "K".equalsIgnoreCase("k"), "ß".equalsIgnoreCase("SS")) ==> true true false
END
    each 1 <<<'"a".r.replaceAllIn("a", m => "5$") ==> for a dollar sign'
}

test_results_are_lines_of_fields() {
    each 0 <<'END'
sc.parallelize(List(("a", 1), ("b", 2))) ==> a 1|b 2
List(1.5, 2) ==> 1.5|2.0
Map("a" -> (1, 'x')) ==> a 1 x
(1, List(2, 3), Some("a")) ==> 1 List(2, 3) Some(a)
case class P(a: Int, b: String); List(P(1, "x")) ==> 1 x
println(("a", 1)); () ==> (a,1)
val a = 1 ==>
if (args.isEmpty) sc.range(0, 1).count ==>
END
    same "$(spill -e 'args.mkString("|")' -- a 'b c' --top)" "a|b c|--top"
    same "$(echo '1 + 1' | spill -)" 2
    same "$(spill -e 'println("aside"); 1 to 2' -o out)" aside
    same "$(xargs <out)" "1 2"
    refused 1 "division by zero" spill -e 'sc.range(0, 3).map(1 / _)' -o out
    same "$(xargs <out)" "1 2"
    has "$(exits 2 spill -e 'val a = 1' -o out 2>&1)" "no value to write"
}

test_explaining_runs_nothing() {
    echo a >in
    local plan
    plan=$(spill --explain -e 'println("hello")
        sc.textFile("in").map((_, 1 / 0)).reduceByKey(_ + _).saveAsTextFile("out")')
    has "$plan" reduce_by_key
    [[ $plan != *hello* && ! -e out ]] || fail "it ran"
}

test_a_closed_pipe_ends_the_job_quietly() {
    local code
    for code in 'sc.range(0, Long.MaxValue)' 'sc.range(0, Long.MaxValue).foreach(println)' \
        'while (true) println(0)'; do
        timeout 60 spill -e "$code" 2>err | head -1 >out
        same "${PIPESTATUS[0]} $(cat out err)" "0 0"
    done
}

test_a_checkpoint_is_reused_only_for_the_same_work() {
    cat >job.scala <<'END'
// A comment
val step = List(2).sum
def shifted(x: Long) = x + 30
val r = sc.range(0, 3, 1, 1).map(x => shifted(x * step) + args(0).toInt + 500)
r.checkpoint()
r
END
    run() { sed "$1" job.scala >changed.scala; spill changed.scala -- "$2" | xargs; }
    stamp() { find .spill -mindepth 1 -type d | sort | xargs; }
    same "$(run '' 0)" "530 532 534"
    local first
    first=$(stamp)
    [ -n "$first" ] || fail "no checkpoint"
    same "$(run 's/A comment/Another\n/; s/step/stride/g' 0) $(stamp)" "530 532 534 $first"
    same "$(run 's/500/600/' 0)" "630 632 634"
    same "$(run 's/List(2)/List(3)/' 0)" "530 533 536"
    same "$(run 's/x + 30/x - 30/' 0)" "470 472 474"
    same "$(run '' 1)" "531 533 535"
}

test_the_final_value_of_an_estimate_is_exact() {
    same "$(spill -e 'val r = sc.range(0, 9000000).map(_ % 3)
        val (all, each) = (r.countApprox(0), r.countByValueApprox(0))
        (all.isInitialValueFinal, all.getFinalValue().low, each.getFinalValue()(1).high)' | xargs)" \
        "false 9000000.0 3000000.0"
}

test_lines_split_together_as_they_do_one_by_one() {
    local end limit
    for end in '\n' '\r\n'; do
        awk -v end="$end" 'BEGIN { srand(1); for (i = 0; i < 9000; i++) {
            for (n = int(rand() ^ 3 * 150); n > 0; n--) printf "%s", rand() < 0.4 ? "," : "x"
            printf end } }' >in.txt
        for limit in 0 -1; do
            cut_at() {
                spill -e "val lines = sc.textFile(\"in.txt\")
                    (lines ++ lines.filter(l => l.length > 9 || l.length % 2 == 0))
                        .map(_.split(\"$1\", $limit)).map(f => f.length + f.mkString(\"|\"))"
            }
            cut_at , >together.txt
            [ "$(wc -l <together.txt)" -gt 9000 ] || fail "too few lines"
            cut_at '(?:,)' | cmp - together.txt
        done
    done
}

test_the_list_of_methods_is_current() {
    spill --methods | diff - <(sed -n '/^<!-- spill --methods -->$/,$p' "$project/docs/methods.md" | tail -n +2) ||
        fail "put the output of spill --methods at the end of docs/methods.md"
}

run_tests
