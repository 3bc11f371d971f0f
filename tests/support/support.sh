# shellcheck shell=bash
# What the test scripts share. Their argument is the build folder. Each function named test_*
# runs in an empty folder of its own, which has a scratch folder, tmp.
set -u
export LC_ALL=C
PATH=$(realpath "$1"):$PATH
root=$(mktemp -d "${TMPDIR:-/var/tmp}/spill-test-XXXXXX")
trap 'rm -rf "$root"' EXIT

fail() {
    echo "    $*" >&2
    exit 1
}

same() {
    [ "$1" = "$2" ] || fail "got \"$1\", expected \"$2\""
}

has() {
    [[ $1 == *"$2"* ]] || fail "\"$1\" does not contain \"$2\""
}

# refused STATUS TEXT COMMAND...: exits so, with no output and a message of one line.
refused() {
    local status=$1 text=$2 actual=0
    shift 2
    "$@" >"$root/stdout" 2>"$root/stderr" || actual=$?
    has "$(cat "$root/stderr")" "$text"
    same "$actual $(wc -l <"$root/stderr") $(wc -c <"$root/stdout")" "$status 1 0"
}

run_tests() {
    local name failed=0
    for name in $(compgen -A function test_); do
        mkdir -p "$root/$name/tmp"
        (
            set -e
            cd "$root/$name"
            "$name"
        )
        local status=$?
        echo "$([ $status = 0 ] && echo ok || echo FAILED) $name"
        failed=$((failed + status))
        rm -rf "${root:?}/$name"
    done
    [ $failed = 0 ]
}
