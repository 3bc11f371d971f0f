#!/usr/bin/env bash
# The verbs on plain lines: their results, where they read and write, and how they fail.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"

test_the_verbs_agree_with_the_gnu_tools() {
    for shape in urls short few hot; do
        spill-generate $shape 6M >all
        spill-generate --seen $shape 6M >seen
        same "$(spill distinct all --memory 32M | spill-digest)" "$(sort -u all | spill-digest)"
        same "$(spill subtract all seen --memory 32M | spill-digest)" \
            "$(awk 'NR == FNR { seen[$0]; next } !($0 in seen)' seen all | spill-digest)"
        same "$(spill count all seen --top 50 --memory 32M)" \
            "$(sort all seen | uniq -c | sort -s -k1,1nr | awk 'NR <= 50 { print $2 "\t" $1 }')"
    done
}

test_any_bytes_and_line_ends_are_ordinary_input() {
    printf '\xef\xbb\xbfa\r\nx\0y\n\xff\xfe\r\n\na\rx\0y' >messy
    printf 'a\t2\nx\0y\t2\n\t1\n\xff\xfe\t1\n' >expected
    spill count messy --top 9 | cmp - expected
    : >empty
    spill distinct empty -o out
    same "$(wc -c <out)" 0
    same "$(spill subtract messy empty | wc -l) $(spill subtract empty messy | wc -l)" "6 0"
}

test_standard_input_and_pipes_are_read() {
    printf 'a\nb\na\n' >lines
    same "$(printf 'a\nb\na\n' | spill count - --top 1)" $'a\t2'
    same "$(spill subtract - <(echo a) <lines)" b
    same "$({ read -r _; spill count - --top 1; } <lines)" $'a\t1'
    same "$(echo a | spill subtract - -)" ""
}

test_the_output_may_be_an_input_also_through_a_link() {
    printf 'a\nb\nb\n' >all
    echo a >seen
    chmod 640 all
    ln -s all link
    spill subtract all seen -o link
    same "$(cat all) $(stat -c %a all) $(readlink link)" $'b\nb 640 all'
    spill distinct link -o all
    same "$(cat all)" b
    ln -s new dangling
    spill distinct all -o dangling
    same "$(cat new)" b
}

test_the_output_may_be_a_file_that_is_mounted_by_itself() {
    seq 100000 199999 >sorted
    seq 300000 >outside
    touch inside
    unshare -rm mount --bind outside inside 2>/dev/null || skip 'this user cannot mount a file'
    unshare -rm sh -c 'mount --bind outside inside && spill sort sorted -o inside'
    cmp outside sorted
    same "$(echo .spill-*)" '.spill-*'
}

test_devices_and_pipes_are_written_straight() {
    echo a >lines
    echo before >log
    spill distinct lines -o /dev/stdout >>log
    same "$(cat log)" $'before\na'
    mkfifo pipe
    spill distinct lines -o pipe &
    same "$(cat pipe)" a
    wait $!
    spill distinct lines -o log --stats 2>&-
    same "$(cat log)" a
}

test_a_closed_pipe_ends_the_job_quietly() {
    spill-generate urls 4M >all
    spill distinct all 2>errors | head -n 1 >first
    same "${PIPESTATUS[0]} $(cat errors)$(wc -l <first)" "0 1"
}

test_bad_input_gives_one_message_and_leaves_the_output() {
    echo old >out
    echo a >lines
    { echo a && head -c 2097153 /dev/zero; } >long
    refused 1 "cannot open absent: No such file or directory" spill subtract lines absent -o out
    refused 1 "long, line 2: the line is longer than the limit of 2 MiB" \
        spill distinct long --memory 32M -o out
    refused 1 "cannot write to nowhere/out" spill distinct lines -o nowhere/out
    refused 1 "the scratch folder: cannot open nowhere" spill distinct lines --tmp nowhere
    refused 1 "No space left on device" spill distinct lines -o /dev/full
    refused 1 "No space left on device" bash -c 'spill distinct lines --explain >/dev/full'
    same "$(cat out) $(find . -mindepth 1 | wc -l)" "old 4"
}

test_an_unreadable_file_is_named() {
    echo a >secret
    chmod 0 secret
    local as_a_user=()
    [ "$(id -u)" != 0 ] || as_a_user=(setpriv --bounding-set "-dac_override,-dac_read_search")
    refused 1 "cannot open secret: Permission denied" "${as_a_user[@]}" spill count secret
}

test_a_full_disk_gives_one_message_and_leaves_nothing() {
    spill-generate urls 24M >all
    echo old >out
    ulimit -f 6000
    refused 1 "cannot write to tmp: File too large; free some space or choose another" \
        spill distinct all --memory 32M --tmp tmp -o out
    refused 1 "cannot write to out: File too large" spill distinct all --memory 1G --tmp tmp -o out
    same "$(cat out) $(find . -mindepth 1 | wc -l)" "old 3"
}

test_kill_9_leaves_the_old_output_or_the_whole_new_one() {
    spill-generate urls 48M >all
    local whole old killed=0
    whole=$(spill distinct all | spill-digest)
    old=$(echo old | spill-digest)
    for delay in 0.005 0.01 0.02 0.04 0.06 0.08 0.12 0.2; do
        echo old >out
        timeout --foreground --preserve-status -s KILL $delay \
            spill distinct all --memory 32M --tmp tmp -o out ||
            { same $? 137 && killed=$((killed + 1)); }
        has "$whole $old" "$(spill-digest <out)"
        same "$(ls -A tmp)" ""
    done
    [ $killed -gt 0 ] || fail "no run was killed"
}

test_sort_intersect_and_the_kept_order_agree_with_the_gnu_tools() {
    spill-generate urls 6M >a
    spill-generate --seen urls 6M >b
    digest() { spill-digest --ordered; }
    same "$(spill sort a | digest)" "$(sort a | digest)"
    same "$(spill distinct a --keep-order | digest)" "$(awk '!seen[$0]++' a | digest)"
    same "$(spill subtract a b --keep-order | digest)" "$(grep -vxFf b a | digest)"
    same "$(gzip <a | spill intersect - b --keep-order | digest)" "$(grep -xFf b a | digest)"
    same "$(spill intersect a b | spill-digest)" "$(grep -xFf b a | spill-digest)"
    { echo url && cat a; } | gzip >a.csv.gz
    { echo URL && cat b; } >b.csv
    same "$(spill subtract a.csv.gz b.csv --by url --keep-order | tail -n +2 | digest)" \
        "$(grep -vxFf b a | digest)"
}

test_a_wrong_command_exits_with_2() {
    refused 2 'there is no command or script "sum"' spill sum x
    refused 2 "there is no option --colour" spill count x --colour
    refused 2 "the command is: spill subtract A B" spill subtract x
    refused 2 "--memory must be at least 32M" spill count x --memory 31M
    refused 2 "--memory takes a size" spill count x --memory 2X
    refused 2 "--top takes a whole number" spill count x --top -1
    refused 2 "--threads must be from 1" spill count x --threads 0
    refused 2 "distinct does not take --top" spill distinct x --top 1
    refused 2 "--tmp needs a value" spill count x --tmp
    echo a >table.CSV
    refused 2 "sort does not take --sum" spill sort table.CSV --sum a
    same "$(spill distinct table.CSV --format lines --memory 0.5GiB)" a
    has "$(spill --help)" "spill subtract  A B"
}

test_explain_runs_nothing_and_stats_report_each_stage() {
    printf 'a\nb\na\n' >lines
    has "$(spill count lines --top 1 --explain -o out)" "stage 1: combine and shuffle #1"
    [ ! -e out ] || fail "--explain wrote the output"
    spill distinct lines --stats=json 2>stats >out
    has "$(head -n 1 stats)" '"name": "shuffle"'
    has "$(tail -n 1 stats)" '"rows_out": 2,'
    has "$(spill distinct lines --stats 2>&1 -o out)" "rows in"
    same "$(spill distinct lines 2>&1 -o out)" ""
}

test_stats_tell_how_much_cpu_time_was_serial() {
    local job='sc.range(0, 20000000).map(_ * 7 % 1000003).distinct.count'
    spill --threads 1 --stats -e "$job" 2>one >out
    same "$(awk '$2 == "shuffle" { print ($4 > 0 && $5 == $4) }' one)" 1
    spill --threads 4 --stats -e "$job" 2>four >out
    same "$(awk '$2 == "shuffle" { print ($5 < $4 / 2) }' four)" 1
    has "$(spill --stats=json -e "$job" 2>&1)" '"serial_seconds": 0.'
}

test_stats_show_the_io_method_and_what_lz4_saved() {
    seq -f %0200.0f 150000 >lines
    local job=(spill distinct lines --memory 32M --stats=json) spilled saved
    "${job[@]}" --lz4 never 2>plain >/dev/null
    "${job[@]}" --lz4 always --resume kept 2>packed >/dev/null
    grep -qE '"lz4_saved_bytes": 0, "writes": \["(pwrite|io_uring)/' plain || fail "$(cat plain)"
    grep -qE '"reads": \["(pread|io_uring)/' plain || fail "$(cat plain)"
    has "$(tail -n 1 packed)" '"reads": ["mmap/cached"],'
    spilled=$(grep -m 1 -oP 'bytes_spilled": \K\d+' packed)
    saved=$(grep -m 1 -oP 'saved_bytes": \K\d+' packed)
    ((saved > 25000000 && spilled + saved > 30000000 && spilled + saved < 33000000)) ||
        fail "$(cat packed)"
    has "$(spill distinct lines --stats --resume kept 2>&1 >/dev/null)" " pwrite/cached "
    has "$(spill distinct lines --memory 32M --direct-io --stats 2>&1 >/dev/null)" /direct
}

test_a_terminal_gets_a_progress_bar() {
    spill-generate urls 5M >all
    mkfifo pipe
    : >screen
    # The job cannot end until the pipe is read, which waits for the bar.
    TERM=xterm script -qfec "spill distinct all -o pipe" screen </dev/null >/dev/null &
    { timeout 60 bash -c 'until grep -q "%" screen; do sleep 0.05; done' || true; cat; } <pipe >out
    wait $!
    has "$(cat screen)" "stage 2, write ["
}

test_a_long_job_on_a_small_input_gets_a_progress_bar() {
    echo 'sc.parallelize(1 to 2).map { i => var n = 1L; while (n > 0) n += i; n }.reduce(_ + _)' >job.scala
    : >screen
    TERM=xterm script -qfec "echo \$\$ >id; exec spill --threads 1 job.scala" screen </dev/null >/dev/null &
    timeout 20 bash -c 'until grep -q "%" screen; do sleep 0.05; done' || true
    kill "$(cat id)"
    wait $! || true
    has "$(cat screen)" "stage 1, "
}

run_tests
