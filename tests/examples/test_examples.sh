#!/usr/bin/env bash
# The C programs in examples/.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

test_wordcount_prints_the_most_frequent_words() {
    printf 'the cat  sat\n\ton the mat the cat' >text
    same "$(wordcount text | sed -n 1,3p)" $'3\tthe\n2\tcat\n1\tmat'
    refused 1 "wordcount: cannot open absent" wordcount absent
}

test_frontier_recomputes_when_an_input_or_the_prefix_changes() {
    printf 'a/1\na/2\na/2\nb/1\n' >found
    echo a/1 >visited
    same "$(frontier found visited a/ out) $(cat out)" "1 URLs to visit (computed) a/2"
    same "$(frontier found visited a/ out) $(cat out)" "1 URLs to visit (reused) a/2"
    same "$(frontier found visited b/ out) $(cat out)" "1 URLs to visit (computed) b/1"

    touch -r visited stamp
    echo a/2 >visited
    touch -r stamp visited
    same "$(frontier found visited a/ out) $(cat out)" "1 URLs to visit (computed) a/1"
}

test_frontier_resumes_after_kill_9() {
    spill-generate urls 48M >found
    spill-generate --seen urls 48M >visited
    frontier found visited http out >/dev/null
    local expected kept
    expected=$(spill-digest <out)

    RANDOM=1
    for _ in 1 2 3 4 5 6; do
        rm -r frontier.checkpoints out
        timeout --foreground -s KILL "0.$((RANDOM % 3))$((RANDOM % 9 + 1))" \
            frontier found visited http out >/dev/null || true
        frontier found visited http out >/dev/null
        same "$(spill-digest <out)" "$expected"
    done

    # Once a piece is committed the next run builds on it, so its loss is then made up for.
    rm -r frontier.checkpoints out
    frontier found visited http out >/dev/null &
    # The shuffles before it have names that end in their role, and go when it is complete.
    local checkpoint='frontier.checkpoints/????????????????????????????????'
    until compgen -G "$checkpoint/catalogue.seal" >/dev/null; do kill -0 $!; done
    { kill -9 $! && wait $!; } 2>/dev/null || true
    mapfile -t kept < <(compgen -G "$checkpoint/*.segment")
    frontier found visited http out >/dev/null
    same "$(spill-digest <out)" "$expected"
    rm "${kept[@]}"
    has "$(frontier found visited http out)" "(computed)"
    same "$(spill-digest <out)" "$expected"
}

run_tests
