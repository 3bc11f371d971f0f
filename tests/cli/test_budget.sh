#!/usr/bin/env bash
# The verbs stay within their memory budget, measured as the peak resident size of the process.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

# within_32M ARGUMENTS...: spill succeeds within the budget, and with 64 descriptors.
within_32M() {
    (ulimit -n 64 && /usr/bin/time -f %M -o peak spill "$@" --memory 32M --tmp tmp -o out)
    [ "$(cat peak)" -le 32768 ] || fail "spill $*: peak of $(cat peak) KiB"
}

test_the_verbs_stay_within_the_budget() {
    for shape in urls short; do
        spill-generate $shape 96M >all
        spill-generate --seen $shape 96M >seen
        for verb in "distinct all" "count all --top 1000000" "subtract all seen"; do
            read -ra words <<<"$verb"
            expected=$(spill "${words[@]}" --memory 2G | spill-digest)
            within_32M "${words[@]}" --threads 64
            same "$(spill-digest <out)" "$expected"
            within_32M "${words[@]}" --direct-io --lz4 always
            same "$(spill-digest <out)" "$expected"
        done
    done
}

test_large_patterns_are_shared_among_the_threads() {
    within_32M --threads 64 -e '
        val ps = (0 until 16).map(k => (0 until 1500).map(i => "w" + k + "x" + i).mkString("|").r)
        sc.range(0, 400, 1, 64).filter(i => ps.exists(_.findFirstIn("w" + i + "x7").nonEmpty)).count'
    same "$(cat out)" 16
}

test_so_do_lines_at_the_limit() {
    for letter in {a..z} a; do
        head -c 2097152 /dev/zero | tr '\0' "$letter"
        printf '\nshort\n'
    done >long
    for threads in 1 8; do
        within_32M count long --top 20 --threads $threads
        same "$(cut -f 2 out | uniq | xargs) $(wc -l <out)" "27 2 1 20"
        within_32M subtract long long --threads $threads
        same "$(wc -c <out)" 0
        within_32M distinct long --threads $threads
        same "$(spill-digest <out)" "$(sort -u long | spill-digest)"
    done
}

test_so_do_many_files() {
    seq 20000 | split -l 1 -a 4
    within_32M distinct x* --threads 8
    same "$(spill-digest <out)" "$(seq 20000 | spill-digest)"
}

test_the_default_budget_fits_within_ulimit() {
    local sort='sc.range(0, 6000000).map(i => (i * 7919 % 60000011, i)).sortByKey().count'
    local limit words budget
    for limit in "-v 150000" "-v 400000" "-d 200000" "-v 1200000"; do
        read -ra words <<<"$limit"
        same "$(ulimit "${words[@]}" && spill --threads 64 --tmp tmp --stats=json -e "$sort" 2>stats)" 6000000
        budget=$(grep -oP -m 1 'memory_budget_bytes": \K\d+' stats)
        ((budget <= words[1] * 512)) || fail "ulimit $limit: a budget of $budget"
    done
    has "$(spill --memory 48M --stats -e 'sc.range(0, 9).count' 2>&1)" "48 MiB"
}

run_tests
