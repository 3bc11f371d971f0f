#!/usr/bin/env bash
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

test_what_is_made_of_a_mutable_map_has_each_key_once() {
    same "$(spill -e 'import scala.collection.mutable
        val m = mutable.HashMap(1 -> 1, 2 -> 2, 3 -> 3)
        (m.map { case (k, v) => (k % 2, v) }.size, m.flatMap(e => List((0, e._2))).size,
         m.keys.map(_ % 2).size, (m ++ m).size, m.map(_._2 % 2).sum,
         mutable.LinkedHashMap(2 -> 0, 1 -> 0).keys.mkString("/"))' | xargs)" '2 1 2 3 2 2/1'
}

run_tests
