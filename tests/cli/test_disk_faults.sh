#!/usr/bin/env bash
# `spill bench disk` when system calls fail or give wrong answers, which strace arranges.
export TMPDIR=/var/tmp # A folder in RAM would be refused.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../support/support.sh"
# shellcheck source=tests/cli/disk.sh
source "$(dirname "$0")/disk.sh"
strace -o /dev/null true 2>/dev/null || skip "strace is missing, or may not trace here"

# injecting FAULT COMMAND...: has strace fake a system call's answer.
injecting() {
    ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e trace="${1%%:*}" -e inject="$1" "${@:2}"
}

test_what_the_system_lacks_gets_a_note_and_no_figure() {
    injecting io_uring_setup:error=ENOSYS spill bench disk tmp "${tiny[@]}" --json out.json >table
    has "$(cat table)" "refuses io_uring"
    holds "not r['has_io_uring'] and not any(it.get('io_uring') for it in f)"
    # The first four calls are for the standard descriptors.
    injecting fcntl:error=EINVAL:when=5+ spill bench disk tmp "${tiny[@]}" --json - >out.json
    holds "'no direct I/O' in str(r['notes']) and not any(it.get('direct') for it in f)"
}

test_reads_from_the_cache_are_marked() {
    injecting /fadvise:retval=0 spill bench disk tmp "${tiny[@]}" --tests mmap,checkpoint,read \
        --json out.json >table
    has "$(cat table)" "may have"
    holds "all(it['maybe_cached'] for it in f if it['test'] == 'mmap' or it.get('direction') == 'read')"
}

test_wrong_data_is_an_error() {
    refused 1 "did not come back as it was written" injecting pread64:retval=4096:when=10 \
        spill bench disk tmp "${tiny[@]}" --tests read --blocks 4K --json out.json
    same "$(ls)" tmp
}

run_tests
