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

# The model is a list in order of arrival. Few hashes, such as those of "Aa" and "BB", are distinct.
test_random_changes_leave_the_entries_and_the_order_of_a_model() {
    same "$(spill -e 'import scala.collection.mutable
        val random = new scala.util.Random(1)
        val parts = Vector("Aa", "BB", "é", "", "0123456789", "x")
        def hashOf(key: String) = key.hashCode ^ (key.hashCode >> 16 & 0xFFFF)
        (1 to 40).count { round =>
          val map = mutable.HashMap[String, (Int, String)]()
          val linked = mutable.LinkedHashMap[String, (Int, String)]()
          var model = List[(String, (Int, String))]()
          var buckets = 16
          (1 to 10 * round).forall { step =>
            val key = List.fill(1 + round % 4)(parts(random.nextInt(6))).mkString
            val old = model.find(_._1 == key).map(_._2)
            val value = (step, "v" + step)
            val agrees = if (random.nextInt(3) == 0) {
              model = model.filter(_._1 != key)
              map.remove(key) == old && linked.remove(key) == old
            } else {
              if (model.size + 1 >= buckets * 3 / 4) buckets *= 2
              model = if (old.isEmpty) model :+ (key -> value)
                      else model.map(e => if (e._1 == key) (key, value) else e)
              map.put(key, value) == old && linked.put(key, value) == old
            }
            var visited = List[(String, (Int, String))]()
            for (entry <- map) visited = visited :+ entry
            agrees && linked.toList == model && map.toList == visited &&
              visited == model.sortBy(e => (hashOf(e._1) & buckets - 1, hashOf(e._1)))
          }
        }')" 40
}

# It fills several pages, shrinks, and grows again. The loops over words fetch their keys ahead.
test_a_large_map_keeps_its_entries_through_removals() {
    same "$(spill -e 'val m = scala.collection.mutable.HashMap[String, Long]()
        def words(from: Int) = (from until from + 1000).map(n => "w" + n)
        for (i <- 0 until 300; w <- words(1000 * i)) m(w) = m.getOrElse(w, 0L) + i
        for (i <- 0 until 300 if i % 5 != 0; w <- words(1000 * i)) m -= w
        val left = m.size
        for (i <- 0 until 400; (n, w) <- words(1000 * i).map((1, _))) m(w) = m.getOrElse(w, 0L) + n
        var wrong = 0
        for ((w, n) <- m; i = w.tail.toInt / 1000)
          if (n != (if (i < 300 && i % 5 == 0) i + 1 else 1)) wrong += 1
        (left, m.size, m.toList.size, wrong)' | xargs)" '60000 400000 400000 0'
}

test_a_loop_over_a_map_sees_its_own_changes_to_later_entries() {
    same "$(spill -e 'val m = scala.collection.mutable.HashMap(1 -> 1, 2 -> 2, 3 -> 3, 4 -> 4)
        var seen = ""
        m.foreach { case (k, v) => seen += v; m.remove(3); m(4) = 9 }
        seen')" 129
}

test_a_stored_set_is_the_same_whatever_its_history() {
    local sets='val sets = sc.parallelize(1 to 6).map { n =>
          val set = scala.collection.mutable.HashSet[Int]()
          for (i <- 0 until 7) set += (i + n) % 7
          set += 100 + n
          set -= 100 + n
        }'
    same "$(spill -e "$sets; sets.map(set => set: Any).distinct.count")" 1
    same "$(spill -e "$sets; sets.repartition(2).map(s => (s.size, s(6), s(7), s.add(7), s(7))).first" |
        xargs)" '7 true false true true'
}

test_a_loop_hashes_a_string_as_the_vectors_do() {
    same "$(spill -e 'val texts = (0 to 40).flatMap(n => List("~z\u007f" * 14 take n, "a" * n + "é"))
        val hashes = texts.map(_.hashCode)
        var (i, same) = (0, 0)
        while (i < texts.size) { if (texts(i).hashCode == hashes(i)) same += 1; i += 1 }
        same')" 82
}

run_tests
