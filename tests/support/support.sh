# shellcheck shell=bash
# What the test scripts share. A script takes the build folder as its argument, sources this file,
# defines functions named test_*, and ends with run_tests. Each of those functions runs in a new
# folder that holds only an empty folder, tmp, for scratch space.
#
# Any command that fails makes its test fail, even inside a pipe, $(...) or <(...), so a comparison
# of output also checks the exit status. Run a command that is meant to fail with `exits` or
# `refused`. The exception is a command that the shell treats as a condition: one after `if` or
# `!`, or before `&&` or `||`. So write `lacks "$(spill ...)" text`, and not
# `[[ $(spill ...) != *text* ]] || fail`.
set -u -o pipefail
export LC_ALL=C
build=$(realpath "$1")
# shellcheck disable=SC2034 # It is for the scripts.
project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
PATH=$build:$PATH
root=$(mktemp -d "${TMPDIR:-/var/tmp}/spill-test-XXXXXX")
trap 'rm -rf "$root"' EXIT

# CTest reports a test that exits with this status as skipped.
skipped_status=77

# Ends the test as failed. Within $(...), `exit` ends only a subshell, so a file records it too.
fail() {
    echo "    $*" >&2
    : >>"$root/failures"
    exit 1
}

# skip REASON: ends a test that cannot run here. Outside a test, it ends the whole script.
skip() {
    echo "    skipped: $*"
    exit $skipped_status
}

# needs PROGRAM...: skips unless all of the programs are installed.
needs() {
    local program
    for program; do
        PATH=$PATH:/usr/sbin command -v "$program" >/dev/null || skip "$program is not on the PATH"
    done
}

# same ACTUAL EXPECTED
same() {
    [ "$1" = "$2" ] || fail "got \"$1\", expected \"$2\""
}

# has TEXT PART
has() {
    [[ $1 == *"$2"* ]] || fail "\"$1\" does not contain \"$2\""
}

# lacks TEXT PART
lacks() {
    [[ $1 != *"$2"* ]] || fail "\"$1\" contains \"$2\""
}

# exits STATUS COMMAND...: runs the command, which must exit with that status.
exits() {
    local actual=0
    "${@:2}" || actual=$?
    [ "$actual" = "$1" ] || echo "    status $actual, expected $1: ${*:2}" >>"$root/failures"
}

# refused STATUS TEXT COMMAND...: the command must exit with that status, print no output, and
# give a message of one line that contains the text. The message is left in $root/stderr.
refused() {
    local status=$1 text=$2 actual=0
    shift 2
    "$@" >"$root/stdout" 2>"$root/stderr" || actual=$?
    has "$(cat "$root/stderr")" "$text"
    same "$actual $(wc -l <"$root/stderr") $(wc -c <"$root/stdout")" "$status 1 0"
}

# count_matches GREP_ARGUMENT...: as `grep -c`, except that a count of 0 is no failure.
count_matches() {
    grep -c "$@" || [ $? = 1 ]
}

# run_test NAME: `set -e` cannot see a failure inside an argument such as "$(...)". With `set -E`,
# the ERR trap runs there too, and it records the failure in a file that outlives the subshell.
run_test() (
    set -eE
    trap 'echo "    ${BASH_SOURCE[0]##*/}:$LINENO: status $?: $BASH_COMMAND" >>"$root/failures"' ERR
    cd "$root/$1"
    "$1"
)

# Runs every test. The script fails if any test does, and is otherwise skipped if any test is.
run_tests() {
    local name status failed=0 skipped=0
    for name in $(compgen -A function test_); do
        mkdir -p "$root/$name/tmp"
        run_test "$name"
        status=$?
        if [ -e "$root/failures" ] || ((status != 0 && status != skipped_status)); then
            [ ! -e "$root/failures" ] || cat "$root/failures" >&2
            echo "FAILED $name"
            failed=1
        elif ((status == skipped_status)); then
            echo "SKIPPED $name"
            skipped=1
        else
            echo "ok $name"
        fi
        rm -rf "${root:?}/$name" "$root/failures"
    done
    [ -v status ] || fail "the script defines no test"
    return $((failed ? 1 : skipped ? skipped_status : 0))
}
