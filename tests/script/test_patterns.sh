#!/usr/bin/env bash
# Regular expressions find what Java 17 finds, or are refused, whatever the threads and the memory.
# shellcheck source=tests/support/support.sh disable=SC2016
patterns=$(realpath "$(dirname "$0")/patterns")
source "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/script/scripts.sh
source "$patterns/../scripts.sh"

test_random_patterns_give_what_java_gave() {
    "$patterns/compare" spill "$patterns/random.tsv" >outcomes
    same "$(grep -v '^same\|^refused' outcomes || true)" ""
    [ "$(grep -c '^same' outcomes)" -ge 285 ] || fail "too many are refused: $(grep -v ^same outcomes)"
}

test_chosen_patterns_find_what_java_found() {
    spill -e 'sc.textFile(args(0)).map(_.split("\t")).map(_.toList).filter { f =>
        f(0).r.findAllIn(f(1)).mkString("[", "|", "]") != f(2) }' -- "$patterns/chosen.tsv" >wrong
    same "$(cat wrong)" ""
}

test_what_cannot_be_translated_is_refused() {
    each 2 <<'END'
println(1); "(?<=\\d+)x".r ==> not supported
println(1); Try("a".matches("\\X")) ==> not supported
println(1); "a".split("\\N{DIGIT ONE}") ==> not supported
println(1); "a".replaceAll("\\p{InOgham}", "") ==> not supported
"(?P<n>a)".r ==> not a regular expression
"a{,2}".r ==> not a regular expression
END
    each 1 <<<'Try("a".matches(args.mkString + "(|a){2}")) ==> not supported'
}

test_more_patterns_than_a_thread_or_the_budget_holds() {
    same "$(spill --memory 32M --threads 4 -e 'val ps = (0 until 300).map(i => ("^w" + i + "[a-z]").r)
        sc.range(0, 600, 1, 8).filter(i => ps.exists(_.findFirstIn("w" + i + "x").nonEmpty)).count')" 300
    same "$(spill --memory 32M --threads 4 -e '
        sc.range(0, 10000, 1, 8).filter(i => ("w" + i / 2 * 2).matches("[a-z]" + i)).count')" 5000
}

test_deep_backtracking_does_not_depend_on_the_threads() {
    for threads in 1 64; do
        same "$(spill --memory 64M --threads $threads -e '
            sc.range(0, 64, 1, 64).filter(i => ("ab" * 5000 + i).matches("(a|b)*\\d")).count')" 10
    done
}

run_tests
