#!/usr/bin/env bash
# Status 0 means that every file of the job is whole, whatever becomes of standard output and error.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

chatter='for (i <- 1 to 100000) println("log " + i); val r = sc.range(0, 1000)'

test_a_job_with_files_outlasts_the_reader_of_its_output() {
    echo old >out
    spill -o out -e "$chatter; r" 2>errors | head -n 1 >first
    same "$(cat first errors out)" "$(echo log 1 && seq 0 999)"
    spill -e "$chatter; r.foreach(println); r.saveAsTextFile(\"saved\"); r" 2>errors | head -n 1 >first
    same "$(cat errors saved/_SUCCESS saved/part-*)" "$(seq 0 999)"
    spill -e "$chatter; r.map { n => println(n); n }.saveAsObjectFile(\"objects\")" | head -n 1 >first
    same "$(spill -e 'sc.objectFile[Long]("objects").count')" 1000
}

test_a_job_without_files_ends_quietly() {
    timeout 60 spill -e 'sc.range(0, Long.MaxValue)' -o /dev/stdout 2>errors | head -n 1 >first
    same "$(cat first errors)" 0
}

test_another_pipe_that_closes_is_a_failure() {
    seq 1000000 >lines
    mkfifo pipe
    head -n 1 pipe >first &
    refused 1 "Broken pipe" spill distinct lines -o pipe
    wait $!
}

test_a_prompt_that_cannot_read_on_is_a_failure() {
    printf '%s\n' "$chatter" 'r.saveAsTextFile("saved")' >entries
    exits 1 spill <entries 2>errors | head -n 1 >first
    has "$(cat errors)" "Broken pipe"
}

test_text_that_standard_output_loses_is_a_failure() {
    echo a >lines
    local arguments words
    for arguments in --help --methods --version "distinct lines" "distinct lines --explain" "-e 1" \
        "-e println(1)" "-e println(1);2 -o out" "checkpoint --help"; do
        read -ra words <<<"$arguments"
        exits 1 spill "${words[@]}" >/dev/full 2>errors
        has "$(cat errors)" "spill: "
        exits 1 spill "${words[@]}" >&- 2>errors
    done
}

test_standard_error_cannot_cost_a_file() {
    spill -e 'sc.range(0, 1000)' --stats -o full 2>/dev/full
    spill -e 'sc.range(0, 1000)' --stats -o closed 2>&- >&-
    same "$(cat full closed)" "$(seq 0 999 && seq 0 999)"
}

test_a_signal_is_a_failure_and_leaves_the_old_file() {
    local signal
    echo old >out
    for signal in HUP INT TERM; do
        exits $((128 + $(kill -l $signal))) timeout --preserve-status -s $signal 0.2 \
            spill -e 'sc.range(0, Long.MaxValue).filter(_ < 5)' -o out
        same "$(cat out)" old
    done
}

run_tests
