#!/usr/bin/env bash
# Compressed files as the usual tools make and read them, and input from pipes.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
tools="gzip:gz zstd:zst lz4:lz4 bzip2:bz2 xz:xz"
copy='sc.textFile(args(0))'

test_the_tools_and_spill_read_each_other() {
    local pair tool file
    seq 100000 >plain
    for pair in $tools; do
        tool=${pair%:*} file=numbers.${pair#*:}
        # Members may be empty, and end within a line.
        { head -c 1001 plain | $tool -c; $tool -c </dev/null; tail -c +1002 plain | $tool -c; } >made
        spill -e "$copy" --memory 32M -- made | cmp - plain
        $tool -c plain | spill -e "$copy" -- - | cmp - plain
        spill -e "$copy" -o "$file" -- plain
        $tool -dc "$file" | cmp - plain
        spill -e 'sc.emptyRDD[String]' -o "$file"
        $tool -t "$file" 2>/dev/null
        same "$(spill count "$file")" ""
    done
}

test_workers_share_the_blocks_of_one_file() {
    seq 1500000 >plain
    head -c 3000000 plain >start
    # The later streams differ from the first in their level or their check.
    { bzip2 -1 <start && tail -c +3000001 plain | bzip2 -2; } >made.bz2
    { xz -0 -T1 --block-size=200000 <start && tail -c +3000001 plain | xz -0 -T2 -C sha256; } >made.xz
    bzip2 -1 <plain >whole.bz2
    for file in made.bz2 made.xz whole.bz2; do
        spill -e "$copy" --threads 4 --memory 128M -- $file | cmp - plain
    done
}

# Each block is sound, so only the end of the stream shows this.
test_a_lost_block_or_a_wrong_sum_of_blocks_is_noticed() {
    seq 100000 | xz -0 -T1 --block-size=100000 >sound.xz
    read -r at bytes < <(xz --robot -lv sound.xz | awk '$1 == "block" && $3 == 3 { print $5, $7 }')
    { head -c "$at" sound.xz && tail -c +$((at + bytes + 1)) sound.xz; } >lost.xz
    refused 1 "lost.xz is xz data that is damaged" spill count lost.xz
    seq 100000 | bzip2 -1 >sum.bz2
    printf '\1\2' | dd of=sum.bz2 bs=1 seek=$(($(wc -c <sum.bz2) - 3)) conv=notrunc status=none
    refused 1 "sum.bz2 is bzip2 data that is damaged" spill count sum.bz2
}

test_a_gzip_header_may_come_in_parts() {
    echo text >a-long-name
    gzip a-long-name
    same "$({ head -c 1 a-long-name.gz && sleep 0.1 && tail -c +2 a-long-name.gz; } | spill sort -)" text
}

test_zeroes_may_follow_a_member_but_nothing_else() {
    { echo a | gzip && head -c 100 /dev/zero; } >padded.gz
    same "$(spill sort padded.gz)" a
    { echo a | gzip && echo "and then some other text"; } >trailed.gz
    refused 1 "trailed.gz is gzip data that is damaged" spill sort trailed.gz
    { echo a | gzip && echo b; } >trailed.gz
    refused 1 "or followed by something else" spill sort trailed.gz
}

test_rarer_starts_of_a_file_are_known() {
    { printf '\x5A\x2A\x4D\x18\1\0\0\0!' && echo a | zstd; } >skipping
    printf '\0\0\xFE\xFF\0\0\0b' >utf-32be
    same "$(spill sort skipping) $(spill sort utf-32be)" "a b"
}

test_lz4_may_start_with_frames_to_be_skipped() {
    { printf 'Q*M\030\2\0\0\0abP*M\030\0\0\0\0'; echo a | lz4 -c; } >short
    { printf 'P*M\030\0\4\0\0%1024s' ''; echo b | lz4 -c; } >long.lz4
    same "$(spill -e "$copy" -- short,long.lz4 | xargs)" 'a b'
}

test_a_window_that_cannot_fit_is_refused_with_the_memory_that_it_needs() {
    echo a | xz -9 >wide.xz
    refused 1 "wide.xz needs 64.1 MiB to decompress, which takes a memory budget of 206 MiB" \
        spill sort wide.xz --memory 32M
    same "$(spill sort wide.xz --memory 206M)" a
    { echo a | xz -1 && cat wide.xz; } >later.xz
    refused 1 "later.xz needs 64" spill sort later.xz --memory 32M
}

test_large_windows_take_turns() {
    mkdir many
    seq 50000 | xz >many/0.xz
    for i in 1 2 3 4 5 6 7 8; do
        cp many/0.xz many/$i.xz
    done
    same "$(spill -e 'sc.textFile("many").distinct.count' --memory 32M --threads 8)" 50000
}

# endless [FILTER...]: writes lines until its reader goes away, which is no failure.
endless() {
    { yes | "${@:-cat}"; } 2>/dev/null || true
}

test_an_endless_pipe_is_read_only_as_far_as_needed() {
    same "$(endless | timeout 20 spill -e 'sc.textFile("-").take(2).mkString')" yy
    same "$(endless gzip -1 | timeout 20 spill -e 'sc.textFile("-").first')" y
    same "$(endless | timeout 20 spill -e "$copy" -- - 2>errors | head -n 1)" y
    same "$(cat errors)" ""
}

test_a_silent_pipe_does_not_hold_back_what_has_come() {
    mkfifo pipe
    exec 3<>pipe
    echo a >&3
    same "$(timeout 20 spill -e 'sc.textFile("pipe").first')" a
}

test_every_action_and_source_sees_all_of_standard_input() {
    local script='val a = sc.textFile("-"); (a.first, a.count, a.count, sc.textFile("-").count)'
    same "$(seq 500000 | spill -e "$script")" $'1\t500000\t500000\t500000'
    same "$(seq 500000 | zstd | spill -e "$script")" $'1\t500000\t500000\t500000'
}

# read_once ARGUMENT...: gives spill `lines` through a pipe, and checks that it stores nothing.
read_once() {
    spill --threads 2 --memory 512M --stats "$@" < <(cat lines) 2>stats
    same "$(awk '$1 ~ /^[0-9]+$/ && $11 != "B" && $11 != 0' stats)" ""
}

test_a_pipe_that_is_read_once_is_not_stored() {
    seq 1000000 >lines
    same "$(read_once -e 'sc.textFile("-").filter(_.endsWith("7")).count()')" 100000
    same "$(read_once -e 'val n = sc.textFile("-").map(_.toLong).sum; println(n.toLong)')" 500000500000
    read_once -e 'sc.textFile("-").map(_.trim)' | cmp - lines
    read_once sort - | cmp - <(sort lines)
    same "$(read_once subtract - <(seq 9) | wc -l)" 999991
}

test_a_pipe_is_kept_if_a_script_may_read_it_again() {
    local script start='val a = sc.textFile("-"); '
    for script in 'def n = a.count; n + n' 'val f = () => a.count; println(f() + f())' \
        'def twice(n: => Long) = n + n; twice(a.count)' '(1 to 2).map(_ => a.count).sum' \
        'var n = 0L; while (n < 1000000) n += a.count; n' '(a ++ a).count' \
        '(a ++ sc.textFile("-")).count' 'a.zip(a).count * 2' 'sc.textFile("-,-").count' \
        'def f(i: Int): Long = if (i == 0) 0 else a.count + f(i - 1); f(1) + f(1)' \
        'class C(n: Long) { override def toString = (n + a.count).toString }; new C(a.count)' \
        'a.collect.filter(_ == "1").map(_ => a.count * 2).sum'; do
        same "$(seq 500000 | spill -e "$start$script")" 1000000
    done
}

test_a_pipe_that_is_forgotten_still_has_line_numbers() {
    { seq 2000000 | sed 's/$/\r/' && echo x; } >lines
    refused 1 "line 2000001" spill -e 'sc.textFile("-").map(_.toLong).sum' < <(cat lines)
    { echo n && seq 1000000 && echo n && seq 1000000; } >lines
    spill convert - --format csv --to jsonl < <(cat lines) 2>notices >/dev/null
    has "$(cat notices)" "line 1000002: this row is the same as the header"
}

# The array fits only once the job has turned frugal.
test_a_job_that_runs_out_of_memory_goes_on_in_a_pipe_that_it_forgets() {
    local action ones='sc.textFile("-").filter(_.endsWith("000")).map { line =>
        if (line == "2000000") { val a = new Array[Long](7000000); a(7) = 1; a(7) } else 1L }'
    for action in count sum.toLong collect.sum; do
        same "$(seq 3000000 | spill --memory 64M --threads 8 -e "$ones.$action")" 3000
    done
}

test_a_slow_reader_gets_the_pieces_in_order_up_to_a_failure() {
    local numbers='sc.textFile("lines").map(_.toLong)'
    seq 2000000 >lines
    spill --threads 8 -e "$numbers" | { sleep 0.3 && cmp - lines; }
    echo x >>lines
    exits 1 spill --threads 8 -e "$numbers" 2>/dev/null | { sleep 0.3 && cat; } >written
    cmp -n "$(wc -c <written)" written lines
    (($(wc -l <written) > 1800000))
}

test_one_writer_may_fill_named_pipes_in_turn() {
    mkfifo a b
    { seq 300000 >a && seq 2 300000 >b; } &
    same "$(timeout 20 spill subtract a b)" 1
}

test_scripts_name_the_encoding() {
    printf 'caf\xe9\n' >latin
    same "$(spill -e 'sc.textFile("latin", encoding = "latin1")')" $'caf\xc3\xa9'
    same "$(spill -e 'sc.wholeTextFiles("latin", 1, "latin1").values')" $'caf\xc3\xa9'
}

run_tests
