#!/usr/bin/env bash
# Positions in long Strings are right, and a loop over them does not scan the String each time.
# shellcheck source=tests/support/support.sh disable=SC2016
source "$(dirname "$0")/../support/support.sh"

test_positions_agree_with_the_characters() {
    # Lines of one length take each other's place in memory. Some have bytes that are not UTF-8.
    LC_ALL=C awk 'BEGIN { srand(1); split("a b é 日 😀 \200 \346\227 \360", parts)
        while (n++ < 60) { s = ""
            while (length(s) < 2996) s = s parts[int(rand() ^ (n % 4) * (n % 4 ? 8 : 0)) + 1]
            while (length(s) < 3000) s = s "z"
            print s } }' >lines
    local check='def wrong(s: String) = { val c = s.toVector
        (0 until c.size).count(i => s(i) != c(i) || s.length != c.size ||
          s.drop(i / 2).substring(i - i / 2).length != c.size - i ||
          s.slice(i, i + 3) != c.slice(i, i + 3).mkString ||
          s.indexOf("a", i) != c.indexOf(97.toChar, i) ||
          i % 500 == 0 && Try(s.take(i)(i)).isSuccess) }'
    same "$(spill -e "$check"'; sc.textFile("lines").map(wrong(_)).reduce(_ + _)')" 0
    same "$(spill -e "$check"'; sc.textFile("lines").take(12).map { s => print(""); wrong(s + "") }.sum')" 0
    same "$(spill -e 'var s = ""; var n = 0; var i = 0
        while (i < 500) { s = "é" * i + "a" * (2000 - 2 * i); n += s.length + i; i += 1 }; n')" 1000000
}

# A scan for each position would take hours.
test_loops_over_one_string_finish() {
    local text loop
    for text in '"ACGT" * 500000' '"AéG日" * 500000'; do
        for loop in 's.sliding(8)' '(0 to s.length - 8).map(i => s.substring(i, i + 8))' \
            '(0 until s.length).map(s(_))' '(0 until s.length - 4).map(i => s.indexOf("G", i) - i)'; do
            same "$(spill --memory 1G -e "sc.parallelize(List($text)).flatMap(s => $loop).distinct.count")" 4
        done
    done
}

test_positions_in_loops_with_vars() {
    local text walk='def walk(s: String) = { var i = 0; var n = 0
        while (i < s.length - 4) { val w = s.substring(i, i + 4)
          if (w(0) == s(i) && (w + "!").length == 5 && s.indexOf("G", i) < i + 4) n += 1; i += 1 }
        n }'
    for text in '"ACGT" * 100000' '"AéG日" * 100000' '"ACGT" * 99999 + "ACGé"'; do
        same "$(spill -e "$walk; sc.parallelize(List($text)).map(walk(_))")" 399996
    done
    # Strings of one size take each other's place in the heap.
    same "$(spill --memory 32M -e 'var wrong = 0
        for (i <- 0 until 6000) { val k = i % 500; var s = "é" * k + "x" + "a" * (2000 - 2 * k) + "y"
          if (s.length != 2002 - k || s(2001 - k) != 121.toChar || s.substring(2001 - k) != "y" ||
              (0 to 1).map(j => s(2000 - k + j)).mkString != "ay") wrong += 1 }
        wrong')" 0
}

run_tests
