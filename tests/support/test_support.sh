#!/usr/bin/env bash
# support.sh itself: it must notice every failure, and must never report a skip as a pass.
# shellcheck source=tests/support/support.sh disable=SC2016
source "$(dirname "$0")/support.sh"

# verdict BODY...: runs a script with one test for each body, and prints its exit status.
# In a body, `crash` prints the expected output and then fails.
verdict() {
    local body number=0 status=0
    {
        echo "source ${project@Q}/tests/support/support.sh"
        echo 'crash() { sh -c "echo a; exit 3"; }'
        for body; do
            echo "test_$((number += 1))() { $body; true; }"
        done
        echo run_tests
    } >script
    bash script "$build" >log 2>&1 || status=$?
    echo $status
}

test_the_right_output_does_not_hide_a_failure() {
    local body
    for body in 'same "$(crash)" a' 'has "$(crash 2>&1)" a' 'lacks "$(crash)" b' \
        'same "$(crash | sort)" a' 'same "$(crash) $(echo b)" "a b"' 'same "$(crash; echo)" a' \
        'same "$(echo "$(crash)")" a' 'local out=$(crash)' 'crash | cmp - <(echo a)' \
        'echo a | cmp - <(crash)' 'same "$(sh -c "echo a; kill -9 \$\$")" a'; do
        same "$body: $(verdict "$body")" "$body: 1"
        has "$(cat log)" ": status "
        body=${body//crash/echo a}
        same "$body: $(verdict "${body/kill -9/true}")" "$body: 0"
    done
}

test_an_assertion_counts_in_a_subshell() {
    same "$(verdict 'echo "$(same a b)"')" 1
}

test_an_expected_failure_must_have_its_status() {
    same "$(verdict 'same "$(exits 3 crash)" a')" 0
    same "$(verdict 'same "$(exits 2 crash)" a')" 1
    same "$(verdict 'same "$(exits 3 echo a)" a')" 1
}

test_a_failure_belongs_to_its_own_test() {
    same "$(verdict 'same "$(crash)" a' true)" 1
    has "$(cat log)" $'FAILED test_1\nok test_2'
}

test_a_skip_is_no_pass_and_hides_no_failure() {
    same "$(verdict 'needs sh')" 0
    same "$(verdict 'needs sh no-such-program' true)" 77
    same "$(verdict 'skip why' false)" 1
    same "$(verdict 'sh -c "exit 77"')" 1
    same "$(verdict)" 1
}

run_tests
